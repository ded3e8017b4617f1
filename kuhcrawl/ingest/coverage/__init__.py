"""Keeps each coverage complete and fresh. `rounds.py` has the steps."""

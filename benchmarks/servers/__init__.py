"""Servers beyond the three local ones, and how to wait for a server."""

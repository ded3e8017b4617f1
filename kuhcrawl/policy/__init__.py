"""Decisions as plain functions. No I/O."""

"""Bytes in, typed values out. No I/O."""

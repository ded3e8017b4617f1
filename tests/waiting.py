"""Waiting for what runs in the background, which the tests share with the benchmarks."""

from benchmarks.servers.waiting import answers, free_port, until

__all__ = ["answers", "free_port", "until"]

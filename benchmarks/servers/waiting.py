"""Helpers for things that run in the background."""

import secrets
import socket
import time
from contextlib import suppress


def until(condition, seconds=60):
    """Wait for `condition()` to be true, and return it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.05)
    return result


def free_port():
    """Below the ports of the local servers and of outgoing connections, which could take it before it is used."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", 10_100 + secrets.randbelow(9900)))
            return probe.getsockname()[1]


def answers(port):
    """Whether something listens on this port of loopback."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

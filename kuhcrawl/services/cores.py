"""The machine's cores, by which a crawl and the site decide on further processes."""

import os
import sys
from contextlib import suppress

import psutil


def usable_cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def idle_cores() -> float:
    """Those of the whole machine. It takes a sample of 0.3 seconds."""
    return float(sum(100 - percent for percent in psutil.cpu_percent(0.3, percpu=True))) / 100


def cores_used(process: psutil.Process) -> float:
    """Since the last call for this process. The first one gives 0."""
    with suppress(psutil.NoSuchProcess):
        return float(process.cpu_percent()) / 100
    return 0

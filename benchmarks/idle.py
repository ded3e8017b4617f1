"""What `up` costs while it has nothing to do: CPU and memory of each of its processes and of the three servers.

python -m benchmarks.idle [--quick]

The installation is empty and has one worker. Its CPU goes to the servers' and uvicorn's timers, to renewing locks, and
to a look for work every few seconds. Its memory is mostly program code. A worker that started on demand would save 140
MB, but a ping would then wait two seconds for it.
"""

import subprocess
import sys
import time

import psutil

from benchmarks.common import ROOT, cpu_seconds, scratch_store, table
from benchmarks.servers.waiting import free_port, until
from kuhcrawl.search.index import indexer
from kuhcrawl.services import LocalServers

SETTLING_SECONDS = 15


def main():
    seconds = 30 if "--quick" in sys.argv else 120
    command = [sys.executable, "-m", "kuhcrawl", "up", "--port", str(free_port())]
    with (
        scratch_store() as store,
        subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as up,
    ):
        try:
            until(lambda: indexer.is_resident(store) and store.db.runs.find_one({"seeded": True}), 120)
            time.sleep(SETTLING_SECONDS)
            own = {"the supervisor": psutil.Process(up.pid)}
            own |= {" ".join(child.cmdline()[3:5]): child for child in psutil.Process(up.pid).children(True)}
            servers = {name: psutil.Process(pid) for name, pid in LocalServers(store.config.home).pids().items()}
            rows = _measure(own | servers, seconds)
        finally:
            up.terminate()
    sums = [_sum("kuhcrawl's own", rows[: len(own)]), _sum("all", rows)]
    table([f"idle for {seconds} s", "% of a core", "resident MB", "MB, shared pages counted once"], rows + sums)


def _measure(processes, seconds):
    before = {name: cpu_seconds(process.pid) for name, process in processes.items()}
    time.sleep(seconds)
    rows = []
    for name, process in processes.items():
        share = (cpu_seconds(process.pid) - before[name]) / seconds
        memory = process.memory_full_info()
        rows.append((name, 100 * share, memory.rss / 1e6, memory.pss / 1e6))
    return rows


def _sum(name, rows):
    _, *columns = zip(*rows, strict=True)
    return name, *map(sum, columns)


if __name__ == "__main__":
    main()

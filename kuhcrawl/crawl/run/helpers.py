"""The further workers that a crawl starts on its own machine, while it has work for more than one core.

A helper is the same command in a process of its own, and shares the run like a worker that was started by hand. It
reads that command from its input, and ends when its input does, and so also when the first worker is killed.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psutil
from scrapy.cmdline import execute
from scrapy.settings import BaseSettings

from kuhcrawl import config
from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.model.runs import RunRecord
from kuhcrawl.services.cores import cores_used, idle_cores, usable_cores
from kuhcrawl.store import Store, runs
from kuhcrawl.terminal import say

# These Scrapy settings are only for kuhcrawl's own use.
COMMAND = "HELPER_COMMAND"  # The arguments of `scrapy crawl` for a helper. A crawl without them starts none.
RUN = "HELPER_RUN"
NUMBER = "HELPER_NUMBER"  # It counts from 1. The first worker has 0.

LOOK_SECONDS = 2
BUSY_CORES = 0.7  # A worker that uses so much of a core is what holds the crawl back.
IDLE_CORES = 0.2  # With less to spare, a further worker would only take time from the others.
SPARE_CORES = 0.5  # A helper can go if the others would use no more than this each.
SPARE_SECONDS = 30
WORKER_BYTES = 500_000_000
GRACE_SECONDS = 20
AFTER_FAILURE_SECONDS = 300


class Helpers:
    """Those of one worker. It is safe to use from several threads."""

    def __init__(self, store: Store, settings: BaseSettings) -> None:
        self._store, self._command = store, settings.getlist(COMMAND)
        self.most_workers = (store.config.max_workers or usable_cores()) if self._command else 1
        self._processes: list[psutil.Popen] = []
        self._myself = psutil.Process()
        cores_used(self._myself)
        self._needed_at = self._not_before = 0.0
        self._is_closed = False
        self._lock = threading.RLock()

    @property
    def workers(self) -> int:
        """The helpers and the first worker."""
        return len(self._processes) + 1

    def room(self) -> int:
        """How many further workers the cores and the free memory allow."""
        fitting = psutil.virtual_memory().available // WORKER_BYTES - 1
        return max(0, min(int(fitting), self.most_workers - self.workers))

    def adjust(self, run: RunRecord, has_work_for: Callable[[int], bool]) -> None:
        """Start or end one helper, by the CPU time that all workers have used since the last call."""
        with self._lock:
            self._drop_ended()
            workers, moment = self.workers, time.monotonic()
            cores = sum(map(cores_used, [self._myself, *self._processes]))
            if cores > SPARE_CORES * (workers - 1):
                self._needed_at = moment
            elif self._processes and moment > self._needed_at + SPARE_SECONDS:
                self._needed_at = moment
                _dismiss(self._processes[-1])
        # Under a container's quota the machine looks idle, but then each worker gets less than a core.
        are_busy = cores >= BUSY_CORES * workers
        may_start = moment >= self._not_before and self.room() > 0
        if are_busy and may_start and has_work_for(workers) and idle_cores() >= IDLE_CORES:
            self.start(run["_id"])
        if run.get("workers", 1) != workers:
            runs.update(self._store, run["_id"], {"workers": workers})

    def start(self, run: str) -> None:
        with self._lock:
            if self._is_closed:
                return
            variables = os.environ | config.environment(self._store.config) | {"PYTHONPATH": os.pathsep.join(sys.path)}
            # In a session of its own, Ctrl+C reaches it only through us.
            process = psutil.Popen(
                [sys.executable, "-P", "-m", __name__], env=variables, start_new_session=True,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            )  # fmt: skip
            self._processes.append(process)
            command = [*self._command, "-s", f"{RUN}={run}", "-s", f"{NUMBER}={len(self._processes)}"]
        threading.Thread(target=_relay, args=(process,), name="output of a helper", daemon=True).start()
        with suppress(BrokenPipeError, ValueError):  # It has died already, or was dismissed.
            process.stdin.write(json.dumps(command).encode() + b"\n")
            process.stdin.flush()

    def are_running(self) -> bool:
        with self._lock:
            self._drop_ended()
            return bool(self._processes)

    def dismiss(self) -> None:
        """Have each store what it holds and end. None is started afterwards."""
        with self._lock:
            self._is_closed = True
            for process in self._processes:
                _dismiss(process)

    def wait(self) -> None:
        """Return once all have ended. One that hangs is killed."""
        deadline = time.monotonic() + GRACE_SECONDS
        while self.are_running() and time.monotonic() < deadline:
            time.sleep(0.02)
        self.kill()

    def kill(self) -> None:
        with self._lock:
            self._is_closed = True
            for process in self._processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
                process.wait()

    def _drop_ended(self) -> None:
        for process in [process for process in self._processes if process.poll() is not None]:
            _dismiss(process)
            self._processes.remove(process)
            if process.returncode > 0:  # It has said why, and the next one would fail alike.
                self._not_before = time.monotonic() + AFTER_FAILURE_SECONDS


def helped_run(store: Store, settings: BaseSettings) -> RunRecord | None:
    """The run that this process was started for, if it is a helper. That run may have finished meanwhile."""
    if not settings[RUN]:
        return None
    if run := runs.get(store, settings[RUN]):
        return run
    raise KuhcrawlError(f"The run {settings[RUN]} was deleted. Start the crawl again.")


def await_dismissal(dismissed: threading.Event) -> None:
    """For a thread of a helper."""
    os.read(0, 1)
    dismissed.set()
    time.sleep(GRACE_SECONDS)
    os._exit(1)


def _dismiss(process: psutil.Popen) -> None:
    with suppress(BrokenPipeError):
        process.stdin.close()


def _relay(process: psutil.Popen) -> None:
    """Printed by us, a helper's warnings do not break the progress line."""
    with process.stdout as lines:
        for line in lines:
            say(line.decode(errors="replace").rstrip("\n"))


if __name__ == "__main__" and (_line := sys.stdin.readline()).endswith("\n"):
    execute(["scrapy", "crawl", *json.loads(_line)])

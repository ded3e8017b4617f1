"""The subprocesses of `up`."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from kuhcrawl.config import Config, environment
from kuhcrawl.daemon.tether import GRACE_SECONDS

log = logging.getLogger(__name__)

MAX_PAUSE_SECONDS = 30


@dataclass
class Child:
    """A kuhcrawl command. It writes to `logs/<log_name>.log`, or else where we write.

    A resident one is started again whenever it ends; any other only when it was killed, so that its run goes on.
    """

    config: Config
    name: str
    command: Sequence[str]
    log_name: str | None = None
    resident: bool = False
    done: bool = False
    _process: subprocess.Popen[bytes] | None = None
    _started_at: float = 0
    _not_before: float = 0
    _pause: float = 0

    def tend(self) -> None:
        """Start it if it should be running and is not. One that keeps dying young waits twice as long each time."""
        if self._process and (status := self._process.poll()) is not None:
            self._release(self._process)
            self._report(status)
            self.done = not self.resident and status >= 0
            young = time.monotonic() - self._started_at < MAX_PAUSE_SECONDS
            self._pause = min(self._pause * 2 or 0.5, MAX_PAUSE_SECONDS) if young else 0
            self._not_before = time.monotonic() + self._pause
        if not self._process and not self.done and time.monotonic() >= self._not_before:
            self._start()

    def ask_to_stop(self) -> None:
        if self._process and not self.done:
            self._process.terminate()
        self.done = True

    def await_end(self, deadline: float) -> None:
        if self._process:
            try:
                self._process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                log.warning("Killing %s, which did not stop within %d s.", self.name, GRACE_SECONDS)
                self._process.kill()
            self._release(self._process)

    def _start(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._path.open("ab") if self.log_name else nullcontext() as output:
            # In a session of its own, Ctrl-C reaches it only through us: Scrapy drops its work at a second signal.
            self._process = subprocess.Popen(
                [sys.executable, "-m", "kuhcrawl.daemon.tether", *self.command],
                env=os.environ | environment(self.config), start_new_session=True,
                stdin=subprocess.PIPE, stdout=output, stderr=output,
            )  # fmt: skip
        self._started_at = time.monotonic()
        log.info("Started %s (process %d).", self.name, self._process.pid)

    def _release(self, process: subprocess.Popen[bytes]) -> None:
        process.wait()
        process.communicate()  # Closes the tether.
        self._process = None

    def _report(self, status: int) -> None:
        if status == 0:
            log.info("Finished %s.", self.name)
        else:
            how = f"signal {-status}" if status < 0 else f"status {status}"
            log.warning("Lost %s: it ended with %s.%s", self.name, how, f" See {self._path}." if self.log_name else "")

    @property
    def _path(self) -> Path:
        return self.config.home / "logs" / f"{self.log_name}.log"


def stop_all(children: Sequence[Child]) -> None:
    for child in children:
        child.ask_to_stop()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        child.await_end(deadline)

"""The processes of kuhcrawl that a drill keeps running."""

import os
import subprocess
import sys
import time
from dataclasses import asdict

import psutil

from benchmarks.common import ROOT
from benchmarks.drills.web import DELAY, MAX_BODY, TIMEOUT


class Processes:
    """The workers and the web process. They are given the servers' addresses, so they cannot start them."""

    def __init__(self, store, seeds, port, workers=3):
        drill = ["crawl", "drill", "-a", f"seed={' '.join(seeds)}", "-a", "threshold=1000000"]
        self.commands = {f"worker{number}": drill for number in range(1, workers + 1)}
        self.commands |= {"feeds": ["crawl", "feeds", "-a", "stay=1"], "web": ["serve", "--port", str(port)]}
        settings = asdict(store.servers) | {"delay": DELAY, "timeout_seconds": TIMEOUT, "max_body_bytes": MAX_BODY}
        settings["open_pings"] = 1
        self.environment = os.environ | {f"KUHCRAWL_{name.upper()}": str(value) for name, value in settings.items()}
        self.logs, self.running, self.drilled = store.config.home / "logs", {}, False

    def tend(self):
        """After the drill has finished, no worker starts again: a second run would cover up what the first lost."""
        for name, command in self.commands.items():
            status = self.running[name].poll() if name in self.running else -1
            self.drilled |= status == 0 and "drill" in command
            if status is not None and not (self.drilled and "drill" in command):
                with (self.logs / f"{name}.log").open("ab") as log:
                    self.running[name] = subprocess.Popen(
                        [sys.executable, "-m", "kuhcrawl", *command],
                        cwd=ROOT,
                        env=self.environment,
                        stdout=log,
                        stderr=log,
                    )

    def have_joined(self):
        """Whether all processes have been running for long enough."""
        processes = [psutil.Process(child.pid) for child in self.running.values() if child.poll() is None]
        return len(processes) == len(self.commands) and all(time.time() > p.create_time() + 15 for p in processes)

    def stop(self):
        for process in self.running.values():
            process.kill()
            process.wait()


def wait_until(condition, processes, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        processes.tend()
        time.sleep(0.5)

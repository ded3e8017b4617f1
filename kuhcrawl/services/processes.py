"""One local server's process. A server belongs to the folder that it works in, whatever a record says."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NotRequired, TypedDict

import psutil

STOP_SECONDS = 30


class ServerState(TypedDict):
    """A server's entry in `services.json`."""

    port: int | None
    password: str
    analyst_password: NotRequired[str]  # Only for MongoDB.
    program: NotRequired[str]  # The build of Meilisearch that wrote its files.
    folder: NotRequired[str]  # Where it was last started.
    pid: NotRequired[int]


def find(executable: str, folder: Path, state: ServerState) -> psutil.Process | None:
    """The process that works in `folder`. The recorded number may be missing, or another program's after a reboot."""
    folders = {str(folder.resolve())}
    if "folder" in state and not Path(state["folder"]).exists():
        folders.add(state["folder"])  # A move to another disk leaves the process in the deleted folder.

    def matches(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.name() == executable and is_alive(process) and process.cwd() in folders
        return False

    with suppress(psutil.Error):
        if "pid" in state and matches(recorded := psutil.Process(state["pid"])):
            return recorded
    return next(filter(matches, psutil.process_iter()), None)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def stop(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    while left := list(filter(is_alive, processes)):
        if time.monotonic() > deadline:
            with suppress(psutil.NoSuchProcess):
                left[0].kill()
        time.sleep(0.05)


def command_line(name: str, state: ServerState, data: Path) -> tuple[list[str], dict[str, str]]:
    """Arguments and variables. Passwords stay out of the arguments, which every user of the machine can read."""
    port = state["port"]
    if name == "mongo":
        cache_gb = max(0.25, psutil.virtual_memory().total / 2**30 / 8)
        arguments = [
            "--dbpath", str(data), "--bind_ip", "127.0.0.1", "--port", str(port), "--auth", "--nounixsocket",
            "--quiet", "--slowms", "2000", "--setParameter", "diagnosticDataCollectionEnabled=false",
            "--wiredTigerCacheSizeGB", f"{cache_gb:.2f}",
            # Without these, two timers wake an idle server ten times a second. A confirmed write is journaled at once.
            "--journalCommitInterval", "500",
            "--setParameter", "storageEngineConcurrencyAdjustmentAlgorithm=fixedConcurrentTransactions",
        ]  # fmt: skip
        # From Linux 6.19 on, MongoDB 8.0 refuses to start unless glibc keeps rseq for itself (SERVER-121912).
        tunables = [item for item in os.environ.get("GLIBC_TUNABLES", "").split(":") if item and ".rseq=" not in item]
        return arguments, {"GLIBC_TUNABLES": ":".join([*tunables, "glibc.pthread.rseq=1"])}
    if name == "redis":
        lines = ["bind 127.0.0.1", f"port {port}", f"requirepass {state['password']}", 'save ""', "hz 4"]
        write_private(data / "redis.conf", "\n".join(lines) + "\n")
        return [str(data / "redis.conf")], {}
    arguments = ["--http-addr", f"127.0.0.1:{port}", "--env", "production", "--no-analytics", "--log-level", "WARN"]
    return arguments, {"MEILI_MASTER_KEY": state["password"]}


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    with open(draft, "w", opener=open_private) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)

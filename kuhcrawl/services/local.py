"""Starts, finds and stops the servers that live in `KUHCRAWL_HOME`."""

import errno
import json
import os
import secrets
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock

from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.services import disk, processes, programs
from kuhcrawl.services.processes import ServerState
from kuhcrawl.services.programs import PROGRAMS
from kuhcrawl.terminal import say

START_SECONDS = 120  # MongoDB replays its journal after a crash.


@dataclass(frozen=True, repr=False)
class Servers:
    mongo_uri: str
    redis_url: str
    meili_url: str  # It may be empty where OpenSearch holds the index.
    meili_key: str
    analyst_uri: str | None = None  # Only where kuhcrawl runs MongoDB itself.


class LocalServers:
    """`services.json` keeps each server's port and password for good, and its process while it runs."""

    def __init__(self, home: Path, *, with_meili: bool = True) -> None:
        self.home = home
        self.needed = [name for name in PROGRAMS if with_meili or name != "meili"]
        self.folder = home / "services"
        self._file = self.folder / "services.json"

    def start(self) -> Servers:
        """Start what is not running. The servers outlive this process."""
        with self._locked():
            state = self._read() or _new_state()
            # A server whose home was moved under it still writes to the old paths.
            processes.stop([process for name, process in self._running(state).items() if self._is_moved(name, state)])
            running = self._running(state)
            missing = [name for name in self.needed if name not in running]
            if missing:
                disk.require_room(self.home)
            started: dict[str, psutil.Process] = {}
            try:
                for name, executable in programs.find_all(missing).items():
                    started[name] = self._spawn(name, executable, state)
                for name, process in (running | started).items():
                    self._await_port(name, state[name], process)
            except Exception:
                processes.stop(list(started.values()))
                raise
            if started:
                titles = ", ".join(PROGRAMS[name].title for name in started)
                say(f"Started {titles}. Data is in {self.home}; `kuhcrawl services stop` stops the servers.")
        return _addresses(state, self.needed)

    def stop(self) -> None:
        with self._locked():
            processes.stop(list(self._running(self._read()).values()))

    def pids(self) -> dict[str, int | None]:
        """The process of `mongo`, `redis` and `meili`; None for one that is needed but not running."""
        running = self._running(self._read())
        return {name: running[name].pid if name in running else None for name in (*self.needed, *running)}

    def addresses(self) -> Servers | None:
        """Where the servers listen when they run; None before their first start in this folder."""
        state = self._read()
        has_ports = state and all(state[name]["port"] for name in self.needed)
        return _addresses(state, self.needed) if has_ports else None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.home / "logs").mkdir(mode=0o700, exist_ok=True)
            with FileLock(self.folder / "lock", mode=0o600):
                yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise disk.DiskFull(self.home) from None
            place = error.filename or self.home
            raise BadInput(
                f"Cannot use {place}: {error.strerror}. Check it, or choose another KUHCRAWL_HOME."
            ) from None

    def _read(self) -> dict[str, ServerState]:
        try:
            state: dict[str, ServerState] = dict(json.loads(self._file.read_text())) if self._file.exists() else {}
        except ValueError:
            raise BadInput(f"{self._file} is damaged. It holds the servers' passwords: restore a copy.") from None
        for name, entry in state.items():
            if self._is_moved(name, state) and Path(entry["folder"]).exists():
                entry["port"] = None  # This home is a copy, and the port is the original's.
        return state

    def _is_moved(self, name: str, state: dict[str, ServerState]) -> bool:
        """Whether the server was last started in another folder than this home's."""
        here = str((self.folder / name).resolve())
        return state[name].get("folder", here) != here

    def _running(self, state: dict[str, ServerState]) -> dict[str, psutil.Process]:
        running = {}
        for name, entry in state.items():
            if process := processes.find(PROGRAMS[name].executable, self.folder / name, entry):
                running[name] = process
        return running

    def _spawn(self, name: str, executable: Path, state: dict[str, ServerState]) -> psutil.Process:
        entry, data = state[name], self.folder / name
        port = _free_port(entry["port"])
        if entry["port"] not in (None, port):
            say(f"Another program has taken port {entry['port']}; {PROGRAMS[name].title} moves to {port}.")
        build = f"{executable} {executable.stat().st_size}"
        if name == "meili" and entry.get("program") != build:
            shutil.rmtree(data, ignore_errors=True)  # Its files suit one version only; the indexer rebuilds them.
            entry["program"] = build
        data.mkdir(mode=0o700, exist_ok=True)
        entry["port"], entry["folder"] = port, str(data.resolve())
        self._save(state)  # Before the start, so that no server runs with a port or a password that is not recorded.
        arguments, variables = processes.command_line(name, entry, data)
        inherited = {variable: value for variable, value in os.environ.items() if not variable.startswith("MEILI_")}
        with open(self._log(name), "ab", opener=processes.open_private) as log:
            child = subprocess.Popen(
                [executable, *arguments], cwd=data, env=inherited | variables, umask=0o077,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
            )  # fmt: skip
        process = psutil.Process(child.pid)
        threading.Thread(target=child.wait, daemon=True).start()  # Should it die before us, it leaves no zombie.
        entry["pid"] = child.pid
        with suppress(OSError):  # The number only spares a search among all processes.
            self._save(state)
        return process

    def _save(self, state: dict[str, ServerState]) -> None:
        processes.write_private(self._file, json.dumps(state, indent=1))

    def _await_port(self, name: str, entry: ServerState, process: psutil.Process) -> None:
        deadline = time.monotonic() + START_SECONDS
        while processes.is_alive(process) and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", entry["port"] or 0), timeout=1):
                return
            time.sleep(0.03)
        disk.require_room(self.home)
        raise Unreachable(f"{PROGRAMS[name].title} did not start. The end of {self._log(name)} says why.")

    def _log(self, name: str) -> Path:
        return self.home / "logs" / f"{PROGRAMS[name].executable}.log"


def _new_state() -> dict[str, ServerState]:
    state = {name: ServerState(port=None, password=secrets.token_hex(24)) for name in PROGRAMS}
    state["mongo"]["analyst_password"] = secrets.token_hex(24)
    return state


def _addresses(state: dict[str, ServerState], needed: list[str]) -> Servers:
    mongo, redis, meili = (state[name] for name in PROGRAMS)
    return Servers(
        f"mongodb://kuhcrawl:{mongo['password']}@127.0.0.1:{mongo['port']}/?authSource=admin",
        f"redis://:{redis['password']}@127.0.0.1:{redis['port']}/0",
        f"http://127.0.0.1:{meili['port']}" if "meili" in needed else "",
        meili["password"] if "meili" in needed else "",
        f"mongodb://analyst:{mongo['analyst_password']}@127.0.0.1:{mongo['port']}/?authSource=admin",
    )


def _free_port(preferred: int | None) -> int:
    """Below the range that systems give to outgoing connections, one of which could else take it between starts."""
    port = preferred
    while True:
        port = port or 20_000 + secrets.randbelow(12_000)
        with socket.socket() as probe, suppress(OSError):
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(("127.0.0.1", port))
            return port
        port = None

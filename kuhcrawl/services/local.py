"""Starts, finds and stops the servers that live in `KUHCRAWL_HOME`."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.services.programs import PROGRAMS, find
from kuhcrawl.terminal import say

START_SECONDS = 120  # MongoDB replays its journal after a crash.
STOP_SECONDS = 30


@dataclass(frozen=True, repr=False)
class Servers:
    mongo_uri: str
    redis_url: str
    meili_url: str
    meili_key: str
    analyst_uri: str | None = None  # Only where kuhcrawl runs MongoDB itself.


class LocalServers:
    """`services.json` keeps each server's port and password for good, and its process while it runs."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.folder = home / "services"
        self._file = self.folder / "services.json"

    def start(self) -> Servers:
        """Start what is not running. The servers outlive this process."""
        with self._lock():
            state = self._read() or self._create()
            starting = {}
            for name in PROGRAMS:
                if not _process(state[name]):
                    starting[name] = self._spawn(name, state)
            for name in PROGRAMS:
                self._await_port(name, state[name], starting.get(name))
            if starting:
                titles = ", ".join(PROGRAMS[name].title for name in starting)
                say(f"Started {titles}. Data is in {self.home}; `kuhcrawl services stop` stops the servers.")
        return _addresses(state)

    def stop(self) -> None:
        with self._lock():
            processes = [process for entry in self._read().values() if (process := _process(entry))]
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()
            deadline = time.monotonic() + STOP_SECONDS
            while left := [process for entry in self._read().values() if (process := _process(entry))]:
                if time.monotonic() > deadline:
                    left[0].kill()
                time.sleep(0.05)

    def pids(self) -> dict[str, int | None]:
        """The process of `mongo`, `redis` and `meili`; None for one that is not running."""
        state = self._read()
        return {name: state[name]["pid"] if state and _process(state[name]) else None for name in PROGRAMS}

    def addresses(self) -> Servers | None:
        """Where the servers listen when they run; None before their first start."""
        state = self._read()
        return _addresses(state) if state else None

    def _lock(self) -> FileLock:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.home / "logs").mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise BadInput(f"Cannot write to {self.home}: {error.strerror}. Choose another KUHCRAWL_HOME.") from None
        return FileLock(self.folder / "lock", mode=0o600)

    def _read(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._file.read_text())) if self._file.exists() else {}
        except ValueError:
            raise BadInput(f"{self._file} is damaged. It holds the servers' passwords: restore a copy.") from None

    def _create(self) -> dict[str, Any]:
        state = {name: {"port": None, "password": secrets.token_hex(24)} for name in PROGRAMS}
        state["mongo"]["analyst_password"] = secrets.token_hex(24)
        return state

    def _spawn(self, name: str, state: dict[str, Any]) -> subprocess.Popen[bytes]:
        entry, data = state[name], self.folder / name
        with ThreadPoolExecutor(1) as thread:  # The installer needs an event loop, and ours may be running.
            executable = thread.submit(find, PROGRAMS[name]).result()
        port = _free_port(entry["port"])
        if entry["port"] not in (None, port):
            say(f"Another program has taken port {entry['port']}; {PROGRAMS[name].title} moves to {port}.")
        if name == "meili" and entry.get("program") != (build := f"{executable} {executable.stat().st_size}"):
            shutil.rmtree(data, ignore_errors=True)  # Its files suit one version only; the indexer rebuilds them.
            entry["program"] = build
        entry["port"] = port
        data.mkdir(mode=0o700, exist_ok=True)
        arguments, variables = _command_line(name, entry, data)
        inherited = {variable: value for variable, value in os.environ.items() if not variable.startswith("MEILI_")}
        with open(self._log(name), "ab", opener=_private) as log:
            child = subprocess.Popen(
                [executable, *arguments], cwd=data, env=inherited | variables, umask=0o077,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
            )  # fmt: skip
        entry.update(pid=child.pid, folder=str(data.resolve()))
        _write_private(self._file, json.dumps(state, indent=1))
        return child

    def _await_port(self, name: str, entry: dict[str, Any], child: subprocess.Popen[bytes] | None) -> None:
        deadline = time.monotonic() + START_SECONDS
        while (child.poll() is None if child else _process(entry)) and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", entry["port"]), timeout=1):
                if child:
                    threading.Thread(target=child.wait, daemon=True).start()  # Should it die first, leave no zombie.
                return
            time.sleep(0.03)
        raise Unreachable(f"{PROGRAMS[name].title} did not start. The end of {self._log(name)} says why.")

    def _log(self, name: str) -> Path:
        return self.home / "logs" / f"{PROGRAMS[name].executable}.log"


def _command_line(name: str, entry: dict[str, Any], data: Path) -> tuple[list[str], dict[str, str]]:
    """Arguments and variables. Passwords stay out of the arguments, which every user of the machine can read."""
    port, password = entry["port"], entry["password"]
    if name == "mongo":
        return [
            "--dbpath", str(data), "--bind_ip", "127.0.0.1", "--port", str(port), "--auth", "--nounixsocket",
            "--quiet", "--slowms", "2000", "--setParameter", "diagnosticDataCollectionEnabled=false",
            "--wiredTigerCacheSizeGB", f"{max(0.25, psutil.virtual_memory().total / 2**30 / 8):.2f}",
        ], {}  # fmt: skip
    if name == "redis":
        _write_private(data / "redis.conf", f'bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave ""\n')
        return [str(data / "redis.conf")], {}
    arguments = ["--http-addr", f"127.0.0.1:{port}", "--env", "production", "--no-analytics", "--log-level", "WARN"]
    return arguments, {"MEILI_MASTER_KEY": password}


def _addresses(state: dict[str, Any]) -> Servers:
    mongo, redis, meili = (state[name] for name in PROGRAMS)
    return Servers(
        f"mongodb://kuhcrawl:{mongo['password']}@127.0.0.1:{mongo['port']}/?authSource=admin",
        f"redis://:{redis['password']}@127.0.0.1:{redis['port']}/0",
        f"http://127.0.0.1:{meili['port']}",
        meili["password"],
        f"mongodb://analyst:{mongo['analyst_password']}@127.0.0.1:{mongo['port']}/?authSource=admin",
    )


def _process(entry: dict[str, Any]) -> psutil.Process | None:
    """The server's process. After a reboot its number may be another program's, which works in another folder."""
    with suppress(psutil.Error, KeyError):
        process = psutil.Process(entry["pid"])
        names = [program.executable for program in PROGRAMS.values()]
        if process.status() != psutil.STATUS_ZOMBIE and process.cwd() == entry["folder"] and process.name() in names:
            return process
    return None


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


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    with open(draft, "w", opener=_private) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)

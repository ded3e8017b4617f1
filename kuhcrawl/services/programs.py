"""Installs the servers' programs from conda-forge into the user's cache folder."""

import asyncio
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.terminal import say


@dataclass(frozen=True)
class Program:
    title: str
    package: str
    version: str
    executable: str
    by_hand: str


PROGRAMS = {
    "mongo": Program(
        "MongoDB", "mongodb", "8.0.23", "mongod",
        "`brew install mongodb/brew/mongodb-community`, or https://www.mongodb.com/docs/manual/installation/",
    ),
    "redis": Program(
        "Redis", "redis-server", "8.8.0", "redis-server", "`brew install redis`, or `apt install redis-server`"
    ),
    "meili": Program(
        "Meilisearch", "meilisearch", "1.5.1", "meilisearch",
        "`brew install meilisearch`, or a binary from https://github.com/meilisearch/meilisearch/releases",
    ),
}  # fmt: skip


def find_all(names: Sequence[str]) -> dict[str, Path]:
    """The executables of these `PROGRAMS`. Each is fetched in a thread with an event loop, as ours may be running."""
    with ThreadPoolExecutor() as threads:
        return dict(zip(names, threads.map(find, [PROGRAMS[name] for name in names]), strict=True))


def find(program: Program) -> Path:
    """The program's executable: installed before, installed now, or else the one on PATH."""
    prefix = platformdirs.user_cache_path("kuhcrawl") / f"{program.package}-{program.version}"
    executable, complete = prefix / "bin" / program.executable, prefix / "complete"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if complete.exists() and executable.exists():
            return executable
        shutil.rmtree(prefix, ignore_errors=True)  # What an interrupted download has left.
        try:
            asyncio.run(_install(program, prefix))
        except Exception as error:  # rattler's errors share no base class.
            return _on_path(program, error)
        complete.touch()
    return executable


async def _install(program: Program, prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    spec = f"{program.package} =={program.version}"
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    megabytes = sum(record.size or 0 for record in records) / 1e6
    say(f"Installing {program.title} {program.version} ({megabytes:.0f} MB) from conda-forge into {prefix} ...")
    await install(records, prefix, show_progress=False)  # Three bars at once would overwrite each other.


def _on_path(program: Program, error: Exception) -> Path:
    if type(error).__name__ == "SolverError":
        cause = f"conda-forge has no {program.title} {program.version} for this platform"
    else:
        cause = f"{program.title} could not be downloaded ({' '.join(str(error).split())[:200]})"
    if found := shutil.which(program.executable):
        say(f"{cause}; using {found}.")
        return Path(found)
    raise KuhcrawlError(f"{cause}. Try again, or put `{program.executable}` on PATH: {program.by_hand}")

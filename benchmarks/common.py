"""What the benchmarks share."""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from kuhcrawl import config
from kuhcrawl.services import LocalServers
from kuhcrawl.store import open_store

ROOT = Path(__file__).parent.parent


def corpus():
    folder = Path(os.environ.get("KUHCRAWL_CORPUS", ROOT.parent / "shared" / "corpus")).absolute()
    if not folder.is_dir():
        print(f"Skipped: no test corpus at {folder}; set KUHCRAWL_CORPUS.", file=sys.stderr)
        sys.exit(0)
    return folder


def require(*peers):
    if missing := [name for name in peers if not find_spec(name)]:
        sys.exit(f"Missing: {', '.join(missing)}. Run: ./run pip install -r benchmarks/requirements.txt")


@contextmanager
def scratch_home():
    """A temporary home and default settings, which subprocesses use too."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="kuhcrawl-") as home:
        for name in before:
            if name.startswith("KUHCRAWL_") and name != "KUHCRAWL_CORPUS":
                del os.environ[name]
        os.environ.update(KUHCRAWL_HOME=home, KUHCRAWL_DELAY="0", KUHCRAWL_HOSTS_FILE=f"{home}/hosts")
        os.environ["KUHCRAWL_MAX_WORKERS"] = "1"  # As each peer has. The benchmark `cores` measures more.
        Path(home, "hosts").write_text("127.255.255.254 *\n")  # No name is ever looked up in DNS.
        try:
            yield Path(home)
        finally:
            os.environ.clear()
            os.environ.update(before)


@contextmanager
def scratch_store():
    """Empty local servers in a `scratch_home`."""
    with scratch_home() as home:
        try:
            store = open_store(config.load())
            yield store
            store.close()
        finally:
            LocalServers(home).stop()


def cpu_seconds(pid):
    """Linux has a clock for each process, which is finer than what `ps` reads."""
    return time.clock_gettime(~pid << 3 | 2)


def server_cpu(store):
    """CPU-seconds that `mongo`, `redis` and `meili` have each used so far."""
    pids = LocalServers(store.config.home).pids()
    return {name: cpu_seconds(pid) for name, pid in pids.items()}


def bytes_each(store, collection):
    """Bytes on disk per document, with the indexes, and without the room that deleted data has left."""
    store.db.client.admin.command("fsync")
    (stats,) = store.db[collection].aggregate([{"$collStats": {"storageStats": {}}}])
    stats = stats["storageStats"]
    return (stats["storageSize"] - stats.get("freeStorageSize", 0) + stats["totalIndexSize"]) / stats["count"]


def table(header, rows):
    """Print a Markdown table."""
    cells = [[_cell(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |", flush=True)
    print()


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return str(value)

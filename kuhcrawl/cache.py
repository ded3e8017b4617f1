"""Bounded memory for what is cheap to look up again, and files for what is dear to work out in each process."""

import marshal
import sys
import tempfile
import threading
import time
from array import array
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar, cast

import platformdirs
from cachetools import LRUCache
from xxhash import xxh3_64_hexdigest

K = TypeVar("K")
V = TypeVar("V")

KEEP_FILES_SECONDS = 30 * 24 * 3600


def kept_in_file(name: str, made_from: bytes, build: Callable[[], V]) -> V:
    """What `build` gives, which must be of Python's own types. Any change of `made_from` has it built anew.

    The file is in the user's cache folder. Where that cannot be written, each process builds its own.
    """
    folder = platformdirs.user_cache_path("kuhcrawl") / "tables"
    path = folder / f"{name}-{xxh3_64_hexdigest(made_from + sys.version.encode())}"
    with suppress(OSError, EOFError, ValueError, TypeError):
        return cast(V, marshal.loads(path.read_bytes()))
    value = build()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            draft.write(marshal.dumps(value))  # type: ignore[arg-type]
        Path(draft.name).replace(path)
        for file in folder.iterdir():
            if file.stat().st_mtime < time.time() - KEEP_FILES_SECONDS:
                file.unlink()
    return value


class Recent(Generic[K, V]):
    """An `LRUCache` behind a lock, for several threads. `size` counts entries, or else what `weigh` says of each."""

    def __init__(self, size: int, weigh: Callable[[V], int] | None = None) -> None:
        self._cache: LRUCache[K, V] = LRUCache(size, weigh)
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            return self._cache.get(key)

    def __setitem__(self, key: K, value: V) -> None:
        with self._lock:
            self._cache[key] = value

    def forget(self, key: K) -> None:
        with self._lock:
            self._cache.pop(key, None)


class Seen:
    """A set of fixed size (4 MB) that forgets at random. Only a clash of 64-bit hashes makes it claim too much."""

    _SLOTS = 2**19

    def __init__(self) -> None:
        self._hashes = array("q", bytes(8 * self._SLOTS))

    def __contains__(self, item: Hashable) -> bool:
        code = hash(item)
        return self._hashes[code % self._SLOTS] == code

    def update(self, items: Iterable[Hashable]) -> None:
        for code in map(hash, items):
            self._hashes[code % self._SLOTS] = code

"""Bounded memory for what is cheap to look up again."""

import threading
from array import array
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

from cachetools import LRUCache

K = TypeVar("K")
V = TypeVar("V")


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

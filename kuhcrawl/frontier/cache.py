"""Bounded memory for what is cheap to look up again."""

from array import array
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    """Keeps the last `size` to twice `size` entries that were used. Safe between threads."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._young: dict[K, V] = {}
        self._old: dict[K, V] = {}

    def get(self, key: K) -> V | None:
        value = self._young.get(key)
        if value is None and (value := self._old.get(key)) is not None:
            self[key] = value
        return value

    def __setitem__(self, key: K, value: V) -> None:
        if len(self._young) >= self._size:
            self._young, self._old = {}, self._young
        self._young[key] = value

    def forget(self, key: K) -> None:
        self._young.pop(key, None)
        self._old.pop(key, None)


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

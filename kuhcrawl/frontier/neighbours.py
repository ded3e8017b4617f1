"""The vectors in Redis, whose vector set finds the nearest ones. It is filled from MongoDB, and may be lost."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, cast

import orjson

from kuhcrawl.errors import BadInput, KuhcrawlError, Unreachable
from kuhcrawl.model.vectors import MAX_PASSAGES, Filling
from kuhcrawl.store import Store

LINKS = 16  # Of each vector in the graph.
EFFORT = 300  # So many vectors are kept in view while the graph is searched.
KEEP_SECONDS = 7 * 86400  # Once nobody tends the set for so long, Redis has its memory back.
# No vector is added once Redis uses this share of its room. The rest of a shared one is for the frontier.
SHARED_ROOM = 0.5
OWN_ROOM = 0.9


class Nearest(NamedTuple):
    model: str | None  # None if there is no set.
    size: int  # The number of all vectors.
    cosines: dict[str, float]  # By the ids of the documents, the nearest first.


class Neighbours:
    """Each vector is given as little-endian float32."""

    def __init__(self, store: Store) -> None:
        from kuhcrawl.frontier.connection import Connection  # Without vectors, a command starts sooner without Redis.

        self._own_url = store.config.meaning_redis_url
        servers = replace(store.servers, redis_url=self._own_url or store.servers.redis_url)
        with self._naming_setting():
            self._connection = Connection(replace(store, servers=servers))
        self._set = f"{self._connection.prefix}vectors"
        self._filling = f"{self._set}:filling"

    def nearest(self, vector: bytes, count: int) -> Nearest:
        """The documents of the `count` nearest vectors."""
        with self._pipeline() as pipeline:
            pipeline.get(self._filling)
            pipeline.execute_command("VCARD", self._set)
            options = ("WITHSCORES", "COUNT", count, "EF", max(EFFORT, count))
            pipeline.execute_command("VSIM", self._set, "FP32", vector, *options)
            filling, size, found = pipeline.execute()
        cosines: dict[str, float] = {}
        for element, score in zip(found[::2], found[1::2], strict=True):
            cosines.setdefault(element.partition(":")[0], 2 * float(score) - 1)
        return Nearest(filling and orjson.loads(filling)["model"], size, cosines)

    def filling(self) -> Filling | None:
        """This also keeps the set from expiring."""
        with self._pipeline() as pipeline:
            pipeline.execute_command("VCARD", self._set)  # An older Redis fails here.
            pipeline.expire(self._filling, KEEP_SECONDS).expire(self._set, KEEP_SECONDS + 1).get(self._filling)
            found = pipeline.execute()[-1]
        return cast(Filling, orjson.loads(found)) if found else None

    def start_anew(self, filling: Filling) -> None:
        with self._pipeline() as pipeline:
            pipeline.unlink(self._set).set(self._filling, orjson.dumps(filling), ex=KEEP_SECONDS).execute()

    def advance(self, filling: Filling) -> None:
        """If Redis was emptied meanwhile, nothing is noted, so the filling starts anew."""
        with self._pipeline() as pipeline:
            pipeline.set(self._filling, orjson.dumps(filling), ex=KEEP_SECONDS, xx=True).execute()

    def missing(self, ids: Sequence[str]) -> set[str]:
        with self._pipeline() as pipeline:
            for id in ids:
                pipeline.execute_command("VLINKS", self._set, f"{id}:0")
            return {id for id, links in zip(ids, pipeline.execute(), strict=True) if links is None}

    def put(self, vectors: Mapping[str, Sequence[bytes]], removed: Iterable[str] = ()) -> None:
        """Replace the vectors of these documents. Raises `Unreachable` if there is no room for them."""
        with self._pipeline() as pipeline:
            for id in (*vectors, *removed):
                for number in range(len(vectors.get(id, ())), MAX_PASSAGES):
                    pipeline.execute_command("VREM", self._set, f"{id}:{number}")
            pipeline.execute()
            if vectors:
                self.require_room()
            for id, passages in vectors.items():
                for number, vector in enumerate(passages):
                    pipeline.execute_command("VADD", self._set, "FP32", vector, f"{id}:{number}", "M", LINKS)
            pipeline.expire(self._set, KEEP_SECONDS + 1).execute()

    def require_room(self) -> None:
        """A Redis without `maxmemory` is taken to have half of its machine."""
        with self._pipeline() as pipeline:
            [memory] = pipeline.info("memory").execute()
        room = memory["maxmemory"] or memory["total_system_memory"] / 2
        if memory["used_memory"] > room * (OWN_ROOM if self._own_url else SHARED_ROOM):
            raise Unreachable(
                f"Redis has no room for more vectors: it uses {memory['used_memory'] / 1e6:,.0f} of {room / 1e6:,.0f} "
                "MB. Raise its maxmemory, or set KUHCRAWL_MEANING_REDIS_URL to a Redis that is for the vectors alone."
            )

    @contextmanager
    def _pipeline(self) -> Iterator[Any]:
        """It is no transaction, so that the frontier's commands get their turns in between."""
        import redis

        with self._naming_setting(), self._connection.reaching():
            try:
                yield self._connection.redis.pipeline(transaction=False)
            except redis.ResponseError as error:
                if "unknown command" not in str(error):
                    raise
                raise BadInput(
                    "Search by meaning needs the vector sets of Redis 8, which this Redis lacks. Upgrade it, "
                    "set KUHCRAWL_MEANING_REDIS_URL to a Redis 8, or set KUHCRAWL_MEANING=0."
                ) from None

    @contextmanager
    def _naming_setting(self) -> Iterator[None]:
        try:
            yield
        except KuhcrawlError as error:
            if not self._own_url:
                raise
            raise type(error)(str(error).replace("KUHCRAWL_REDIS_URL", "KUHCRAWL_MEANING_REDIS_URL")) from None


@lru_cache(maxsize=2)
def neighbours_of(store: Store) -> Neighbours:
    return Neighbours(store)

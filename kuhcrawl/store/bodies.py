"""The `bodies` collection: pages as they were served, so that they can be read again without a crawl."""

import sys
from collections.abc import Iterable, Iterator
from typing import cast

from pymongo import ReplaceOne

from kuhcrawl.clock import now
from kuhcrawl.model.pages import BodyRecord
from kuhcrawl.store.connection import Store
from kuhcrawl.visit import Visit

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAX_STORED_BYTES = 15 * 1024 * 1024  # MongoDB holds 16 MB in a document.
_DROPPED_HEADERS = ("set-cookie", "content-encoding", "content-length", "transfer-encoding")  # The body is decoded.


def save(store: Store, visits: Iterable[Visit]) -> None:
    writes = []
    for visit in visits:
        body = zstd.compress(visit.body, level=1)
        if len(body) <= _MAX_STORED_BYTES:
            headers = [[name, value] for name, value in visit.headers.items() if name not in _DROPPED_HEADERS]
            document = {"url": visit.url, "status": visit.status, "headers": headers, "fetched_at": visit.fetched_at}
            writes.append(ReplaceOne({"_id": visit.key}, document | {"body": body}, upsert=True))
    if writes:
        store.db.bodies.bulk_write(writes, ordered=False)


def read_all(store: Store, keys: Iterable[str] | None = None) -> Iterator[BodyRecord]:
    """The bodies with these keys, or all."""
    match = {} if keys is None else {"_id": {"$in": list(keys)}}
    for stored in store.db.bodies.find(match, batch_size=50):
        yield cast(BodyRecord, stored | {"headers": dict(stored["headers"]), "body": zstd.decompress(stored["body"])})


def renew(store: Store, keys: list[str]) -> None:
    """These bodies were served again, so they are not old enough to be pruned."""
    if keys:
        store.db.bodies.update_many({"_id": {"$in": keys}}, {"$set": {"fetched_at": now()}})


def copy(store: Store, keys: list[str]) -> None:
    """Keep these bodies in `former_bodies` for some days, in case what replaces them turns out to be a fault."""
    if keys:
        merge = {"into": "former_bodies", "whenMatched": "replace"}
        store.db.bodies.aggregate(
            [{"$match": {"_id": {"$in": keys}}}, {"$set": {"copied_at": now()}}, {"$merge": merge}]
        )


def put_back(store: Store, key: str) -> None:
    former = store.db.former_bodies.find_one({"_id": key}, {"copied_at": 0})
    if former:
        store.db.bodies.replace_one({"_id": key}, former, upsert=True)
    else:  # The page had no stored body.
        store.db.bodies.delete_one({"_id": key})

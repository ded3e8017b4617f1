"""The vectors of the results, and the keys whose vectors are due for a look because the index has changed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from bson import ObjectId
from pymongo import DeleteOne, ReplaceOne

from kuhcrawl.model.vectors import VectorRecord
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import find_in, write_all

_IN_USE = {"_id": "vectors"}


def get(store: Store, keys: Iterable[str], model: str) -> dict[str, VectorRecord]:
    found = find_in(store.db.vectors, "_id", keys, also={"model": model})
    return {record["_id"]: cast(VectorRecord, record) for record in found}


def put(store: Store, records: Sequence[VectorRecord], removed: Sequence[str]) -> None:
    writes = [ReplaceOne({"_id": record["_id"]}, record, upsert=True) for record in records]
    write_all(store.db.vectors, [*writes, *(DeleteOne({"_id": key}) for key in removed)])


def begin_use(store: Store) -> None:
    """From now on every indexer notes the keys that are due, also one that does not search by meaning itself."""
    store.private.meta.replace_one(_IN_USE, _IN_USE, upsert=True)


def mark_due(store: Store, keys: Iterable[str]) -> bool:
    """Returns whether anybody wants vectors."""
    if not (store.config.meaning or store.private.meta.find_one(_IN_USE)):
        return False
    mark = {"token": ObjectId()}
    write_all(store.private.vectors_due, [ReplaceOne({"_id": key}, mark, upsert=True) for key in keys])
    return True


def due(store: Store, limit: int) -> dict[str, Any]:
    """Some of the keys that are due, each with its token."""
    return {mark["_id"]: mark["token"] for mark in store.private.vectors_due.find(limit=limit)}


def clear_due(store: Store, done: Mapping[str, Any]) -> None:
    """A key that has changed again keeps its new token."""
    write_all(store.private.vectors_due, [DeleteOne({"_id": key, "token": token}) for key, token in done.items()])


def newest_token(store: Store) -> Any:
    """None if no key is due."""
    return (store.private.vectors_due.find_one(sort=[("token", -1)]) or {}).get("token")


def count_due(store: Store, until_token: Any = None) -> int:
    return store.private.vectors_due.count_documents({"token": {"$lte": until_token}} if until_token else {})

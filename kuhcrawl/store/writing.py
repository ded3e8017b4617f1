"""Bulk writes that are safe to repeat, and queries for any number of values.

MongoDB refuses a command, and an answer to `distinct`, of more than 16 MB, so long lists go in slices.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from pymongo.collection import Collection
from pymongo.errors import BulkWriteError

from kuhcrawl.model import Document

DUPLICATE_KEY = 11000
SLICE = 2000  # So many of the longest keys, named twice in one query, still fit into a command.
T = TypeVar("T")
Record = TypeVar("Record", bound=Mapping[str, Any])


def insert_missing(collection: Collection[Document], documents: list[Document]) -> list[Document]:
    """Insert those whose `_id` is not there yet, and return them."""
    try:
        if documents:
            collection.insert_many(documents, ordered=False)
    except BulkWriteError as error:
        known = taken_ids(error)
        return [document for index, document in enumerate(documents) if index not in known]
    return documents


def taken_ids(error: BulkWriteError) -> set[int]:
    """The positions of the writes whose `_id` was taken. Raises the error if anything else has gone wrong."""
    failures = error.details["writeErrors"]
    if error.details["writeConcernErrors"] or any(failure["code"] != DUPLICATE_KEY for failure in failures):
        raise error
    return {failure["index"] for failure in failures}


def write_all(collection: Collection[Document], operations: Sequence[Any]) -> None:
    if operations:
        collection.bulk_write(operations, ordered=False)


def slices(values: Iterable[T]) -> Iterator[list[T]]:
    """The distinct values, in lists that are short enough for `$in`. There is no list if there are no values."""
    rest = iter(dict.fromkeys(values))
    while some := list(islice(rest, SLICE)):
        yield some


def find_in(
    collection: Collection[Record],
    field: str,
    values: Iterable[object],
    projection: Sequence[str] | Document | None = None,
    also: Document | None = None,
) -> Iterator[Record]:
    """The records that have one of the values in this field, and that match `also`."""
    for some in slices(values):
        yield from collection.find({field: {"$in": some}} | (also or {}), projection, batch_size=SLICE + 1)


def update_in(
    collection: Collection[Any], field: str, values: Iterable[object], change: Document, also: Document | None = None
) -> int:
    """Change the records that `find_in` would give, and count those that are different afterwards."""
    matches = ({field: {"$in": some}} | (also or {}) for some in slices(values))
    return sum(collection.update_many(match, change).modified_count for match in matches)


def distinct(collection: Collection[Any], field: str, match: Document) -> set[Any]:
    """The values of a field that is no array. Unlike the command of this name, it answers through a cursor."""
    rows = collection.aggregate([{"$match": match}, {"$group": {"_id": f"${field}"}}])
    return {row["_id"] for row in rows} - {None}


def distinct_in(collection: Collection[Any], field: str, values: Iterable[T], also: Document | None = None) -> set[T]:
    """Those of the values that some record has in this field, which is no array."""
    if field == "_id":  # On a cluster, `distinct` also sees the stale copies that a moved range leaves for a while.
        return {record["_id"] for record in find_in(collection, field, values, ["_id"], also)}
    matches = ({field: {"$in": some}} | (also or {}) for some in slices(values))
    return {value for match in matches for value in collection.distinct(field, match)}

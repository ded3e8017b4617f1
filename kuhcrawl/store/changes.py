"""How a change reaches the index.

Every write to a page, an entry or a listing that searchers could notice also sets `dirty` to a new token.
The indexer clears the token that it has read, so a later change is never lost. Nothing searchable is deleted
while it may be in the index: it gets another `state`, and a token.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bson import ObjectId
from pymongo import UpdateMany, UpdateOne

from kuhcrawl.model import Document
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import slices, update_in, write_all

KEY_FIELD = {"pages": "_id", "entries": "key", "listings": "key"}
HURRIED = ("pages", "entries")  # Only these are announced by pings.
URGENT = {"dirty": {"$lt": ObjectId("00000001" + 16 * "0")}}  # These tokens bear the time 0, and so are the oldest.
_DIRTY = {"dirty": {"$exists": True}}


def token() -> Document:
    """The fields to `$set` along with a change."""
    return {"dirty": ObjectId()}


def hurry(store: Store, keys: list[str]) -> None:
    """Have searches find the waiting changes of these keys at once, and the indexer take them first."""
    urgent = {"$set": {"dirty": ObjectId(bytes(4) + ObjectId().binary[4:])}}
    for some in slices(keys):
        for name in HURRIED:
            match = {KEY_FIELD[name]: {"$in": some}, "dirty": {"$exists": True}}
            store.db[name].update_many(match, urgent, hint=[(KEY_FIELD[name], 1)])


def touch_sites(store: Store, sites: Iterable[str]) -> None:
    """Have everything on these sites indexed again."""
    names = list(sites)
    for name in KEY_FIELD:
        update_in(store.db[name], "site", names, {"$set": token()})


def touch_keys(store: Store, keys: Iterable[str]) -> None:
    """Have these keys indexed again."""
    touched = list(keys)
    for name, field in KEY_FIELD.items():
        update_in(store.db[name], field, touched, {"$set": token()})


def touch_entries(store: Store, sites: list[str]) -> None:
    """Have the entries on these sites indexed again."""
    update_in(store.db.entries, "site", sites, {"$set": token()})


def revision(store: Store, collection: str) -> str | None:
    """None if the collection has never been written to."""
    found = store.db.meta.find_one({"_id": collection})
    return str(found["revision"]) if found else None


def renew_revision(store: Store, collection: str) -> None:
    store.db.meta.replace_one({"_id": collection}, {"revision": ObjectId()}, upsert=True)


@dataclass(frozen=True)
class PendingChange:
    collection: str
    id: Any
    token: Any
    keys: list[str]  # A corrected entry also takes its former keys out of the index.


def mark_pages(store: Store, notes: Mapping[str, PageRecord]) -> list[PendingChange]:
    """Set these fields, or remove the empty ones, as a change that the caller may index and clear."""
    new = token()
    writes = []
    for key, fields in notes.items():
        kept = {name: value for name, value in fields.items() if value}
        removed = {name: "" for name in fields if name not in kept}
        writes.append(UpdateOne({"_id": key}, {"$set": kept | new, "$unset": removed}))
    write_all(store.db.pages, writes)
    return [PendingChange("pages", key, new["dirty"], [key]) for key in notes]


def pending(store: Store, limit: int) -> list[PendingChange]:
    """The oldest changes, up to `limit` in each collection."""
    return [change for name in KEY_FIELD for change in _changes_in(store, name, _DIRTY, limit)]


def urgent(store: Store, limit: int) -> list[PendingChange]:
    """Those that a ping has brought, up to `limit` in each collection."""
    return [change for name in HURRIED for change in _changes_in(store, name, URGENT, limit)]


def _changes_in(store: Store, name: str, match: Document, limit: int) -> Iterator[PendingChange]:
    key = KEY_FIELD[name]
    for fact in store.db[name].find(match, ["dirty", key, "former_keys"], sort=[("dirty", 1)], limit=limit):
        yield PendingChange(name, fact["_id"], fact["dirty"], [fact[key], *fact.get("former_keys", ())])


def clear(store: Store, done: list[PendingChange]) -> None:
    """Remove the tokens that were read. A fact that has changed since keeps its new one."""
    ids: dict[str, dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for change in done:
        ids[change.collection][change.token].append(change.id)
    for token, some in ids.get("listings", {}).items():  # A withdrawn listing was only kept for the indexer to see.
        store.db.listings.delete_many({"_id": {"$in": some}, "dirty": token, "state": "gone"}, hint="_id_")
    for name, by_token in ids.items():
        unset = {"$unset": {"dirty": ""}}
        writes = [
            UpdateMany({"_id": {"$in": some}, "dirty": token}, unset, hint="_id_") for token, some in by_token.items()
        ]
        store.db[name].bulk_write(writes, ordered=False)


def newest_token(store: Store) -> Any:
    """None if no change waits."""
    newest = (store.db[name].find_one(_DIRTY, ["dirty"], sort=[("dirty", -1)]) for name in KEY_FIELD)
    return max((fact["dirty"] for fact in newest if fact), default=None)


def changed_until(store: Store, token: Any) -> bool:
    return bool(token) and any(store.db[name].find_one({"dirty": {"$lte": token}}, ["dirty"]) for name in KEY_FIELD)


def count(store: Store, at_most: int = 0) -> int:
    """Counting stops at `at_most` in each collection."""
    options: Document = {"limit": at_most} if at_most else {}
    return sum(store.db[name].count_documents({"dirty": {"$type": "objectId"}}, **options) for name in KEY_FIELD)

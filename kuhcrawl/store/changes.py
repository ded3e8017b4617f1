"""How a change reaches the index.

Every write to a page, an entry or a listing that searchers could notice also sets `dirty` to a new token.
The indexer clears the token that it has read, so a later change is never lost. Nothing searchable is deleted
while it may be in the index: it gets another `state`, and a token.
"""

from collections.abc import Iterable

from bson import ObjectId

from kuhcrawl.model import Document
from kuhcrawl.store.connection import Store

KEY_FIELD = {"pages": "_id", "entries": "key", "listings": "key"}


def token() -> Document:
    """The fields to `$set` along with a change."""
    return {"dirty": ObjectId()}


def touch_sites(store: Store, sites: Iterable[str]) -> None:
    """Have everything on these sites indexed again."""
    match = {"$in": list(sites)}
    for name in KEY_FIELD:
        store.db[name].update_many({"site": match}, {"$set": token()})
    store.db.entries.update_many({"via": match}, {"$set": token()})  # What their feeds say of other sites' pages.


def touch_keys(store: Store, keys: Iterable[str]) -> None:
    """Have these keys indexed again."""
    match = {"$in": list(keys)}
    for name, field in KEY_FIELD.items():
        store.db[name].update_many({field: match}, {"$set": token()})

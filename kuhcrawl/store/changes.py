"""How a change reaches the index.

Every write to a page, an entry or a listing that searchers could notice also sets `dirty` to a new token.
The indexer clears the token that it has read, so a later change is never lost. Nothing searchable is deleted
while it may be in the index: it gets another `state`, and a token.
"""

from collections.abc import Iterable

from bson import ObjectId

from kuhcrawl.model import Document
from kuhcrawl.store.connection import Store
from kuhcrawl.store.slicing import slices, update_in

KEY_FIELD = {"pages": "_id", "entries": "key", "listings": "key"}
HURRIED = ("pages", "entries")  # Only these are announced by pings.
URGENT = {"dirty": {"$lt": ObjectId("00000001" + 16 * "0")}}  # These tokens bear the time 0, and so are the oldest.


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
    update_in(store.db.entries, "via", names, {"$set": token()})  # Their feeds also describe other sites' pages.


def touch_keys(store: Store, keys: Iterable[str]) -> None:
    """Have these keys indexed again."""
    touched = list(keys)
    for name, field in KEY_FIELD.items():
        update_in(store.db[name], field, touched, {"$set": token()})


def touch_entries(store: Store, sites: list[str]) -> None:
    """Have the entries on these sites indexed again."""
    update_in(store.db.entries, "site", sites, {"$set": token()})

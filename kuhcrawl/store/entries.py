"""The `entries` collection: one document per article, whichever feeds carry it."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import cast

from pymongo import UpdateOne
from pymongo.collection import Collection

from kuhcrawl.model import Document
from kuhcrawl.model.feeds import EntryRecord, FeedRecord
from kuhcrawl.store import changes
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import find_in, slices, update_in

MAX_FEEDS = 1000  # An entry names so many of the feeds that carry it.
MAX_FORMER_KEYS = 100
_WITHOUT_TEXTS = {"text": 0, "summary": 0, "partner": 0}


class Writes:
    """Changes to entries that are sent to MongoDB together, and made in the order in which they were added."""

    def __init__(self) -> None:
        self._writes: list[UpdateOne] = []

    def insert(self, entry: EntryRecord) -> None:
        first = {**entry, **changes.token()}
        self._writes.append(UpdateOne({"_id": entry["_id"]}, {"$setOnInsert": first}, upsert=True))

    def update(self, old: EntryRecord, fields: EntryRecord, *, unset: Sequence[str] = ()) -> None:
        """An entry that gets another key remembers its former one, so that the indexer can remove that."""
        values = {name: value for name, value in fields.items() if name != "_id"}
        change: Document = {"$set": values | changes.token()}
        if unset:
            change["$unset"] = dict.fromkeys(unset, 1)
        if fields["key"] != old["key"]:
            change["$push"] = {"former_keys": {"$each": [old["key"]], "$slice": -MAX_FORMER_KEYS}}
        self._writes.append(UpdateOne({"_id": old["_id"]}, change))

    def add_feed(self, entry: EntryRecord, feed_url: str, *, reindex: bool) -> None:
        """`reindex` is for a feed that may bring the entry into further collections."""
        change = {"$addToSet": {"feeds": feed_url}, "$set": changes.token() if reindex else {}}
        has_room = {f"feeds.{MAX_FEEDS - 1}": {"$exists": False}}
        self._writes.append(UpdateOne({"_id": entry["_id"], **has_room}, change))

    def send(self, store: Store) -> None:
        if self._writes:
            store.db.entries.bulk_write(self._writes)


def find(store: Store, keys: list[str], ids: Sequence[str] = ()) -> list[EntryRecord]:
    """The entries that have one of these keys, or one of these `_id`s. Their texts are left out."""
    found: dict[str, EntryRecord] = {}
    for some_keys, some_ids in zip_longest(slices(keys), slices(ids), fillvalue=()):
        match = {"$or": [{"_id": {"$in": some_ids}}, {"key": {"$in": some_keys}}]}
        found |= {entry["_id"]: entry for entry in _collection(store).find(match, _WITHOUT_TEXTS)}
    return list(found.values())


def linking_to(store: Store, keys: list[str]) -> list[EntryRecord]:
    """The entries whose link in the feed has one of these keys."""
    found: list[EntryRecord] = []
    for some in slices(keys):
        match = {"$or": [{"key": {"$in": some}, "foreign": False}, {"linked_key": {"$in": some}, "foreign": True}]}
        found += _collection(store).find(match, _WITHOUT_TEXTS)
    return found


def with_content(store: Store, hashes: list[str]) -> list[EntryRecord]:
    """The live entries that have one of these content hashes."""
    return list(find_in(_collection(store), "content_hash", hashes, _WITHOUT_TEXTS, {"state": "live"}))


def feeds_of(store: Store, ids: list[str]) -> list[EntryRecord]:
    """The site, the date and the feeds of each of these entries, or of the one that it links to and repeats."""
    fields = ["key", "site", "feeds", "published", "state", "linked_key"]
    held = list(find_in(_collection(store), "_id", ids, fields))
    linked = [entry["linked_key"] for entry in held if entry["state"] == "duplicate" and "linked_key" in entry]
    repeated = {entry["key"]: entry for entry in find_in(_collection(store), "key", linked, fields, {"state": "live"})}
    return [repeated.get(entry.get("linked_key", ""), entry) for entry in held]


def rename_feed(store: Store, feed: FeedRecord, url: str) -> None:
    """Name the feed by its new URL in the entries on its site, and in those that it holds now."""
    match = _carried_by(feed)
    store.db.entries.update_many(match, {"$addToSet": {"feeds": url}})
    store.db.entries.update_many(match, {"$pull": {"feeds": feed["url"]}})


def keys_of_feed(store: Store, feed: FeedRecord) -> list[str]:
    return [entry["key"] for entry in _collection(store).find(_carried_by(feed), ["key"])]


def _carried_by(feed: FeedRecord) -> Document:
    sites, held = [feed["site"], *feed.get("declared_by", ())], list(feed.get("items", {}).values())
    return {"$or": [{"site": {"$in": sites}}, {"_id": {"$in": held}}], "feeds": feed["url"]}


def remove_feed(store: Store, ids: list[str], feed_url: str) -> None:
    update_in(store.db.entries, "_id", ids, {"$pull": {"feeds": feed_url}})


def _collection(store: Store) -> Collection[EntryRecord]:
    return cast("Collection[EntryRecord]", store.db.entries)


def make_public(store: Store, feed: FeedRecord) -> None:
    """The feed needs no login any more. This opens the entries that it holds, unless another may have written them."""
    change = {"$set": {"private": False, **changes.token()}}
    update_in(store.db.entries, "_id", feed.get("items", {}).values(), change, {"feeds": [feed["url"]]})

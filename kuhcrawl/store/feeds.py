"""The `feeds` collection, its public directory, and the feeds' WebSub subscriptions in the private database."""

import heapq
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from pymongo import UpdateOne
from pymongo.collection import Collection

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.feeds import ENDED, UNFOLLOWED, FeedRecord, Subscription
from kuhcrawl.policy.polling import DEAD_FROM_FAILURES
from kuhcrawl.store import sites
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import distinct, find_in, slices, write_all
from kuhcrawl.urls import Scope

_TO_POLL = ["url", "state", "fresh", "next_poll", "etag", "modified", "not_modified"]
_SHOWN = ["url", "site", "title", "category", "language", "home", "served_from", "declared_by", "private"]
_PUBLIC: Document = {"state": "live", "secret": {"$ne": True}}


def _collection(store: Store) -> Collection[FeedRecord]:
    return cast("Collection[FeedRecord]", store.db.feeds)


def get(store: Store, key: str) -> FeedRecord | None:
    return _collection(store).find_one({"_id": key})


def find(store: Store, keys: Iterable[str], fields: Document | None = None) -> dict[str, FeedRecord]:
    """The feeds by their key, and by each key that they were also known under."""
    found: list[FeedRecord] = []
    for some in slices(keys):
        found += _collection(store).find({"$or": [{"_id": {"$in": some}}, {"aliases": {"$in": some}}]}, fields)
    by_alias = {alias: feed for feed in found for alias in feed.get("aliases", ())}
    return by_alias | {feed["_id"]: feed for feed in found}


def due(store: Store, after: FeedRecord | None = None, limit: int = 0) -> Iterator[FeedRecord]:
    """The feeds that are due, the longest overdue first. `after` is the last one that an earlier call gave."""
    match: Document = {"next_poll": {"$lte": now()}}
    if after:
        match["next_poll"]["$gte"] = after["next_poll"]
        match["$nor"] = [{"next_poll": after["next_poll"], "_id": {"$lte": after["_id"]}}]
    return _collection(store).find(match, _TO_POLL, sort=[("next_poll", 1), ("_id", 1)], limit=limit)


def every(store: Store) -> Iterator[FeedRecord]:
    """The feeds for the system ping. It leaves out forbidden and dead ones, and those that are no feeds."""
    hopeless = [{"state": "forbidden"}, {"state": "not_a_feed", "failures": {"$gte": 3}}]
    hopeless.append({"state": "failing", "failures": {"$gte": DEAD_FROM_FAILURES}})
    resting = {"$or": hopeless, "next_poll": {"$gt": now()}}
    return _collection(store).find({"state": {"$nin": ["gone", *UNFOLLOWED]}, "$nor": [resting]}, _TO_POLL)


def listed(store: Store) -> Iterator[FeedRecord]:
    """The feeds that are worth handing on to a feed reader."""
    fields = ["url", "title", "home", "category", "folders"]
    return _collection(store).find({"state": {"$nin": ENDED}}, fields, sort=[("_id", 1)])


def recorded(store: Store) -> Iterator[FeedRecord]:
    return _collection(store).find({"next_poll": None, "state": "recorded"}, ["site", "category"])


def followed(store: Store, containing: str, show: str, skip: int = 0, limit: int = 0) -> Iterator[FeedRecord]:
    """In the order of their keys. `show` is `followed`, `troubled` or `all`."""
    match, fields = _followed(containing, show), {"items": 0, "last_read": 0}
    return _collection(store).find(match, fields, sort=[("_id", 1)], skip=skip, limit=limit)


def count_followed(store: Store, containing: str, show: str) -> int:
    return store.db.feeds.count_documents(_followed(containing, show))


def _followed(containing: str, show: str) -> Document:
    """An address that has never been a feed is of interest only to whoever has named it."""
    never_a_feed = {"state": "not_a_feed", "subscribed": {"$ne": True}, "format": None}
    match: Document = {} if show == "all" else {"state": {"$nin": UNFOLLOWED}, "$nor": [never_a_feed]}
    if show == "troubled":
        match["state"] = {"$in": ["failing", "not_a_feed", "forbidden", "gone"]}
    if containing:
        pattern = {"$regex": re.escape(containing.replace("\0", "")), "$options": "i"}
        match["$or"] = [{"url": pattern}, {"title": pattern}, {"folders": {"$elemMatch": {"$elemMatch": pattern}}}]
    return match


def collections_of(store: Store, addresses: Iterable[str]) -> dict[str, set[str]]:
    """The collections of those of these feeds that have any, by the feed's URL."""
    in_folders = {"folders.0": {"$exists": True}}
    found = find_in(_collection(store), "_id", map(urls.key, set(addresses)), ["url", "folders"], in_folders)
    return {feed["url"]: {name for path in feed["folders"] for name in path} for feed in found}


def of_site(store: Store, site: str, limit: int) -> list[FeedRecord]:
    """A site's usable feeds, without those of comments."""
    match = {"site": site, "category": {"$ne": "comments"}, "state": {"$in": ["new", "live", "failing"]}}
    return list(_collection(store).find(match, ["url", "found_on"], limit=limit))


def insert(store: Store, feeds: Iterable[FeedRecord], found_on: Mapping[str, list[str]] | None = None) -> int:
    """Add the feeds that are not yet there, and return their number. `found_on` has further pages, by feed key."""
    writes = [UpdateOne({"_id": feed["_id"]}, {"$setOnInsert": feed}, upsert=True) for feed in feeds]
    for key, pages in (found_on or {}).items():
        writes.append(UpdateOne({"_id": key}, {"$addToSet": {"found_on": {"$each": pages}}}))
    return store.db.feeds.bulk_write(writes).upserted_count if writes else 0


def update(store: Store, changes: Mapping[str, FeedRecord]) -> None:
    """Set fields of several feeds, which are named by their keys."""
    write_all(store.db.feeds, [UpdateOne({"_id": key}, {"$set": change}) for key, change in changes.items() if change])


def add_declaring_site(store: Store, key: str, site: str) -> None:
    store.db.feeds.update_one({"_id": key}, {"$addToSet": {"declared_by": site}})


def unmark_duplicate(store: Store, key: str, change: FeedRecord) -> None:
    store.db.feeds.update_one({"_id": key}, {"$set": change, "$unset": {"duplicate_of": 1}})


def revive_duplicates(store: Store, originals: Sequence[str]) -> None:
    """Make the duplicates of the feeds with these URLs live and due."""
    if originals:
        change = {"$set": {"state": "live", "fresh": True, "next_poll": now()}, "$unset": {"duplicate_of": 1}}
        store.db.feeds.update_many({"duplicate_of": {"$in": originals}, "state": "duplicate"}, change)


def rename_original(store: Store, old_url: str, new_url: str) -> None:
    store.db.feeds.update_many({"duplicate_of": old_url}, {"$set": {"duplicate_of": new_url}})


def delete(store: Store, key: str) -> None:
    store.db.feeds.delete_one({"_id": key})


def take_due_to_subscribe(store: Store, ask_again_at: datetime) -> FeedRecord | None:
    """A feed whose hub is to be asked now. No other worker gets it before `ask_again_at`."""
    change = {"$set": {"subscribe_at": ask_again_at}}
    return _collection(store).find_one_and_update({"subscribe_at": {"$lte": now()}}, change, ["hub", "topic", "state"])


def add_subscription(store: Store, subscription: Subscription) -> Subscription:
    """Returns the stored subscription, which is the earlier one if there is one with this `_id`."""
    stored = store.private.subscriptions.find_one_and_update(
        {"_id": subscription["_id"]}, {"$setOnInsert": subscription}, upsert=True, return_document=True
    )
    return cast("Subscription", stored)


def get_subscription(store: Store, subscription_id: str) -> Subscription | None:
    return cast("Subscription | None", store.private.subscriptions.find_one({"_id": subscription_id}))


@dataclass(frozen=True)
class FeedSelection:
    """Which feeds are meant. None stands for any."""

    sites: list[str] | None = None
    languages: list[str] | None = None
    categories: list[str] | None = None

    def matches(self) -> list[Document]:
        """Filters that together find the selected feeds."""
        chosen = {"language": self.languages, "category": self.categories}
        match = _PUBLIC | {name: {"$in": values} for name, values in chosen.items() if values is not None}
        return [match] if self.sites is None else [match | {"site": {"$in": some}} for some in slices(self.sites)]


def directory(store: Store, selection: FeedSelection, after: str = "") -> Iterable[FeedRecord]:
    """The live feeds in the order of their keys, from the one behind `after`."""
    behind = {"_id": {"$gt": after}}
    cursors = [store.db.feeds.find(match | behind, _SHOWN, sort=[("_id", 1)]) for match in selection.matches()]
    return cast(Iterable[FeedRecord], heapq.merge(*cursors, key=lambda feed: feed["_id"]))


def directory_languages(store: Store, selection: FeedSelection) -> list[str]:
    found = {language for match in selection.matches() for language in store.db.feeds.distinct("language", match)}
    return sorted(filter(None, found))


def approved_sites(store: Store) -> list[str]:
    """The sites on which editors have approved anything, themselves or through their source."""
    scopes = distinct(store.db.sites, "_id", {"approved": True})
    own = {member for name in scopes for member in sites.members(store, Scope(name).site)}
    return [*own.union(store.db.sources.distinct("sites", {"approved": True}))]

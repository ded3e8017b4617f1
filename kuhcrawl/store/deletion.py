"""Deletes pages and feeds for good, with all that hangs on them."""

from collections.abc import Collection, Sequence
from typing import cast

from kuhcrawl import urls
from kuhcrawl.model.feeds import FeedRecord
from kuhcrawl.store import changes
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import distinct_in, find_in, slices, update_in


def listed(store: Store, keys: Collection[str]) -> set[str]:
    """Those of the keys that a partner lists."""
    return distinct_in(store.db.listings, "key", keys, {"state": "live"})


def announced_feeds(store: Store, site: str, keys: Collection[str]) -> list[FeedRecord]:
    """The feeds of the site and of these pages that are known only because a page has announced them."""
    fields, only_announced = ["url", "site", "found_on"], {"subscribed": None, "found_on.0": {"$exists": True}}
    named = {urls.key(url) for page in find_in(store.db.pages, "_id", keys, ["feeds"]) for url in page.get("feeds", ())}
    found = [
        *store.db.feeds.find({"site": site} | only_announced, fields),
        *find_in(store.db.feeds, "_id", named, fields, only_announced),
    ]
    return cast(list[FeedRecord], list({feed["_id"]: feed for feed in found}.values()))


def withdraw_entries(store: Store, site: str, feeds: Sequence[FeedRecord], keys: Collection[str]) -> list[str]:
    """Take the entries out of the results that only these feeds carry, or that stand for these pages. Returns ids.

    An entry of a feed that the operator has subscribed to stays.
    """
    addresses, pages = {feed["url"] for feed in feeds}, set(keys)
    subscribed = set(store.db.feeds.distinct("url", {"site": site, "subscribed": True}))
    found = find_in(store.db.entries, "site", {site, *(feed["site"] for feed in feeds)}, ["key", "feeds"])
    ids = [
        entry["_id"]
        for entry in found
        if addresses.issuperset(entry["feeds"]) or (entry["key"] in pages and subscribed.isdisjoint(entry["feeds"]))
    ]
    update_in(store.db.entries, "_id", ids, {"$set": {"state": "duplicate"} | changes.token()})
    return ids


def delete(store: Store, pages: list[str], links: list[str], entries: list[str], feeds: list[str]) -> None:
    """The pages and entries must have left the index. A picture goes with the last result that names it."""
    for some in slices(pages):
        named = find_in(store.db.pages, "_id", some, ["pictures"])
        pictures = {"_id": {"$in": list({urls.key(url) for page in named for url in page.get("pictures", ())})}}
        store.db.pictures.update_many(pictures, {"$pullAll": {"named_by": some}})
        store.db.pictures.delete_many(pictures | {"named_by": []})
    by_collection = dict.fromkeys(("bodies", "former_bodies", "bad_answers", "vectors", "pages"), pages)
    for name, ids in ({"feeds": feeds, "entries": entries, "links": links} | by_collection).items():
        for some in slices(ids):
            store.db[name].delete_many({"_id": {"$in": some}})

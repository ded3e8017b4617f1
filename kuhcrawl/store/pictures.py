"""The `pictures` collection, and the fields of pages and entries that name pictures."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import cast

from pymongo import UpdateOne

from kuhcrawl import urls
from kuhcrawl.model.feeds import EntryRecord
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.model.pictures import PictureRecord
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import find_in, update_in, write_all

MAX_NAMED_BY = 20


def get(store: Store, addresses: Iterable[str]) -> dict[str, PictureRecord]:
    """The records of these image URLs by their keys, without the images."""
    keys = list(set(map(urls.key, addresses)))
    found = find_in(store.db.pictures, "_id", keys, {"image": 0})
    return {record["_id"]: cast(PictureRecord, record) for record in found}


def image(store: Store, key: str) -> bytes | None:
    record = store.db.pictures.find_one({"_id": key}, ["image"]) or {}
    return record.get("image")


def with_digest(store: Store, digest: str) -> list[PictureRecord]:
    found = store.db.pictures.find({"digest": digest}, ["url", "named_by"], limit=MAX_NAMED_BY)
    return cast(list[PictureRecord], list(found))


def wanted(store: Store, limit: int) -> list[str]:
    """The URLs of the images that are still to be fetched."""
    return [record["url"] for record in store.db.pictures.find({"wanted": True}, ["url"], limit=limit)]


def add_users(store: Store, users: Mapping[str, Iterable[str]]) -> None:
    """Note which results name each image URL. Only the first few are kept, since they suffice to tell a logo."""
    writes = []
    for url, results in users.items():
        joined = {"$setUnion": [{"$ifNull": ["$named_by", []]}, {"$literal": list(results)}]}
        fields = {"url": {"$ifNull": ["$url", {"$literal": url}]}, "named_by": {"$slice": [joined, MAX_NAMED_BY]}}
        writes.append(UpdateOne({"_id": urls.key(url)}, [{"$set": fields}], upsert=True))
    write_all(store.db.pictures, writes)


def want(store: Store, keys: list[str]) -> None:
    update_in(store.db.pictures, "_id", keys, {"$set": {"wanted": True}})


def set_image(store: Store, key: str, small: bytes, digest: str, due_at: datetime) -> None:
    change = {"$set": {"image": small, "digest": digest, "due_at": due_at}, "$unset": {"wanted": "", "error": ""}}
    store.db.pictures.update_one({"_id": key}, change)


def set_error(store: Store, key: str, error: str, due_at: datetime, *, keep_image: bool) -> None:
    dropped = ["wanted"] if keep_image else ["wanted", "image", "digest"]
    change = {"$set": {"error": error, "due_at": due_at}, "$unset": dict.fromkeys(dropped, "")}
    store.db.pictures.update_one({"_id": key}, change)


def of_pages(store: Store, keys: list[str]) -> list[PageRecord]:
    """The pages with these keys, each with its pictures and its robots directives."""
    fields = ["url", "state", "pictures", "restrictions", "first_seen"]
    return cast(list[PageRecord], list(find_in(store.db.pages, "_id", keys, fields)))


def of_entries(store: Store, keys: list[str]) -> list[EntryRecord]:
    """The entries with these keys that name pictures."""
    match = {"state": "live", "pictures.0": {"$exists": True}}
    return cast(list[EntryRecord], list(find_in(store.db.entries, "key", keys, ["key", "url", "pictures"], match)))


def entry_keys(store: Store, feed_keys: list[str]) -> list[str]:
    """The keys of the entries that these feeds hold at present, if they name pictures."""
    feeds = store.db.feeds.find({"$or": [{"_id": {"$in": feed_keys}}, {"aliases": {"$in": feed_keys}}]}, ["items"])
    ids = [entry_id for feed in feeds for entry_id in feed.get("items", {}).values()]
    return [entry["key"] for entry in find_in(store.db.entries, "_id", ids, ["key"], {"pictures.0": {"$exists": True}})]


def count_pages(store: Store, site: str, at_most: int) -> int:
    return store.db.pages.count_documents({"site": site, "state": "live"}, limit=at_most)

"""The `pages` collection."""

from collections.abc import Iterable
from itertools import islice

import orjson
from pymongo import UpdateOne
from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.extract.page import VERSION, page_fields
from kuhcrawl.model import Document, Page
from kuhcrawl.store import bodies, changes, duplicates, mirrors, sites, spam
from kuhcrawl.store.connection import Store
from kuhcrawl.visit import Visit

_SEARCHABLE = ("title", "description", "content_hash", "language", "author", "published", "keywords", "places", "bk")
_BEFORE = duplicates.MEMBER | {"digest": 1, "marks": {"$slice": 1}}
_UNGROUPED = dict.fromkeys(("marks", "original", "duplicate_of", "joined"))


def save(store: Store, visits: Iterable[Visit]) -> None:
    """Store the visits that have a page, with their bodies, and set their `state`."""
    visits = [visit for visit in visits if visit.page]
    latest = {visit.key: visit for visit in visits}
    bodies.save(store, latest.values())
    pages = [
        {"_id": key, "url": visit.url, "site": urls.site(visit.url), "fetched_at": visit.fetched_at, "misses": None}
        | describe(visit.page)
        | (visit.parsed or {})
        for key, visit in latest.items()
        if visit.page
    ]
    states = settle(store, pages)
    for visit in visits:
        visit.state = states[visit.key]


def describe(page: Page) -> Document:
    """The fields that a reading of the page gives. `digest` changes when searchers could notice."""
    fields = page_fields(page)
    digest = xxh3_64_hexdigest(orjson.dumps([fields[name] for name in _SEARCHABLE]))
    return fields | {"digest": digest, "extractor": VERSION}


def settle(store: Store, pages: list[Document]) -> dict[str, str]:
    """Decide the state of each page and store it with its fields. Returns the states by key."""
    if not pages:
        return {}
    match = {"_id": {"$in": [page["_id"] for page in pages]}}
    reasons = spam.reasons(store, pages)
    decided: dict[str, Document] = {}
    unsettled: set[str] = set()

    def plan() -> tuple[list[str], list[duplicates.Write]]:
        stored = {page["_id"]: page for page in store.db.pages.find(match, _BEFORE)}
        for page in pages:
            decided[page["_id"]] = page | _standing(page, stored.get(page["_id"], {}), reasons[page["_id"]])
        released = [key for key, before in stored.items() if "marks" in before and decided[key]["state"] != "live"]
        # An edited original goes first, and so keeps its rank.
        unplaced = sorted(
            (page for page in decided.values() if not page["state"]), key=lambda page: page["_id"] not in released
        )
        unsettled.update(duplicates.place(store, unplaced, released), stored)
        return released, [_write(page, stored.get(key, {})) for key, page in decided.items()]

    duplicates.write(store, plan)
    regrouped = duplicates.regroup(store, unsettled)
    mirrors.learn(store, list(decided.values()))
    final = store.db.pages.find(match, {"state": 1}) if regrouped else decided.values()
    return {page["_id"]: page["state"] for page in final}


def remove(store: Store, keys: Iterable[str], reason: str) -> None:
    """Mark those of the pages that are stored as gone. Their duplicates take over."""
    if keys := list(keys):
        change = duplicates.update({"state": "gone", "reason": reason} | _UNGROUPED | changes.token())
        store.db.pages.update_many({"_id": {"$in": keys}, "state": {"$ne": "gone"}}, change)
        duplicates.regroup(store, keys)


def reelect(store: Store, site: str) -> None:
    """Choose the originals anew after a site, or a whole platform, was blocked, unblocked or approved."""
    match = {"site": {"$in": sites.members(store, site)}, "state": {"$in": ["live", "duplicate"]}}
    found = store.db.pages.find(match, {"original": 1})
    while batch := list(islice(found, 1000)):
        duplicates.regroup(store, {page.get("original") or page["_id"] for page in batch})


def _standing(page: Document, before: Document, spam_reason: str | None) -> Document:
    """The page's state, or None if that depends on its duplicates."""
    if page["noindex"]:
        return {"state": "noindex", "reason": None} | _UNGROUPED
    if spam_reason:
        return {"state": "spam", "reason": spam_reason} | _UNGROUPED
    if "marks" in before and before["state"] == "live" and before["content_hash"] == page["content_hash"]:
        return {"state": "live", "reason": None}
    return {"state": None, "reason": None, "joined": before.get("joined"), "original": before.get("original")}


def _write(page: Document, before: Document) -> UpdateOne:
    noticed = ("state", "digest", "url") if page["state"] == "live" else ("state",)
    token = changes.token() if any(page[name] != before.get(name) for name in noticed) else {}
    update = duplicates.update(page | token) | {"$setOnInsert": {"first_seen": page["fetched_at"]}}
    return UpdateOne({"_id": page["_id"]}, update, upsert=True)

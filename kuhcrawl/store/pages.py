"""The `pages` collection."""

from collections.abc import Iterable
from itertools import islice

import orjson
from pymongo import UpdateOne
from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.extract.page import VERSION, page_fields
from kuhcrawl.model import Document, Page
from kuhcrawl.store import bodies, changes, duplicates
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
    keys = [page["_id"] for page in pages]
    exclusions = {page["_id"]: ("noindex", "noindex") if page["noindex"] else None for page in pages}
    states: dict[str, str] = {}
    unsettled: set[str] = set()

    def plan() -> tuple[list[str], list[duplicates.Write]]:
        stored = {page["_id"]: page for page in store.db.pages.find({"_id": {"$in": keys}}, _BEFORE)}
        decided, unplaced, released = [], [], []
        for given in pages:
            before = stored.get(given["_id"], {})
            page: Document = (
                given | {"reason": None} | {name: before[name] for name in ("joined", "original") if name in before}
            )
            if exclusion := exclusions[page["_id"]]:
                page.update(state=exclusion[0], reason=exclusion[1], **_UNGROUPED)
            elif (
                before.get("state") == "live"
                and before.get("content_hash") == page["content_hash"]
                and "marks" in before
            ):
                page["state"] = "live"
            else:
                unplaced.append(page)
            if "marks" in before and page.get("state") != "live":
                released.append(page["_id"])
            decided.append((page, before))
        unplaced.sort(key=lambda page: page["_id"] not in released)  # An edited original keeps its rank.
        unsettled.update(duplicates.place(store, unplaced, released), stored)
        states.update((page["_id"], page["state"]) for page, _ in decided)
        return released, [_write(page, before) for page, before in decided]

    if pages:
        duplicates.write(store, plan)
    if unsettled:
        duplicates.regroup(store, unsettled)
        states |= {page["_id"]: page["state"] for page in store.db.pages.find({"_id": {"$in": keys}}, {"state": 1})}
    return states


def remove(store: Store, keys: Iterable[str], reason: str) -> None:
    """Mark those of the pages that are stored as gone. Their duplicates take over."""
    if keys := list(keys):
        change = duplicates.update({"state": "gone", "reason": reason} | _UNGROUPED | changes.token())
        store.db.pages.update_many({"_id": {"$in": keys}, "state": {"$ne": "gone"}}, change)
        duplicates.regroup(store, keys)


def reelect(store: Store, site: str) -> None:
    """Choose the originals anew after a site, or a whole platform, was blocked, unblocked or approved."""
    names = [site]
    if urls.sites.platform(site) == site or urls.sites.platform(f"blog.{site}") == site:
        names += [
            each["_id"] for each in store.db.sites.find({}, {"_id": 1}) if urls.sites.platform(each["_id"]) == site
        ]
    found = store.db.pages.find({"site": {"$in": names}, "state": {"$in": ["live", "duplicate"]}}, {"original": 1})
    while batch := list(islice(found, 1000)):
        duplicates.regroup(store, {page.get("original") or page["_id"] for page in batch})


def _write(page: Document, before: Document) -> UpdateOne:
    noticed = ("state", "digest", "url") if page["state"] == "live" else ("state",)
    token = changes.token() if any(page[name] != before.get(name) for name in noticed) else {}
    update = duplicates.update(page | token) | {"$setOnInsert": {"first_seen": page["fetched_at"]}}
    return UpdateOne({"_id": page["_id"]}, update, upsert=True)

"""The entries of a period, and the collection `trends`, which keeps what was worked out from them."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import cast

from kuhcrawl.model.feeds import EntryRecord
from kuhcrawl.model.trends import TrendsRecord
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import find_in

MAX_ENTRIES = 1_000_000


def entries_since(store: Store, start: datetime) -> list[EntryRecord]:
    """The posts without their texts, the newest first. One without a date counts if it came after the first poll."""
    posts = {"state": "live", "category": {"$ne": "comments"}}
    fields, index = ["key", "site", "published", "first_seen", "backlog"], [("published", 1), ("first_seen", 1)]
    dated = {"published": {"$gte": start}}
    undated = {"published": None, "first_seen": {"$gte": start}, "backlog": False}
    newest_first = [(name, -1) for name, _ in index]
    cursors = (
        store.db.entries.find(posts | match, fields, hint=index, sort=newest_first, limit=MAX_ENTRIES)
        for match in (dated, undated)
    )
    return [cast(EntryRecord, entry) for cursor in cursors for entry in cursor]


def texts(store: Store, entries: Sequence[EntryRecord]) -> Iterator[tuple[EntryRecord, list[str]]]:
    """Each entry with its text, and with the links in the main text of its page."""
    pages = find_in(store.db.pages, "_id", [entry["key"] for entry in entries], ["cited"])
    cited = {page["_id"]: page.get("cited", []) for page in pages}
    fields = ["key", "site", "language", "title", "text", "tags", "links", "link"]
    for entry in find_in(store.db.entries, "_id", [entry["_id"] for entry in entries], fields):
        yield cast(EntryRecord, entry), cited.get(entry["key"], [])


def get(store: Store, name: str, since: datetime) -> TrendsRecord | None:
    return cast("TrendsRecord | None", store.db.trends.find_one({"_id": name, "at": {"$gte": since}}))


def save(store: Store, record: TrendsRecord) -> None:
    store.db.trends.replace_one({"_id": record["_id"]}, record, upsert=True)

"""The pages and links in a coverage's scope. Those of narrower coverages come along, and callers leave them out."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import cast

from pymongo import UpdateOne

from kuhcrawl import urls
from kuhcrawl.model import Document
from kuhcrawl.model.coverages import CoverageRecord
from kuhcrawl.model.links import LinkRecord
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import update_in, write_all

_PORT = r"(:\d+)?/"


def _in_scope(coverage: CoverageRecord) -> Document:
    """A folder is a range of keys, so a small one on a large site is found without reading the site."""
    scope = urls.Scope(coverage["_id"])
    host, _, folder = scope.name.removeprefix("www.").partition("/")
    if scope.kind == "folder":
        starts = (f"{urls.keys.authority(seed)}/{folder[:-1]}" for seed in coverage["seeds"])
        return {"_id": {"$in": [re.compile(f"^{re.escape(start)}(/|[?#]|$)") for start in starts]}}
    if scope.kind in ("host", "hosts"):
        under = r"([^/]+\.)?" if scope.kind == "hosts" else ""
        return {"site": scope.site, "_id": {"$regex": f"^{under}{re.escape(host)}{_PORT}"}}
    return {"site": scope.site}


def pages(store: Store, coverage: CoverageRecord, fields: Sequence[str]) -> Iterator[PageRecord]:
    return cast(Iterator[PageRecord], store.db.pages.find(_in_scope(coverage), fields))


def due_pages(
    store: Store, coverage: CoverageRecord, before: datetime | None, fields: Sequence[str]
) -> Iterator[PageRecord]:
    """Without a time, all."""
    is_due = {"next_visit": {"$lte": before}} if before else {}
    return cast(Iterator[PageRecord], store.db.pages.find(_in_scope(coverage) | is_due, fields))


def reschedule(store: Store, coverage: CoverageRecord, latest: datetime) -> None:
    """Have all pages visited by then, and their intervals learned anew."""
    change = {"$min": {"next_visit": latest}, "$unset": {"interval_seconds": "", "retry_seconds": ""}}
    store.db.pages.update_many(_in_scope(coverage), change)


def news(store: Store, coverage: CoverageRecord, since: datetime) -> Iterator[PageRecord]:
    """The pages that have come or changed since then."""
    match = _in_scope(coverage) | {"changed_at": {"$gte": since}, "state": {"$in": ["live", "duplicate"]}}
    return cast(Iterator[PageRecord], store.db.pages.find(match, ["first_seen"]))


def unvisited_links(store: Store, coverage: CoverageRecord) -> Iterator[LinkRecord]:
    """The best first."""
    match = _in_scope(coverage) | {"state": "new"}
    found = store.db.links.find(match, ["url", "chain", "listed_in", "lastmod"], sort=[("score", -1)])
    return cast(Iterator[LinkRecord], found)


def visited_links(store: Store, coverage: CoverageRecord) -> Iterator[LinkRecord]:
    match = _in_scope(coverage) | {"state": {"$in": ["fetched", "refused"]}, "visited_at": {"$exists": True}}
    fields = ["url", "chain", "listed_in", "lastmod", "status", "reason", "free", "found_at", "visited_at"]
    return cast(Iterator[LinkRecord], store.db.links.find(match, fields))


def hubs(store: Store, coverage: CoverageRecord, limit: int) -> list[str]:
    """The URLs of the pages and sitemaps on which most of its links were first found."""
    steps: list[Document] = [
        {"$match": _in_scope(coverage) | {"state": "fetched", "found_on": {"$type": "string"}}},
        {"$sortByCount": "$found_on"},
        {"$match": {"count": {"$gt": 1}}},
        {"$limit": limit},
    ]
    return [row["_id"] for row in store.db.links.aggregate(steps)]


def link_keys(store: Store, coverage: CoverageRecord) -> list[str]:
    return [link["_id"] for link in store.db.links.find(_in_scope(coverage), ["_id"])]


def kept_answers(store: Store, coverage: CoverageRecord) -> Iterator[Document]:
    match = _in_scope(coverage) | {"site": coverage["site"], "kept": True}
    return store.db.bad_answers.find(match, ["url", "reason"])


def listed_in(store: Store, sitemap: str) -> dict[str, str | None]:
    """The keys that this sitemap has listed, each with its `lastmod`."""
    return {link["_id"]: link.get("lastmod") for link in store.db.links.find({"listed_in": sitemap}, ["lastmod"])}


def set_listed(store: Store, sitemap: str, lastmods: Mapping[str, str | None], dropped: Iterable[str]) -> None:
    fields = ((key, {"listed_in": sitemap, "lastmod": lastmod}) for key, lastmod in lastmods.items())
    write_all(store.db.links, [UpdateOne({"_id": key}, {"$set": values}) for key, values in fields])
    update_in(store.db.links, "_id", dropped, {"$unset": {"listed_in": "", "lastmod": ""}}, {"listed_in": sitemap})

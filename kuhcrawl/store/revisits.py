"""When to look at a stored page again, and the `bad_answers`: pages last answered with something else than the page."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import cast

from pymongo import ReplaceOne, UpdateOne

from kuhcrawl.model import Document
from kuhcrawl.model.outages import BadAnswer, Outage
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.policy.outage import ITSELF
from kuhcrawl.store import changes, pages
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import update_in, write_all

FIELDS = [
    "url", "site", "state", "title", "content_hash", "body_hash", "extractor", "fetched_at", "checked_at", "visited_at",
    "interval_seconds", "retry_seconds", "misses", "etag", "modified", "lastmod", "marks", "next_visit", "reason",
    "private",
]  # fmt: skip
MAX_COUNTED = 1000


def get(store: Store, keys: Iterable[str]) -> dict[str, PageRecord]:
    return pages.find(store, keys, FIELDS)


def due(store: Store, before: datetime | None) -> Iterator[PageRecord]:
    """The pages due by then, longest overdue first; without a time, all."""
    if before is None:
        return cast(Iterator[PageRecord], store.db.pages.find({}, FIELDS))
    found = store.db.pages.find({"next_visit": {"$lte": before}}, FIELDS)
    return cast(Iterator[PageRecord], found.sort("next_visit"))


def count_checked(store: Store, site: str, since: datetime, at_most: int) -> int:
    """How many live pages of a site have answered as they should since then."""
    return store.db.pages.count_documents({"site": site, "checked_at": {"$gte": since}, "state": "live"}, limit=at_most)


def count_live(store: Store, site: str, at_most: int) -> int:
    return store.db.pages.count_documents({"site": site, "state": "live"}, limit=at_most)


def neighbours(store: Store, site: str, key: str, not_since: datetime, limit: int) -> list[PageRecord]:
    """Live pages of the site that were not asked for lately. Those whose keys follow this one come first."""
    match = {"site": site, "state": "live", "visited_at": {"$not": {"$gte": not_since}}}
    following = {"_id": {"$gt": key, "$lt": f"{key.partition('/')[0]}0"}}  # "0" follows "/".
    near = store.db.pages.find(match | following, FIELDS, sort=[("_id", 1)], limit=limit)
    found = {page["_id"]: page for page in (*near, *store.db.pages.find(match, FIELDS, limit=limit))}
    return cast(list[PageRecord], list(found.values())[:limit])


def update(store: Store, changes: Mapping[str, PageRecord]) -> None:
    write_all(store.db.pages, [UpdateOne({"_id": key}, {"$set": fields}) for key, fields in changes.items()])


def find_bad_answers(store: Store, keys: Iterable[str]) -> dict[str, BadAnswer]:
    found = store.db.bad_answers.find({"_id": {"$in": list(keys)}})
    return {record["_id"]: cast(BadAnswer, record) for record in found}


def met_since(store: Store, moment: datetime, site: str | None) -> list[BadAnswer]:
    """Those of one site or of all, without the copies of their pages."""
    match: Document = {"seen_at": {"$gte": moment}} | ({"site": site} if site else {})
    return cast(list[BadAnswer], list(store.db.bad_answers.find(match, {"copy": 0})))


def save_bad_answers(store: Store, records: Iterable[BadAnswer]) -> None:
    write_all(store.db.bad_answers, [ReplaceOne({"_id": record["_id"]}, record, upsert=True) for record in records])


def delete_bad_answers(store: Store, keys: list[str]) -> None:
    if keys:
        store.db.bad_answers.delete_many({"_id": {"$in": keys}})


def count_alike(store: Store, site: str, signature: str, since: datetime) -> tuple[int, datetime | None]:
    """How many pages of the site lately gave this answer, and when the first run that met it began."""
    steps: list[Document] = [
        {"$match": _alike(site, signature, since)},
        {"$limit": MAX_COUNTED},
        {"$group": {"_id": None, "pages": {"$sum": 1}, "first_run": {"$min": "$run_started"}}},
    ]
    for row in store.db.bad_answers.aggregate(steps):
        return row["pages"], row["first_run"]
    return 0, None


def has_moved_page(store: Store, site: str, since: datetime) -> bool:
    """Whether a page of the site has been found at its new address since then."""
    match = {"site": site, "signatures": {"$regex": f"^{ITSELF} "}, "seen_at": {"$gte": since}}
    return store.db.bad_answers.find_one(match, ["_id"]) is not None


def alike_not_kept(store: Store, site: str, signature: str, since: datetime) -> Iterator[BadAnswer]:
    found = store.db.bad_answers.find(_alike(site, signature, since) | {"kept": False}, batch_size=20)
    return cast(Iterator[BadAnswer], found)


def kept_first_in_run(store: Store, sites: Iterable[str], run_started: datetime) -> list[BadAnswer]:
    match = {"site": {"$in": list(sites)}, "kept": True, "since": {"$gte": run_started}}
    return cast(list[BadAnswer], list(store.db.bad_answers.find(match, limit=MAX_COUNTED)))


def outages(store: Store, site: str | None = None, limit: int = 50) -> list[Outage]:
    """The sites whose pages are kept although they answer with something else, those with most pages first."""
    steps: list[Document] = [
        {"$match": {"kept": True} | ({"site": site} if site else {})},
        {
            "$group": {
                "_id": {"site": "$site", "reason": "$reason"},
                "pages": {"$sum": 1},
                "since": {"$min": "$since"},
                "example": {"$min": "$url"},
            }
        },
        {"$sort": {"pages": -1, "_id": 1}},
        {"$limit": limit},
    ]
    return [cast(Outage, row.pop("_id") | row) for row in store.db.bad_answers.aggregate(steps)]


def _alike(site: str, signature: str, since: datetime) -> Document:
    return {"site": site, "signatures": signature, "$or": [{"kept": True}, {"seen_at": {"$gte": since}}]}


def make_public(store: Store, keys: list[str]) -> None:
    """These were fetched with a login, and their server has now given the same to a request without one."""
    update_in(store.db.pages, "_id", keys, {"$set": {"private": False, **changes.token()}})

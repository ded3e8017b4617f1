"""Figures about what is stored, and whole collections for exports.

`overview` and `progress` read indexes only; the tallies read whole collections.
"""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import cast

from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.pages import SHOWN
from kuhcrawl.model.runs import RunRecord
from kuhcrawl.store.connection import Store, reaching_mongo

COLLECTIONS = ("pages", "bodies", "links", "sites", "feeds", "entries", "listings", "sources", "runs")


def documents(store: Store, collection: str, match: Document, fields: list[str]) -> Iterator[Document]:
    """The matching documents, with only these fields if any are named."""
    outermost = [name for name in fields if not any(name.startswith(f"{other}.") for other in fields)]
    projection = {"_id": False} | dict.fromkeys(outermost, True) if fields else None
    with store.db[collection].find(match, projection, batch_size=500) as cursor:
        yield from cursor


def absent_fields(store: Store, collection: str, match: Document, fields: list[str]) -> list[str]:
    """Those whose first part none of the first thousand documents has: they may be misspelt."""
    heads = {name: name.partition(".")[0] for name in fields}
    sample = list(store.db[collection].find(match, list(heads.values()), limit=1000)) if fields else []
    return [name for name, head in heads.items() if sample and not any(head in document for document in sample)]


def sizes(store: Store) -> dict[str, int]:
    return {name: store.db[name].estimated_document_count() for name in COLLECTIONS}


def overview(store: Store, days: int = 30, limit: int = 10) -> Document:
    """Sizes, new pages on each of the last days, sites per track, and the feeds and servers that fail."""
    db, today = store.db, now().replace(hour=0, minute=0, second=0, microsecond=0)
    starts = [today - timedelta(days=back) for back in reversed(range(days))]
    spans = {start.date(): {"first_seen": {"$gte": start, "$lt": start + timedelta(days=1)}} for start in starts}
    return {
        "sizes": sizes(store),
        "new_pages": [{"day": day, "pages": db.pages.count_documents(span)} for day, span in spans.items()],
        "tracks": {track: db.sites.count_documents({"track": track}) for track in ("realtime", "slow")},
        "failing_feeds": list(db.feeds.find({"state": "failing"}, limit=limit)),
        "failing_feeds_total": db.feeds.count_documents({"state": "failing"}),
        "failing_servers": list(db.servers.find({"failures": {"$gt": 0}}, limit=limit, sort=[("failures", -1)])),
        "failing_servers_total": db.servers.count_documents({"failures": {"$gt": 0}}),
    }


def progress(store: Store) -> list[RunRecord]:
    """The unfinished runs, and each spider's last finished one."""
    runs = store.db.runs
    last = (
        runs.find_one({"state": "finished", "spider": name}, sort=[("finished_at", -1)])
        for name in runs.distinct("spider")
    )
    return cast(list[RunRecord], [*runs.find({"state": "running"}), *filter(None, last)])


def last_crawl(store: Store) -> RunRecord | None:
    """The newest run that did more than the timetable's upkeep, or else the newest of any kind."""
    newest = [("started_at", -1)]
    wide = {"spider": {"$nin": ["feeds", "recrawl", "partners"]}}
    run = store.db.runs.find_one(wide, sort=newest) or store.db.runs.find_one(sort=newest)
    return cast(RunRecord | None, run)


def tally(store: Store, collection: str, *fields: str, match: Document | None = None) -> Iterator[Document]:
    """Each combination of values that these fields have, with its `count`. A missing field is None."""
    group = {"_id": {name: {"$ifNull": [f"${name}", None]} for name in fields}, "count": {"$sum": 1}}
    for row in store.db[collection].aggregate([{"$match": match or {}}, {"$group": group}], allowDiskUse=True):
        yield {**row["_id"], "count": row["count"]}


def pages_by_day(store: Store, field: str, since: date, *, are_shown: bool) -> dict[str, int]:
    """The pages that are in the results now, or the others, by the ISO date of one of their times."""
    match = {field: {"$gte": datetime.combine(since, time(), UTC)}, "state": {"$in" if are_shown else "$nin": SHOWN}}
    group = {"_id": {"$dateToString": {"format": "%Y-%m-%d", "date": f"${field}"}}, "count": {"$sum": 1}}
    return {row["_id"]: row["count"] for row in store.db.pages.aggregate([{"$match": match}, {"$group": group}])}


def ping(store: Store) -> str:
    """MongoDB's version. Raises `Unreachable`."""
    with reaching_mongo():
        return str(store.db.client.server_info()["version"])


def free_bytes(store: Store) -> int | None:
    """On MongoDB's disk, or on that of the fullest shard."""
    stats = store.db.command("dbStats")
    servers = stats["raw"].values() if "raw" in stats else [stats]
    free = [int(server["fsTotalSize"] - server["fsUsedSize"]) for server in servers if server.get("fsTotalSize")]
    return min(free, default=None)

"""What was searched for and clicked: a record for each query, and the totals of each day."""

from datetime import date
from typing import cast

from pymongo import WriteConcern
from pymongo.collection import Collection

from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.queries import Outcome, QueryCount, QueryKind, SearchDay
from kuhcrawl.store.connection import Store

_COLLECTIONS: dict[QueryKind, str] = {
    "empty": "misses",
    "relaxed": "relaxed_queries",
    "unclicked": "queries",
    "frequent": "queries",
}
_LISTED: dict[QueryKind, Document] = {
    "frequent": {"count": {"$gte": 2}},
    # Its results were shown at least three times, and clicked on less than every fourth time.
    "unclicked": {"shown": {"$gte": 3}, "$expr": {"$lt": [{"$multiply": ["$clicked", 4]}, "$shown"]}},
}
_AWAITS_CLICK = {"$expr": {"$lt": ["$clicked", "$shown"]}}  # There are never more clicks than searches.
_UNJOURNALED = WriteConcern(w=1, j=False)  # A search should not wait for the disk for the sake of a count.
_MAX_QUERY_LENGTH = 100


def count_search(store: Store, query: str | None, outcome: Outcome) -> None:
    """Without a query, only the day's totals count it."""
    day = now().replace(hour=0, minute=0, second=0, microsecond=0)
    clicks = {"shown": int(outcome.can_be_clicked), "clicked": 0}
    totals = {"searches": 1, "found": int(outcome.has_found), **clicks}
    _counting(store, "search_days").update_one({"_id": f"{day.date()}"}, {"$inc": totals}, upsert=True)
    if query is None:
        return
    match, counts = {"_id": _normal(query)}, {"count": 1, f"days.{day.date()}": 1}
    _counting(store, "queries").update_one(match, {"$inc": counts | clicks, "$set": {"day": day}}, upsert=True)
    if outcome.went_wrong:
        update = {"$inc": counts, "$set": {"day": day, "filters": outcome.filters}}
        _counting(store, _COLLECTIONS[outcome.went_wrong]).update_one(match, update, upsert=True)


def count_click(store: Store, query: str, rank: int) -> None:
    """It makes no record, so a query that was not stored stays so."""
    update = {"$inc": {"clicked": 1, f"ranks.{rank}": 1}}
    _counting(store, "search_days").update_one({"_id": f"{now().date()}", **_AWAITS_CLICK}, update)
    _counting(store, "queries").update_one({"_id": _normal(query), **_AWAITS_CLICK}, update)


def commonest(store: Store, kind: QueryKind, limit: int, least: int = 1, since: date | None = None) -> list[QueryCount]:
    """Those that were asked at least so many times. With `since`, the counts are those from that day on."""
    steps: list[Document] = [{"$match": {"count": {"$gte": least}}}, {"$match": _LISTED.get(kind, {})}]
    if since:
        counted = {"$cond": [{"$gte": ["$$this.k", f"{since}"]}, "$$this.v", 0]}
        in_period = {"$sum": {"$map": {"input": {"$objectToArray": "$days"}, "in": counted}}}
        steps += [{"$set": {"count": in_period}}, steps[0]]
    steps += [{"$sort": {"count": -1}}, {"$limit": limit}, {"$unset": "days"}]
    return cast(list[QueryCount], list(store.db[_COLLECTIONS[kind]].aggregate(steps)))


def days(store: Store, since: date) -> list[SearchDay]:
    return cast(list[SearchDay], list(store.db.search_days.find({"_id": {"$gte": f"{since}"}})))


def tick_off(store: Store, query: str) -> bool:
    """Forget that a search went wrong. Returns whether it was on one of those lists."""
    match = {"_id": _normal(query)}
    deleted = store.db.misses.delete_one(match).deleted_count + store.db.relaxed_queries.delete_one(match).deleted_count
    anew = {"$set": {"shown": 0, "clicked": 0, "ranks": {}}}
    return bool(deleted + store.db.queries.update_one(match | _LISTED["unclicked"], anew).matched_count)


def _counting(store: Store, name: str) -> Collection[Document]:
    return store.db.get_collection(name, write_concern=_UNJOURNALED)


def _normal(query: str) -> str:
    return " ".join(query.lower().split())[:_MAX_QUERY_LENGTH].strip()

"""The searches from which editors learn what is missing."""

from kuhcrawl.errors import EditorError
from kuhcrawl.model.moderation import Change, QueryCount
from kuhcrawl.store import Store, reports
from kuhcrawl.store.reports import QueryKind

TITLES: dict[QueryKind, str] = {
    "empty": "Searches that found nothing",
    "relaxed": "Searches that found only some of their words",
    "frequent": "The most frequent searches",
}


def overview(store: Store, limit: int) -> dict[QueryKind, list[QueryCount]]:
    return {kind: reports.commonest_queries(store, kind, limit) for kind in TITLES}


def tick_off(store: Store, query: str) -> Change:
    """It is listed again when it next goes wrong. The log does not name it, since that is kept longer than queries."""
    was_empty = reports.forget_query(store, "empty", query)
    was_relaxed = reports.forget_query(store, "relaxed", query)
    if not (was_empty or was_relaxed):
        raise EditorError("That search is not on the list.")
    return Change("miss_forgotten")

"""What editors read about a delivery. The console shows these records, and `--json` prints them."""

from datetime import datetime
from typing import NotRequired, TypedDict

from kuhcrawl.catalogue import intake
from kuhcrawl.extract.catalogue.problems import WordedProblem, worded
from kuhcrawl.model.catalogue import DeliveryRecord, ListingChange, ListingRecord
from kuhcrawl.policy.deliveries import changed_fields
from kuhcrawl.store import Store
from kuhcrawl.store import listings as stored_listings


class Line(TypedDict):
    """A listing that a delivery adds, changes or removes."""

    url: str
    title: str
    fields: NotRequired[dict[str, list[object]]]  # Each changed field, with its values before and after.


class Replaced(TypedDict):
    """The published table that a delivery replaces."""

    table: str
    file: str
    listings: int


class DeliveryReport(TypedDict):
    id: str
    source: str
    table: str
    origin: str
    file: str
    state: str
    received_at: datetime
    damaged: bool
    replaces: Replaced | None
    displaced: list[str]  # The files that were waiting for the same table, and were discarded for this one.
    removes_most: bool
    counts: dict[str, int]  # The lengths of the next three lists.
    added: list[Line]
    changed: list[Line]
    removed: list[Line]
    stuffing: int
    problems: list[WordedProblem]
    problem_counts: dict[str, int]


def report(
    store: Store, delivery: DeliveryRecord, changes: list[ListingChange], language: str, replaced: Replaced | None
) -> DeliveryReport:
    problem_counts = delivery["problem_counts"]
    return {
        "id": delivery["_id"],
        "source": delivery["source"],
        "table": delivery["table"],
        "origin": delivery["origin"],
        "file": delivery["file"],
        "state": delivery["state"],
        "received_at": delivery["received_at"],
        "damaged": delivery["damaged"],
        "replaces": replaced if delivery["replaces"] else None,
        "displaced": delivery.get("displaced", []),
        "removes_most": delivery["state"] == "waiting" and intake.removes_most(store, delivery, changes),
        "counts": count(changes),
        "added": [_line(after) for before, after in changes if after and not before],
        "changed": [_changed_line(before, after) for before, after in changes if before and after],
        "removed": [_line(before) for before, after in changes if before and not after],
        "stuffing": sum(number for code, number in problem_counts.items() if code.startswith("stuffing")),
        "problems": [worded(problem, language) for problem in delivery["problems"]],
        "problem_counts": problem_counts,
    }


def replaced(store: Store, source: str, table: str) -> Replaced | None:
    latest, size = stored_listings.latest_delivery(store, source, table), intake.table_size(store, source, table)
    return {"table": table, "file": latest["file"], "listings": size} if latest and size else None


def count(changes: list[ListingChange]) -> dict[str, int]:
    added = sum(before is None for before, _ in changes)
    removed = sum(after is None for _, after in changes)
    return {"added": added, "changed": len(changes) - added - removed, "removed": removed}


def _line(listing: ListingRecord) -> Line:
    return {"url": listing["url"], "title": listing["title"]}


def _changed_line(before: ListingRecord, after: ListingRecord) -> Line:
    fields = {name: [before.get(name), after.get(name)] for name in changed_fields(before, after)}
    return _line(after) | {"fields": fields}

"""How processes share long work: the timetable's due times, and where a command has stopped."""

from collections.abc import Iterable
from datetime import datetime
from typing import cast

from kuhcrawl.model.jobs import JobRecord
from kuhcrawl.store.connection import Store


def due_times(store: Store, first_due: dict[str, datetime]) -> dict[str, datetime]:
    """When these lines are due. A line that is new gets the time given for it."""
    stored = cast(Iterable[JobRecord], store.db.jobs.find({"_id": {"$in": list(first_due)}}))
    known = {job["_id"]: job["due"] for job in stored}
    for line in first_due.keys() - known.keys():
        store.db.jobs.update_one({"_id": line}, {"$setOnInsert": {"due": first_due[line]}}, upsert=True)
    return known


def move(store: Store, line: str, due: datetime, next_due: datetime) -> bool:
    """Move a line on from `due`. Of all processes that try, one succeeds, and that one starts the job."""
    return store.db.jobs.update_one({"_id": line, "due": due}, {"$set": {"due": next_due}}).modified_count == 1


def get_position(store: Store, job: str) -> tuple[str, dict[str, int]] | None:
    """Where an interrupted command stopped: the last key that it finished, and its counts."""
    found = store.db.meta.find_one({"_id": job})
    return (found["after"], found["counts"]) if found else None


def set_position(store: Store, job: str, after: str, counts: dict[str, int]) -> None:
    store.db.meta.replace_one({"_id": job}, {"after": after, "counts": counts}, upsert=True)


def clear_position(store: Store, job: str) -> None:
    store.db.meta.delete_one({"_id": job})

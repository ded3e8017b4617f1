"""The `audit` collection: who changed what, in the console or by a command."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import takewhile
from typing import cast

from bson import ObjectId

from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.moderation import Change, LogEntry
from kuhcrawl.model.sites import SiteRecord
from kuhcrawl.store.connection import Store

_NEWEST_FIRST = [("at", -1), ("_id", -1)]


def record(store: Store, user: str, change: Change) -> str:
    """Returns the id of the new entry. A command has no `user`."""
    return str(store.db.audit.insert_one({"at": now(), "user": user, **asdict(change)}).inserted_id)


def size(store: Store) -> int:
    """It grows with each change."""
    return store.db.audit.estimated_document_count()


def get(store: Store, entry_id: str) -> LogEntry | None:
    if not ObjectId.is_valid(entry_id):
        return None
    return next(iter(_entries(store.db.audit.find({"_id": ObjectId(entry_id)}))), None)


def recent(store: Store, limit: int, skip: int = 0) -> list[LogEntry]:
    return _entries(store.db.audit.find(sort=_NEWEST_FIRST, skip=skip, limit=limit))


def after(store: Store, entry: LogEntry) -> list[LogEntry]:
    """The later changes of the same subject, without the arguments of their undo."""
    match = {"subject": entry["subject"], "at": {"$gte": entry["at"]}}
    found = _entries(store.db.audit.find(match, {"undo.arguments": 0}, sort=_NEWEST_FIRST))
    return list(takewhile(lambda other: other["_id"] != entry["_id"], found))


def mark_undone(store: Store, entry_id: str) -> None:
    store.db.audit.update_one({"_id": ObjectId(entry_id)}, {"$set": {"undone": True}})


def changed_sites(store: Store, limit: int) -> list[SiteRecord]:
    """The sites whose rules were changed last."""
    found = store.db.sites.find({"changed_at": {"$exists": True}}, ("blocked", "approved", "changed_at"))
    return cast(list[SiteRecord], list(found.sort("changed_at", -1).limit(limit)))


def _entries(found: Iterable[Document]) -> list[LogEntry]:
    return [cast(LogEntry, entry | {"_id": str(entry["_id"])}) for entry in found]

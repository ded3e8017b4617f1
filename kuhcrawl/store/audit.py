"""The `audit` collection: who changed what in the console."""

from kuhcrawl.model import Document
from kuhcrawl.store.connection import Store
from kuhcrawl.visit import now


def record(store: Store, user: str, action: str, subject: str = "", detail: str = "") -> None:
    store.db.audit.insert_one({"at": now(), "user": user, "action": action, "subject": subject, "detail": detail})


def recent(store: Store, limit: int, skip: int = 0) -> list[Document]:
    return list(store.db.audit.find().sort("at", -1).skip(skip).limit(limit))

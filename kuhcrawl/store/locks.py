"""Lets one process at a time do a piece of work. The lock of one that has died expires within seconds."""

import threading
import time
import uuid
from contextlib import suppress

from pymongo.database import Database
from pymongo.errors import DuplicateKeyError, PyMongoError

from kuhcrawl.model import Document


class Lock:
    """Once acquired, a thread renews it until `release`. Ask `held` before each step that needs it."""

    def __init__(self, db: Database[Document], name: str, seconds: float = 8) -> None:
        self._locks, self._name, self._seconds = db.locks, name, seconds
        self._owner = uuid.uuid4().hex
        self._good_until = 0.0
        self._stop: threading.Event | None = None
        self._writing = threading.RLock()
        self.terms = 0  # How often it was won anew. Between two terms, another process may have had it.

    @property
    def held(self) -> bool:
        return time.monotonic() < self._good_until

    def acquire(self) -> bool:
        """Take the lock if it is free. Never waits, and costs nothing while the lock is held."""
        with self._writing:
            if not self.held and self._claim():
                self.terms += 1
                if self._stop is None:
                    self._stop = threading.Event()
                    threading.Thread(target=self._renew, args=(self._stop,), daemon=True).start()
        return self.held

    def is_taken(self) -> bool:
        """Whether any process holds it."""
        return self._locks.find_one({"_id": self._name, "$expr": {"$gte": ["$until", "$$NOW"]}}) is not None

    def release(self) -> None:
        with self._writing:
            if self._stop is not None:
                self._stop.set()
                self._stop, self._good_until = None, 0.0
                with suppress(PyMongoError):  # It expires by itself.
                    self._locks.delete_one({"_id": self._name, "owner": self._owner})

    def _claim(self) -> bool:
        """Expiry goes by MongoDB's clock, so the machines' clocks need not agree."""
        started = time.monotonic()
        free = {"$or": [{"$eq": ["$owner", self._owner]}, {"$lt": ["$until", "$$NOW"]}]}
        mine = {"_id": "$_id", "owner": self._owner, "until": {"$add": ["$$NOW", self._seconds * 1000]}}
        try:
            lock = self._locks.find_one_and_update(
                {"_id": self._name},
                [{"$replaceWith": {"$cond": [free, mine, "$$ROOT"]}}],
                upsert=True,
                return_document=True,
            )
        except DuplicateKeyError:
            lock = None
        self._good_until = started + self._seconds if lock and lock["owner"] == self._owner else 0.0
        return self.held

    def _renew(self, stop: threading.Event) -> None:
        while not stop.wait(self._seconds / 4):
            with self._writing, suppress(PyMongoError):
                if self.held:
                    self._claim()

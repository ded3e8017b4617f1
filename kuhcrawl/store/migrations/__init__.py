"""Numbered steps that bring a database up to date. Each module here is one, and must be safe to repeat."""

import time
from importlib import import_module
from pkgutil import iter_modules

from pymongo.database import Database

from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.model import Document
from kuhcrawl.store.locks import Lock

STEPS = sorted(module.name for module in iter_modules(__path__))


def version(db: Database[Document]) -> int:
    return int((db.meta.find_one({"_id": "schema"}) or {}).get("version", 0))


def migrate(db: Database[Document]) -> None:
    """Of several processes that start at once, one applies the missing steps, and the others wait for it."""
    lock = Lock(db, "migration")
    try:
        while (found := version(db)) < len(STEPS):
            if not lock.acquire():
                time.sleep(0.1)
            elif version(db) == found:  # The lock's last holder may have gone further meanwhile.
                import_module(f"{__name__}.{STEPS[found]}").apply(db)
                db.meta.update_one({"_id": "schema"}, {"$max": {"version": found + 1}}, upsert=True)
    finally:
        lock.release()
    if found > len(STEPS):
        raise KuhcrawlError(
            f"The database {db.name!r} was written by a newer kuhcrawl (schema {found}; this one knows {len(STEPS)}). "
            "Upgrade kuhcrawl, or choose another KUHCRAWL_NAMESPACE."
        )

"""Numbered steps that bring a database up to date. Each module here is one, and must be safe to repeat."""

from importlib import import_module
from pkgutil import iter_modules

from pymongo.database import Database

from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.model import Document

STEPS = sorted(module.name for module in iter_modules(__path__))


def version(db: Database[Document]) -> int:
    return int((db.meta.find_one({"_id": "schema"}) or {}).get("version", 0))


def migrate(db: Database[Document]) -> None:
    found = version(db)
    if found > len(STEPS):
        raise KuhcrawlError(
            f"The database {db.name!r} was written by a newer kuhcrawl (schema {found}; this one knows {len(STEPS)}). "
            "Upgrade kuhcrawl, or choose another KUHCRAWL_NAMESPACE."
        )
    for number, step in enumerate(STEPS[found:], found + 1):
        import_module(f"{__name__}.{step}").apply(db)
        db.meta.update_one({"_id": "schema"}, {"$max": {"version": number}}, upsert=True)

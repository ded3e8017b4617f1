"""Numbered steps that bring a database up to date. Append new ones; each must be safe to repeat."""

from importlib import import_module

from pymongo.database import Database

from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.model import Document

STEPS = (
    "m001_crawl",
    "m002_pages",
    "m003_feeds",
    "m004_catalogue",
    "m005_console",
    "m006_validators",
    "m007_pictures",
    "m008_results",
    "m009_revisits",
    "m010_forbidden_feeds",
    "m011_keys",
    "m012_link_texts",
    "m013_document_links",
    "m014_marks",
    "m015_scopes",
)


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

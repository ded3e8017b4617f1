"""Runs, tasks, links and sites, and the indexes by which changes reach the indexer."""

from pymongo import IndexModel
from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    for name in ("pages", "entries", "listings"):
        db[name].create_indexes([IndexModel("dirty", sparse=True), IndexModel("site")])
    for name in ("entries", "listings"):
        db[name].create_index("key")
    db.sites.create_index("changed_at", sparse=True)

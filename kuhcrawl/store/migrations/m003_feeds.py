"""Feeds, entries and pings."""

from pymongo import IndexModel
from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    rare = [IndexModel(name, sparse=True) for name in ("aliases", "duplicate_of", "subscribe_at")]
    db.feeds.create_indexes([IndexModel(["next_poll", "_id"]), IndexModel(["site", "fresh"]), *rare])
    db.entries.create_indexes([IndexModel(name, sparse=True) for name in ("content_hash", "via")])
    db.sites.create_index("pinged_until", sparse=True)
    db.pings.create_indexes(
        [IndexModel("due", sparse=True), IndexModel("site"), IndexModel("forget_at", expireAfterSeconds=0)]
    )

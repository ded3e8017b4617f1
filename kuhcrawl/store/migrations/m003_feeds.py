"""Feeds, entries and pings."""

from pymongo import IndexModel
from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    rare = [IndexModel(name, sparse=True) for name in ("aliases", "duplicate_of", "subscribe_at")]
    db.feeds.create_indexes([IndexModel("next_poll"), IndexModel([("site", 1), ("fresh", 1)]), *rare])
    db.entries.create_index("content_hash", sparse=True)
    db.sites.create_index("pinged_until", sparse=True)
    db.pings.create_indexes(
        [IndexModel("due", sparse=True), IndexModel("site"), IndexModel("forget_at", expireAfterSeconds=0)]
    )

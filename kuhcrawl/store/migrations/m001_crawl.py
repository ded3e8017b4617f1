"""Runs, tasks, links and sites, and the indexes by which changes reach the indexer."""

from pymongo import IndexModel
from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    for name in ("pages", "entries", "listings"):
        db[name].create_indexes([IndexModel("dirty", sparse=True), IndexModel("site")])
    for name in ("entries", "listings"):
        db[name].create_index("key")
    db.pages.create_index("next_visit")
    db.runs.create_indexes(
        [IndexModel("identity", unique=True, partialFilterExpression={"state": "running"}), IndexModel("started_at")]
    )
    db.tasks.create_indexes(
        [
            IndexModel([("run", 1), ("state", 1), ("site", 1)]),
            IndexModel([("run", 1), ("priority", -1)], partialFilterExpression={"state": "new"}),
            IndexModel([("run", 1), ("server", 1), ("priority", -1)], partialFilterExpression={"state": "waiting"}),
        ]
    )
    db.links.create_index([("site", 1), ("state", 1), ("score", -1)])
    db.sites.create_indexes(
        [
            IndexModel("changed_at", sparse=True),
            IndexModel("aliases.host", sparse=True),
            IndexModel("profiles.key", sparse=True),
            IndexModel([("linked_by", -1)], sparse=True),
            IndexModel([("spent", 1), ("promise", -1)], partialFilterExpression={"promise": {"$exists": True}}),
        ]
    )
    db.servers.create_index("failures")
    db.hosts.create_index("resolved_at", expireAfterSeconds=30 * 86400)
    db.origins.create_index("fetched_at", expireAfterSeconds=7 * 86400)

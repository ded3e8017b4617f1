"""Gives each listing a `first_seen`. For an older one, the day on which its source was added is the best known."""

from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    for source in db.sources.find({"added_at": {"$exists": True}}, ["added_at"]):
        unseen = {"source": source["_id"], "first_seen": {"$exists": False}}
        db.listings.update_many(unseen, {"$set": {"first_seen": source["added_at"]}})

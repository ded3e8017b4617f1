"""Everything that is stored about one key."""

from kuhcrawl.model import Document
from kuhcrawl.store.connection import Store


def about(store: Store, key: str) -> Document:
    """`link`, `page` and `feed` (or None), and the lists `entries` and `listings`."""
    return {
        "link": store.db.links.find_one({"_id": key}),
        "page": store.db.pages.find_one({"_id": key}, {"text": 0}),
        "feed": store.db.feeds.find_one({"_id": key}),
        "entries": list(store.db.entries.find({"key": key}, {"text": 0}, limit=20)),
        "listings": list(store.db.listings.find({"key": key}, limit=20)),
    }

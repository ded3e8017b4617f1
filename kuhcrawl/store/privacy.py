"""What was fetched with a login becomes public once its server gives the same to a request without one."""

from kuhcrawl.model.feeds import FeedRecord
from kuhcrawl.store import changes
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import update_in


def open_pages(store: Store, keys: list[str]) -> None:
    update_in(store.db.pages, "_id", keys, {"$set": {"private": False, **changes.token()}})


def open_entries(store: Store, feed: FeedRecord) -> None:
    """Those that the feed holds now, unless another feed may have written them."""
    change = {"$set": {"private": False, **changes.token()}}
    update_in(store.db.entries, "_id", feed.get("items", {}).values(), change, {"feeds": [feed["url"]]})

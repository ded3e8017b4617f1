"""An editor's control over the feeds that are followed: adding, importing, removing and listing them."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict

from kuhcrawl import urls
from kuhcrawl.errors import EditorError
from kuhcrawl.feeds import discovery
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.model.feeds import FeedRecord, FeedState
from kuhcrawl.model.moderation import Change
from kuhcrawl.moderation.coverages import collection_name
from kuhcrawl.policy import reasons
from kuhcrawl.store import Store, feeds


class FeedRow(TypedDict):
    """A feed as `feeds list` and the console show it."""

    url: str
    title: str
    state: FeedState
    category: str
    collections: list[str]
    last_post: datetime | None
    polled_at: datetime | None
    next_poll: datetime | None
    error: str | None  # A key of `policy.reasons`.
    problem: str | None  # The same in words.


def add(store: Store, url: str, collection: str) -> Change:
    """A feed that is known joins the collection, and stays in those that it is in."""
    name = collection_name(collection)
    is_new = discovery.join(store, FeedLink(url, folders=((name,),) if name else ()))
    return Change("feed_added" if is_new else "unchanged", url, fields={"collection": name} if name else {})


def import_feeds(store: Store, links: Sequence[FeedLink], skipped: int, file_name: str) -> Change:
    new = discovery.add(store, links)
    return Change("feeds_imported", file_name, fields={"added": new, "known": len(links) - new, "skipped": skipped})


def remove(store: Store, address: str) -> Change:
    """Only the operator can bring it back."""
    key = urls.key(urls.parse_typed(address))
    feed = feeds.find(store, [key], {"items": 0}).get(key)
    if not feed or feed["state"] == "removed":
        raise EditorError("%(url)s is not among the feeds. Take the address from their list.", url=address[:200])
    discovery.leave_off(store, [feed["_id"]])
    feeds.update(store, {feed["_id"]: {"subscribed": False}})
    if feed.get("folders"):
        discovery.set_folders(store, feed["_id"], [])
    return Change("feed_removed", feed["url"])


def describe(feed: FeedRecord) -> FeedRow:
    error = feed.get("error")
    return FeedRow(
        url=feed["url"],
        title=feed["title"],
        state=feed["state"],
        category=feed["category"],
        collections=sorted({name for path in feed.get("folders", ()) for name in path}),
        last_post=max(feed["history"], default=None),
        polled_at=feed.get("polled_at"),
        next_poll=feed["next_poll"],
        error=error,
        problem=reasons.describe(error) if error else None,
    )

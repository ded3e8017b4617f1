"""The `feeds` collection: how feeds get in, and which are due. `_id` is the key of the feed's URL."""

from collections.abc import Iterable, Iterator, Sequence

from pymongo import UpdateOne

from kuhcrawl import urls
from kuhcrawl.model import Document, FeedLink
from kuhcrawl.policy.feeds import category, shape
from kuhcrawl.store import sites, tracks
from kuhcrawl.store.connection import Store
from kuhcrawl.visit import Visit, now

MAX_FOUND_ON = 20
_TO_POLL = dict.fromkeys(("url", "state", "fresh", "next_poll", "etag", "modified", "not_modified"), 1)


def announce(store: Store, visits: Iterable[Visit]) -> int:
    """Record the feeds that these pages name. Returns how many were new."""
    return _add(store, [(link, visit.url) for visit in visits if visit.page for link in visit.page.feeds])


def add(store: Store, links: Sequence[FeedLink]) -> int:
    """Record feeds that the operator names. Returns how many were new."""
    return sum(_add(store, [(link, None) for link in links[n : n + 1000]]) for n in range(0, len(links), 1000))


def find(store: Store, keys: Iterable[str], fields: Document | None = None) -> dict[str, Document]:
    """The feeds by their key, and by each key that they were also known under."""
    asked = {"$in": list(set(keys))}
    found = list(store.db.feeds.find({"$or": [{"_id": asked}, {"aliases": asked}]}, fields))
    return {alias: feed for feed in found for alias in feed.get("aliases", ())} | {feed["_id"]: feed for feed in found}


def due(store: Store, after: Document | None = None, limit: int = 0) -> Iterator[Document]:
    """The feeds that are due, longest first, going on `after` one that an earlier call gave."""
    match: Document = {"next_poll": {"$lte": now()}}
    if after:
        match["next_poll"]["$gte"] = after["next_poll"]
        match["$nor"] = [{"next_poll": after["next_poll"], "_id": {"$lte": after["_id"]}}]
    return store.db.feeds.find(match, _TO_POLL, sort=[("next_poll", 1), ("_id", 1)], limit=limit)


def every(store: Store) -> Iterator[Document]:
    """For the system ping. What has kept answering with something else is not taken for a feed any more."""
    hopeless = {"state": "not_a_feed", "failures": {"$gte": 3}, "next_poll": {"$gt": now()}}
    return store.db.feeds.find({"state": {"$ne": "gone"}, "$nor": [hopeless]}, _TO_POLL)


def listed(store: Store) -> Iterator[Document]:
    """The feeds worth handing on to a feed reader."""
    fields = dict.fromkeys(("url", "title", "home", "category"), 1)
    return store.db.feeds.find({"state": {"$nin": ["gone", "not_a_feed"]}}, fields, sort=[("_id", 1)])


def of_page(store: Store, url: str, limit: int) -> list[Document]:
    """The feeds in which news of this page would appear: those found on it, or else its site's main ones."""
    match = {"site": urls.site(url), "category": {"$ne": "comments"}}
    usable = {"state": {"$in": ["new", "live", "failing"]}}
    found = list(store.db.feeds.find(match | usable, {"url": 1, "found_on": 1}, limit=200))
    key, folder = urls.key(url), urls.key(url).rstrip("/")
    near = [feed for feed in found if feed["_id"].startswith(folder) or key in map(urls.key, feed["found_on"])]
    return sorted(near or found, key=lambda feed: len(feed["_id"]))[:limit]


def new(link: FeedLink) -> Document:
    kind = category(link.url, link.title)
    return {
        "_id": urls.key(link.url), "url": link.url, "site": urls.site(link.url), "state": "new", "title": link.title,
        "category": kind, "encoding": None, "found_on": [], "first_seen": now(), "next_poll": now(),
        "fresh": kind != "comments", "pattern": pattern(link), "failures": 0, "quiet_polls": 0,
        "history": [],
    }  # fmt: skip


def pattern(link: FeedLink) -> str:
    """What stays the same when a site announces one feed under ever new URLs."""
    return f"{shape(link.url)} {link.title[:100]}"


def _add(store: Store, announced: Sequence[tuple[FeedLink, str | None]]) -> int:
    if not announced:
        return 0
    names = {link: (urls.key(link.url), pattern(link)) for link in {link for link, _ in announced}}
    known = find(store, (name for pair in names.values() for name in pair), {"found_on": 1, "aliases": 1, "state": 1})
    created: dict[str, Document] = {}
    pages: dict[str, list[str]] = {}
    for link, page in announced:
        key, alike = names[link][0], known.get(names[link][1])
        feed = known.get(key) or (alike if page and alike and alike["state"] in ("live", "duplicate") else None)
        if feed is None:
            feed = known[key] = created[key] = new(link)
        if page and page not in feed["found_on"] and len(feed["found_on"]) < MAX_FOUND_ON:
            feed["found_on"].append(page)
            pages.setdefault(feed["_id"], []).append(page)
    publishers = {feed["site"] for feed in created.values() if feed["fresh"]}
    if publishers:  # Before the feeds: after a crash between the two, they would not be new any more.
        tracks.promote(store, publishers - sites.blocked(store, publishers))
    writes = [UpdateOne({"_id": key}, {"$setOnInsert": feed}, upsert=True) for key, feed in created.items()]
    writes += [UpdateOne({"_id": key}, {"$addToSet": {"found_on": {"$each": new}}}) for key, new in pages.items()]
    return store.db.feeds.bulk_write(writes).upserted_count if writes else 0

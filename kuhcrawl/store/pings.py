"""The `pings` collection: URLs that someone has announced, one document per key however often it is announced.

A ping waits while it has a `token`. Only a fetch that was planned for that token clears it, so an announcement
that arrives during a fetch gets a fetch of its own. Afterwards the document stays a while, to space out repeats.
"""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from secrets import token_hex
from typing import Literal

from pymongo import UpdateOne

from kuhcrawl import urls
from kuhcrawl.errors import Refused
from kuhcrawl.model import Document
from kuhcrawl.store import feeds, sites, tracks
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import write_all
from kuhcrawl.visit import now

# A known feed; anything, whose feeds are to be found; a page and no more; a guess at where a feed may be.
Kind = Literal["feed", "any", "page", "guess"]

FEEDS_PER_PING = 5
MAX_PER_SITE = 20_000
MAX_WAITING = 500_000
MAX_REST_SECONDS = 60
MAX_TRIES = 20  # The waits double from 5 seconds up to 6 hours, so this is about two days.
REMEMBER = timedelta(minutes=10)


def accept(store: Store, announced: list[str], *, find_feeds: bool = True) -> None:
    """Keep the URLs until they are fetched, and move their sites to the realtime track. Raises Refused("busy")."""
    names = {urls.site(url) for url in announced}
    names -= sites.blocked(store, names)
    announced = [url for url in announced if urls.site(url) in names]
    waiting = max((store.db.pings.count_documents({"site": name}, limit=MAX_PER_SITE) for name in names), default=0)
    if waiting >= MAX_PER_SITE or store.db.pings.estimated_document_count() >= MAX_WAITING:
        raise Refused("busy", "Too many announcements are waiting. Try again in an hour.")
    known = feeds.find(store, map(urls.key, announced), {"url": 1, "aliases": 1, "state": 1})
    named = {url: feed for url in announced if (feed := known.get(urls.key(url))) and feed["state"] != "not_a_feed"}
    wanted: dict[str, Kind] = {feed["url"]: "feed" for feed in named.values()}
    for url in announced:
        if url not in named:
            wanted[url] = "any" if find_feeds and not named else "page"
            if wanted[url] == "any":
                wanted |= {feed["url"]: "feed" for feed in feeds.of_page(store, url, FEEDS_PER_PING)}
    add(store, wanted)
    tracks.promote(store, names, pinged=True)


def add(store: Store, wanted: Mapping[str, Kind]) -> None:
    writes = []
    for url, kind in wanted.items():
        fields: Document = {"url": url, "site": urls.site(url), "token": token_hex(6), "pinged_at": now()}
        change = {name: {"$literal": value} for name, value in fields.items()} | {
            "kind": {"$cond": [{"$and": ["$token", kind in ("page", "guess")]}, "$kind", kind]},  # The wider stays.
            "due": {"$max": [now(), "$rest_until"]},
            "tries": 0,
            "forget_at": "$$REMOVE",
        }
        writes.append(UpdateOne({"_id": urls.key(url)}, [{"$set": change}], upsert=True))
    write_all(store.db.pings, writes)


def offer(store: Store, limit: int) -> list[Document]:
    """The pings that are due. Until it is served, each is offered again, at longer and longer intervals."""
    found = list(store.db.pings.find({"due": {"$lte": now()}}, sort=[("due", 1)], limit=limit))
    writes = []
    for ping in found:
        wait = min(max((now() - ping["pinged_at"]) / 2, timedelta(seconds=0.4)), timedelta(minutes=5))
        writes.append(UpdateOne({"_id": ping["_id"], "token": ping["token"]}, {"$set": {"due": now() + wait}}))
    write_all(store.db.pings, writes)
    return found


def waiting(store: Store) -> Iterable[Document]:
    """All pings that are not yet served, due or not."""
    return store.db.pings.find({"due": {"$exists": True}}, hint="due_1")


def served(store: Store, ping: Document, *, fruitful: bool) -> None:
    """Each fetch in a row that brought nothing doubles the rest before the next."""
    rest = 1 if fruitful else min(2 * ping.get("rest", 0.5), MAX_REST_SECONDS)
    until = now() + timedelta(seconds=rest)
    done = {"$set": {"forget_at": now() + REMEMBER}, "$unset": {"token": 1, "due": 1}}
    store.db.pings.bulk_write(
        [
            UpdateOne({"_id": ping["_id"]}, {"$set": {"rest": rest, "rest_until": until}}),
            UpdateOne({"_id": ping["_id"], "token": ping["token"]}, done),
            UpdateOne({"_id": ping["_id"], "token": {"$exists": True}}, {"$set": {"due": until}}),
        ]
    )


def failed(store: Store, ping: Document) -> None:
    """The server is in trouble: try again later."""
    if ping["tries"] + 1 >= MAX_TRIES:
        served(store, ping, fruitful=False)
    else:
        due = now() + min(timedelta(seconds=5 << ping["tries"]), timedelta(hours=6))
        change = {"$set": {"due": due, "tries": ping["tries"] + 1}}
        store.db.pings.update_one({"_id": ping["_id"], "token": ping["token"]}, change)

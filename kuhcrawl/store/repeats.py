"""Feeds that repeat others. They are marked and polled rarely; a feed under a made-up URL is folded into its twin."""

from collections.abc import Iterable, Sequence

from kuhcrawl import urls
from kuhcrawl.model import Document
from kuhcrawl.policy import polling
from kuhcrawl.policy.feeds import is_same_feed, rank, repeated
from kuhcrawl.store import feeds
from kuhcrawl.store.connection import Store
from kuhcrawl.visit import now

MAX_NEIGHBOURS = 50
MAX_ALIASES = 20
_COMPARED = 200  # The first so many entries of a feed.


def compare(store: Store, keys: Iterable[str]) -> set[str]:
    """Judge these feeds and those that share entries with them. Returns the sites on which a verdict changed."""
    concerned: dict[str, Document] = {}
    for feed in store.db.feeds.find({"_id": {"$in": keys}}) if (keys := list(keys)) else ():
        if feed["_id"] not in concerned:
            concerned |= {each["_id"]: each for each in (feed, *_surroundings(store, feed)[1])}
    # The lowest first: of two that repeat each other, the higher then finds no live feed to yield to.
    return {feed["site"] for feed in sorted(concerned.values(), key=rank) if _judge(store, feed)}


def release(store: Store, originals: Sequence[str]) -> None:
    """These feeds have stopped working, so their duplicates take over."""
    if originals:
        change = {"$set": {"state": "live", "fresh": True, "next_poll": now()}, "$unset": {"duplicate_of": 1}}
        store.db.feeds.update_many({"duplicate_of": {"$in": originals}, "state": "duplicate"}, change)


def absorb(store: Store, key: str, feed: Document, *, with_pattern: bool = False) -> Document | None:
    """Delete `feed`. The feed with this key inherits its names, so that announcing them adds nothing."""
    heir = store.db.feeds.find_one({"_id": key})
    if heir:
        names = [*heir.get("aliases", ()), *feed.get("aliases", ()), feed["_id"], *[feed["pattern"]] * with_pattern]
        change = {
            "aliases": list(dict.fromkeys(name for name in reversed(names) if name != key))[:MAX_ALIASES][::-1],
            "found_on": list(dict.fromkeys([*heir["found_on"], *feed["found_on"]]))[: feeds.MAX_FOUND_ON],
        }
        store.db.feeds.update_one({"_id": key}, {"$set": change})
        store.db.feeds.delete_one({"_id": feed["_id"]})
    return heir


def _surroundings(store: Store, feed: Document) -> tuple[list[Document], list[Document]]:
    """The feed's entries, and other feeds that carry them."""
    held = {"_id": {"$in": list(feed.get("items", {}).values())[:_COMPARED]}}
    entries = list(store.db.entries.find(held, {"site": 1, "feeds": 1, "published": 1}))
    carriers = list(dict.fromkeys(url for entry in entries for url in entry["feeds"] if url != feed["url"]))
    others = {other["_id"]: other for other in feeds.find(store, map(urls.key, carriers[:MAX_NEIGHBOURS])).values()}
    return entries, [other for key, other in others.items() if key != feed["_id"]]


def _judge(store: Store, feed: Document) -> bool:
    entries, others = _surroundings(store, feed)
    others = [other for other in others if other["state"] in ("live", "duplicate") and "items" in other]
    same = (other for other in others if "items" in feed and is_same_feed(feed, other))
    if twin := next(same, None):
        absorb(store, twin["_id"], feed, with_pattern=True)
        store.db.entries.update_many({"_id": {"$in": [e["_id"] for e in entries]}}, {"$pull": {"feeds": feed["url"]}})
        release(store, [feed["url"]])
        return True
    original = repeated(feed, entries, others)
    if feed["state"] not in ("live", "duplicate") or feed.get("duplicate_of") == (original and original["url"]):
        return False
    after = feed | {"state": "duplicate" if original else "live"}
    change = {
        "state": after["state"],
        "fresh": polling.is_fresh(after, now()),
        "next_poll": polling.next_poll(after, now()),
    }
    update = (
        {"$set": change | {"duplicate_of": original["url"]}}
        if original
        else {"$set": change, "$unset": {"duplicate_of": 1}}
    )
    store.db.feeds.update_one({"_id": feed["_id"]}, update)
    return True

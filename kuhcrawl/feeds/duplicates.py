"""Feeds that repeat others. They are marked and polled rarely; a feed under a made-up URL is merged into its twin."""

from collections.abc import Iterable

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.feeds.discovery import MAX_FOUND_ON
from kuhcrawl.model.feeds import EntryRecord, FeedRecord
from kuhcrawl.policy import polling
from kuhcrawl.policy.feeds import is_same_feed, rank, repeated
from kuhcrawl.store import Store, entries, feeds

MAX_NEIGHBOURS = 50
MAX_ALIASES = 20
MAX_COMPARED = 200  # So many entries from the top of a feed are compared.


def compare(store: Store, keys: Iterable[str]) -> set[str]:
    """Judge these feeds and those that share entries with them. Returns the sites on which a verdict changed."""
    concerned: dict[str, FeedRecord] = {}
    for key in sorted(keys):
        if key not in concerned and (feed := feeds.get(store, key)):
            neighbours = _neighbours(store, feed, _entries(store, feed))
            concerned |= {each["_id"]: each for each in (feed, *neighbours)}
    # The lowest is judged first. Of two that repeat each other, the higher then finds no live feed to yield to.
    return {feed["site"] for feed in sorted(concerned.values(), key=rank) if _judge(store, feed)}


def merge(store: Store, feed: FeedRecord, into: str, *, with_pattern: bool = False) -> FeedRecord | None:
    """Delete `feed`. The feed with the key `into` inherits its names, so that announcing them adds nothing."""
    heir = feeds.get(store, into)
    if heir:
        names = [*heir.get("aliases", ()), *feed.get("aliases", ()), feed["_id"]]
        if with_pattern:
            names.append(feed["pattern"])
        newest_first = list(dict.fromkeys(name for name in reversed(names) if name != into))
        found_on = list(dict.fromkeys([*heir["found_on"], *feed["found_on"]]))
        change = FeedRecord(aliases=newest_first[:MAX_ALIASES][::-1], found_on=found_on[:MAX_FOUND_ON])
        if feed.get("subscribed"):
            own = heir.get("folders", [])
            change["subscribed"] = True
            change["folders"] = own + [path for path in feed.get("folders", ()) if path not in own]
        feeds.update(store, {into: change})
        feeds.delete(store, feed["_id"])
    return heir


def _entries(store: Store, feed: FeedRecord) -> list[EntryRecord]:
    return entries.feeds_of(store, list(feed.get("items", {}).values())[:MAX_COMPARED])


def _neighbours(store: Store, feed: FeedRecord, held: list[EntryRecord]) -> list[FeedRecord]:
    """The other feeds that carry these entries."""
    carriers = dict.fromkeys(url for entry in held for url in entry["feeds"] if url != feed["url"])
    keys = map(urls.key, list(carriers)[:MAX_NEIGHBOURS])
    others = {other["_id"]: other for other in feeds.find(store, keys).values()}
    return [other for key, other in others.items() if key != feed["_id"]]


def _judge(store: Store, feed: FeedRecord) -> bool:
    """Returns whether the feed was merged, or has begun or ceased to be a duplicate."""
    held = _entries(store, feed)
    others = [other for other in _neighbours(store, feed, held) if _is_working(other) and "items" in other]
    twins = (other for other in others if "items" in feed and is_same_feed(feed, other))
    if twin := next(twins, None):
        merge(store, feed, twin["_id"], with_pattern=True)
        entries.remove_feed(store, [entry["_id"] for entry in held], feed["url"])
        feeds.revive_duplicates(store, [feed["url"]])
        return True
    original = None if feed.get("folders") else repeated(feed, held, others)  # Its collections must stay current.
    original_url = original["url"] if original else None
    if not _is_working(feed) or feed.get("duplicate_of") == original_url:
        return False
    change: FeedRecord = {"state": "duplicate" if original else "live"}
    change |= polling.schedule(feed | change, now())
    if original_url:
        feeds.update(store, {feed["_id"]: change | {"duplicate_of": original_url}})
    else:
        feeds.unmark_duplicate(store, feed["_id"], change)
    return True


def _is_working(feed: FeedRecord) -> bool:
    return feed["state"] in ("live", "duplicate")

"""What an announcement asks to have fetched, and when a ping is tried again."""

from datetime import timedelta

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import Refused
from kuhcrawl.feeds import discovery
from kuhcrawl.frontier import signals
from kuhcrawl.model.feeds import PingKind, PingRecord
from kuhcrawl.store import Store, feeds, pings, sites

FEEDS_PER_PING = 5
MAX_PER_SITE = 20_000
MAX_WAITING = 500_000
MAX_REST_SECONDS = 60
MAX_TRIES = 20  # The waits double from 5 seconds up to 6 hours, so this is about two days.
REMEMBER = timedelta(minutes=10)
REALTIME_FOR = timedelta(days=7)


def accept(store: Store, announced: list[str], *, find_feeds: bool = True) -> None:
    """Keep the URLs until they are fetched, and move their sites to the realtime track. Raises Refused("busy")."""
    names = {urls.site(url) for url in announced}
    names -= sites.blocked(store, names)
    site_is_full = any(pings.count_of_site(store, name, MAX_PER_SITE) >= MAX_PER_SITE for name in names)
    if site_is_full or pings.count(store) >= MAX_WAITING:
        raise Refused("busy", "Too many announcements are waiting. Try again in an hour.")
    pings.add(store, _wanted(store, [url for url in announced if urls.site(url) in names], find_feeds))
    sites.set_realtime(store, names, pinged_until=now() + REALTIME_FOR)
    signals.send(store, "ping")


def offer(store: Store, limit: int) -> list[PingRecord]:
    """The pings that are due. Until it is served, each is offered again, at longer and longer intervals."""
    found = pings.due(store, limit)
    changes: list[tuple[PingRecord, PingRecord]] = []
    for ping in found:
        age = now() - ping["pinged_at"]
        wait = min(max(age / 2, timedelta(seconds=0.4)), timedelta(minutes=5))
        changes.append((ping, {"due": now() + wait}))
    pings.update(store, changes)
    return found


def served(store: Store, ping: PingRecord, *, fruitful: bool) -> None:
    """Close a ping. Each fetch in a row that brought nothing doubles the rest before the next."""
    rest = 1 if fruitful else min(2 * ping.get("rest", 0.5), MAX_REST_SECONDS)
    pings.close(store, ping, rest, rest_until=now() + timedelta(seconds=rest), forget_at=now() + REMEMBER)


def failed(store: Store, ping: PingRecord) -> None:
    """The server is in trouble, so the ping is tried again later."""
    if ping["tries"] + 1 >= MAX_TRIES:
        served(store, ping, fruitful=False)
    else:
        wait = min(timedelta(seconds=5 << ping["tries"]), timedelta(hours=6))
        pings.update(store, [(ping, {"due": now() + wait, "tries": ping["tries"] + 1})])


def _wanted(store: Store, announced: list[str], find_feeds: bool) -> dict[str, PingKind]:
    """An announcement that names a known feed needs no search for others."""
    known = feeds.find(store, map(urls.key, announced), {"url": 1, "aliases": 1, "state": 1})
    known = {key: feed for key, feed in known.items() if feed["state"] != "not_a_feed"}
    named = {url: known[urls.key(url)] for url in announced if urls.key(url) in known}
    wanted: dict[str, PingKind] = {feed["url"]: "feed" for feed in named.values()}
    for url in announced:
        if find_feeds and not named:
            wanted[url] = "any"
            wanted |= {feed["url"]: "feed" for feed in discovery.of_page(store, url, FEEDS_PER_PING)}
        elif url not in named:
            wanted[url] = "page"
    return wanted

"""What an announcement asks to have fetched, and when a ping is tried again."""

from collections.abc import Mapping
from datetime import timedelta

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import Refused
from kuhcrawl.feeds import discovery
from kuhcrawl.feeds.triage import Announcement, triage
from kuhcrawl.frontier import signals
from kuhcrawl.model.feeds import PingKind, PingRecord
from kuhcrawl.store import Store, pings, sites

FEEDS_PER_PING = 5
MAX_PER_SITE = 20_000
MAX_WAITING = 500_000
MAX_SUGGESTIONS = 10_000
MAX_REST_SECONDS = 60
MAX_TRIES = 20  # The waits double from 5 seconds up to 6 hours, so this is about two days.
REMEMBER = timedelta(minutes=10)
REALTIME_FOR = timedelta(days=7)


def accept(store: Store, announced: list[str], *, find_feeds: bool = True) -> list[Announcement]:
    """Serve what the engine has, and let the other sites wait for an editor. Raises Refused("busy")."""
    judged = triage(store, announced)
    serve(store, judged, find_feeds=find_feeds)
    unknown = [each.url for each in judged if each.verdict == "unknown" and not each.is_served]
    for url in {urls.site(url): url for url in reversed(unknown)}.values():
        suggest(store, url, anew=False)  # A blog pings with each post, and must not come back once it is dismissed.
    return judged


def serve(store: Store, judged: list[Announcement], *, find_feeds: bool = True) -> None:
    """Keep the URLs until they are fetched, and move their sites to the realtime track. Raises Refused("busy")."""
    if not (names := {urls.site(each.url) for each in judged if each.is_served}):
        return
    site_is_full = any(pings.count_of_site(store, name, MAX_PER_SITE) >= MAX_PER_SITE for name in names)
    if site_is_full or pings.count(store) >= MAX_WAITING:
        raise Refused("busy", "Too many announcements are waiting. Try again in an hour.")
    pings.add(store, _wanted(store, judged, find_feeds))
    sites.set_realtime(store, names, pinged_until=now() + REALTIME_FOR)
    signals.send(store, "ping")


def suggest(store: Store, url: str, *, anew: bool) -> None:
    """Put the site on the editors' list; with `anew` also if they have dismissed it. Raises Refused("busy")."""
    if pings.count_submissions(store) >= MAX_SUGGESTIONS:
        raise Refused("busy", "Too many sites are waiting for an editor. Try again in a few days.")
    pings.add_submission(store, url, anew=anew)


def follow_up(store: Store, leads: Mapping[str, PingKind]) -> None:
    """Look for a pinged page's feeds in these places, as far as a ping could have asked for them itself."""
    judged = zip(leads, triage(store, list(leads)), strict=True)
    pings.add(store, {url: leads[url] for url, each in judged if each.verdict in ("feed", "page")})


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


def _wanted(store: Store, judged: list[Announcement], find_feeds: bool) -> dict[str, PingKind]:
    """An announcement that names a known feed needs no search for others."""
    wanted: dict[str, PingKind] = {each.url: "feed" for each in judged if each.verdict == "feed"}
    names_feed = bool(wanted)
    searches = find_feeds and not names_feed
    wanted |= {each.url: "any" if searches else "page" for each in judged if each.verdict == "page"}
    near = [each.url for each in judged if each.polls_site or (each.verdict == "page" and searches)]
    for url in () if names_feed else near[:FEEDS_PER_PING]:
        wanted |= {feed["url"]: "feed" for feed in discovery.of_page(store, url, FEEDS_PER_PING)}
    return wanted

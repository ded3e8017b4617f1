"""How feeds become known: pages announce them, or the operator names them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.feeds import entries, tracks
from kuhcrawl.frontier.logins import Logins
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.model.feeds import UNFOLLOWED, FeedRecord
from kuhcrawl.policy.feed_secrets import may_hold_secret
from kuhcrawl.policy.feeds import category, shape
from kuhcrawl.store import Store, changes, coverages, feeds, sites
from kuhcrawl.store import entries as stored_entries
from kuhcrawl.visit import Visit

MAX_FOUND_ON = 20
MAX_DECLARED_BY = 100
_BATCH = 1000


def announce(store: Store, visits: Iterable[Visit]) -> int:
    """Record the feeds that these pages name. Returns how many were new."""
    named = [(link, visit) for visit in visits if visit.page for link in visit.page.feeds]
    if not named:
        return 0
    logins = Logins(store)
    return _add(store, [(link, visit) for link, visit in named if not logins.is_foreign(link.url, visit.url)])


def add(store: Store, links: Sequence[FeedLink]) -> int:
    """Follow feeds that the operator names. Returns how many were not followed before."""
    count = 0
    for start in range(0, len(links), _BATCH):
        some = links[start : start + _BATCH]
        count += _add(store, [(link, None) for link in some])
        named = feeds.find(store, [urls.key(link.url) for link in some], {"aliases": 1, "folders": 1})
        feeds.update(store, {feed["_id"]: {"subscribed": True} for feed in named.values()})
        for link in some:
            feed, folders = named.get(urls.key(link.url)), [list(path) for path in link.folders]
            if feed and folders and folders != feed.get("folders"):
                set_folders(store, feed["_id"], folders)
    return count


def join(store: Store, link: FeedLink) -> bool:
    """Follow a feed, which stays in its folders and joins those of the link. Returns whether anything is new."""
    key = urls.key(link.url)
    known = feeds.find(store, [key], {"aliases": 1, "folders": 1}).get(key, {})
    folders = [tuple(path) for path in known.get("folders", ())]
    joined = [path for path in link.folders if not set(path) <= {name for own in folders for name in own}]
    return bool(add(store, [replace(link, folders=(*folders, *joined))]) or joined)


def set_folders(store: Store, key: str, folders: list[list[str]]) -> None:
    """The entries that the feed has brought so far change their collections too."""
    feeds.update(store, {key: {"folders": folders}})
    if feed := feeds.get(store, key):
        changes.touch_keys(store, stored_entries.keys_of_feed(store, feed))
        if folders and feed["state"] == "duplicate":
            feeds.unmark_duplicate(store, key, {"state": "live", "fresh": True, "next_poll": now()})


def pass_on(store: Store, key: str, announced: Sequence[FeedLink]) -> None:
    """The operator has named a page in place of a feed, so its first feed of posts gets the subscription."""
    main = next((link for link in announced if category(link.url, link.title) != "comments"), None)
    named = feeds.get(store, key)
    if main and named and named.get("subscribed") and feeds.find(store, [urls.key(main.url)], {"aliases": 1}):
        join(store, FeedLink(main.url, main.title, tuple(map(tuple, named.get("folders", ())))))
        feeds.update(store, {key: {"subscribed": False, "folders": []}})


def follow_recorded(store: Store) -> None:
    """Once discovery or open pings are switched on, the feeds that were only recorded are polled too."""
    if _follows_every_feed(store):
        _follow(store, list(feeds.recorded(store)))


def leave_off(store: Store, keys: Sequence[str]) -> None:
    """Poll these feeds no more. Their records stay, so that no page and no ping brings them back."""
    ended = FeedRecord(state="removed", fresh=False, next_poll=None, subscribe_at=None, error=None)
    found = feeds.find(store, keys, {"site": 1}).values()
    for feed in found:
        feeds.unmark_duplicate(store, feed["_id"], ended)
    tracks.reassign(store, (feed["site"] for feed in found))


def take_up(store: Store, keys: Sequence[str]) -> None:
    """Follow those of these feeds again that were left off."""
    found = feeds.find(store, keys, {"site": 1, "state": 1, "category": 1}).values()
    _follow(store, [feed for feed in found if feed["state"] == "removed"])


def of_page(store: Store, url: str, limit: int) -> list[FeedRecord]:
    """The feeds in which news of this page would appear: those found on it, or else its site's main ones."""
    found = feeds.of_site(store, urls.site(url), limit=200)
    key = urls.key(url)
    folder = key.rstrip("/")
    near = [feed for feed in found if feed["_id"].startswith(folder) or key in map(urls.key, feed["found_on"])]
    return sorted(near or found, key=lambda feed: len(feed["_id"]))[:limit]


def new_feed(link: FeedLink) -> FeedRecord:
    kind = category(link.url, link.title)
    return {
        "_id": urls.key(link.url),
        "url": link.url,
        "site": urls.site(link.url),
        "state": "new",
        "title": link.title,
        "category": kind,
        "encoding": None,
        "found_on": [],
        "secret": may_hold_secret(link.url),
        "first_seen": now(),
        "next_poll": now(),
        "fresh": kind != "comments",
        "folders": [list(path) for path in link.folders],
        "pattern": _pattern(link),
        "failures": 0,
        "quiet_polls": 0,
        "history": [],
    }


def _follows_every_feed(store: Store) -> bool:
    return store.config.discovery or store.config.open_pings


def _mere_entry_pages(store: Store, visits: Iterable[Visit]) -> set[str]:
    """The keys of the pages that are here only because a feed names them. Their feeds would multiply without end."""
    if _follows_every_feed(store):
        return set()
    unasked = [visit for visit in visits if not visit.task.seed]
    arrived = {urls.key(url): visit for visit in unasked for url in (visit.url, visit.task.origin) if url}
    found = stored_entries.linking_to(store, list(arrived))
    named = [arrived[entry["linked_key" if entry["foreign"] else "key"]] for entry in found]
    covered = coverages.reaching(store, [visit.url for visit in named]) if named else {}
    return {visit.key for visit in named if visit.url not in covered}


def _follow(store: Store, unfollowed: Sequence[FeedRecord]) -> None:
    _set_tracks(store, [feed for feed in unfollowed if feed["category"] != "comments"])
    start = FeedRecord(state="new", next_poll=now(), failures=0, quiet_polls=0, error=None, etag=None, modified=None)
    feeds.update(store, {feed["_id"]: start | {"fresh": feed["category"] != "comments"} for feed in unfollowed})


def _set_tracks(store: Store, fresh: Iterable[FeedRecord]) -> None:
    if publishers := {feed["site"] for feed in fresh}:
        sites.set_realtime(store, publishers - sites.blocked(store, publishers))


def _pattern(link: FeedLink) -> str:
    """What stays the same when a site announces one feed under ever new URLs."""
    return f"{shape(link.url)} {link.title[:100]}"


def _add(store: Store, announced: Sequence[tuple[FeedLink, Visit | None]]) -> int:
    """Each link comes with the visit to the page that announces it, or with None if the operator gave it."""
    if not announced:
        return 0
    links = {link for link, _ in announced}
    keys = {link: urls.key(link.url) for link in links}
    patterns = {link: _pattern(link) for link in links}
    fields = {"found_on": 1, "aliases": 1, "state": 1, "secret": 1, "declared_by": 1, "site": 1, "category": 1}
    known = feeds.find(store, [*keys.values(), *patterns.values()], fields)
    mere_entries = _mere_entry_pages(store, (visit for _, visit in announced if visit))
    created: dict[str, FeedRecord] = {}
    wanted: dict[str, FeedRecord] = {}
    found_on: dict[str, list[str]] = {}
    published: dict[str, FeedRecord] = {}
    declared: set[tuple[str, str]] = set()
    for link, visit in announced:
        page = visit.url if visit else None
        feed, alike = known.get(keys[link]), known.get(patterns[link])
        if feed is None and page and alike and alike["state"] in ("live", "duplicate"):
            feed = alike
        if feed is None:
            feed = known[keys[link]] = new_feed(link)
            created[feed["_id"]] = feed
        if not visit or (visit.key not in mere_entries and feed["state"] != "removed"):
            wanted[feed["_id"]] = feed
        if visit and not visit.private and feed.get("secret") and feed["_id"] == keys[link]:
            feed["secret"] = False  # What a public page announces is no secret.
            published[feed["_id"]] = {"secret": False}
        if visit and visit.page and link.url in visit.page.declared_feeds and keys[link] in known:
            declared |= {(feed["_id"], site) for site in {urls.site(visit.url)} - {*feed.get("declared_by", ())}}
        if page and page not in feed["found_on"] and len(feed["found_on"]) < MAX_FOUND_ON:
            feed["found_on"].append(page)
            found_on.setdefault(feed["_id"], []).append(page)
    for key in created.keys() - wanted.keys():
        created[key] |= FeedRecord(state="recorded", next_poll=None, fresh=False)
    # The tracks are written first. After a crash between the two writes, the feeds would not be new any more.
    _set_tracks(store, [feed for feed in created.values() if feed["fresh"]])
    feeds.update(store, published)
    count = feeds.insert(store, created.values(), found_on)
    taken_up = [feed for feed in wanted.values() if feed["state"] in UNFOLLOWED]
    _follow(store, taken_up)
    _declare(store, declared)
    return count + len(taken_up)


def _declare(store: Store, declared: set[tuple[str, str]]) -> None:
    """Each pair is a feed and a site that calls it its own. A plain link, as in a blogroll, says no such thing."""
    known = feeds.find(store, {key for key, _ in declared})
    for key, site in declared:
        if key in known and len(known[key].get("declared_by", ())) < MAX_DECLARED_BY:
            entries.adopt(store, known[key] | {"declared_by": [site]})
            feeds.add_declaring_site(store, key, site)

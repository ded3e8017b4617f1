"""How feeds become known: pages announce them, or the operator names them."""

from collections.abc import Iterable, Sequence

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.feeds import entries
from kuhcrawl.frontier.logins import Logins
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.model.feeds import FeedRecord
from kuhcrawl.policy.feed_secrets import may_hold_secret
from kuhcrawl.policy.feeds import category, shape
from kuhcrawl.store import Store, feeds, sites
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
    """Record feeds that the operator names. Returns how many were new."""
    count = 0
    for start in range(0, len(links), _BATCH):
        some = links[start : start + _BATCH]
        count += _add(store, [(link, None) for link in some])
        named = feeds.find(store, [urls.key(link.url) for link in some], {"aliases": 1})
        feeds.update(store, {feed["_id"]: {"subscribed": True} for feed in named.values()})
    return count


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
        "pattern": _pattern(link),
        "failures": 0,
        "quiet_polls": 0,
        "history": [],
    }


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
    fields = {"found_on": 1, "aliases": 1, "state": 1, "secret": 1, "declared_by": 1}
    known = feeds.find(store, [*keys.values(), *patterns.values()], fields)
    created: list[FeedRecord] = []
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
            created.append(feed)
        if visit and not visit.private and feed.get("secret") and feed["_id"] == keys[link]:
            feed["secret"] = False  # What a public page announces is no secret.
            published[feed["_id"]] = {"secret": False}
        if visit and visit.page and link.url in visit.page.declared_feeds and keys[link] in known:
            declared |= {(feed["_id"], site) for site in {urls.site(visit.url)} - {*feed.get("declared_by", ())}}
        if page and page not in feed["found_on"] and len(feed["found_on"]) < MAX_FOUND_ON:
            feed["found_on"].append(page)
            found_on.setdefault(feed["_id"], []).append(page)
    # The tracks are written first. After a crash between the two writes, the feeds would not be new any more.
    if publishers := {feed["site"] for feed in created if feed["fresh"]}:
        sites.set_realtime(store, publishers - sites.blocked(store, publishers))
    feeds.update(store, published)
    count = feeds.insert(store, created, found_on)
    _declare(store, declared)
    return count


def _declare(store: Store, declared: set[tuple[str, str]]) -> None:
    """Each pair is a feed and a site that calls it its own. A plain link, as in a blogroll, says no such thing."""
    known = feeds.find(store, {key for key, _ in declared})
    for key, site in declared:
        if key in known and len(known[key].get("declared_by", ())) < MAX_DECLARED_BY:
            entries.adopt(store, known[key] | {"declared_by": [site]})
            feeds.add_declaring_site(store, key, site)

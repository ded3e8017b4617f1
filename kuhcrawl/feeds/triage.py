"""Anybody can announce any address, by a ping or in a feed. This decides what, if anything, is fetched for it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from kuhcrawl import urls
from kuhcrawl.frontier.logins import Logins
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest.coverage.holdings import Holdings
from kuhcrawl.model.feeds import FeedRecord
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.net.addresses import HostsFile
from kuhcrawl.store import Store, coverages, feeds, pages, sources
from kuhcrawl.urls import rules

Verdict = Literal[
    "feed",  # It is a known feed, which is polled.
    "page",  # It is fetched.
    "unknown",  # It needs an editor's approval.
    "refused",
]


class Announcement(NamedTuple):
    url: str  # A known feed, and a page behind a login, go by their stored address.
    verdict: Verdict
    polls_site: bool = False  # It is not fetched itself, but the known feeds of its site are polled.

    @property
    def is_served(self) -> bool:
        return self.polls_site or self.verdict in ("feed", "page")


def triage(store: Store, announced: Sequence[str]) -> list[Announcement]:
    """One verdict for each address, in their order."""
    return list(map(_Triage(store, announced).judge, announced))


def entry_pages(store: Store, logins: Logins, named: Mapping[str, str]) -> list[str]:
    """Those pages of new entries that may be fetched. Each comes with the URL of the feed that names it."""
    left_out = _left_out(store, list(named))
    return [
        url
        for url, feed_url in named.items()
        if not (url in left_out or rules.refusal(url) or logins.is_foreign(url, feed_url))
    ]


def outside_coverage(store: Store, feed: FeedRecord, addresses: Sequence[str]) -> set[str]:
    """Those of a feed's items that are not wanted. A feed that only covered pages announce brings nothing beyond."""
    announcers = list(map(urls.key, feed.get("found_on", ())))
    if feed.get("subscribed") or not announcers or not addresses:
        return set()
    found = coverages.around(store, [*announcers, *map(urls.key, addresses)])
    if not all(map(found.owner, announcers)):
        return set()
    own_sites = set(map(urls.site, feed["found_on"]))
    return {url for url in addresses if urls.site(url) in own_sites and not found.reaching(url)}


def _left_out(store: Store, addresses: Sequence[str]) -> set[str]:
    """Those of the URLs that lie in a coverage which does not want them, or has no room for more pages."""
    found = coverages.around(store, map(urls.key, addresses))
    owners = {url: owner for url in addresses if (owner := found.owner(urls.key(url)))}
    stored = pages.find(store, map(urls.key, owners), ["state"])
    rulebook = Rulebook(store, HostsFile(""))
    rooms: dict[str, int] = {}
    left_out = set()
    for url, owner in owners.items():
        if not found.reaching(url):
            left_out.add(url)
        elif urls.key(url) not in stored:
            if owner["_id"] not in rooms:
                rooms[owner["_id"]] = Holdings(store, rulebook, owner).room_up_to(len(owners))
            rooms[owner["_id"]] -= 1
            left_out |= {url} if rooms[owner["_id"]] < 0 else set()
    return left_out


class _Triage:
    """What the engine has of some addresses. Most pings name a known feed, so the rest is read only if need be."""

    def __init__(self, store: Store, announced: Sequence[str]) -> None:
        self._store, self._config, self._announced = store, store.config, announced
        self._patterns = rules.Patterns(store.config.tlds, store.config.include, store.config.exclude)
        self._rulebook = Rulebook(store, HostsFile(""))
        self._rulebook.load(announced)
        self._feeds = feeds.find(store, map(urls.key, announced), {"url": 1, "aliases": 1, "state": 1})

    def judge(self, url: str) -> Announcement:
        rulebook, key = self._rulebook, urls.key(url)
        if rulebook.refusal(url, patterns=False) or rulebook.exclusion(url):
            return Announcement(url, "refused")
        feed = self._feeds.get(key)
        if feed and feed["state"] == "removed":
            return Announcement(url, "refused")
        if feed and feed["state"] != "not_a_feed" and (feed["state"] != "recorded" or self._config.open_pings):
            return Announcement(feed["url"], "feed")
        is_behind_login = rulebook.logins.guards(rulebook.fold(url))
        if is_behind_login and key in self._pages:
            return Announcement(self._pages[key]["url"], "page")
        is_off_limits = is_behind_login or self._is_left_out(url)
        if not is_off_limits and (self._config.open_pings or self._is_ours(url)):
            return Announcement(url, "page")
        return Announcement(url, "refused" if is_off_limits else "unknown", urls.site(url) in self._with_feeds)

    def _is_left_out(self, url: str) -> bool:
        """A coverage's own patterns take the place of the settings'."""
        by_settings = url not in self._covered and self._patterns.refusal(url)
        return bool(by_settings or url in self._left_out or self._rulebook.refusal(url))

    def _is_ours(self, url: str) -> bool:
        is_approved = self._rulebook.at(url).get("approved", False)
        return (
            is_approved or url in self._covered or urls.key(url) in self._pages or urls.site(url) in self._of_partners
        )

    @cached_property
    def _pages(self) -> dict[str, PageRecord]:
        return pages.find(self._store, map(urls.key, self._announced), ["url"])

    @cached_property
    def _covered(self) -> set[str]:
        return set(coverages.reaching(self._store, self._announced))

    @cached_property
    def _left_out(self) -> set[str]:
        return _left_out(self._store, self._announced)

    @cached_property
    def _of_partners(self) -> set[str]:
        return set(sources.owning(self._store, set(map(urls.site, self._announced))))

    @cached_property
    def _with_feeds(self) -> set[str]:
        return {site for site in set(map(urls.site, self._announced)) if feeds.of_site(self._store, site, limit=1)}

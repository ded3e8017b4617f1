"""Polls feeds, serves pings, and fetches the pages of new entries."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from kuhcrawl import urls
from kuhcrawl.crawl.spider import FrontierSpider
from kuhcrawl.errors import Refused
from kuhcrawl.extract.feed import is_feed
from kuhcrawl.extract.page import read_page
from kuhcrawl.feeds import discovery, entries, pings, polls, tracks
from kuhcrawl.feeds.hubs import Subscriber
from kuhcrawl.feeds.triage import entry_pages, triage
from kuhcrawl.ingest import pictures
from kuhcrawl.model import Document
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.model.feeds import FeedRecord, PingKind, PingRecord
from kuhcrawl.policy import pace, polling
from kuhcrawl.policy.feeds import category
from kuhcrawl.store import changes, feeds
from kuhcrawl.store import pings as stored_pings
from kuhcrawl.visit import Task, Visit

BATCH = 1000
USUAL_PLACES = ("/feed", "/rss.xml", "/feed.xml", "/atom.xml", "/index.xml")
OUTAGES = ("robots_unavailable", "unknown_host")
PRIORITY = {"feed": 5, "any": 4, "page": 3, "guess": 2}  # By the kind of ping. Polls have 1, and entries' pages 0.


class FeedsSpider(FrontierSpider):
    name = "feeds"
    accepts: ClassVar[Document] = {"all": False}
    can_stay = True

    _last_due: FeedRecord | None = None  # How far the due feeds have been planned.
    _rewound = 0.0

    @cached_property
    def _subscriber(self) -> Subscriber:
        return Subscriber(self.store)

    def start_tasks(self) -> Iterator[Task]:
        discovery.add(self.store, [FeedLink(url) for url in self.seeds])
        discovery.follow_recorded(self.store)
        named = feeds.find(self.store, map(urls.key, self.seeds))
        if not self.stays:
            yield from _ping_tasks(stored_pings.waiting(self.store))
        yield from (_poll(named[urls.key(url)], seed=True) for url in self.seeds)
        if self.arguments["all"]:
            yield from (_poll(feed, urgent=False) for feed in feeds.every(self.store))
        elif not self.stays:
            yield from map(_poll, feeds.due(self.store))

    def plan(self, idle: bool) -> list[Task]:
        ending = idle and not self.stays
        self._subscriber.step(wait=ending)
        tasks = []
        if ending or time.monotonic() > self._rewound + (5 if idle else 300):
            self._last_due, self._rewound = None, time.monotonic()
            tracks.expire_pings(self.store)
            tasks += pictures.left_over(self.store)
        tasks += _ping_tasks(stored_pings.waiting(self.store) if ending else pings.offer(self.store, BATCH))
        if ending or self.stays:
            due = list(feeds.due(self.store, self._last_due, 0 if ending else BATCH))
            self._last_due = due[-1] if due else self._last_due
            tasks += map(_poll, due)
        return tasks

    def follows(self, visit: Visit, target: Task) -> bool:
        """Many sites redirect to wherever a parameter says, so a stranger's ping is judged again at each step."""
        stays = urls.site(target.url) == urls.site(visit.url) and not self.worker.logins.guards(target.url)
        if stays or not _may_be_anything(visit):
            return True
        return triage(self.store, [target.url])[0].verdict in ("feed", "page")

    def save(self, visits: list[Visit]) -> list[Task]:
        found = [visit for visit in visits if _may_be_anything(visit) and visit.ok and is_feed(visit.body)]
        discovery.add(self.store, [FeedLink(visit.task.origin or visit.url) for visit in found])
        polled = [visit for visit in visits if visit.task.kind == "feed" and not _may_be_anything(visit)]
        outcome = polls.record(self.store, polled + found)
        for name, n in outcome.counts.items():
            self.count(name, n)
        for visit in visits:
            if "ping" in visit.task.data:
                self._close_ping(visit, visit.key in outcome.with_news)
            elif visit.task.seed and visit.ok and not is_feed(visit.body):
                self._take_announced(visit)
        entries.follow_redirects(self.store, [visit for visit in visits if visit.task.kind == "page"])
        changes.hurry(self.store, [visit.key for visit in visits if "ping" in visit.task.data and visit.page])
        named_by = dict(outcome.pages)
        allowed = entry_pages(self.store, self.worker.logins, {url: poll.url for url, poll in named_by.items()})
        return [Task(url, urgent=named_by[url].task.urgent) for url in allowed]

    def _take_announced(self, visit: Visit) -> None:
        """The operator has named a site, and means its feeds."""
        with suppress(Refused):
            page = read_page(visit.body, visit.url, visit.headers.get("content-type", ""))
            self.count("feeds", discovery.announce(self.store, [replace(visit, page=page)]))
            discovery.pass_on(self.store, polls.asked_key(visit), page.feeds)

    def _close_ping(self, visit: Visit, fruitful: bool) -> None:
        ping = visit.task.data["ping"]
        if visit.task.kind == "page" and not visit.ok:  # Anyone can ping, so what leads nowhere must leave nothing.
            stored_pings.delete_link(self.store, visit.key)
        if ping["kind"] != "guess" and (pace.is_transient(visit.status, visit.error) or visit.error in OUTAGES):
            pings.failed(self.store, ping)
            return
        if ping["kind"] == "any" and visit.status and not is_feed(visit.body):
            pings.follow_up(self.store, self._leads(visit))
        pings.served(self.store, ping, fruitful=fruitful)
        self.count("pings/served")

    def _leads(self, visit: Visit) -> dict[str, PingKind]:
        """Where to look for the feeds of a pinged page, beyond those that were pinged along with it."""
        links = visit.page.feeds if visit.page else []
        of_posts = [link for link in links if category(link.url, link.title) != "comments"]
        keys = [urls.key(link.url) for link in of_posts[: pings.FEEDS_PER_PING]]
        announced = feeds.find(self.store, keys, {"url": 1, "aliases": 1, "state": 1}).values()
        usual = {feed["_id"] for feed in discovery.of_page(self.store, visit.url, pings.FEEDS_PER_PING)}
        if announced or usual:
            others = (feed for feed in announced if feed["state"] == "new" or feed["_id"] not in usual)
            return {feed["url"]: "feed" for feed in others if feed["state"] != "duplicate"}
        front = urls.origin(visit.url)
        if urls.key(f"{front}/") not in (visit.key, polls.asked_key(visit)):
            return {f"{front}/": "any"}
        return {front + path: "guess" for path in USUAL_PLACES}


def _poll(feed: FeedRecord, *, seed: bool = False, urgent: bool = True) -> Task:
    task = Task(feed["url"], "feed", priority=1, urgent=urgent and feed["fresh"], seed=seed)
    task.data["poll"] = str(feed["next_poll"])
    if polling.is_conditional(feed):
        task.etag, task.modified = feed.get("etag"), feed.get("modified")
    return task


def _ping_tasks(waiting: Iterable[PingRecord]) -> Iterator[Task]:
    """These requests have no validators. The publisher says that there is news, and a cache may not know yet."""
    for ping in waiting:
        notes = {name: value for name, value in ping.items() if name in ("_id", "kind", "token", "tries", "rest")}
        task = Task(ping["url"], "feed" if ping["kind"] in ("feed", "guess") else "page", urgent=True)
        task.priority, task.data = PRIORITY[ping["kind"]], {"ping": notes, "poll": ping["token"]}
        yield task


def _may_be_anything(visit: Visit) -> bool:
    return visit.task.data.get("ping", {}).get("kind") in ("any", "page", "guess")

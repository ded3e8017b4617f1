"""The guards: downloader middlewares, in the order in which a request meets them.

Each judges `request.meta["target"]`, which `direct.Targets` has set.
"""

import asyncio
import time
from collections import Counter
from typing import Self
from weakref import WeakValueDictionary

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from kuhcrawl import urls
from kuhcrawl.cache import Recent
from kuhcrawl.crawl.addon import Addon, is_scrapys_own
from kuhcrawl.crawl.outcomes import Later, Unfetched
from kuhcrawl.crawl.spider import FrontierSpider
from kuhcrawl.crawl.turns import Turns
from kuhcrawl.errors import Refused
from kuhcrawl.frontier.queue import NO_SERVER, Lease
from kuhcrawl.frontier.refill import SET_ASIDE_FROM
from kuhcrawl.net.client import HttpAnswer
from kuhcrawl.policy import pace
from kuhcrawl.store import reaching_mongo
from kuhcrawl.urls import rules

GATHER_SECONDS = 0.05
GIVE_UP_AFTER = 8  # Outages in a row on one host.
GIVE_UP_SECONDS = 600


class Component:
    """A middleware, pipeline or extension that needs the worker. `scrapy shell` and `scrapy fetch` go without."""

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        self.crawler, self.spider, self.worker = crawler, spider, Addon.of(crawler).worker

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if crawler.spider is None or is_scrapys_own(crawler.spider):
            raise NotConfigured
        return cls(crawler, crawler.spider)


class Preload(Component):
    """Reads the rules and robots.txt of hosts that are not at hand: three queries for many requests, not for each."""

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        super().__init__(crawler, spider)
        self._waiting: dict[str, str] = {}  # URL -> server

    async def process_request(self, request: Request) -> None:
        lease: Lease = request.meta["target"]
        url = lease.task.url
        if not (self.worker.rulebook.is_loaded(url, lease.server) and self.worker.origins.at_hand(urls.origin(url))):
            if not self._waiting:
                self._loading = asyncio.ensure_future(self._gather())
            self._waiting[url] = lease.server
            await asyncio.shield(self._loading)

    async def _gather(self) -> None:
        await asyncio.sleep(GATHER_SECONDS)
        batch, self._waiting = self._waiting, {}
        await asyncio.to_thread(self._load, batch)

    def _load(self, batch: dict[str, str]) -> None:
        with reaching_mongo():
            self.worker.rulebook.load(batch)
            self.worker.origins.load(set(map(urls.origin, batch)))
            for url, server in batch.items():
                self.worker.rulebook.address_refusal(url, server)  # It looks up whether a private host is trusted.


class UrlRules(Component):
    """Checked when the request is due, and on each redirect hop, so that a new block reaches what is queued."""

    def process_request(self, request: Request) -> None:
        target: Lease = request.meta["target"]
        if reason := self._refusal(target) or (None if target.id else self._link_refusal(request, target)):
            raise Unfetched(reason)

    def _link_refusal(self, request: Request, target: Lease) -> str | None:
        """The rules that the frontier applies to a link before it becomes a task."""
        url, config = target.task.url, self.worker.store.config
        if target.task.seed or "lease" in request.meta:
            return None
        wants_file = request.callback is NO_CALLBACK or request.meta.get("any_url") or url.endswith(".xml.gz")
        scope = rules.Patterns(config.tlds, config.include, config.exclude)
        return (None if wants_file else rules.refusal(url)) or scope.refusal(url)

    def _refusal(self, lease: Lease) -> str | None:
        task, rulebook = lease.task, self.worker.rulebook
        with reaching_mongo():
            return (
                ("set_aside" if task.crashes >= SET_ASIDE_FROM else None)
                or ("too_long" if len(task.url) > rules.MAX_URL_LENGTH else None)
                or (rules.social_refusal(task.url) if task.kind != "feed" or task.hops else None)
                or rulebook.refusal(task.url, patterns=task.kind == "page" and not task.seed)
                or ("unknown_host" if lease.server == NO_SERVER else rulebook.address_refusal(task.url, lease.server))
                or (None if lease.turn or not lease.id else "server_waiting")
            )


class HostAliases(Component):
    """Asks the host that an alias stands for, in the spelling (https, `www.`) that it has redirected to before."""

    def process_request(self, request: Request) -> Request | None:
        target: Lease = request.meta["target"]
        task = target.task
        if task.hops or task.kind != "page":
            return None
        with reaching_mongo():
            url = self.worker.rulebook.fold(task.url)
        if not target.id:
            return request.replace(url=url) if url != task.url else None
        name = urls.origin(task.url)
        if url == task.url and (origin := self.worker.origins.at_hand(name)) and origin.moved_to:
            url = origin.moved_to + url[len(name) :]
        if url != task.url:
            raise Unfetched(instead=url)
        return None

    async def process_response(self, request: Request, response: Response) -> Response:
        if "answer" not in request.meta:
            return response
        url = request.meta["target"].task.url
        target = request.meta["answer"].redirect(url)
        if target and urls.origin(target) != urls.origin(url) and urls.key(target) == urls.key(url):
            with reaching_mongo():
                await self.worker.origins.respell(urls.origin(url), urls.origin(target))
        return response


class RobotsTxt(Component):
    """Where robots.txt is not known, a lease's turn goes to that and its task back to the queue."""

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        super().__init__(crawler, spider)
        self._fetching: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._turns = Turns(self.worker)

    async def process_request(self, request: Request) -> None:
        lease: Lease = request.meta["target"]
        name = urls.origin(lease.task.url)
        while (origin := self.worker.origins.at_hand(name)) is None:
            with reaching_mongo():
                await self._fetch(name, lease)
        if reason := origin.refusal(lease.task.url):
            raise Unfetched(reason)
        request.meta["crawl_delay"] = origin.robots.delay_seconds

    async def _fetch(self, name: str, lease: Lease) -> None:
        origins, lock = self.worker.origins, self._fetching.setdefault(name, asyncio.Lock())
        if lease.id:
            if lock.locked() or not lease.turn:
                raise Later(0.2)
            async with lock:
                await origins.fetch(name, lease.turn, self.worker.client)
            raise Later
        async with lock:  # A direct request waits.
            if not origins.at_hand(name):
                await origins.fetch(name, await self._turns.take(lease.task.url, for_robots=True), self.worker.client)


class Politeness(Component):
    """Ends the server's turn as soon as the answer is in, and leaves a host alone that keeps failing."""

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        super().__init__(crawler, spider)
        self._outages: Recent[str, tuple[int, float]] = Recent(5000)

    def process_request(self, request: Request) -> None:
        task = request.meta["target"].task
        outages, last = self._outages.get(urls.origin(task.url)) or (0, 0)
        if outages >= GIVE_UP_AFTER and time.monotonic() < last + GIVE_UP_SECONDS and not task.urgent:
            raise Unfetched("server_failing")
        with reaching_mongo():
            request.meta["delay"] = self.worker.rulebook.delay(task.url)
            self._await_host(request.meta["target"], request.meta.get("crawl_delay", 0))
        validators = {"If-None-Match": task.etag, "If-Modified-Since": task.modified}
        request.headers.update({name: value for name, value in validators.items() if value})
        if "lease" in request.meta and isinstance(self.spider, FrontierSpider):
            request.headers.update(self.spider.headers(task))

    def process_response(self, request: Request, response: Response) -> Response:
        self._finish(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if "answer" in request.meta or not request.meta.get("lease"):
            self._finish(request)

    def _await_host(self, lease: Lease, crawl_delay: float) -> None:
        """A leased task whose host is not due goes to that host's own queue, so that it holds up no neighbour."""
        if not lease.turn:
            return
        try:
            wait = self.worker.origins.claim(lease.task.url, lease.turn, crawl_delay)
        except Refused as refusal:
            raise Unfetched(refusal.reason) from None
        if wait:
            lease.slow_host = wait.name
            raise Later(min(wait.seconds, pace.SHARED_DELAY_SECONDS))

    def _finish(self, request: Request) -> None:
        lease: Lease | None = request.meta.get("target")
        answer: HttpAnswer | None = request.meta.get("answer")
        if lease is None:
            return
        if answer is None:  # It was refused, or the response comes from the HTTP cache.
            self.worker.release(lease)
            return
        if "lease" not in request.meta:  # A leased request is counted when its visit is written.
            self.worker.count(Counter({"counts.requests": 1, "counts.bytes": len(answer.body)}))
        self.worker.release(lease, answer, request.meta["delay"])
        name = urls.origin(lease.task.url)
        if pace.is_outage(answer.status, answer.error):
            self._outages[name] = ((self._outages.get(name) or (0, 0))[0] + 1, time.monotonic())
        else:
            self._outages.forget(name)

"""The guards: downloader middlewares, in the order in which a request meets them."""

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
from kuhcrawl.crawl.fetches import DirectFetch, fetch_of, lease_of
from kuhcrawl.crawl.outcomes import Later, Unfetched
from kuhcrawl.crawl.spider import FrontierSpider
from kuhcrawl.crawl.turns import Turns
from kuhcrawl.errors import Refused
from kuhcrawl.frontier.queue import NO_SERVER, Fetch, Lease
from kuhcrawl.frontier.refill import SET_ASIDE_FROM
from kuhcrawl.net.client import HttpAnswer
from kuhcrawl.policy import pace
from kuhcrawl.store import reaching_mongo
from kuhcrawl.urls import rules
from kuhcrawl.visit import Task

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
        fetch = fetch_of(request)
        url = fetch.task.url
        if not (self.worker.rulebook.is_loaded(url, fetch.server) and self.worker.origins.at_hand(urls.origin(url))):
            if not self._waiting:
                self._loading = asyncio.ensure_future(self._gather())
            self._waiting[url] = fetch.server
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


class SocialProfiles(Component):
    """On YouTube and its like only a profile's home, such as `/user/NAME`, and its feed are fetched."""

    def process_request(self, request: Request) -> None:
        task = fetch_of(request).task
        is_announced_feed = task.kind == "feed" and not task.hops
        if not is_announced_feed and (reason := rules.social_refusal(task.url)):
            raise Unfetched(reason)


class UrlRules(Component):
    """Checked when the request is due, and on each redirect hop, so that a new block reaches what is queued."""

    def process_request(self, request: Request) -> None:
        fetch = fetch_of(request)
        with reaching_mongo():
            reason = self._task_refusal(fetch.task) or self._server_refusal(fetch)
        if not (reason or fetch.task.seed or lease_of(request)):
            reason = self._link_refusal(request, fetch.task.url)
        if reason:
            raise Unfetched(reason)

    def _task_refusal(self, task: Task) -> str | None:
        if task.crashes >= SET_ASIDE_FROM:
            return "set_aside"
        if len(task.url) > rules.MAX_URL_LENGTH:
            return "too_long"
        rulebook = self.worker.rulebook
        if task.seed or task.kind == "age_file":  # No pattern may keep a host's age labels from being read.
            return rulebook.refusal(task.url, patterns=False)
        return rulebook.refusal(task.url, patterns=task.kind == "page") or rulebook.exclusion(task.url)

    def _server_refusal(self, fetch: Fetch) -> str | None:
        if fetch.server == NO_SERVER:
            return "unknown_host"
        if reason := self.worker.rulebook.address_refusal(fetch.task.url, fetch.server):
            return reason
        return "server_waiting" if isinstance(fetch, Lease) and not fetch.turn else None

    def _link_refusal(self, request: Request, url: str) -> str | None:
        """The rules that the frontier applies to a link before it becomes a task."""
        wants_file = request.callback is NO_CALLBACK or request.meta.get("any_url") or url.endswith(".xml.gz")
        if not wants_file and (reason := rules.refusal(url)):
            return reason
        config = self.worker.store.config
        return rules.Patterns(config.tlds, config.include, config.exclude).refusal(url)


class HostAliases(Component):
    """Asks the host that an alias stands for, in the spelling (https, `www.`) that it has redirected to before."""

    def process_request(self, request: Request) -> Request | None:
        fetch = fetch_of(request)
        task = fetch.task
        if task.hops or task.kind != "page":
            return None
        with reaching_mongo():
            url = self.worker.rulebook.fold(task.url)
        if isinstance(fetch, DirectFetch):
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
        url = fetch_of(request).task.url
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
        fetch = fetch_of(request)
        name = urls.origin(fetch.task.url)
        while (origin := self.worker.origins.at_hand(name)) is None:
            with reaching_mongo():
                await self._fetch(name, fetch)
        if reason := origin.refusal(fetch.task.url):
            raise Unfetched(reason)
        request.meta["crawl_delay"] = origin.robots.delay_seconds

    async def _fetch(self, name: str, fetch: Fetch) -> None:
        origins, lock = self.worker.origins, self._fetching.setdefault(name, asyncio.Lock())
        if isinstance(fetch, Lease):
            if lock.locked() or not fetch.turn:
                raise Later(0.2)
            async with lock:
                await origins.fetch(name, fetch.turn, self.worker.client)
            raise Later
        async with lock:  # A direct fetch waits.
            if not origins.at_hand(name):
                await origins.fetch(name, await self._turns.take(fetch.task.url, for_robots=True), self.worker.client)


class Politeness(Component):
    """Ends the server's turn as soon as the answer is in, and leaves a host alone that keeps failing."""

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        super().__init__(crawler, spider)
        self._outages: Recent[str, tuple[int, float]] = Recent(5000)

    def process_request(self, request: Request) -> None:
        task = fetch_of(request).task
        outages, last = self._outages.get(urls.origin(task.url)) or (0, 0)
        if outages >= GIVE_UP_AFTER and time.monotonic() < last + GIVE_UP_SECONDS and not task.urgent:
            raise Unfetched("server_failing")
        with reaching_mongo():
            request.meta["delay"] = self.worker.rulebook.delay(task.url)
            self._await_host(fetch_of(request), request.meta.get("crawl_delay", 0))
        validators = {"If-None-Match": task.etag, "If-Modified-Since": task.modified}
        request.headers.update({name: value for name, value in validators.items() if value})
        if lease_of(request) and isinstance(self.spider, FrontierSpider):
            request.headers.update(self.spider.headers(task))

    def process_response(self, request: Request, response: Response) -> Response:
        self._finish(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if "answer" in request.meta or not lease_of(request):
            self._finish(request)

    def _await_host(self, fetch: Fetch, crawl_delay: float) -> None:
        """A leased task whose host is not due goes to that host's own queue, so that it holds up no neighbour."""
        if not (isinstance(fetch, Lease) and fetch.turn):
            return
        try:
            wait = self.worker.origins.claim(fetch.task.url, fetch.turn, crawl_delay)
        except Refused as refusal:
            raise Unfetched(refusal.reason) from None
        if wait:
            fetch.slow_host = wait.name
            raise Later(min(wait.seconds, pace.SHARED_DELAY_SECONDS))

    def _finish(self, request: Request) -> None:
        fetch: Fetch | None = request.meta.get("target")
        answer: HttpAnswer | None = request.meta.get("answer")
        if fetch is None:
            return
        if answer is None:  # It was refused, or the response comes from the HTTP cache.
            self.worker.release(fetch)
            return
        if not lease_of(request):  # A leased request is counted when its visit is written.
            self.worker.count(Counter({"counts.requests": 1, "counts.bytes": len(answer.body)}))
        self.worker.release(fetch, answer, request.meta["delay"])
        name = urls.origin(fetch.task.url)
        if pace.is_outage(answer.status, answer.error):
            self._outages[name] = ((self._outages.get(name) or (0, 0))[0] + 1, time.monotonic())
        else:
            self._outages.forget(name)

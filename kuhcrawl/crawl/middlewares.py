"""Downloader middlewares, in the order in which a request meets them."""

import asyncio
import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from kuhcrawl import urls
from kuhcrawl.crawl.outcomes import Later, NoAnswer, Unfetched
from kuhcrawl.crawl.spider import FrontierSpider
from kuhcrawl.frontier.cache import Recent
from kuhcrawl.frontier.queue import NO_SERVER, Lease
from kuhcrawl.frontier.refill import SET_ASIDE_FROM
from kuhcrawl.net.client import Answer
from kuhcrawl.policy import pace
from kuhcrawl.store import reaching_mongo
from kuhcrawl.urls import rules

GATHER_SECONDS = 0.05
GIVE_UP_AFTER = 8  # Outages in a row on one host.
GIVE_UP_SECONDS = 600


class Component:
    """A part that only kuhcrawl's spiders use; `scrapy shell` and `scrapy fetch` go without."""

    def __init__(self, crawler: Crawler, spider: FrontierSpider) -> None:
        self.crawler, self.spider, self.worker = crawler, spider, spider.worker

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, FrontierSpider):
            raise NotConfigured
        return cls(crawler, crawler.spider)


class Preload(Component):
    """Reads the rules and robots.txt of hosts that are not at hand: three queries for many requests, not for each."""

    def __init__(self, crawler: Crawler, spider: FrontierSpider) -> None:
        super().__init__(crawler, spider)
        self._waiting: dict[str, str] = {}  # URL -> server

    async def process_request(self, request: Request) -> None:
        lease: Lease = request.meta["lease"]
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
        if reason := self._refusal(request.meta["lease"]):
            raise Unfetched(reason)

    def _refusal(self, lease: Lease) -> str | None:
        task, rulebook = lease.task, self.worker.rulebook
        with reaching_mongo():
            return (
                ("set_aside" if task.crashes >= SET_ASIDE_FROM else None)
                or ("too_long" if len(task.url) > rules.MAX_URL_LENGTH else None)
                or (rules.social_refusal(task.url) if task.kind != "feed" or task.hops else None)
                or rulebook.refusal(task.url, patterns=task.kind == "page" and not task.seed)
                or ("unknown_host" if lease.server == NO_SERVER else rulebook.address_refusal(task.url, lease.server))
                or (None if lease.turn else "server_waiting")
            )


class HostAliases(Component):
    """Asks the host that an alias stands for, in the spelling (https, `www.`) that it has redirected to before."""

    def process_request(self, request: Request) -> None:
        task = request.meta["lease"].task
        if task.hops or task.kind != "page":
            return
        with reaching_mongo():
            url, name = self.worker.rulebook.fold(task.url), urls.origin(task.url)
            if url == task.url and (origin := self.worker.origins.at_hand(name)) and origin.moved_to:
                url = origin.moved_to + url[len(name) :]
        if url != task.url:
            raise Unfetched(instead=url)

    async def process_response(self, request: Request, response: Response) -> Response:
        url = request.meta["lease"].task.url
        target = request.meta["answer"].redirect(url)
        if target and urls.origin(target) != urls.origin(url) and urls.key(target) == urls.key(url):
            with reaching_mongo():
                await self.worker.origins.respell(urls.origin(url), urls.origin(target))
        return response


class RobotsTxt(Component):
    """Where robots.txt is not known, the task's turn goes to that, and the task back to its queue."""

    def __init__(self, crawler: Crawler, spider: FrontierSpider) -> None:
        super().__init__(crawler, spider)
        self._fetching: set[str] = set()

    async def process_request(self, request: Request) -> None:
        lease: Lease = request.meta["lease"]
        name = urls.origin(lease.task.url)
        with reaching_mongo():
            origin = self.worker.origins.at_hand(name)
            if origin is None and lease.turn:
                if name in self._fetching:
                    raise Later(0.2)
                self._fetching.add(name)
                try:
                    await self.worker.origins.fetch(name, lease.turn, self.worker.client)
                finally:
                    self._fetching.remove(name)
        if origin is None:
            raise Later
        if reason := origin.refusal(lease.task.url):
            raise Unfetched(reason)
        request.meta["crawl_delay"] = origin.robots.delay_seconds


class Politeness(Component):
    """Ends the server's turn as soon as the answer is in, and leaves a host alone that keeps failing."""

    def __init__(self, crawler: Crawler, spider: FrontierSpider) -> None:
        super().__init__(crawler, spider)
        self._outages: Recent[str, tuple[int, float]] = Recent(5000)

    def process_request(self, request: Request) -> None:
        task = request.meta["lease"].task
        outages, last = self._outages.get(urls.origin(task.url)) or (0, 0)
        if outages >= GIVE_UP_AFTER and time.monotonic() < last + GIVE_UP_SECONDS and not task.urgent:
            raise Unfetched("server_failing")
        with reaching_mongo():
            request.meta["delay"] = max(self.worker.rulebook.delay(task.url), request.meta.get("crawl_delay", 0))
        validators = {"If-None-Match": task.etag, "If-Modified-Since": task.modified}
        request.headers.update({name: value for name, value in validators.items() if value} | self.spider.headers(task))

    def process_response(self, request: Request, response: Response) -> Response:
        self._finish(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(exception, NoAnswer):
            self._finish(request)

    def _finish(self, request: Request) -> None:
        lease: Lease = request.meta["lease"]
        answer: Answer = request.meta["answer"]
        self.worker.release(lease, answer, request.meta["delay"])
        name = urls.origin(lease.task.url)
        if pace.is_outage(answer.status, answer.error):
            self._outages[name] = ((self._outages.get(name) or (0, 0))[0] + 1, time.monotonic())
        else:
            self._outages.forget(name)

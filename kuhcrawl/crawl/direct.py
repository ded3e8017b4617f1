"""Direct requests: those that a spider, a pipeline or a middleware has made, and that the frontier has not leased."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from kuhcrawl import urls
from kuhcrawl.crawl.fetches import DirectFetch, lease_of
from kuhcrawl.crawl.middlewares import Component
from kuhcrawl.crawl.outcomes import Later, NoAnswer, Unfetched
from kuhcrawl.errors import Unreachable
from kuhcrawl.frontier.queue import NO_SERVER
from kuhcrawl.policy.reasons import describe
from kuhcrawl.store import hosts, reaching_mongo
from kuhcrawl.visit import Task

logger = logging.getLogger(__name__)


class Seeds(Component):
    """The spider middleware that treats a plain spider's start URLs as seeds."""

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for request in start:
            if isinstance(request, Request) and (url := urls.resolve(request.url)):
                await asyncio.to_thread(self._remember, request.url, url)
                if "@" in request.url:
                    request = request.replace(url=url)
                request.meta["seed"] = url
            yield request

    def _remember(self, given: str, url: str) -> None:
        with reaching_mongo():
            hosts.trust(self.worker.store, [urls.keys.authority(url)])
            self.worker.logins.take_from([given])


class Targets(Component):
    """The first downloader middleware. It gives each request its fetch, and counts how direct requests end."""

    async def process_request(self, request: Request) -> None:
        lease = lease_of(request)
        was_sent = request.meta.pop("answer", None) is not None
        if lease and request.url == lease.task.url and not was_sent:
            if address := self.worker.locator.replacement(request.url, lease.server):
                lease.server = address
                raise Later
            request.meta["target"] = lease
            return
        if lease:  # A middleware has changed the address or asks again, so the lease's turn does not hold for it.
            self.worker.release(lease)
        request.meta.pop("target", None)
        url = urls.resolve(request.url)
        if url is None:
            raise Unfetched("not_http")
        if request.meta.get("proxy"):
            raise Unfetched("own_proxy")
        with reaching_mongo():
            server = await asyncio.to_thread(self.worker.locator.server, url) or NO_SERVER
        is_seed = request.meta.get("seed") == url or bool(lease and lease.task.seed)
        task = Task(url, lease.task.kind if lease else "page", seed=is_seed, key=urls.key(url))
        request.meta["target"] = DirectFetch(task, server, turn=None)
        request.meta["download_slot"] = f"direct {server}"  # Scrapy lets one request of a slot wait at a time.

    def process_response(self, request: Request, response: Response) -> Response:
        if not lease_of(request):
            self._count(request, "errors", f"http_{response.status}" if response.status >= 400 else None)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if lease_of(request):
            return None
        if isinstance(exception, Unreachable) and not self.worker.stopping.is_set():
            await asyncio.sleep(1)
            return request.replace(dont_filter=True)
        if isinstance(exception, Later) or self.worker.aborted:
            self.crawler.engine.crawl(request.replace(dont_filter=True))  # With a JOBDIR, the next crawl fetches it.
        elif isinstance(exception, Unfetched | NoAnswer):
            logger.info("Not fetched: %s: %s", request.url, describe(str(exception)))
            self._count(request, "errors" if isinstance(exception, NoAnswer) else "refused", str(exception))
        return None

    def _count(self, request: Request, group: str, problem: str | None) -> None:
        if problem:
            self.worker.count(Counter([f"counts.{group}/{problem}"]))
        if "seed" in request.meta and problem:
            self.worker.seed_error = f"{request.meta['seed']}: {describe(problem)}"
        elif "seed" in request.meta:
            self.worker.count(Counter(["counts.seeds"]))

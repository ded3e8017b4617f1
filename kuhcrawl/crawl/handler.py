"""Scrapy's download handler for http and https: the guarded client of `kuhcrawl.net`."""

import asyncio
from functools import partial

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from kuhcrawl.crawl import engine, outcomes
from kuhcrawl.crawl.addon import Addon
from kuhcrawl.crawl.fetches import DirectFetch, fetch_of
from kuhcrawl.crawl.turns import Turns
from kuhcrawl.extract import age_labels, picture
from kuhcrawl.frontier.queue import Fetch, Lease
from kuhcrawl.net.client import HttpAnswer
from kuhcrawl.store import reaching_mongo

MAX_FILE_BYTES = 64 * 1024 * 1024  # For sitemaps (their protocol allows 50 MB) and partners' files.
_TOO_LARGE = {"sitemap": "large_sitemap", "partner": "large_delivery"}  # Their limit is not KUHCRAWL_MAX_BODY_BYTES.


class Handler(BaseDownloadHandler):
    """Sends the request to the address that the guards have checked. The answer is left in `meta["answer"]`."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._worker = Addon.of(crawler).worker
        self._turns = Turns(self._worker)
        self._worker.client.memory.backlog = partial(engine.backlog_bytes, crawler)

    async def download_request(self, request: Request) -> Response:
        fetch = fetch_of(request)
        answer = request.meta["answer"] = await self._ask(request, fetch)
        request.meta["download_latency"] = answer.seconds
        if isinstance(fetch, DirectFetch):
            self._turns.charge(answer)
        if answer.error:
            raise outcomes.no_answer(answer.error)
        headers = Headers(answer.headers)
        if answer.cookies:
            headers["Set-Cookie"] = [line.encode(errors="surrogateescape") for line in answer.cookies]
        kind = responsetypes.from_args(headers=headers, url=request.url, body=answer.body)
        return kind(request.url, status=answer.status, headers=headers, body=answer.body)

    async def _ask(self, request: Request, fetch: Fetch) -> HttpAnswer:
        """After a dead address, the host's next one is tried. A leased task waits for that in its queue."""
        while True:
            if isinstance(fetch, DirectFetch):
                await self._turns.wait_for(fetch)
            answer = await self._send(request, fetch)
            if not (answer.dead_address and await asyncio.to_thread(self._fail_over, fetch)):
                return answer
            self._worker.release(fetch, answer, request.meta.get("delay", 0))
            if isinstance(fetch, Lease):
                raise outcomes.Later

    def _fail_over(self, fetch: Fetch) -> bool:
        with reaching_mongo():
            return self._worker.locator.fail_over(fetch.task.url, fetch.server)

    async def _send(self, request: Request, fetch: Fetch) -> HttpAnswer:
        is_file = fetch.task.kind in _TOO_LARGE
        max_bytes = max(MAX_FILE_BYTES, self._worker.store.config.max_body_bytes) if is_file else None
        if fetch.task.kind == "age_file":
            max_bytes = age_labels.MAX_FILE_BYTES
        if fetch.task.kind == "picture":
            max_bytes = picture.MAX_BYTES
        answer = await self._worker.client.request(
            fetch.task.url,
            fetch.server,
            {str(name): value for name, value in request.headers.to_unicode_dict().items()},
            method=request.method,
            body=request.body,
            max_bytes=request.meta.get("download_maxsize", max_bytes),
            text_only=isinstance(fetch, Lease) and fetch.task.kind == "page",
        )
        if is_file and answer.error == "too_large":
            answer.error = _TOO_LARGE[fetch.task.kind]
        return answer

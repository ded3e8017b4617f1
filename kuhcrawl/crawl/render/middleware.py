"""The downloader middleware that replaces a page's HTML with what its scripts make of it."""

import asyncio
import html
import logging
from collections import Counter
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from kuhcrawl import config, urls
from kuhcrawl.crawl import outcomes
from kuhcrawl.crawl.fetches import fetch_of, lease_of
from kuhcrawl.crawl.middlewares import Component
from kuhcrawl.crawl.render.resources import ResourceRequest, Resources
from kuhcrawl.crawl.turns import unless_stopping
from kuhcrawl.errors import BadInput, Refused
from kuhcrawl.extract.feed import is_feed
from kuhcrawl.frontier.single import Fetcher
from kuhcrawl.net.client import HttpAnswer
from kuhcrawl.services import extras
from kuhcrawl.store import reaching_mongo, sites
from kuhcrawl.visit import Task

if TYPE_CHECKING:  # It needs the browser extra.
    from kuhcrawl.crawl.render.browser import Browser

logger = logging.getLogger(__name__)

MAX_WAITING = 16  # So many fetched pages wait for a tab. Further ones stay in the frontier.
# These headers describe the HTML as it was served. They say nothing of the data that its scripts fetch.
_OUTDATED_HEADERS = ("content-length", "etag", "last-modified")


class Rendering(Component):
    """`-a render=1` renders every page of the run, `-a render=0` none, and else each site's rule decides."""

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        super().__init__(crawler, spider)
        argument = getattr(spider, "render", None)
        self._for_all = None if argument is None else config.switch("render", argument)
        if self._for_all:
            extras.browser_program(self.worker.store.config)
        self._browser: Browser | None = None
        self._has_warned = False
        self._waiting = 0
        self._resources = Resources(self._send)
        crawler.signals.connect(self._close, signals.engine_stopped)

    def process_request(self, request: Request) -> None:
        task = fetch_of(request).task
        if not self._is_wanted(task):
            return
        if self._waiting >= MAX_WAITING and lease_of(request):
            raise outcomes.Later(0.5)
        task.etag = task.modified = None
        request.meta["render"] = True

    async def process_response(self, request: Request, response: Response) -> Response:
        if "render" not in request.meta or not _is_html(response):
            return response
        url = fetch_of(request).task.url
        served = outcomes.answer_in(response.replace(request=request))
        self._waiting += 1
        try:
            markup = await unless_stopping(self.worker, self._render(url, served))
            body = markup.encode(errors="replace")
            if len(body) > self.worker.store.config.max_body_bytes > 0:
                raise Refused("too_large")
        except Refused as refusal:
            request.meta["answer"] = replace(served, error=refusal.reason)
            raise outcomes.NoAnswer(refusal.reason) from None
        finally:
            self._waiting -= 1
        self.worker.count(Counter({"counts.rendered": 1}))
        await asyncio.to_thread(self._remember, urls.site(url))

        headers = {name: value for name, value in served.headers.items() if name not in _OUTDATED_HEADERS}
        headers["content-type"] = "text/html; charset=utf-8"
        request.meta["answer"] = replace(served, headers=headers, body=body)
        return HtmlResponse(response.url, status=response.status, headers=headers, body=body, request=request)

    def _is_wanted(self, task: Task) -> bool:
        if task.kind != "page" or self._for_all is False:
            return False
        with reaching_mongo():
            return self._for_all or self.worker.rulebook.at(task.url).get("render", False)

    def _remember(self, site: str) -> None:
        """A site that one run has rendered is rendered by recrawls too."""
        with reaching_mongo():
            if not self.worker.rulebook.site(site).get("render"):
                sites.set_rules(self.worker.store, site, {"render": True})

    async def _render(self, url: str, served: HttpAnswer) -> str:
        try:
            self._browser = self._browser or self._new_browser()
            rendered = await self._browser.render(url, served, partial(self._resources.get, url))
        except BadInput as error:
            if self._for_all:
                self.worker.failure = self.worker.failure or error
                raise outcomes.Later from None
            if not self._has_warned:
                self._has_warned = True
                logger.warning("%s Sites that are to be rendered are left as they are.", error)
            raise Refused("no_browser") from None
        if rendered.redirect:
            return f'<html><meta http-equiv="refresh" content="0; url={html.escape(rendered.redirect)}">'
        return rendered.html

    def _new_browser(self) -> "Browser":
        program = extras.browser_program(self.worker.store.config)
        from kuhcrawl.crawl.render.browser import Browser

        return Browser(program, self.worker.client.user_agent)

    @cached_property
    def _fetcher(self) -> Fetcher:
        worker = self.worker
        return Fetcher(worker.store, worker.client, worker.clocks, worker.locator, worker.rulebook, worker.origins)

    async def _send(self, page_url: str, request: ResourceRequest) -> HttpAnswer:
        def headers(url: str) -> dict[str, str]:
            """It is asked for each redirect. A page cannot use the login of another origin, nor lend it its own."""
            origin = urls.origin(url)
            if origin != urls.origin(page_url) and self.worker.logins.headers(origin):
                raise Refused("foreign_login")
            return dict(request.headers) if origin == urls.origin(request.url) else {}

        with reaching_mongo():
            visit = await self._fetcher.fetch(request.url, headers, method=request.method, body=request.body)
        if visit.asked:
            self.worker.count(Counter({"counts.requests": 1, "counts.bytes": len(visit.body)}))
        else:
            self.worker.count(Counter({f"counts.refused/{visit.error}": 1}))
        return HttpAnswer(visit.status, visit.headers, visit.body, visit.error)

    async def _close(self) -> None:
        await self._resources.close()
        if self._browser:
            await self._browser.close()


def _is_html(response: Response) -> bool:
    return response.status == 200 and isinstance(response, HtmlResponse) and not is_feed(response.body)

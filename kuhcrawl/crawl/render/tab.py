"""One tab of the browser: shows a page, answers its requests, waits until it is complete, and copies it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Self

from playwright import async_api as playwright

from kuhcrawl import urls
from kuhcrawl.crawl.render.resources import ResourceRequest
from kuhcrawl.errors import Refused
from kuhcrawl.net.client import HttpAnswer

MAX_REQUESTS = 200  # For scripts and data, of one page.
MAX_SCRIPT_SECONDS = 20  # The time in which the page waits for no download.
MAX_SECONDS = 600  # With the downloads, each of which waits for its server's turn.
QUIET_SECONDS = 0.5  # A page whose text has not changed for so long is complete.
EMPTY_SECONDS = 4  # A page with next to no text is given longer, since it may start from a timer.
RESTLESS_SECONDS = 8  # A page whose text never rests, such as a ticker, is then taken as it is.
LITTLE_TEXT = 200
POLL_SECONDS = 0.25

Fetch = Callable[[ResourceRequest], Awaitable[HttpAnswer]]

_SCRIPTS = {name: files(__package__).joinpath(f"{name}.js").read_text("utf-8") for name in ("restrict", "snapshot")}
_TEXT_LENGTH = "document.body?.innerText.length ?? 0"
_FETCHED = ("script", "xhr", "fetch")


@dataclass(frozen=True, slots=True)
class Rendered:
    html: str = ""
    redirect: str | None = None  # A script has sent the visitor on to this URL.


@dataclass
class _Load:
    """The state of the page that a tab is showing."""

    url: str
    answer: HttpAnswer
    fetch: Fetch
    is_shown: bool = False
    redirect: str | None = None
    requests: int = 0
    downloads: set["asyncio.Future[HttpAnswer]"] = field(default_factory=set)
    failure: BaseException | None = None  # What kept a download from being made, such as an outage of MongoDB.
    is_forbidden: bool = False  # Its own site's robots.txt forbids something that it has asked for.
    script_seconds: float = 0


class Tab:
    def __init__(self, page: playwright.Page, devtools: playwright.CDPSession, site: str) -> None:
        self._page = page
        self._devtools = devtools
        self._load: _Load | None = None
        self.site = site
        self.pages = 0

    @classmethod
    async def open(cls, context: playwright.BrowserContext, site: str) -> Self:
        await context.add_init_script(_SCRIPTS["restrict"])
        page = await context.new_page()
        tab = cls(page, await context.new_cdp_session(page), site)
        await context.route("**/*", tab._answer)
        return tab

    async def close(self) -> None:
        with suppress(playwright.Error):
            await self._page.context.close()

    async def render(self, url: str, answer: HttpAnswer, fetch: Fetch) -> Rendered:
        self.pages += 1
        load = _Load(url, answer, fetch)
        reading = asyncio.ensure_future(self._read(url, load))
        try:
            await _within_limits(reading, load)
            return reading.result()
        finally:
            self._load = None
            reading.cancel()
            for download in load.downloads:
                download.cancel()

    async def _read(self, url: str, load: _Load) -> Rendered:
        # If only the fragment differs, a browser keeps the page that it has, and must be told to load it anew.
        is_same_document = "#" in url and url.partition("#")[0] == self._page.url.partition("#")[0]
        if is_same_document:
            await self._page.goto(url, wait_until="commit", timeout=0)
        await self._allow_scripts(True)
        self._load = load
        if is_same_document:
            await self._page.reload(wait_until="commit", timeout=0)
        else:
            await self._page.goto(url, wait_until="commit", timeout=0)
        length = await self._wait_until_complete(load)
        if load.failure:
            raise load.failure
        if load.is_forbidden and length < LITTLE_TEXT and not load.redirect:
            raise Refused("render_forbidden")
        html = "" if load.redirect else await self._page.evaluate(_SCRIPTS["snapshot"])
        await self._allow_scripts(False)  # The page stays in the tab until the next one comes.
        return Rendered(str(html), load.redirect)

    async def _allow_scripts(self, allowed: bool) -> None:
        await self._devtools.send("Emulation.setScriptExecutionDisabled", {"value": not allowed})

    async def _wait_until_complete(self, load: _Load) -> int:
        """Returns the length of the page's text."""
        length = 0
        seen, changed_at = (-1, -1), time.monotonic()
        while not load.redirect and load.script_seconds < RESTLESS_SECONDS:
            await asyncio.sleep(POLL_SECONDS)
            if load.downloads:
                await asyncio.wait(load.downloads)
                continue
            length = await self._page.evaluate(_TEXT_LENGTH)
            if (length, load.requests) != seen:
                seen, changed_at = (length, load.requests), time.monotonic()
            elif time.monotonic() - changed_at >= (EMPTY_SECONDS if length < LITTLE_TEXT else QUIET_SECONDS):
                break
        return length

    async def _answer(self, route: playwright.Route) -> None:
        """Each request of the browser ends here."""
        with suppress(playwright.Error):  # The page may have gone meanwhile.
            request, load = route.request, self._load
            if request.is_navigation_request():
                await self._navigate(route, load)
            elif request.resource_type == "stylesheet":  # Bundlers take a stylesheet that fails for a broken app.
                await route.fulfill(body="", content_type="text/css")
            elif load and load.is_shown and request.resource_type in _FETCHED and load.requests < MAX_REQUESTS:
                await self._download(route, load)
            else:
                await route.abort()

    async def _navigate(self, route: playwright.Route, load: _Load | None) -> None:
        request = route.request
        is_main = request.frame == self._page.main_frame
        if is_main and load and not load.is_shown and urls.origin(request.url) == urls.origin(load.url):
            load.is_shown = True
            content_type = load.answer.headers.get("content-type", "text/html")
            await route.fulfill(body=load.answer.body, content_type=content_type)
        else:
            target = urls.resolve(request.url) if is_main and request.method == "GET" else None
            if load and load.is_shown and target and urls.key(target) != urls.key(load.url.partition("#")[0]):
                load.redirect = target
            await route.fulfill(status=204)  # With this status a browser stays where it is.

    async def _download(self, route: playwright.Route, load: _Load) -> None:
        request = route.request
        wanted = ResourceRequest(request.url, request.method, request.headers, request.post_data_buffer or b"")
        load.requests += 1
        download = asyncio.ensure_future(load.fetch(wanted))
        load.downloads.add(download)
        await asyncio.wait([download])
        load.downloads.discard(download)
        if download.cancelled():
            return
        load.failure = download.exception() or load.failure
        answer = HttpAnswer(error="failed") if download.exception() else download.result()
        if answer.error:
            load.is_forbidden |= answer.error == "robots" and urls.site(request.url) == self.site
            await route.abort()
            return
        headers = {
            "content-type": answer.headers.get("content-type", "application/octet-stream"),
            # Where this header is missing, Playwright would let every page read the answer.
            "access-control-allow-origin": answer.headers.get("access-control-allow-origin", urls.origin(request.url)),
            "access-control-allow-credentials": answer.headers.get("access-control-allow-credentials", "false"),
        }
        await route.fulfill(status=answer.status, headers=headers, body=answer.body)


async def _within_limits(reading: "asyncio.Future[Rendered]", load: _Load) -> None:
    """Wait for the page. A script that never returns blocks every call into its tab, so the time is kept here."""
    deadline = time.monotonic() + MAX_SECONDS
    while not reading.done():
        if load.script_seconds > MAX_SCRIPT_SECONDS or time.monotonic() > deadline:
            raise Refused("render_timeout")
        await asyncio.wait([reading], timeout=POLL_SECONDS)
        if not load.downloads:
            load.script_seconds += POLL_SECONDS

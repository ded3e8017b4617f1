"""Starts Chromium without a network, starts it again when it has died, and lends out its tabs."""

import asyncio
import os
from contextlib import suppress

from playwright import async_api as playwright

from kuhcrawl import urls
from kuhcrawl.crawl.render.tab import Fetch, Rendered, Tab
from kuhcrawl.errors import BadInput, Refused
from kuhcrawl.net.client import HttpAnswer

MAX_TABS = 4
PAGES_PER_TAB = 100  # A tab is then replaced, since scripts leak memory.

FLAGS = (
    # No name and no address resolves, so a request that is not intercepted goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    # WebRTC sends UDP without the resolver, unless it is told to use a proxy.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    # Without the first three features, a page reuses the frame and the process of the last one, which saves CPU.
    # This list replaces Playwright's, so it repeats the others from there.
    "--disable-features=RenderDocument,ProactivelySwapBrowsingInstance,SpareRendererForSitePerProcess,"
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,"
    "PaintHolding,PreconnectToSearch",
    "--disable-quic",
    "--disable-gpu",
    "--blink-settings=imagesEnabled=false",
    "--js-flags=--max-old-space-size=512",
)


class Browser:
    """Chromium starts with the first page. Make and use it inside one event loop."""

    def __init__(self, program: str, user_agent: str) -> None:
        self._program = program
        self._user_agent = user_agent
        self._driver: playwright.Playwright | None = None
        self._chromium: playwright.Browser | None = None
        self._starting = asyncio.Lock()
        self._free_tabs = asyncio.Semaphore(MAX_TABS)
        self._idle: list[Tab] = []
        self._open_tabs = 0

    async def render(self, url: str, answer: HttpAnswer, fetch: Fetch) -> Rendered:
        """Run the scripts of a fetched page. Raises `Refused` for a page that fails, and `BadInput` for the browser."""
        async with self._free_tabs:
            # The browser may have died of another page, so each page gets a second try.
            with suppress(playwright.Error):
                return await self._render_once(url, answer, fetch)
            try:
                return await self._render_once(url, answer, fetch)
            except playwright.Error:
                raise Refused("render_crashed") from None

    async def close(self) -> None:
        if self._chromium:
            with suppress(playwright.Error):
                await self._chromium.close()
        if self._driver:
            await self._driver.stop()

    async def _render_once(self, url: str, answer: HttpAnswer, fetch: Fetch) -> Rendered:
        tab = await self._tab_for(urls.site(url))
        is_reusable = False
        try:
            rendered = await tab.render(url, answer, fetch)
            is_reusable = tab.pages < PAGES_PER_TAB
            return rendered
        finally:
            if is_reusable:
                self._idle.append(tab)
            else:
                await self._close_tab(tab)

    async def _tab_for(self, site: str) -> Tab:
        """A tab serves one site, so that no site sees what another has stored in the browser."""
        chromium = await self._running()
        for tab in self._idle:
            if tab.site == site:
                self._idle.remove(tab)
                return tab
        if self._open_tabs >= MAX_TABS and self._idle:
            await self._close_tab(self._idle.pop(0))
        context = await chromium.new_context(
            user_agent=self._user_agent, service_workers="block", accept_downloads=False, reduced_motion="reduce"
        )
        tab = await Tab.open(context, site)
        self._open_tabs += 1
        return tab

    async def _close_tab(self, tab: Tab) -> None:
        self._open_tabs -= 1
        await tab.close()

    async def _running(self) -> playwright.Browser:
        async with self._starting:
            if self._chromium is None or not self._chromium.is_connected():
                self._open_tabs -= len(self._idle)
                self._idle.clear()
                self._chromium = await self._launch()
            return self._chromium

    async def _launch(self) -> playwright.Browser:
        self._driver = self._driver or await playwright.async_playwright().start()
        try:
            return await self._driver.chromium.launch(
                executable_path=self._program,
                args=FLAGS,
                chromium_sandbox=os.geteuid() != 0,  # Chromium refuses to start its sandbox as root.
                handle_sigint=False,  # On Ctrl+C, Scrapy lets the pages in progress finish.
            )
        except playwright.Error as error:
            cause = error.message.splitlines()[0].rstrip(".")
            raise BadInput(
                f"The browser {self._program} does not start ({cause}). "
                "Run it by hand to see why, or set KUHCRAWL_BROWSER to another Chromium."
            ) from None

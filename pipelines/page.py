"""Reads the body of a visit into `visit.page`: its title, text, language, links and feeds."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from kuhcrawl import urls
from kuhcrawl.crawl.middlewares import Component
from kuhcrawl.crawl.scrapy_settings import needs_every_page
from kuhcrawl.errors import Refused
from kuhcrawl.extract.document import format_of
from kuhcrawl.extract.feed import is_feed
from kuhcrawl.extract.page import add_microdata
from kuhcrawl.extract.page.walls import is_challenge
from kuhcrawl.ingest import steps
from kuhcrawl.model.extracted import Page
from kuhcrawl.visit import Visit

logger = logging.getLogger(__name__)

STUB_CHARS = 300
_DOCUMENT_THREAD = ThreadPoolExecutor(1, "documents")  # It waits for the process that reads documents.


class PagePipeline(Component):
    def process_item(self, item: object) -> object:
        if not isinstance(item, Visit) or item.task.kind != "page":
            return item
        if item.status in (401, 403, 405, 429, 503) and not item.error and is_challenge(item.headers, item.body):
            item.error = "bot_check"
        elif item.ok and self._is_stored_body(item):
            item.same_body = True
        elif item.ok and format_of(item.body, item.headers.get("content-type", "")) and not is_feed(item.body):
            return self._read_document(item)  # Scrapy awaits this, and goes on with other items meanwhile.
        elif item.ok and not is_feed(item.body):
            self._try_to_read(item)
        return item

    async def _read_document(self, visit: Visit) -> Visit:
        await asyncio.get_running_loop().run_in_executor(_DOCUMENT_THREAD, self._try_to_read, visit)
        return visit

    def _try_to_read(self, visit: Visit) -> None:
        try:
            self._read(visit)
        except Refused as refusal:
            visit.error = refusal.reason
        except Exception as error:  # One broken page never stops a crawl.
            logger.error("Could not read %s: %r", visit.url, error, exc_info=logger.isEnabledFor(logging.INFO))
            visit.error = "unreadable"

    def _is_stored_body(self, visit: Visit) -> bool:
        """The recrawl spider passes on the hash of the stored body, if today's extractor has read that body."""
        stored_hash = visit.task.data.get("body_hash")
        return bool(stored_hash) and not self._needs_every_page and stored_hash == steps.body_hash(visit)

    @cached_property
    def _needs_every_page(self) -> bool:
        """An export and the operator's own pipelines get to see a page even if it is unchanged."""
        return needs_every_page(self.crawler.settings)

    @cached_property
    def _has_microdata_step(self) -> bool:
        return add_microdata in steps.enabled_steps(self.crawler.settings.getdict("ITEM_PIPELINES"))

    def _read(self, visit: Visit) -> None:
        page = steps.read(visit, self.worker.store.config, self.worker.store, with_items=self._has_microdata_step)
        if self._only_forwards(visit, page):
            visit.redirect = page.refresh
            return
        if page.refresh and page.refresh not in page.links:
            page.links.append(page.refresh)
        visit.page = page

    def _only_forwards(self, visit: Visit, page: Page) -> bool:
        """A page that is nothing but a refresh is a redirect."""
        if not page.refresh or urls.key(page.refresh) == visit.key:
            return False
        says_more = len(page.text) >= STUB_CHARS or set(page.links) - {page.refresh} or page.feeds or page.nofollow
        return not says_more and visit.task.hops < self.worker.store.config.max_redirects

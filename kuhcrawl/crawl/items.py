"""Sees to it that every visit is closed, whatever the spider's callback and the pipelines do with it."""

import logging
import traceback
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

import scrapy.logformatter
from scrapy import Request, Spider
from scrapy.exceptions import CloseSpider, DropItem
from scrapy.http import Response
from scrapy.logformatter import LogFormatterResult
from scrapy.pipelines import ItemPipelineManager

from kuhcrawl.crawl import outcomes
from kuhcrawl.crawl.addon import Addon
from kuhcrawl.crawl.fetches import lease_of
from kuhcrawl.crawl.middlewares import Component
from kuhcrawl.visit import Visit

logger = logging.getLogger(__name__)


class ItemProcessor(ItemPipelineManager):
    """Runs the pipelines. A visit that does not get as far as the store is still written, without its page."""

    async def open_spider_async(self) -> None:
        assert self.crawler
        self._addon = Addon.of(self.crawler)
        await super().open_spider_async()

    async def close_spider_async(self) -> None:
        await self._addon.batches.close()
        await super().close_spider_async()

    async def process_item_async(self, item: Any) -> Any:
        reason = "dropped"
        try:
            return await super().process_item_async(item)
        except DropItem:
            raise
        except Exception as error:
            reason = "pipeline_error"
            _log_error("A pipeline", item.url if isinstance(item, Visit) else f"a {type(item).__name__}", error)
            self._addon.worker.count(Counter(["counts.errors/pipeline_error"]))
            raise
        finally:
            if not isinstance(item, Visit):
                self._addon.worker.count(Counter(["counts.other_items"]))
            elif not self._addon.batches.forget(item):
                await self._close(item, reason)

    async def _close(self, visit: Visit, reason: str) -> None:
        if visit.ok and visit.final:  # Redirects and failures have nothing to drop, and go their usual way.
            visit.error = reason
        await self._addon.batches.put(visit)
        self._addon.batches.forget(visit)


class CloseTasks(Component):
    """The spider middleware of a frontier spider with a `parse` of its own, which may yield anything or nothing."""

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for item in result:
            is_its_own = isinstance(item, Visit) and (item.lease or item.url == response.url)
            fetched = self._close(response) if is_its_own else None
            yield replace(fetched, fields=item.fields) if fetched and not item.lease else item
        if fetched := self._close(response):
            yield _without_page(fetched, "dropped")

    def process_spider_exception(self, response: Response, exception: Exception) -> list[Visit | Request] | None:
        fetched = None if isinstance(exception, CloseSpider) else self._close(response)
        if fetched is None:
            return None
        _log_error("The spider", response.url, exception)
        self.worker.count(Counter(["counts.errors/spider_error"]))
        return [_without_page(fetched, "spider_error")]

    def _close(self, response: Response) -> Visit | None:
        """The visit that closes the response's task, the first time that it is asked for."""
        lease = lease_of(response)
        if not lease or "closed" in response.meta:
            return None
        response.meta["closed"] = True
        return outcomes.answered(lease, outcomes.answer_in(response), self.worker.store.config)


class LogFormatter(scrapy.logformatter.LogFormatter):
    """Names a visit by its URL. Scrapy would print the whole of it."""

    def dropped(self, item: Any, exception: BaseException, response: Any, spider: Spider) -> LogFormatterResult:
        return super().dropped(item.url if isinstance(item, Visit) else item, exception, response, spider)

    def item_error(self, item: Any, exception: BaseException, response: Any, spider: Spider) -> LogFormatterResult:
        """The error has had its line, so the traceback is only for those who ask."""
        result = super().item_error(item.url if isinstance(item, Visit) else item, exception, response, spider)
        result["level"] = logging.INFO
        return result


def _without_page(visit: Visit, reason: str) -> Visit:
    return replace(visit, error=reason) if visit.ok and visit.final else visit


def _log_error(who: str, subject: str, error: Exception) -> None:
    place = traceback.extract_tb(error.__traceback__)[-1]
    logger.error("%s failed on %s: %r in %s, line %s", who, subject, error, place.filename, place.lineno)

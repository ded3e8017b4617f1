"""The Scrapy add-on that gives every spider a worker, kuhcrawl's guards and its pipelines."""

import asyncio
from typing import Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from kuhcrawl.crawl import engine, scrapy_settings
from kuhcrawl.crawl.run import helpers
from kuhcrawl.crawl.run.batches import Batches
from kuhcrawl.crawl.run.frontier_worker import FrontierWorker
from kuhcrawl.crawl.run.worker import Worker
from kuhcrawl.crawl.run.writer import FrontierWriter, PageWriter
from kuhcrawl.crawl.spider import FrontierSpider, uses_frontier
from kuhcrawl.errors import BadInput
from kuhcrawl.store import open_store, reaching_mongo, runs

WATCH_SECONDS, IDLE_WATCH_SECONDS = 0.1, 1
ABORT_AFTER_SECONDS = 5  # How long a worker that is told to stop waits for slow downloads.


class Addon:
    worker: Worker
    batches: Batches

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        addon = crawler.get_addon(cls)
        if addon is None:
            raise BadInput(f"No spider may run without the guards. Keep {__name__}.{cls.__name__} in ADDONS.")
        return addon

    def update_settings(self, settings: BaseSettings) -> None:
        spider = self._crawler.spider
        if spider is None or is_scrapys_own(spider):
            return
        if isinstance(spider, FrontierSpider) and uses_frontier(spider):  # It has joined its run by itself.
            self.worker = spider.worker
            self.batches = Batches(self._crawler, self.worker, lambda: FrontierWriter(spider))
        else:
            self.worker = _start_run(spider.name, settings)
            self.batches = Batches(self._crawler, self.worker, lambda: PageWriter(self.worker))
        self._crawler.signals.connect(self._opened, signals.spider_opened)
        self._crawler.signals.connect(self._closed, signals.spider_closed)

    def _opened(self) -> None:
        self.worker.start()
        self._watching = self.worker.run_task("watcher", self._watch())

    def _closed(self) -> None:
        self._watching.cancel()

    async def _watch(self) -> None:
        """Close the spider when the worker cannot go on, and tell the worker when the spider is closing."""
        while not (engine.is_closing(self._crawler) or self._reason_to_close()):
            is_idle = isinstance(self.worker, FrontierWorker) and self.worker.is_idle
            await asyncio.sleep(IDLE_WATCH_SECONDS if is_idle else WATCH_SECONDS)
        if not engine.is_closing(self._crawler):
            closing = self._crawler.engine.close_spider_async(reason=self._reason_to_close())
            self._closing = asyncio.ensure_future(closing)
        self.worker.stopping.set()
        self.worker.helpers.dismiss()
        await asyncio.sleep(ABORT_AFTER_SECONDS)
        await self.worker.abort()

    def _reason_to_close(self) -> str:
        """It is empty while the worker goes on."""
        if self.worker.failure:
            return "failure"
        if self.worker.day_is_over:
            return "max_pages_per_day"
        return "shutdown" if self.worker.dismissed.is_set() else ""


def is_scrapys_own(spider: Spider | None) -> bool:
    """`scrapy shell`, `fetch` and `bench` bring a spider along. They keep their habits, and need no server."""
    return type(spider).__module__.startswith("scrapy.")


def _start_run(name: str, settings: BaseSettings) -> Worker:
    config = scrapy_settings.load_config(settings, frontier=False)
    scrapy_settings.choose_components(settings, config, frontier=False)
    store = open_store(config)
    with reaching_mongo():
        worker = Worker(store, settings, name)
        worker.join(helpers.helped_run(store, settings) or runs.start(store, name))
    return worker

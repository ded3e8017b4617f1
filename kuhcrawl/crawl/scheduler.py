"""scrapy-redis's scheduler, with a queue that leases from the frontier."""

import asyncio
import time
from collections import deque
from typing import Any

import scrapy_redis.queue
import scrapy_redis.scheduler
from scrapy import Request, Spider
from scrapy.core.scheduler import Scheduler as StockScheduler
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter

from kuhcrawl.crawl.spider import FrontierSpider

POLL_SECONDS = 0.1  # Other workers fill the queue too, and say nothing.
# Requests start in portions. Were all due ones started at once, their answers would wait in memory to be read.
PORTION, SPACING_SECONDS = 8, 0.002
ABORT_AFTER_SECONDS = 5  # How long a worker that is told to stop waits for slow downloads.


class LeaseQueue(scrapy_redis.queue.Base):  # type: ignore[misc]
    """Asks Redis only when something can be due, and for no more than the downloader starts at once."""

    spider: FrontierSpider

    def __init__(self, server: Any, spider: FrontierSpider, key: str, serializer: Any = None) -> None:
        super().__init__(server, spider, key, serializer)
        self._requests: deque[Request] = deque()
        self.due = self._not_before = 0.0

    @property
    def next_lease(self) -> float:
        return max(self.due, self._not_before)

    def __len__(self) -> int:
        return len(self._requests)

    def push(self, request: Request) -> None:
        """Only for a request that a middleware has made of a leased one."""
        self._requests.append(request)

    def pop(self, timeout: float = 0) -> Request | None:
        if not self._requests and time.monotonic() >= self.next_lease:
            downloader = self.spider.crawler.engine.downloader
            room = downloader.total_concurrency - len(downloader.active)
            leases, seconds = self.spider.worker.lease(min(room, PORTION))
            self._requests.extend(map(self.spider.request, leases))
            self.due = time.monotonic() + min(seconds, POLL_SECONDS)
            self._not_before = time.monotonic() + len(leases) * SPACING_SECONDS
        return self._requests.popleft() if self._requests else None

    def clear(self) -> None:
        while self._requests:
            self.spider.worker.give_back(self._requests.pop().meta["lease"])


class Scheduler(scrapy_redis.scheduler.Scheduler):  # type: ignore[misc]
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Any:
        if not isinstance(crawler.spider, FrontierSpider):
            return StockScheduler.from_crawler(crawler)
        # MongoDB's `tasks` is the filter for duplicates: Redis could not hold every URL that was ever seen.
        return cls(crawler.spider.worker.connection.redis, queue_cls=LeaseQueue, dupefilter=BaseDupeFilter())

    def open(self, spider: Spider) -> None:
        super().open(spider)
        self._loop = asyncio.get_running_loop()
        self._timer = self._loop.call_later(0, self._tick)
        self._stopping_since: float | None = None
        self.spider.worker.start(self._wake_soon)

    def close(self, reason: str) -> None:
        self._timer.cancel()
        self.queue.clear()

    def next_request(self) -> Request | None:
        request: Request | None = super().next_request()
        wait = max(0.001, self.queue.next_lease - time.monotonic())
        if request is None and self._loop.time() + wait < self._timer.when():
            self._timer.cancel()
            self._timer = self._loop.call_later(wait, self._tick)
        return request

    def has_pending_requests(self) -> bool:
        return not self.spider.worker.done

    def _wake_soon(self) -> None:
        """Something may have become due. Safe from any thread."""
        self.queue.due = 0
        self._loop.call_soon_threadsafe(self._wake)

    def _tick(self) -> None:
        self._timer = self._loop.call_later(POLL_SECONDS, self._tick)
        slot = self._wake()
        if slot and slot.closing:
            self._stopping_since = self._stopping_since or time.monotonic()
            if time.monotonic() > self._stopping_since + ABORT_AFTER_SECONDS:
                self.spider.worker.abort()

    def _wake(self) -> Any:
        """With nothing in flight Scrapy's engine sleeps five seconds, and only this private call wakes it."""
        slot = self.spider.crawler.engine._slot
        if slot and not slot.closing:
            slot.nextcall.schedule()
        return slot

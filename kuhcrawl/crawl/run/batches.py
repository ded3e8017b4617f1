"""Gathers visits into batches, and has threads write them."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from scrapy.crawler import Crawler

from kuhcrawl.crawl.run.worker import Worker
from kuhcrawl.crawl.run.writer import PageWriter
from kuhcrawl.visit import Visit

BATCH_VISITS = 200
BATCH_BYTES = 6_000_000
BATCH_SECONDS = 0.5
FLUSH_SECONDS = 20  # While batch follows batch, the writer may gather for so long.
LULL_SECONDS = 2  # If no visit comes for so long, it stores what it has gathered.


class Batches:
    """A large file takes long to read, so files have a queue and a thread of their own and hold up no page."""

    def __init__(self, crawler: Crawler, worker: Worker, make_writer: Callable[[], PageWriter]) -> None:
        self._crawler, self._worker, self._make_writer = crawler, worker, make_writer
        self._queues: dict[bool, _Queue] = {}
        self._taken: set[str] = set()

    async def put(self, visit: Visit) -> None:
        """Waits while too much is unwritten, which holds back Scrapy's downloads too."""
        if visit.page:
            visit.page.html = None  # A parsed page takes many times the memory of its body.
        is_file = visit.task.kind in ("sitemap", "partner")
        if is_file not in self._queues:
            job = "writer of files" if is_file else "writer"
            self._queues[is_file] = _Queue(job, self._crawler, self._worker, self._make_writer())
        await self._queues[is_file].put(visit)
        self._taken.add(visit.lease or visit.key)

    def forget(self, visit: Visit) -> bool:
        """Call it when a visit has left the pipelines. Returns whether it, or a copy of it, was put here."""
        taken = (visit.lease or visit.key) in self._taken
        self._taken.discard(visit.lease or visit.key)
        return taken

    async def written(self) -> None:
        """Wait until all that was put here is stored."""
        while any(queue.is_busy for queue in self._queues.values()):
            await asyncio.sleep(0.01)

    async def close(self) -> None:
        for queue in self._queues.values():
            await queue.close()


class _Queue:
    def __init__(self, job: str, crawler: Crawler, worker: Worker, writer: PageWriter) -> None:
        self._job, self._crawler, self._worker, self._writer = job, crawler, worker, writer
        self._thread = ThreadPoolExecutor(1, job)
        self._batch: list[Visit] = []
        self._bytes, self._closing = 0, False
        self.is_busy = False  # It has visits that are not stored yet.
        self._filled, self._emptied = asyncio.Event(), asyncio.Event()
        self._writing = worker.run_task(job, self._write_batches())
        self._writing.add_done_callback(lambda _: self._emptied.set())

    async def put(self, visit: Visit) -> None:
        while self._is_full() and not self._writing.done():
            self._emptied.clear()
            await self._emptied.wait()
        self._batch.append(visit)
        self.is_busy = True
        self._bytes += len(visit.body)
        self._filled.set()

    async def close(self) -> None:
        self._closing = True
        self._filled.set()
        await self._writing
        self._thread.shutdown()

    def _is_full(self) -> bool:
        return len(self._batch) >= BATCH_VISITS or self._bytes >= BATCH_BYTES

    def _can_wait(self) -> bool:
        idle = self._worker.starving and not self._crawler.engine.downloader.active
        return not (idle or self._closing or self._is_full() or any(visit.task.urgent for visit in self._batch))

    async def _write_batches(self) -> None:
        loop, flushed_at = asyncio.get_running_loop(), time.monotonic()
        while self._batch or not self._closing:
            await self._filled.wait()
            deadline = time.monotonic() + BATCH_SECONDS
            while self._can_wait() and time.monotonic() < deadline:
                await asyncio.sleep(0.02)
            batch, self._batch, self._bytes = self._batch, [], 0
            self._filled.clear()
            self._emptied.set()
            if batch:
                await loop.run_in_executor(self._thread, self._persist, partial(self._writer.write, batch))
            self.is_busy = bool(self._batch)
            if time.monotonic() > flushed_at + FLUSH_SECONDS or not await self._more_follows():
                await loop.run_in_executor(self._thread, self._persist, self._writer.flush)
                flushed_at = time.monotonic()
        await loop.run_in_executor(self._thread, self._persist, self._writer.flush)

    async def _more_follows(self) -> bool:
        if not self._closing:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._filled.wait(), LULL_SECONDS)
        return bool(self._batch)

    def _persist(self, write: Callable[[], None]) -> None:
        """Wait for MongoDB, unless the worker is told to stop: then the leases run out and others fetch again."""
        while not (self._worker.aborted and self._worker.outage):
            with self._worker.waiting_out(self._job):
                write()
                return
            time.sleep(0.5)

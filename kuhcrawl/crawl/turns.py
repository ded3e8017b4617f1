"""Turns on a server for direct requests, which come without the turn that a lease brings along."""

import asyncio
import time
from collections.abc import Awaitable
from typing import TypeVar

from kuhcrawl.crawl.fetches import DirectFetch
from kuhcrawl.crawl.outcomes import Later, Unfetched
from kuhcrawl.crawl.run.worker import Worker
from kuhcrawl.errors import Refused
from kuhcrawl.frontier.clocks import Turn
from kuhcrawl.net.client import HttpAnswer
from kuhcrawl.policy.pace import PATIENCE_SECONDS
from kuhcrawl.store import reaching_mongo, runs

T = TypeVar("T")


async def unless_stopping(worker: Worker, work: Awaitable[T]) -> T:
    """The result of a long wait. Once the spider is closing, the work is cancelled and `Later` is raised."""
    working = asyncio.ensure_future(work)
    stopping = asyncio.ensure_future(worker.stopping.wait())
    await asyncio.wait([working, stopping], return_when=asyncio.FIRST_COMPLETED)
    stopping.cancel()
    if working.cancel():
        raise Later
    return working.result()


class Turns:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._band_free_at = 0.0

    async def take(self, url: str, *, for_robots: bool = False) -> Turn:
        """Wait until the URL's server and host are due. Raises `Unfetched`, or `Later` once the spider is closing."""
        return await unless_stopping(self._worker, self._take(url, for_robots))

    async def wait_for(self, fetch: DirectFetch) -> None:
        """Give the fetch a turn, within the caps on bandwidth and on pages a day."""
        if cap := self._worker.store.config.max_pages_per_day:
            with reaching_mongo():
                if await asyncio.to_thread(runs.count_today, self._worker.store, 1) > cap:
                    await asyncio.to_thread(runs.count_today, self._worker.store, -1)
                    self._worker.day_is_over = True
                    raise Later
        fetch.turn = await self.take(fetch.task.url)
        fetch.server = fetch.turn.server

    def charge(self, answer: HttpAnswer) -> None:
        seconds = self._worker.clocks.band_ms(answer.wire_bytes) / 1000
        self._band_free_at = max(self._band_free_at, time.monotonic()) + seconds

    async def _take(self, url: str, for_robots: bool) -> Turn:
        while self._worker.paused or time.monotonic() < self._band_free_at:
            await asyncio.sleep(0.1)
        origins = self._worker.origins
        take = origins.take_turn if for_robots else origins.take_page_turn
        try:
            with reaching_mongo():
                return await take(url, PATIENCE_SECONDS)
        except Refused as refusal:
            raise Unfetched(refusal.reason) from None

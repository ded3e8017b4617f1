"""One process's share of a run: what its guards know, its counters, and the threads beside Scrapy's event loop."""

import asyncio
import logging
import secrets
import threading
from collections import Counter, deque
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from scrapy.settings import BaseSettings, Settings
from scrapy_redis.connection import get_redis_from_settings

from kuhcrawl.crawl.client import WorkerClient
from kuhcrawl.crawl.run import helpers
from kuhcrawl.crawl.scrapy_settings import user_agent
from kuhcrawl.errors import KuhcrawlError, Unreachable
from kuhcrawl.frontier.clocks import Clocks
from kuhcrawl.frontier.connection import PARAMETERS, Connection, checked_url, client_class
from kuhcrawl.frontier.locator import Locator
from kuhcrawl.frontier.origins import Origins
from kuhcrawl.frontier.queue import Fetch
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.model.runs import RunRecord
from kuhcrawl.net.client import HttpAnswer
from kuhcrawl.search.index import health
from kuhcrawl.search.index.background import BackgroundIndexer
from kuhcrawl.services import DiskWatch
from kuhcrawl.store import Store, reaching_mongo, runs

logger = logging.getLogger(__name__)

SYNC_SECONDS = 0.5
LOGINS_SECONDS = 5
INDEX_SECONDS = 20  # Meilisearch works far more cheaply on few large batches.

_batch_counts: ContextVar[Counter[str] | None] = ContextVar("batch_counts", default=None)


class Worker:
    """A plain Scrapy spider has this worker, and a `FrontierSpider` has a `FrontierWorker`."""

    def __init__(self, store: Store, settings: BaseSettings, spider: str, trusted_seeds: Iterable[str] = ()) -> None:
        self.store, self._spider_name = store, spider
        url = checked_url(store)
        parameters = PARAMETERS | {"redis_cls": client_class(url)} | settings.getdict("REDIS_PARAMS")
        client = get_redis_from_settings(Settings({"REDIS_URL": url, "REDIS_PARAMS": parameters}))
        self.connection = Connection(store, client)
        self.connection.server_info()
        if warning := self.connection.eviction_warning():
            logger.warning("%s", warning)
        health.ping(store)
        if runs.nothing_fetched_yet(store):
            self.connection.declare_unused()
        self.clocks = Clocks(store, self.connection)
        self.locator = Locator(store)
        self.rulebook = Rulebook(store, self.locator.hosts_file, trusted_seeds)
        self.logins = self.rulebook.logins
        self.paused = runs.is_paused(store, spider)
        self.stopping = asyncio.Event()  # The spider is closing, so no further request starts.
        self.aborted = False  # The downloads in flight have been cut off.
        self.has_left = False  # What it has stored is searchable, unless there is a `failure`.
        self.starving = True  # The frontier has nothing for this worker.
        self.day_is_over = False  # It stops because of KUHCRAWL_MAX_PAGES_PER_DAY.
        self.seed_error: str | None = None
        self.failure: KuhcrawlError | None = None
        self.number = settings.getint(helpers.NUMBER)  # Only a helper's is not 0.
        self.helpers = helpers.Helpers(store, settings)
        self.dismissed = threading.Event()  # It is a helper, and is told to end.
        self._user_agent = user_agent(settings, store.config)
        self._away: dict[str, str] = {}  # Which job waits for which server.
        self._counts: deque[Counter[str]] = deque()
        self._unsaved: dict[str, Counter[str]] = {}
        self._disk = DiskWatch(store.config)
        self._stop, self._saving = threading.Event(), threading.Lock()
        self._indexer = BackgroundIndexer(store)

    def join(self, run: RunRecord, *, fresh_robots: bool = False) -> None:
        self.run = run
        since = run["started_at"]
        self.origins = Origins(self.store, self.clocks, self.locator, self.rulebook, since, fresh=fresh_robots)

    @cached_property
    def client(self) -> WorkerClient:
        return WorkerClient(self.store.config, self._user_agent, self.logins)

    def start(self) -> None:
        self.run_thread("heartbeat", lambda: self._every(1, self._beat))
        self.run_thread("bookkeeper", lambda: self._every(SYNC_SECONDS, self._sync))
        self.run_thread("reader of logins", lambda: self._every(LOGINS_SECONDS, self._read_logins))
        if self.number:
            self.run_thread("listener for the first worker", lambda: helpers.await_dismissal(self.dismissed))
        else:
            self.run_thread("indexer", lambda: self._every(INDEX_SECONDS, self._index))

    async def stop(self, reason: str) -> None:
        """Leave the run, and make what was stored searchable. `reason` is the one for which Scrapy has closed."""
        self._stop.set()
        await self.client.close()
        await asyncio.to_thread(self._leave, reason)
        self.has_left = True

    async def abort(self) -> None:
        """Cut off the downloads in flight."""
        self.aborted = True
        await self.client.close()

    def release(self, fetch: Fetch, answer: HttpAnswer | None = None, delay: float = 0) -> None:
        """End the turn on the fetch's server. `answer` is None if no request was made."""
        if fetch.turn:
            self.clocks.release(fetch.turn, answer, delay)

    # Counters. These can be called from any thread.

    def count(self, counts: Counter[str]) -> None:
        """Add to the run's counters, which are named by their paths in its record."""
        if (of_batch := _batch_counts.get()) is not None:
            of_batch.update(counts)
        else:
            self._counts.append(counts)

    @contextmanager
    def counting_into(self, counts: Counter[str]) -> Iterator[None]:
        """Collect what this thread counts while it writes a batch, so that a failed attempt leaves no trace."""
        token = _batch_counts.set(counts)
        try:
            yield
        finally:
            _batch_counts.reset(token)

    # Outages and failures

    @property
    def outage(self) -> str | None:
        return next(iter(list(self._away.values())), None)

    @contextmanager
    def waiting_out(self, job: str) -> Iterator[None]:
        """Swallow a server's absence. No work is leased until the job succeeds again."""
        try:
            with reaching_mongo():
                yield
        except Unreachable as error:
            if not self._away or (job == "disk" and job not in self._away):  # A full disk may be the others' cause.
                logger.warning("%s Waiting for it.", error)
            self._away[job] = str(error)
        else:
            if self._away.pop(job, None) and not self._away:
                logger.warning("All servers answer again.")

    @contextmanager
    def failing_with(self, job: str) -> Iterator[None]:
        """An error in here ends the worker, which could otherwise wait for ever for a job that has died."""
        try:
            yield
        except KuhcrawlError as error:
            self.failure = self.failure or error
        except Exception as error:
            logger.info("The %s has failed.", job, exc_info=True)
            message = f"The worker's {job} has failed: {error!r}. Repeat the command to go on; -L INFO shows where."
            self.failure = self.failure or KuhcrawlError(message)

    def run_thread(self, job: str, work: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=self.failing_with(job)(work), name=job, daemon=True)
        thread.start()
        return thread

    def run_task(self, job: str, work: Coroutine[Any, Any, None]) -> asyncio.Future[None]:
        async def watched() -> None:
            with self.failing_with(job):
                await work

        return asyncio.ensure_future(watched())

    # The threads

    def _every(self, seconds: float, job: Callable[[], None]) -> None:
        while not self._stop.wait(seconds):
            job()

    def _beat(self) -> None:
        with suppress(Unreachable):
            self.clocks.heartbeat()

    def _index(self) -> None:
        try:
            with self.waiting_out("index"):
                self._indexer.catch_up()
        except KuhcrawlError as error:
            logger.warning("Indexing failed: %s", error)

    def _read_logins(self) -> None:
        with suppress(Unreachable), reaching_mongo():
            self.logins.refresh()

    def _sync(self) -> None:
        """Write what has gathered here, and read what others have changed."""
        with self.waiting_out("disk"):
            self._disk.check()
        with self.waiting_out("sync"):
            self._save()
            self.paused = runs.is_paused(self.store, self._spider_name)
            self.rulebook.refresh()

    def _save(self) -> None:
        with self._saving:
            self.clocks.save()
            if gathered := [self._counts.popleft() for _ in range(len(self._counts))]:
                self._unsaved[secrets.token_hex(8)] = sum(gathered, Counter[str]())
            for batch, counts in list(self._unsaved.items()):  # Those from before an outage keep their name.
                runs.add_counts(self.store, self.run["_id"], batch, counts)
                del self._unsaved[batch]
            self._read_run()

    def _read_run(self) -> None:
        self.run = runs.get(self.store, self.run["_id"]) or self.run

    def _leave(self, reason: str) -> None:
        self.helpers.dismiss()
        self.locator.close()
        self.helpers.wait()
        with self.failing_with("indexer"), reaching_mongo():
            if self.number:  # The first worker ends the run, and indexes for all.
                self._save()
                return
            self._end_run(reason)
            self._save()
            self._indexer.finish(with_vectors=reason != "shutdown")  # Ctrl+C does not wait for those.

    def _end_run(self, reason: str) -> None:
        """The queue of a plain spider is its own, so its run ends when it does."""
        fields = {"stopped_by": reason if reason != "finished" else None, "seed_error": self.seed_error}
        runs.update(self.store, self.run["_id"], {name: value for name, value in fields.items() if value})
        runs.finish(self.store, self.run["_id"])

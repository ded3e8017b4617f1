"""The part of a run that one worker does for all: add tasks, refill Redis, and decide that the run is over."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Protocol

from kuhcrawl.frontier.locator import Locator
from kuhcrawl.frontier.queue import Queue
from kuhcrawl.frontier.refill import BATCH, Refill
from kuhcrawl.model.runs import Arguments, RunRecord
from kuhcrawl.store import Store, runs
from kuhcrawl.store.locks import Lock
from kuhcrawl.store.tasks import OPEN, Bundles, Tasks
from kuhcrawl.visit import Task


class Planning(Protocol):
    """What the planner asks of a spider. `FrontierSpider` describes each part."""

    store: Store
    tasks: Tasks
    run_id: str
    arguments: Arguments
    stays: bool

    def begin_planning(self) -> None: ...
    def start_tasks(self) -> Iterable[Task]: ...
    def plan(self, idle: bool) -> Iterable[Task]: ...


class Planner:
    def __init__(self, spider: Planning, queue: Queue, locator: Locator) -> None:
        self._spider, self._store, self._tasks = spider, spider.store, spider.tasks
        self._queue, self._locator = queue, locator
        self.lock = Lock(spider.store.db, f"run {spider.run_id}")
        self._refill: Refill | None = None
        self._term = 0
        self._first_tasks: Iterator[Task] | None = None
        self._count_at = 0.0
        self.has_work = False  # The last step found open tasks, or added some.

    def step(self) -> bool:
        """Plan, if no other worker does. Returns whether to come back at once."""
        self.has_work = False
        if not self.lock.acquire():
            return False
        refill, self._refill = self._refill, None  # Should this step fail, the next one starts afresh.
        if refill is None or self._term != self.lock.terms:
            run = runs.get(self._store, self._spider.run_id)
            if not run or run["state"] != "running":
                return False
            refill = self._begin(run)
        spent = refill.is_spent()
        seeding = not spent and self._seed()
        idle = not seeding and refill.is_idle()
        self.has_work = not idle
        if not spent:
            planned = iter(self._spider.plan(idle))
            while batch := list(islice(planned, BATCH)):
                self._tasks.add(batch)
                self.has_work = True
        if not self.lock.held:
            return False
        refill.step()
        if idle and not self._spider.stays and refill.is_idle() and refill.is_spent() == spent:
            runs.finish(self._store, self._spider.run_id)
            self._queue.clear()
            self._tasks.clear()
            return True
        self._count_open()
        self._refill = refill
        return seeding

    def _begin(self, run: RunRecord) -> Refill:
        self._spider.begin_planning()
        runs.update(self._store, run["_id"], {"planned": True})
        self._term = self.lock.terms
        self._first_tasks = None if run.get("seeded") else iter(self._spider.start_tasks())
        return Refill(self._store, self._queue, self._locator, self._spider.arguments["limit"])

    def _seed(self) -> bool:
        """Add the next of the run's first tasks. Returns whether more may follow."""
        if self._first_tasks is not None:
            batch = list(islice(self._first_tasks, BATCH))
            self._tasks.add(batch)
            if len(batch) < BATCH:
                runs.update(self._store, self._spider.run_id, {"seeded": True})
                self._first_tasks = None
        return self._first_tasks is not None

    def _count_open(self) -> None:
        """For the progress display. Counting takes longer as the run grows, so it is then done more rarely."""
        if (started := time.monotonic()) > self._count_at:
            count = self._tasks.count(*OPEN, "candidate") + Bundles(self._store, self._spider.run_id).count_links()
            runs.update(self._store, self._spider.run_id, {"open": count})
            self._count_at = time.monotonic() + max(1, 100 * (time.monotonic() - started))

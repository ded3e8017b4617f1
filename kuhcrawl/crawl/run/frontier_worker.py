"""The worker of a `FrontierSpider`. It leases its tasks from Redis, and plans the run if no other worker does."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from kuhcrawl.crawl.run import helpers
from kuhcrawl.crawl.run.planner import Planner, Planning
from kuhcrawl.crawl.run.worker import Worker
from kuhcrawl.errors import Unreachable
from kuhcrawl.frontier import signals
from kuhcrawl.frontier.queue import DAY_IS_FULL, Fetch, Lease, Queue
from kuhcrawl.net.client import HttpAnswer
from kuhcrawl.store import reaching_mongo, runs

PLAN_SECONDS = 0.25
TASKS_EACH = 400  # With fewer for each worker, they would be done before a further one has started.
IDLE_AFTER_SECONDS, IDLE_SECONDS = 3, 5  # An idle worker looks for work only so often. A ping wakes it at once.


class FrontierWorker(Worker):
    done = False  # The run has finished.
    wake: Callable[[], None]  # The scheduler sets it. It is called when a task may have become due.

    def plan_for(self, spider: Planning) -> None:
        """Call it once the worker has joined its run."""
        self.queue = Queue(self.connection, self.clocks, self.store.config, self.run["_id"])
        self._planner = Planner(spider, self.queue, self.locator)
        self._plan_now = threading.Event()
        self._tasks, self._stays = spider.tasks, spider.stays
        self._busy = threading.Event()
        self._busy.set()
        self._note_work()

    @property
    def is_idle(self) -> bool:
        """Its run stays, and has had no task for a while. It leases nothing, and its threads slow down."""
        return not self._busy.is_set()

    def start(self) -> None:
        super().start()
        self._planning = self.run_thread("planner", self._plan)
        if self.helpers.most_workers > 1:
            self.run_thread("starter of helpers", lambda: self._every(helpers.LOOK_SECONDS, self._adjust_helpers))
        if self._stays:
            signals.listen(self.store, "ping", self._hear_ping, self._stop)

    def lease(self, count: int) -> tuple[list[Lease], float]:
        """Due tasks, and the seconds until it is worth asking again."""
        if not (self.is_idle or self.paused or self.done or self.failure or self._away.keys() - {"lease", "index"}):
            with self.failing_with("scheduler"), self.waiting_out("lease"):
                leases, due_ms = self.queue.lease(max(1, count))
                self.starving = due_ms < 0 and not leases
                self.day_is_over = due_ms == DAY_IS_FULL and not self._stays
                return leases, due_ms / 1000 if due_ms >= 0 else 1
        return [], IDLE_SECONDS

    def release(self, fetch: Fetch, answer: HttpAnswer | None = None, delay: float = 0) -> None:
        if fetch.turn and fetch.turn.held:
            super().release(fetch, answer, delay)
            self.wake()

    def give_back(self, lease: Lease, wait_seconds: float = 0) -> None:
        self.queue.give_back(lease, wait_seconds)
        self.wake()

    def acknowledge(self, ids: Sequence[str]) -> None:
        """Call it, from any thread, once the outcomes are stored."""
        self.queue.acknowledge(ids)
        self._plan_now.set()
        signals.send(self.store, "change")

    def _every(self, seconds: float, job: Callable[[], None]) -> None:
        while not self._stop.wait(seconds):
            self._busy.wait(IDLE_SECONDS - seconds)
            if not self._stop.is_set():
                job()

    def _beat(self) -> None:
        with suppress(Unreachable):
            self.clocks.heartbeat()
            self.queue.flush()

    def _plan(self) -> None:
        while not self._stop.is_set() and not self.done:
            started, hurry, has_work = time.thread_time(), False, True
            self._plan_now.clear()
            with self.waiting_out("plan"):
                hurry = not self.number and self._planner.step()
                self._read_run()
                has_work = not self._stays or self._planner.has_work or self.queue.size() > 0
            if has_work:
                self._note_work()
            elif time.monotonic() > self._idle_from:
                self._busy.clear()
            self.wake()
            if not hurry:
                self._plan_now.wait(IDLE_SECONDS if self.is_idle else PLAN_SECONDS)
            if not self.starving:  # A busy worker gives planning a twentieth of its time at most.
                self._stop.wait(min(PLAN_SECONDS, 20 * (time.thread_time() - started)))

    def _adjust_helpers(self) -> None:
        with suppress(Unreachable), reaching_mongo():
            self.helpers.adjust(self.run, self._has_work_for)

    def _has_work_for(self, workers: int) -> bool:
        """Whether more than so many workers would find tasks. One server has work for only one."""
        enough = TASKS_EACH * workers
        admitted = self._tasks.count("waiting", "queued", at_most=enough)
        return admitted >= enough and self.queue.count_servers() > workers

    def _hear_ping(self) -> None:
        with self.failing_with("listener for pings"):
            self._note_work()
        self._plan_now.set()

    def _note_work(self) -> None:
        self._idle_from = time.monotonic() + IDLE_AFTER_SECONDS
        if self.is_idle:
            self._sync()  # No task is leased before the latest pauses and blocks are known.
            self._busy.set()

    def _read_run(self) -> None:
        run = runs.get(self.store, self.run["_id"])
        self.run = run or self.run
        if run is None or run["state"] != "running":
            self.done = True

    def _end_run(self, reason: str) -> None:
        """The run goes on without this worker, until its planner finds that no task is left."""
        self._plan_now.set()
        self._planning.join(10)
        self._planner.lock.release()

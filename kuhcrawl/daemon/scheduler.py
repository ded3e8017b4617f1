"""Starts the timetable's jobs when they are due: on scrapyd nodes, or else as subprocesses."""

import logging
from datetime import datetime, timedelta

from kuhcrawl.daemon import nodes, timetable
from kuhcrawl.daemon.children import Child, stop_all
from kuhcrawl.daemon.timetable import Job
from kuhcrawl.store import Store, jobs
from kuhcrawl.store.locks import Lock

log = logging.getLogger(__name__)
RETRY = timedelta(minutes=1)
LOOK_AGAIN = timedelta(seconds=10)  # Another `up` may have moved a due time.


class JobScheduler:
    """Any number of these may share a database: each due time goes to one, and a job's lock is held while it runs."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lines = {f"{job.when} {job.name}": job for job in timetable.jobs(store.config)}
        self._nodes = nodes.configured(store.config)
        self._running: dict[str, tuple[Lock, list[Child]]] = {}
        self._next_look: datetime | None = None

    def tick(self, moment: datetime) -> None:
        """Start what is due. A job that fell due while no `up` was running is made up for once."""
        self._collect()
        if self._next_look and moment < self._next_look:
            return
        upcoming = {line: job.next_after(moment) for line, job in self._lines.items()}
        due_times = jobs.due_times(self._store, upcoming)
        for line, due in due_times.items():
            is_ours = due <= moment and jobs.move(self._store, line, due, upcoming[line])
            if is_ours and not self._start(self._lines[line]):
                log.warning("No scrapyd node took %s; trying again within a minute.", self._lines[line].name)
                jobs.move(self._store, line, upcoming[line], min(upcoming[line], moment + RETRY))
        self._next_look = min([moment + LOOK_AGAIN, *upcoming.values(), *due_times.values()])
        self._collect()

    def close(self) -> None:
        stop_all([child for _, children in self._running.values() for child in children])
        self._collect()

    def _start(self, job: Job) -> bool:
        lock = Lock(self._store.db, f"job {job.name}")
        if job.name in self._running or not lock.acquire():
            log.info("Skipped %s: it still runs.", job.name)
            return True
        is_local = not self._nodes or job.spider == timetable.TRENDING
        workers = job.workers if is_local else 0
        children = [Child(self._store.config, job.name, job.command, job.spider) for _ in range(workers)]
        self._running[job.name] = lock, children
        return is_local or nodes.send(self._nodes, job, self._store.config.namespace)

    def _collect(self) -> None:
        for name, (lock, children) in list(self._running.items()):
            for child in children:
                child.tend()
            if all(child.done for child in children):
                lock.release()
                del self._running[name]
            else:
                lock.acquire()  # An outage of MongoDB lets it lapse.

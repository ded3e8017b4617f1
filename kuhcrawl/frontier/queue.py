"""A run's working set in Redis: a bounded queue per server, leased and acknowledged."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import orjson

from kuhcrawl import urls
from kuhcrawl.config import Config
from kuhcrawl.errors import Unreachable
from kuhcrawl.frontier.clocks import TYPICAL_BYTES, Clocks, Turn
from kuhcrawl.frontier.connection import NO_EVICTION, Connection, milliseconds
from kuhcrawl.model.runs import TaskRecord
from kuhcrawl.policy.pace import PATIENCE_SECONDS
from kuhcrawl.store import tasks
from kuhcrawl.visit import Task

PER_SERVER = 48
LOW_WATER = 24
NO_SERVER = "-"  # The queue of URLs whose host has no address.
DAY_IS_FULL = -2
CALM_SECONDS = 2  # Work goes on once Redis has evicted no key for this long.
_PRIORITY_RANGE = 1e12


@dataclass(slots=True)
class Fetch:
    """A task on its way to its server: what the guards judge, and what the download handler asks for."""

    task: Task
    server: str
    turn: Turn | None


@dataclass(slots=True)
class Lease(Fetch):
    """A fetch from the frontier. It brings its turn along, and goes back to its queue whenever it has to wait.

    It has no turn if the server has no address, or rests longer than a run waits.
    """

    id: str  # The ticket of the push, a space, and the task's id: a task that is pushed again is another entry.
    slow_host: str | None = None  # The host with a clock of its own, in whose queue the task waits.


class Queue:
    def __init__(self, connection: Connection, clocks: Clocks, config: Config, run: str) -> None:
        self._connection, self._clocks, self._config, self.run = connection, clocks, config, run
        self._redis, self._prefix = connection.redis, f"{connection.prefix}run:{run}:"
        self._unsent: deque[Callable[[], object]] = deque()
        self._evicted_keys: int | None = None
        self._calm_at = 0.0

    def lease(self, count: int) -> tuple[list[Lease], int]:
        """Tasks whose server is due, and the milliseconds until the next is (negative: none, or `DAY_IS_FULL`)."""
        due_ms, *found = self._connection.call(
            "lease", run=self.run, count=count, low=LOW_WATER, patience_ms=milliseconds(PATIENCE_SECONDS),
            band_ms=self._clocks.band_ms(TYPICAL_BYTES), per_day=self._config.max_pages_per_day,
        )  # fmt: skip
        leases = []
        for entry_id, entry, queue, has_turn in found:
            server, _, slow_host = queue.partition(" ")
            turn = self._clocks.leased(server, self.run, queue) if has_turn else None
            leases.append(Lease(tasks.unpack(orjson.loads(entry)), server, turn, entry_id, slow_host or None))
        return leases, due_ms

    def give_back(self, lease: Lease, wait_seconds: float = 0) -> None:
        """The task goes to the queue that the lease names now, which may be another than the one it came from."""
        if lease.turn:
            self._clocks.release(lease.turn)
        queue = _queue_name(lease.server, lease.slow_host)
        entry = {"id": lease.id, "queue": queue, "slow": lease.slow_host or False, "score": _score(lease.task)}
        self._send(
            partial(self._connection.call, "give_back", run=self.run, wait_ms=milliseconds(wait_seconds), **entry)
        )

    def acknowledge(self, ids: Sequence[str]) -> None:
        """Call it only once the outcome is in MongoDB."""
        leases, entries = self._prefix + "leases", self._prefix + "entries"
        self._send(lambda: self._redis.pipeline().hdel(leases, *ids).hdel(entries, *ids).execute())

    def flush(self) -> None:
        """Send what Redis missed while it was away: a living worker's lease would otherwise stay for ever."""
        for _ in range(len(self._unsent)):
            self._send(self._unsent.popleft())

    def _send(self, command: Callable[[], object]) -> None:
        try:
            with self._connection.reaching():
                command()
        except Unreachable:
            self._unsent.append(command)

    # For the planner

    def push(
        self, ticket: str, documents: Sequence[TaskRecord], backlog: Iterable[str], drained: Iterable[str], today: int
    ) -> None:
        entries = []
        for document in documents:
            task = tasks.unpack(document)
            entry = orjson.dumps(tasks.pack(task)).decode()
            entries.append((document["server"], f"{ticket} {document['_id']}", _score(task), entry))
        self._connection.call(
            "push", run=self.run, entries=entries, backlog=list(backlog), drained=list(drained), low=LOW_WATER,
            waits=self._clocks.recall({entry[0].partition(" ")[0] for entry in entries}), today=today,
        )  # fmt: skip

    def survey(self, incarnation: str) -> tuple[bool, int, list[str]]:
        """Whether Redis still has what `restart` began, the working set's size, and the servers that run low."""
        pipeline = self._redis.pipeline().get(self._prefix + "incarnation").hlen(self._prefix + "entries")
        with self._connection.reaching():
            self._wait_out_evictions()
            found, size, hungry = pipeline.spop(self._prefix + "hungry", 500).execute()
        return found == incarnation, size, hungry

    def _wait_out_evictions(self) -> None:
        """Any key may be gone after an eviction. So it counts as a loss of Redis, after which all servers rest."""
        before, self._evicted_keys = self._evicted_keys, self._redis.info("stats").get("evicted_keys", 0)
        if before is not None and self._evicted_keys > before:
            self._calm_at = time.monotonic() + CALM_SECONDS
            self._redis.delete(self._connection.prefix + "born")
            self.clear()
        if time.monotonic() < self._calm_at:
            raise Unreachable(f"Redis is full, and evicts keys. {NO_EVICTION}")

    def separate_slow_hosts(self, documents: Sequence[TaskRecord]) -> None:
        """Point the tasks of hosts that wait for a clock of their own to those hosts' queues."""
        with self._connection.reaching():
            if not documents or not self._redis.exists(self._prefix + "slow"):
                return
            names = [_clock_names(document["url"]) for document in documents]
            asked = list({name for each in names for name in each})
            answers = self._redis.smismember(self._prefix + "slow", asked)
        slow = {name for name, is_slow in zip(asked, answers, strict=True) if is_slow}
        for document, candidates in zip(documents, names, strict=True):
            slow_host = next((name for name in candidates if name in slow), None)
            document["server"] = _queue_name(document["server"].partition(" ")[0], slow_host)

    def restart(self) -> str:
        """Begin planning, and return the incarnation. A Redis that has come back with an old snapshot is emptied."""
        incarnation = str(self._connection.server_info()["run_id"])
        with self._connection.reaching():
            if self._redis.get(self._prefix + "incarnation") not in (None, incarnation):
                self.clear()
            self._redis.set(self._prefix + "incarnation", incarnation)
        return incarnation

    def lengths(self, servers: Sequence[str]) -> dict[str, int]:
        pipeline = self._redis.pipeline(transaction=False)
        for server in servers:
            pipeline.zcard(f"{self._prefix}q:{server}")
        with self._connection.reaching():
            return dict(zip(servers, pipeline.execute(), strict=True))

    def size(self) -> int:
        """The number of tasks that wait here or are leased."""
        with self._connection.reaching():
            return int(self._redis.hlen(self._prefix + "entries"))

    def count_servers(self) -> int:
        """Those for which tasks wait here."""
        with self._connection.reaching():
            return int(self._redis.zcard(self._prefix + "ready"))

    def entry_ids(self) -> set[str]:
        with self._connection.reaching():
            return set(self._redis.hkeys(self._prefix + "entries"))

    def reap(self) -> list[str]:
        return list(self._connection.call("reap", run=self.run))

    def clear(self) -> None:
        with self._connection.reaching():
            queues = [f"q:{server}" for server in self._redis.zrange(self._prefix + "ready", 0, -1)]
            names = ["entries", "leases", "ready", "backlog", "hungry", "slow", "incarnation", *queues]
            self._redis.delete(*(self._prefix + name for name in names))


def _queue_name(server: str, slow_host: str | None) -> str:
    return f"{server} {slow_host}" if slow_host else server


def _clock_names(url: str) -> tuple[str, ...]:
    """The names under which `Rulebook.own_delays` may give the URL a delay."""
    site = urls.site(url)
    return urls.origin(url), site, urls.sites.platform(site) or site


def _score(task: Task) -> str:
    """As text, since Lua would round a number to 14 digits."""
    rank = max(-_PRIORITY_RANGE + 1, min(_PRIORITY_RANGE - 1, task.priority))
    return repr((-_PRIORITY_RANGE if task.urgent else _PRIORITY_RANGE) - rank)

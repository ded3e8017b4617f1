"""Turns on servers: one request at a time, and a rest after each, for all spiders and workers together."""

import asyncio
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from kuhcrawl.clock import now
from kuhcrawl.errors import Refused, Unreachable
from kuhcrawl.frontier.connection import LEASE_SECONDS, Connection, milliseconds
from kuhcrawl.model.hosts import ServerRecord
from kuhcrawl.net.client import HttpAnswer
from kuhcrawl.policy import pace
from kuhcrawl.store import Store, hosts

TYPICAL_BYTES = 30_000  # Charged against the bandwidth cap when a fetch starts, and corrected when it ends.
MAX_WAIT_SECONDS = 60  # For a turn outside any queue.


@dataclass(slots=True)
class Turn:
    server: str
    run: str | None = None  # Set when it came with a lease, which was charged against the caps.
    queue: str = ""  # The queue that it was leased from.
    held: bool = True
    hosts: tuple[str, ...] = ()  # The hosts' own clocks that its request counts for.


@dataclass(frozen=True)
class Wait:
    """The clock of this host or site is not due yet."""

    name: str
    seconds: float


class Clocks:
    def __init__(self, store: Store, connection: Connection) -> None:
        self._store, self._connection = store, connection
        self._request_ms = milliseconds(store.config.timeout_seconds + LEASE_SECONDS)
        self._held: set[str] = set()
        self._unsaved: dict[str, ServerRecord] = {}
        self._failing: set[str] = set()
        self._guard = threading.Lock()  # A heartbeat must not renew a turn that is being released.

    def band_ms(self, size: int) -> int:
        """The share of time that so many bytes take under the bandwidth cap."""
        cap = self._store.config.max_bytes_per_second
        return -(-size * 1000 // cap) if cap else 0

    def leased(self, server: str, run: str, queue: str) -> Turn:
        self._held.add(server)
        return Turn(server, run, queue)

    async def take(self, server: str, patience_seconds: float = MAX_WAIT_SECONDS) -> Turn:
        """Wait for a turn that is not renewed by a heartbeat, and so lasts as long as a request may."""
        deadline = time.monotonic() + patience_seconds
        known = await asyncio.to_thread(self._saved_waits, [server])
        wait_ms = max((milliseconds((saved["not_before"] - now()).total_seconds()) for saved in known), default=0)
        while time.monotonic() + wait_ms / 1000 < deadline:
            await asyncio.sleep(wait_ms / 1000)
            if not (wait_ms := self._connection.call("take", server=server, lease_ms=self._request_ms)):
                return Turn(server)
        raise Refused("server_waiting")

    def claim(self, turn: Turn, delays: Mapping[str, float]) -> Wait | None:
        """Let the turn's request count for the hosts with these delays of their own, unless one of them is not due."""
        if not delays:
            return None
        delays_ms = {name: milliseconds(seconds) for name, seconds in delays.items()}
        if late := self._connection.call("claim", delays=delays_ms, lease_ms=self._request_ms):
            return Wait(late[0], late[1] / 1000)
        turn.hosts = tuple(delays)
        return None

    def note_first_visit(self, name: str) -> None:
        self._connection.call("first_visit", name=name)

    def release(self, turn: Turn, answer: HttpAnswer | None = None, delay: float = 0, *, counts: bool = True) -> None:
        """End a turn, once. `answer` is None if no request was made; `counts`: against the pages per day."""
        if not turn.held:
            return
        turn.held = False
        rest = pace.Pace(0, 0, failed=False)
        if answer:
            asked = pace.retry_after_seconds(answer.headers.get("retry-after", "0"), now())
            rest = pace.after(delay, answer.status, answer.error, answer.seconds, asked)
        charged = self.band_ms(TYPICAL_BYTES) if turn.run else 0
        failures, wait_ms = int(rest.failed), milliseconds(rest.wait_seconds)
        with self._guard, suppress(Unreachable):  # Then the turn runs out by itself.
            self._held.discard(turn.server)
            failures, wait_ms = self._connection.call(
                "release", server=turn.server, run=turn.run or False, used=answer is not None, failed=rest.failed,
                wait_ms=wait_ms, gap_ms=milliseconds(delay), backoff_ms=milliseconds(pace.MAX_BACKOFF_SECONDS),
                band_ms=self.band_ms(answer.wire_bytes if answer else 0) - charged,
                patience_ms=milliseconds(pace.PATIENCE_SECONDS), hosts=turn.hosts, queue=turn.queue,
                refund=bool(turn.run and self._store.config.max_pages_per_day and not (answer and counts)),
            )  # fmt: skip
        if answer and (wait_ms > milliseconds(self._store.config.delay) or turn.server in self._failing):
            if failures:
                self._failing.add(turn.server)
            else:
                self._failing.discard(turn.server)
            self._unsaved[turn.server] = {
                "_id": turn.server,
                "not_before": now() + timedelta(milliseconds=wait_ms),
                "delay": delay,
                "failures": failures,
                "last_error": (answer.error or f"http_{answer.status}") if failures else None,
            }

    def recall(self, servers: set[str]) -> list[tuple[str, int, int]]:
        """The long waits kept in MongoDB, as push.lua takes them."""
        known = self._saved_waits(servers)
        self._failing.update(server["_id"] for server in known if server["failures"])
        return [
            (server["_id"], milliseconds((server["not_before"] - now()).total_seconds()), milliseconds(server["delay"]))
            for server in known
        ]

    def _saved_waits(self, servers: Iterable[str]) -> list[ServerRecord]:
        """A very long delay that is not in force any more must not keep a server closed."""
        longest = max(self._store.config.delay, pace.PATIENCE_SECONDS)
        return [server for server in hosts.get_servers(self._store, servers) if server["delay"] <= longest]

    def save(self) -> None:
        """Keep the long waits in MongoDB too."""
        unsaved = dict(self._unsaved)
        hosts.save_servers(self._store, unsaved.values())
        for server, saved in unsaved.items():
            if self._unsaved.get(server) is saved:
                del self._unsaved[server]

    def heartbeat(self) -> None:
        with self._guard:
            self._connection.call("heartbeat", servers=list(self._held))

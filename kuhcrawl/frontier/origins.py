"""Each origin's robots.txt and preferred spelling, fetched by one worker for all."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from kuhcrawl import urls
from kuhcrawl.cache import Recent
from kuhcrawl.clock import now
from kuhcrawl.errors import Refused
from kuhcrawl.frontier.clocks import MAX_WAIT_SECONDS, Clocks, Turn, Wait
from kuhcrawl.frontier.locator import Locator
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.model.hosts import OriginRecord
from kuhcrawl.net.client import Client, HttpAnswer
from kuhcrawl.policy import pace
from kuhcrawl.policy.robots import MAX_ROBOTS_BYTES, Robots
from kuhcrawl.store import Store, hosts

KEEP = timedelta(hours=23)  # Under a day, so that no daily round goes by the last one's robots.txt.
CLOSED_FOR = timedelta(minutes=10)
CACHE_BYTES = 80 * 1024 * 1024
ENTRY_BYTES = 2000  # What an origin takes beside its rules.
MAX_HOPS = 5  # RFC 9309, 2.3.1.2


@dataclass(slots=True)
class Origin:
    robots: Robots
    expires: datetime
    error: str | None  # Why robots.txt could not be read, which closes the origin until it expires.
    moved_to: str | None

    def refusal(self, url: str) -> str | None:
        return self.error or (None if self.robots.allows(url) else "robots")


class Origins:
    """Failures from before `since` are tried again at once; with `fresh`, so is everything from before it."""

    def __init__(
        self,
        store: Store,
        clocks: Clocks,
        locator: Locator,
        rulebook: Rulebook,
        since: datetime,
        *,
        fresh: bool = False,
    ) -> None:
        self._store, self._clocks, self._locator, self._rulebook = store, clocks, locator, rulebook
        self._since, self._fresh = since, fresh
        self._known: Recent[str, Origin] = Recent(CACHE_BYTES, lambda known: known.robots.memory_bytes + ENTRY_BYTES)

    def at_hand(self, origin: str) -> Origin | None:
        """None if it has to be loaded first; after that, if robots.txt has to be fetched."""
        known = self._known.get(origin)
        return known if known and known.expires > now() else None

    def load(self, origins: Iterable[str]) -> None:
        """Read what any worker has fetched."""
        if missing := [origin for origin in origins if not self.at_hand(origin)]:
            for saved in hosts.get_origins(self._store, missing):
                self._remember(saved)

    async def fetch(self, origin: str, turn: Turn, client: Client) -> Origin | None:
        """Spend the turn on robots.txt. None if it failed and is worth another try."""
        if self._known.get(origin):  # It has only just expired here, and MongoDB may have a valid one.
            await asyncio.to_thread(self.load, [origin])
            if found := self.at_hand(origin):
                self._clocks.release(turn)
                return found
        url, answer = f"{origin}/robots.txt", HttpAnswer()
        delay = self._rulebook.delay(url)  # Whoever holds a turn has had the rules loaded.
        try:
            for hops_left in reversed(range(MAX_HOPS + 1)):
                answer = await client.request(url, turn.server, max_bytes=MAX_ROBOTS_BYTES, keep_start=True)
                if answer.dead_address and await asyncio.to_thread(self._locator.fail_over, url, turn.server):
                    return None
                if not (target := answer.redirect(url)) or not hops_left:
                    break
                self._clocks.release(turn, answer, delay, counts=False)
                try:
                    if self._rulebook.logins.is_foreign(target, f"{origin}/"):
                        raise Refused("foreign_login")
                    url, turn = target, await self.take_turn(target)
                except Refused as refusal:
                    answer = HttpAnswer(error=refusal.reason)
                    break
            # Saved while the turn is held, so that no other worker asks for it too.
            saved, is_new = await asyncio.to_thread(self._save, origin, answer)
            if found := self._remember(saved):
                self._start_own_clocks(origin, turn, found.robots.delay_seconds, is_new)
        finally:
            self._clocks.release(turn, answer, delay, counts=False)
        return found

    def claim(self, url: str, turn: Turn, crawl_delay: float) -> Wait | None:
        """None if the URL may be fetched in this turn, or else what it has to wait for. Raises `Refused`."""
        delays = self._rulebook.own_delays(url, crawl_delay)
        if delays.get(urls.origin(url), 0) > pace.MAX_CRAWL_DELAY_SECONDS:
            raise Refused("crawl_delay")
        wait = self._clocks.claim(turn, delays)
        if wait and wait.seconds > pace.PATIENCE_SECONDS:
            raise Refused("server_waiting")
        return wait

    def _start_own_clocks(self, origin: str, turn: Turn, crawl_delay: float, is_new: bool) -> None:
        """The rest after robots.txt counts too, unless it is so long that the run would never get to a page."""
        delays = self._rulebook.own_delays(f"{origin}/", crawl_delay)
        turn.hosts = tuple(name for name, seconds in delays.items() if seconds < pace.PATIENCE_SECONDS)
        if is_new and origin in delays:
            self._clocks.note_first_visit(origin)

    async def take_page_turn(self, url: str, patience_seconds: float) -> Turn:
        """Wait until both the URL's server and its host are due. Its robots.txt must have been loaded before."""
        name, deadline = urls.origin(url), time.monotonic() + patience_seconds
        while True:
            turn = await self.take_turn(url, patience_seconds)
            try:
                await asyncio.to_thread(self.load, [name])
                origin = self._known.get(name)
                wait = self.claim(url, turn, origin.robots.delay_seconds if origin else 0)
            except BaseException:
                self._clocks.release(turn)
                raise
            if wait is None:
                return turn
            self._clocks.release(turn)
            if time.monotonic() + wait.seconds > deadline:
                raise Refused("server_waiting")
            await asyncio.sleep(min(wait.seconds, pace.SHARED_DELAY_SECONDS))

    async def take_turn(self, url: str, patience_seconds: float = MAX_WAIT_SECONDS) -> Turn:
        """Wait for a turn on the URL's server, if it may be fetched at all."""

        def checked_server() -> str:
            if reason := self._rulebook.refusal(url, patterns=False):
                raise Refused(reason)
            server = self._locator.server(url)
            if reason := self._rulebook.address_refusal(url, server) if server else "unknown_host":
                raise Refused(reason)
            return str(server)

        return await self._clocks.take(await asyncio.to_thread(checked_server), patience_seconds)

    async def respell(self, origin: str, moved_to: str) -> None:
        if (known := self._known.get(origin)) and known.moved_to != moved_to:
            known.moved_to = moved_to
            await asyncio.to_thread(hosts.set_spelling, self._store, origin, moved_to)

    def _save(self, origin: str, answer: HttpAnswer) -> tuple[OriginRecord, bool]:
        """The record, and whether it is the first. A 4xx allows all; a 5xx or no answer nothing (RFC 9309, 2.3.1)."""
        error = None if answer.error == "too_large" else answer.error
        if answer.status >= 500 or pace.is_outage(answer.status, None):
            error = "robots_unavailable"
        before = hosts.get_origin(self._store, origin)
        tries = before["tries"] if before and before["fetched_at"] > max(self._since, now() - CLOSED_FOR) else 0
        again = pace.is_transient(answer.status, answer.error) and answer.error != "timeout"
        saved: OriginRecord = {
            "_id": origin,
            "robots": answer.body if 200 <= answer.status < 300 and not error else b"",
            "status": answer.status,
            "error": error,
            "tries": (tries + 1 if again else self._store.config.max_retries + 1) if error else 0,
            "fetched_at": now(),
        }
        hosts.save_origin(self._store, saved)
        return saved, before is None

    def _remember(self, saved: OriginRecord) -> Origin | None:
        expires = saved["fetched_at"] + (CLOSED_FOR if saved["error"] else KEEP)
        outdated = (self._fresh or saved["error"]) and saved["fetched_at"] < self._since
        if outdated or expires <= now() or 0 < saved["tries"] <= self._store.config.max_retries:
            return None
        robots = Robots(saved["robots"])
        if robots.delay_seconds > pace.SHARED_DELAY_SECONDS:  # Another worker may read a shorter delay meanwhile.
            expires = min(expires, now() + timedelta(seconds=pace.SHARED_DELAY_SECONDS))
        origin = Origin(robots, expires, saved["error"], saved.get("moved_to"))
        self._known[saved["_id"]] = origin
        return origin

"""Searches wait here for their turn. Under overload they are refused at once, and all other routes still answer."""

import asyncio
import logging
import time
from collections.abc import Callable

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kuhcrawl.errors import KuhcrawlError, Unreachable
from kuhcrawl.search.engines.connection import engine_name
from kuhcrawl.search.index import health
from kuhcrawl.store import Store
from kuhcrawl.web.processes import Processes

logger = logging.getLogger(__name__)

SUGGESTIONS = "/api/suggest"
# What a GET of these paths answers comes from the engine, and may be worked out in any process.
SEARCHES = frozenset([
    SUGGESTIONS, "/api/search", "/api/page", "/box/results", "/search", "/search/related", "/search.atom",
    "/", "/latest", "/latest.atom", "/topics", "/map", "/site",
])  # fmt: skip

CROWD = 4  # So many searches under way are a crowd.
WAITING_PER_PROCESS = 64  # About a second's work.
BEHIND_SECONDS = 3  # While a search has waited for so long, no further one is let in.
SEARCH_PATIENCE_SECONDS = 10
SUGGESTION_PATIENCE_SECONDS = 1
# When a search is slow, the engine is asked whether it is there at all. Together these stay under three seconds.
SLOW_SECONDS = 1.5
PING_SECONDS = 1.2
PING_HOLDS_SECONDS = 0.5
COMPLAIN_SECONDS = 60


def is_crowded(request: Request) -> bool:
    """Whether many other searches were under way when this one came."""
    return bool(getattr(request.state, "is_crowded", False))


class Overloaded(Exception):
    """A request gets no turn."""


class Turns:
    """As many requests run as there are `slots`. Searches go before suggestions, and else the first goes first."""

    def __init__(self, slots: Callable[[], int], most_waiting: int) -> None:
        self._slots, self._most_waiting = slots, most_waiting
        self._running = 0
        self._searches: dict[asyncio.Future[None], float] = {}  # Each with the time at which it came.
        self._suggestions: dict[asyncio.Future[None], float] = {}

    async def take(self, *, is_suggestion: bool) -> None:
        """Wait for a turn, which must then be given back. Raises `Overloaded`."""
        line, moment = self._suggestions if is_suggestion else self._searches, time.monotonic()
        is_behind = moment - next(iter(self._searches.values()), moment) > BEHIND_SECONDS
        if is_behind or len(line) >= self._most_waiting or (is_suggestion and self._searches):
            raise Overloaded
        turn = asyncio.get_running_loop().create_future()
        line[turn] = moment
        self._call_next()
        if not turn.done():
            patience = SUGGESTION_PATIENCE_SECONDS if is_suggestion else SEARCH_PATIENCE_SECONDS
            await asyncio.wait([turn], timeout=patience)
        if not turn.done():
            del line[turn]
            raise Overloaded

    def give_back(self) -> None:
        self._running -= 1
        self._call_next()

    def _call_next(self) -> None:
        while self._running < self._slots() and (line := self._searches or self._suggestions):
            turn = next(iter(line))
            del line[turn]
            turn.set_result(None)
            self._running += 1


class SearchQueue:
    """The ASGI middleware. `refuse` makes the answer for a search that cannot be done now."""

    def __init__(self, app: ASGIApp, processes: Processes, refuse: Callable[[Request, Exception], Response]) -> None:
        self.app = app
        self.refuse = refuse
        self._processes = processes
        self._turns = Turns(processes.slots, WAITING_PER_PROCESS * processes.most)
        self._works: set[asyncio.Task[list[Message]]] = set()  # The event loop would not keep an abandoned one alive.
        self._ping: asyncio.Task[bool] | None = None
        self._pinged_at = 0.0
        self._complain_at = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "GET" or scope["path"] not in SEARCHES:
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        request.state.is_crowded = len(self._works) >= CROWD
        work = asyncio.create_task(self._answer(request))
        self._works.add(work)
        work.add_done_callback(self._works.discard)
        await asyncio.wait([work], timeout=SLOW_SECONDS)
        store: Store = request.app.state.store
        if not work.done() and await self._is_engine_frozen(store, work):
            frozen = Unreachable(f"{engine_name(store.config)} does not answer in time. See its log.")
            await self.refuse(request, frozen)(scope, receive, send)
        elif messages := await work:
            for message in messages:
                await send(message)
        else:
            busy = HTTPException(503, "The search is busy. Try again in a moment.", {"Retry-After": "2"})
            await self.refuse(request, busy)(scope, receive, send)

    async def _answer(self, request: Request) -> list[Message]:
        """Nothing, if the request has got no turn."""
        is_suggestion = request.scope["path"] == SUGGESTIONS
        try:
            await self._turns.take(is_suggestion=is_suggestion)
        except Overloaded:
            if not is_suggestion and time.monotonic() >= self._complain_at:
                self._complain_at = time.monotonic() + COMPLAIN_SECONDS
                logger.warning("Searches come faster than they are answered, so some are refused.")
            return []
        try:
            return await self._processes.answer(self.app, request)
        finally:
            self._turns.give_back()

    async def _is_engine_frozen(self, store: Store, work: asyncio.Task[list[Message]]) -> bool:
        """A search on an engine that is merely busy goes on. Slow searches share one ping."""
        if not self._ping or (self._ping.done() and time.monotonic() > self._pinged_at + PING_HOLDS_SECONDS):
            self._ping, self._pinged_at = asyncio.create_task(run_in_threadpool(_answers, store)), time.monotonic()
        ping = self._ping
        await asyncio.wait([work, ping], timeout=PING_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        return not work.done() and not (ping.done() and ping.result())


def _answers(store: Store) -> bool:
    try:
        health.ping(store)
    except KuhcrawlError:
        return False
    return True

"""The processes that answer searches: the web process itself, and a helper for each further core that is needed.

Only the web process listens. So the rate limit, the queue and the indexer exist once, and a helper keeps nothing.
"""

import asyncio
import itertools
import logging
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import psutil
from fastapi import FastAPI, Request
from starlette.types import ASGIApp, Message, Scope

from kuhcrawl.config import Config
from kuhcrawl.services.cores import cores_used, usable_cores
from kuhcrawl.store import Store

logger = logging.getLogger(__name__)

SLOTS = 8  # So many searches run in a process at once. Each spends half of its time waiting for the servers.
LOOK_SECONDS = 0.5
# Processes that use less CPU time wait for something else, or have all that there is. A further one would not help.
BUSY_CORES = 0.15
BUSY_CORES_PER_HELPER = 0.4
SPARE_SECONDS = 900  # A helper that has not been needed for so long ends, and gives its memory back.
AFTER_LOSS_SECONDS = 5
HUNG_SECONDS = 60  # This is longer than any server is waited for.
_PASSED_ON = (
    "type", "asgi", "http_version", "method", "scheme", "server", "client",
    "root_path", "path", "raw_path", "query_string", "headers", "state",
)  # fmt: skip


async def answer_here(app: ASGIApp, scope: Scope, messages: list[Message]) -> None:
    """Add the app's answer to a GET to `messages`."""

    async def receive() -> Message:
        return {"type": "http.request"}

    async def send(message: Message) -> None:
        messages.append(message)

    await app(scope, receive, send)


class Channel:
    """One end of the socket between the web process and a helper. Nobody else can write to it, so pickle is safe."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    def send(self, *values: object) -> None:
        data = pickle.dumps(values)
        self._writer.write(len(data).to_bytes(4) + data)

    async def receive(self) -> Any:
        """The next values, or None once the other end has gone."""
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            size = int.from_bytes(await self._reader.readexactly(4))
            return pickle.loads(await self._reader.readexactly(size))
        return None

    def close(self) -> None:
        self._writer.close()


class Helper:
    """The web process's view of a helper, which `helper.py` runs. It ends when its socket is closed, or we are gone."""

    def __init__(self, store: Store) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-m", "kuhcrawl.web.helper"]
            self.process = psutil.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL, start_new_session=True)
        self.channel: Channel | None = None  # It is there while the helper takes searches.
        self.waiting: dict[int, asyncio.Future[list[Message]]] = {}
        self._numbers = itertools.count()
        self.life = asyncio.create_task(self._listen(ours, store))

    async def answer(self, scope: Scope, config: Config) -> list[Message]:
        """Nothing, if the helper is lost meanwhile. The settings go along, since they can get stricter at any time."""
        assert self.channel
        number = next(self._numbers)
        answer: asyncio.Future[list[Message]] = asyncio.get_running_loop().create_future()
        self.waiting[number] = answer
        self.channel.send(number, config, {name: scope[name] for name in _PASSED_ON if name in scope})
        await asyncio.wait([answer], timeout=HUNG_SECONDS)
        if not answer.done():
            self.end()
        return await answer

    def end(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.kill()

    async def _listen(self, ours: socket.socket, store: Store) -> None:
        channel = Channel(*await asyncio.open_unix_connection(sock=ours))
        try:
            channel.send(store.config, store.servers)
            if await channel.receive():
                self.channel = channel
            while self.channel and (received := await channel.receive()):
                number, messages = received
                self.waiting.pop(number).set_result(messages)
        finally:
            self.channel = None
            channel.close()
            for answer in self.waiting.values():
                answer.set_result([])
            threading.Thread(target=self.process.wait, daemon=True).start()  # It leaves no zombie.


class Processes:
    """With `web_processes` set there are so many. Else helpers come with the load, up to one process for each core."""

    def __init__(self, config: Config) -> None:
        self.most = config.web_processes or usable_cores()
        self._least = config.web_processes or 1
        self._helpers: list[Helper] = []
        self._myself = psutil.Process()
        self._running_here = 0
        self._peak = 0  # The most searches that have run at once since the last look.
        self._needed_at = 0.0
        self._not_before = 0.0

    def slots(self) -> int:
        return self._own_slots() + SLOTS * len(self._ready())

    async def answer(self, app: ASGIApp, request: Request) -> list[Message]:
        """The least busy process answers. Should a helper be lost meanwhile, we do its work."""
        helpers = self._ready()
        self._peak = max(self._peak, 1 + self._running_here + sum(len(helper.waiting) for helper in helpers))
        helper = min(helpers, key=lambda helper: len(helper.waiting), default=None)
        messages: list[Message] = []
        if helper and len(helper.waiting) / SLOTS < self._running_here / self._own_slots():
            messages = await helper.answer(request.scope, request.app.state.store.config)
        if not messages:
            self._running_here += 1
            try:
                await answer_here(app, request.scope, messages)
            finally:
                self._running_here -= 1
        return messages

    @asynccontextmanager
    async def tended(self, app: FastAPI) -> AsyncIterator[None]:
        """Helpers are started and ended only within this."""
        tending = asyncio.create_task(self._tend(app))
        try:
            yield
        finally:
            tending.cancel()
            for helper in self._helpers:
                helper.end()
                await helper.life

    def _ready(self) -> list[Helper]:
        return [helper for helper in self._helpers if helper.channel]

    def _own_slots(self) -> int:
        """The more helpers this process has to feed, the fewer searches it does itself."""
        return max(1, SLOTS // (1 + len(self._ready())))

    async def _tend(self, app: FastAPI) -> None:
        while True:
            try:
                self._adjust(app.state.store)
            except (OSError, psutil.Error) as error:
                logger.warning("The search site goes on without a further process: %s", error)
                self._not_before = time.monotonic() + SPARE_SECONDS
            await asyncio.sleep(LOOK_SECONDS)

    def _adjust(self, store: Store) -> None:
        moment = time.monotonic()
        for helper in [helper for helper in self._helpers if helper.life.done()]:
            logger.warning("Lost a process of the search site (%d). Its searches were done again.", helper.process.pid)
            self._helpers.remove(helper)
            self._not_before = moment + AFTER_LOSS_SECONDS
        count, peak, self._peak = 1 + len(self._helpers), self._peak, 0
        if peak >= count:
            self._needed_at = moment
        wanted = max(self._least, self._wanted(count, peak))
        for _ in range(wanted - count) if moment >= self._not_before else ():
            self._helpers.append(Helper(store))
            self._needed_at = moment
            logger.info("Started a further process for searches (%d).", self._helpers[-1].process.pid)
        if count > self._least and moment > self._needed_at + SPARE_SECONDS and not self._helpers[-1].waiting:
            self._helpers.pop().end()

    def _wanted(self, count: int, peak: int) -> int:
        """Twice as many processes, if these are short of CPU time and the cores and the memory allow."""
        if count == self.most:
            return count
        used = sum(map(cores_used, [self._myself, *(helper.process for helper in self._helpers)]))
        is_starting = len(self._ready()) < len(self._helpers)
        if is_starting or peak <= 2 * count or used < BUSY_CORES + BUSY_CORES_PER_HELPER * len(self._helpers):
            return count
        fitting: int = psutil.virtual_memory().available // (2 * self._myself.memory_info().rss)
        return min(2 * count, self.most, count + fitting)

"""A single request outside any run, under the same rules as a crawl."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import Refused
from kuhcrawl.frontier.clocks import MAX_WAIT_SECONDS, Clocks
from kuhcrawl.frontier.connection import Connection
from kuhcrawl.frontier.locator import Locator
from kuhcrawl.frontier.origins import Origin, Origins
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.net.client import Client, HttpAnswer
from kuhcrawl.store import Store
from kuhcrawl.visit import Task, Visit

Headers = Callable[[str], Mapping[str, str]]  # The headers to send to a URL. It may raise `Refused`.


@dataclass(frozen=True)
class Fetcher:
    """Fetches outside any queue: it waits for each turn, obeys robots.txt and follows redirects by itself."""

    store: Store
    client: Client
    clocks: Clocks
    locator: Locator
    rulebook: Rulebook
    origins: Origins
    _reading_robots: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def fetch(self, url: str, headers: Headers = lambda url: {}, **options: Any) -> Visit:
        """`options` are those of `Client.request`. A refusal comes back as the visit's `error`."""
        task = Task(url, key=urls.key(url))
        try:
            while task.hops <= self.store.config.max_redirects:
                answer = await self._ask(task.url, headers(task.url), options)
                target = answer.redirect(task.url)
                if not target:
                    return Visit(task, answer.status, answer.headers, answer.body, answer.error, asked=True)
                task = task.redirected(target, answer.status)
                if _becomes_get(options, answer.status):
                    options |= {"method": "GET", "body": b"", "form": None}
                    headers = partial(_without_body, headers)
            raise Refused("too_many_redirects")
        except Refused as refusal:
            return Visit(task, error=refusal.reason)

    async def _ask(self, url: str, headers: Mapping[str, str], options: Mapping[str, Any]) -> HttpAnswer:
        if reason := await asyncio.to_thread(self.rulebook.exclusion, url) or (await self._origin(url)).refusal(url):
            raise Refused(reason)
        while True:
            turn = await self.origins.take_page_turn(url, MAX_WAIT_SECONDS)
            answer = HttpAnswer()
            try:
                answer = await self.client.request(url, turn.server, headers, **options)
            finally:
                self.clocks.release(turn, answer, self.rulebook.delay(url))
            if not (answer.dead_address and await asyncio.to_thread(self.locator.fail_over, url, turn.server)):
                return answer

    async def _origin(self, url: str) -> Origin:
        name = urls.origin(url)
        while not (origin := self.origins.at_hand(name)):
            async with self._reading_robots:  # Of several requests to a new origin, only the first asks for it.
                await asyncio.to_thread(self.origins.load, [name])
                if not self.origins.at_hand(name):
                    await self.origins.fetch(name, await self.origins.take_turn(url), self.client)
        return origin


def _becomes_get(options: Mapping[str, Any], status: int) -> bool:
    """Only 307 and 308 ask for a POST to be repeated (RFC 9110, 15.4; the Fetch standard's HTTP-redirect fetch)."""
    is_post = options.get("method") == "POST" or options.get("form") is not None
    return is_post and status in (301, 302, 303)


def _without_body(headers: Headers, url: str) -> dict[str, str]:
    return {name: value for name, value in headers(url).items() if not name.lower().startswith("content-")}


def fetch(store: Store, url: str, *, form: Mapping[str, str] | None = None, max_bytes: int | None = None) -> Visit:
    """GET `url`, or POST `form` to it, from a process that is no crawler."""
    return asyncio.run(_fetch(store, url, form, max_bytes))


async def _fetch(store: Store, url: str, form: Mapping[str, str] | None, max_bytes: int | None) -> Visit:
    connection, locator, client = Connection(store), Locator(store), Client(store.config)
    clocks, rulebook = Clocks(store, connection), Rulebook(store, locator.hosts_file)
    origins = Origins(store, clocks, locator, rulebook, now())
    fetcher = Fetcher(store, client, clocks, locator, rulebook, origins)
    try:
        return await fetcher.fetch(url, form=form, max_bytes=max_bytes)
    finally:
        await client.close()
        connection.redis.close()
        clocks.save()

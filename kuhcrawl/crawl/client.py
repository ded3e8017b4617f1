"""The HTTP client of a worker. Whatever it fetches, robots.txt too, it sends the user agent and the origin's login."""

from collections.abc import Mapping
from typing import Any

from kuhcrawl import urls
from kuhcrawl.config import Config
from kuhcrawl.frontier.logins import Logins
from kuhcrawl.net.client import Client, HttpAnswer


class WorkerClient(Client):
    """A login is added here, after the last middleware, so that no cache, log or redirect ever gets to see it."""

    def __init__(self, config: Config, user_agent: str, logins: Logins) -> None:
        super().__init__(config)
        self.user_agent, self._logins = user_agent, logins

    async def request(
        self, url: str, address: str | None, headers: Mapping[str, str] | None = None, **options: Any
    ) -> HttpAnswer:
        sent = {"User-Agent": self.user_agent, **self._logins.headers(urls.origin(url))}
        for name, value in (headers or {}).items():
            sent[name.title()] = value
        return await super().request(url, address, sent, **options)

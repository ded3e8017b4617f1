"""The scripts and data that rendered pages ask for. Each is fetched once a site, under all the rules of a crawl."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from cachetools import TTLCache

from kuhcrawl import urls
from kuhcrawl.errors import Refused
from kuhcrawl.net.client import HttpAnswer
from kuhcrawl.policy import pace
from kuhcrawl.urls import rules

CACHE_BYTES = 64 * 1024 * 1024
CACHE_SECONDS = 3600  # A worker that stays thus sees new data.
_ENTRY_BYTES = 2000  # What an answer takes apart from its body.
_PASSED_HEADERS = ("accept", "authorization", "content-type", "origin")  # And those that start with `x-`.
_PASSING_REFUSALS = ("robots_unavailable", "server_waiting")


@dataclass(frozen=True, slots=True)
class ResourceRequest:
    url: str
    method: str
    headers: Mapping[str, str]
    body: bytes


Send = Callable[[str, ResourceRequest], Awaitable[HttpAnswer]]  # It is given the page's URL first.
_Key = tuple[str, str, str, bytes]


class Resources:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._cache: TTLCache[_Key, HttpAnswer] = TTLCache(CACHE_BYTES, CACHE_SECONDS, getsizeof=_size)
        self._loading: dict[_Key, asyncio.Future[HttpAnswer]] = {}

    async def get(self, page_url: str, request: ResourceRequest) -> HttpAnswer:
        """Raises `Refused` if the page's own site fails for now, since the page would be stored incomplete."""
        url, site = urls.resolve(request.url), urls.site(page_url)
        if url is None or len(url) > rules.MAX_URL_LENGTH:
            return HttpAnswer(error="too_long")
        # Many sites read their own data by POST, as GraphQL does. To another site, a POST is a report on the visitor.
        if request.method != "GET" and (request.method != "POST" or urls.site(url) != site):
            return HttpAnswer(error="action")
        key = (urls.origin(page_url), request.method, url, request.body)
        if key in self._cache:
            return self._cache[key]
        if key not in self._loading:
            headers = {name: value for name, value in request.headers.items() if _is_passed(name)}
            checked = ResourceRequest(url, request.method, headers, request.body)
            self._loading[key] = asyncio.ensure_future(self._load(key, page_url, checked))
        # Other pages may wait for the same download, so it goes on if this page is given up.
        return await asyncio.shield(self._loading[key])

    async def close(self) -> None:
        for download in self._loading.values():
            download.cancel()
        await asyncio.gather(*self._loading.values(), return_exceptions=True)

    async def _load(self, key: _Key, page_url: str, request: ResourceRequest) -> HttpAnswer:
        try:
            answer = await self._send(page_url, request)
        finally:
            del self._loading[key]
        will_pass = pace.is_transient(answer.status, answer.error) or answer.error in _PASSING_REFUSALS
        if will_pass and urls.site(request.url) == urls.site(page_url):
            raise Refused("render_incomplete")
        if _size(answer) <= CACHE_BYTES:
            self._cache[key] = answer
        return answer


def _is_passed(header: str) -> bool:
    return header in _PASSED_HEADERS or header.startswith("x-")


def _size(answer: HttpAnswer) -> int:
    return _ENTRY_BYTES + len(answer.body)

"""One HTTP request to an address that the caller has checked. It follows no redirect and keeps no cookie."""

import asyncio
import socket
import ssl
import time
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from io import BytesIO

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from kuhcrawl import urls
from kuhcrawl.config import Config
from kuhcrawl.errors import Refused
from kuhcrawl.model.formats import has_reader_for_type
from kuhcrawl.net.addresses import Proxies
from kuhcrawl.net.compression import unpack
from kuhcrawl.net.memory import SHARED_BYTES, MemoryBudget
from kuhcrawl.net.timing import TimedResponse

USUAL_BYTES = 1024 * 1024  # Few pages are larger when unpacked.
MAX_HEADERS = 500
CONNECT_SECONDS = 15
_pinned: ContextVar[str | None] = ContextVar("pinned")
_UNREADABLE = ("image/", "video/", "audio/", "font/")


@dataclass(slots=True)
class HttpAnswer:
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    error: str | None = None  # timeout, connection, certificate, bad_http, too_large, not_html or bad_encoding
    seconds: float = 0  # Until the headers came.
    wire_bytes: int = 0
    dead_address: bool = False  # No connection could be made, so another of the host's addresses is worth a try.
    cookies: list[str] = field(default_factory=list)  # The Set-Cookie lines. `headers` lacks them, since it is stored.

    def redirect(self, url: str) -> str | None:
        moved = self.status in (301, 302, 303, 307, 308) and self.headers.get("location")
        return urls.resolve(moved, url) if moved else None


class _PinnedResolver(AbstractResolver):
    """A second look-up could give another address than the one that was checked, so there is none."""

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_INET) -> list[ResolveResult]:
        address = _pinned.get()
        if address is None:  # The proxy's own name, or a request of `scrapy shell`.
            return await aiohttp.ThreadedResolver().resolve(host, port, socket.AF_UNSPEC)
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return [ResolveResult(hostname=host, host=address, port=port, family=family, proto=0, flags=0)]

    async def close(self) -> None:
        """It holds nothing."""


class Client:
    """Make and use it inside one event loop."""

    def __init__(self, config: Config) -> None:
        self._config, self._proxies = config, Proxies()
        self.memory = MemoryBudget()
        connect_seconds = min(CONNECT_SECONDS, 0.9 * config.timeout_seconds) or CONNECT_SECONDS
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                resolver=_PinnedResolver(), use_dns_cache=False, limit=0, keepalive_timeout=4
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=connect_seconds, ceil_threshold=CONNECT_SECONDS + 1),
            read_bufsize=32 * 1024,
            response_class=TimedResponse,
            max_headers=MAX_HEADERS,
            max_field_size=64 * 1024,
            headers={
                "User-Agent": config.user_agent,
                "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
                "Accept-Encoding": "gzip",
            },
        )

    async def request(
        self,
        url: str,
        address: str | None,
        headers: Mapping[str, str] | None = None,
        *,
        method: str = "GET",
        body: bytes = b"",
        form: Mapping[str, str] | None = None,  # If given, it is posted.
        max_bytes: int | None = None,
        text_only: bool = False,
        keep_start: bool = False,
    ) -> HttpAnswer:
        """Never raises for what a server does.

        A body over the limit gives `too_large`, and with `keep_start` it comes cut to the limit.
        """
        answer, started, proxy = HttpAnswer(), time.monotonic(), self._proxies.get(url)
        max_bytes = max_bytes or self._config.max_body_bytes or 2**40
        time_limit = asyncio.timeout(self._config.timeout_seconds or None)
        _pinned.set(None if proxy else address)
        try:
            async with (
                time_limit,
                self._session.request(
                    method if form is None else "POST", URL(url, encoded=True),
                    headers=headers, data=form or body or None, proxy=proxy, allow_redirects=False,
                ) as response,
            ):  # fmt: skip
                assert isinstance(response, TimedResponse)
                answer.status = response.status
                answer.seconds = min(time.monotonic() - started, response.server_seconds)
                answer.headers = joined_headers(response.raw_headers)
                if answer.headers.pop("set-cookie", None):
                    answer.cookies = response.headers.getall("Set-Cookie")
                if text_only and _is_unreadable(answer.headers.get("content-type", "")):
                    answer.error = "not_html"
                else:
                    await self._read(response, answer, time_limit, max_bytes, keep_start)
        except TimeoutError as error:
            answer.error, answer.seconds = "timeout", time.monotonic() - started
            answer.dead_address = isinstance(error, aiohttp.ConnectionTimeoutError) and not proxy
        except (aiohttp.ClientSSLError, ssl.SSLError):
            answer.error = "certificate"
        except aiohttp.ClientResponseError as error:
            answer.error = "connection" if isinstance(error, aiohttp.ClientHttpProxyError) else "bad_http"
        except (aiohttp.ClientError, OSError, ValueError) as error:
            answer.error = "connection"
            answer.dead_address = isinstance(error, aiohttp.ClientConnectorError) and not proxy
        except Refused as refusal:
            answer.error = refusal.reason
        finally:
            self.memory.release(time_limit, len(answer.body))
        return answer

    async def _read(
        self,
        response: aiohttp.ClientResponse,
        answer: HttpAnswer,
        time_limit: asyncio.Timeout,
        max_bytes: int,
        keep_start: bool,
    ) -> None:
        # The buffer is closed at the end, so that no traceback or reference cycle keeps a refused body alive.
        with BytesIO() as received:
            while answer.wire_bytes <= max_bytes and received.write(await response.content.readany()):
                answer.wire_bytes = received.tell()
                await self.memory.reserve(time_limit, answer.wire_bytes)
            whole = answer.wire_bytes <= max_bytes
            if not (whole or keep_start):
                raise Refused("too_large")
            encoding = answer.headers.get("content-encoding", "")
            # A few compressed bytes can hold many, so the first try unpacks only as much as an ordinary page has.
            usual = min(max_bytes, USUAL_BYTES)
            unpacked = unpack(received.getvalue(), encoding, usual + 1, whole=whole)
            if len(unpacked) > usual:
                del unpacked
                await self.memory.reserve(time_limit, max(answer.wire_bytes, min(max_bytes, SHARED_BYTES // 2)))
                unpacked = unpack(received.getvalue(), encoding, max_bytes + 1, whole=whole)
        if len(unpacked) > max_bytes or not whole:
            answer.error = "too_large"
        if keep_start or not answer.error:
            answer.body = unpacked[:max_bytes]

    async def close(self) -> None:
        await self._session.close()


def _is_unreadable(content_type: str) -> bool:
    return content_type.lower().startswith(_UNREADABLE) and not has_reader_for_type(content_type)


def joined_headers(lines: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in lines:
        name = raw_name.decode("latin-1").lower()
        try:
            value = raw_value.decode()
        except UnicodeDecodeError:
            value = raw_value.decode("latin-1")
        if name == "x-robots-tag" and name in headers:
            value = f"*: {value}"  # Each line starts out for all robots, whichever the line before it has addressed.
        if name not in headers:
            headers[name] = value
        elif name in ("x-robots-tag", "link", "cache-control"):
            headers[name] += f", {value}"
    return headers

"""What every request passes through: the rate limit on the way in, the security headers on the way out."""

import ipaddress
import math
import time
from collections.abc import Callable

from fastapi import Request, Response
from starlette.datastructures import FormData, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "kuhcrawl_session"
MAX_FORM_BYTES = 64 * 1024
MAX_KEPT_BYTES = 4 * MAX_FORM_BYTES  # Of an editor's form that was not saved. It has each stored value twice.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # A result's site does not learn what was searched for.
    "Cache-Control": "no-cache",  # No cache may hide a new document or show a removed one.
}
_FOR_OTHER_SITES = ("/api/", "/box", "/static/")  # Their scripts may read these answers, the failures too.
_FOR_PROGRAMS = ("/api/", "/mcp", "/ping", "/indexnow", "/websub", "/box/", "/openapi.json")


def is_for_programs(request: Request) -> bool:
    """Such a request gets its failure as JSON, and not as a page."""
    path: str = request.scope["path"]
    return path.startswith(_FOR_PROGRAMS)


def client(request: Request) -> str:
    """Who is asking. An IPv6 customer has a whole /64 to choose from, so that counts as one client."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


async def read_form(request: Request, max_bytes: int = MAX_FORM_BYTES) -> FormData:
    """The posted form. One that is too large is refused before it is read."""
    if "transfer-encoding" in request.headers:
        raise HTTPException(411)
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise HTTPException(413)
    return await request.form(max_files=2, max_fields=50)


class RateLimit:
    """Requests per client in the current minute. The addresses are forgotten when the minute ends."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._minute_ends = 0.0
        self._counts: dict[str, int] = {}

    def wait_seconds(self, who: str, clock: float) -> int:
        """Count a request, and return how long its client has to wait. 0 means that it may pass."""
        if not self.per_minute:
            return 0
        if clock >= self._minute_ends:
            self._minute_ends = clock + 60
            self._counts.clear()
        self._counts[who] = self._counts.get(who, 0) + 1
        return math.ceil(self._minute_ends - clock) if self._counts[who] > self.per_minute else 0


class Guard:
    """The ASGI middleware. `refuse` makes the answer for a client that is over its limit."""

    def __init__(self, app: ASGIApp, per_minute: int, refuse: Callable[[Request, Exception], Response]) -> None:
        self.app = app
        self.limit = RateLimit(per_minute)
        self.refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                if getattr(request.state, "caller", None):  # The answer may hold what is private.
                    headers["Cache-Control"] = "no-store"
                elif scope["path"].startswith(_FOR_OTHER_SITES):
                    headers["Access-Control-Allow-Origin"] = "*"
            await send(message)

        if scope["method"] == "HEAD":  # FastAPI routes do not answer HEAD; uvicorn leaves the body out by itself.
            scope = {**scope, "method": "GET"}
        request, answer = Request(scope), self.app
        if seconds := self.limit.wait_seconds(client(request), time.monotonic()):
            answer = self.refuse(request, HTTPException(429, headers={"Retry-After": str(seconds)}))
        await answer(scope, receive, send_guarded)

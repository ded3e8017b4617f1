"""Who is calling (a stranger, a user who has logged in, or a token), and whom a private engine admits."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from kuhcrawl.errors import Unreachable
from kuhcrawl.model.moderation import Session
from kuhcrawl.moderation import logins, tokens
from kuhcrawl.store import Store, reaching_mongo
from kuhcrawl.web.guard import COOKIE, MAX_KEPT_BYTES, is_for_programs
from kuhcrawl.web.rendering import base_url, link

# These are the same for everyone. A WebSub hub proves itself with the secret address of its subscription.
_FILES = ("/static/", "/logo", "/favicon.ico", "/robots.txt", "/websub/")
# A private engine answers these to a stranger too. `/bot` is the page that the crawler names to site owners.
_ALWAYS_OPEN = ("/admin/login", "/admin/login/keep", "/admin/setup", "/bot", "/healthz", "/metrics")


@dataclass(frozen=True)
class Caller:
    name: str = ""
    by: Literal["anonymous", "session", "token"] = "anonymous"
    session: Session | None = None
    csrf: str = ""  # What the forms of this session must carry.

    @property
    def is_known(self) -> bool:
        """Such a caller may see what is private."""
        return self.by != "anonymous"

    @property
    def is_editor(self) -> bool:
        """A token never opens the console, whoever it belongs to."""
        return self.session is not None and not self.session.get("reader")


def caller(request: Request) -> Caller:
    """Whom `Gate` has found behind this request."""
    return getattr(request.state, "caller", None) or Caller()


async def _caller(request: Request) -> Caller:
    return caller(request)


TheCaller = Annotated[Caller, Depends(_caller)]


def csrf_token(cookie: str) -> str:
    """Other sites cannot read the cookie, so they cannot work this out."""
    return hashlib.sha256(f"csrf {cookie}".encode()).hexdigest()


def refusal(cause: str = "This needs a login or a token.") -> HTTPException:
    """The answer to a program that may not have what it asks for."""
    remedy = "Send `Authorization: Bearer TOKEN`. The operator makes a token with `kuhcrawl user token NAME`."
    return HTTPException(401, f"{cause} {remedy}", {"WWW-Authenticate": "Bearer"})


def form_page(request: Request) -> str | None:
    """The page of the console from which a form was sent. None if it came from anywhere else."""
    page = urlsplit(request.headers.get("referer", ""))
    is_own = request.headers.get("sec-fetch-site") == "same-origin"
    is_own |= page.netloc in (request.url.netloc, urlsplit(base_url(request)).netloc)
    return f"{page.path}?{page.query}".rstrip("?") if is_own and page.path.startswith("/admin") else None


def to_login(request: Request) -> HTTPException:
    """Send a visitor to the login form, and from there back to the page that they asked for, or sent a form from."""
    back: str | None = f"{request.url.path}?{request.url.query}".rstrip("?")
    if request.method != "GET":
        back = form_page(request)
        if back and int(request.headers.get("content-length", 0)) <= MAX_KEPT_BYTES:
            # After a 307 the browser sends the form once more, to the route that keeps its text.
            return HTTPException(307, headers={"Location": link(request, "/admin/login/keep", next=back)})
    elif request.url.path == "/admin":
        back = None
    return HTTPException(303, headers={"Location": link(request, "/admin/login", next=back)})


class Gate:
    """The ASGI middleware. It stands before the routes, so that a new route is closed without having to ask for it."""

    def __init__(self, app: ASGIApp, refuse: Callable[[Request, Exception], Response]) -> None:
        self.app = app
        self.refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, answer = Request(scope), self.app
        try:
            if not scope["path"].startswith(_FILES):
                await _admit(request)
        except (HTTPException, Unreachable) as error:
            if scope["path"] not in _ALWAYS_OPEN:
                answer = self.refuse(request, error)
        await answer(scope, receive, send)


async def _admit(request: Request) -> None:
    store: Store = request.app.state.store
    if "authorization" in request.headers or COOKIE in request.cookies:
        request.state.caller = await run_in_threadpool(_identify, store, request)
    if store.config.private and not caller(request).is_known:
        raise refusal() if is_for_programs(request) else to_login(request)


def _identify(store: Store, request: Request) -> Caller | None:
    """None for a stranger. A wrong token is refused, or its program would take public results for all."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    cookie = request.cookies.get(COOKIE, "")
    with reaching_mongo():
        if session := logins.session(store, cookie) if cookie else None:
            return Caller(session["user"], "session", session, csrf_token(cookie))
        if scheme.lower() != "bearer":  # A proxy in front of us may have a login of its own.
            return None
        if name := tokens.owner(store, token.strip()):
            return Caller(name, "token")
    raise refusal("This token is unknown, or has been revoked.")

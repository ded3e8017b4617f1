"""Logging in and out, and the one-time link that creates the first login."""

import re
import secrets
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from kuhcrawl.errors import EditorError
from kuhcrawl.model.moderation import Change
from kuhcrawl.moderation import logins
from kuhcrawl.store import Store, audit, users
from kuhcrawl.web.access import TheCaller, csrf_token
from kuhcrawl.web.console.editor import check_csrf, text, translated
from kuhcrawl.web.guard import COOKIE, client, read_form
from kuhcrawl.web.rendering import TheStore, base_url, link, render

router = APIRouter()

# Wrong passwords in `logins.ATTEMPTS_LIFE`. A name gets more, so that one stranger cannot lock an editor out.
_MAX_PER_CLIENT, _MAX_PER_NAME = 5, 50


async def _own_form(request: Request) -> FormData:
    form = await read_form(request)
    check_csrf(request, form)
    return form


OwnForm = Annotated[FormData, Depends(_own_form)]


@router.get("/login")
def login_form(request: Request, store: TheStore, user: TheCaller) -> Response:
    is_reader = user.session and not user.is_editor
    return _form(request, nobody=not users.has_editor(store), refusal="reader" if is_reader else None)


@router.post("/login")
def login(request: Request, store: TheStore, form: OwnForm) -> Response:
    name = logins.normal_name(text(form, "name"))
    limits = {f"client {client(request)}": _MAX_PER_CLIENT, f"name {name}": _MAX_PER_NAME}
    # Counted before the check, so that attempts in parallel do not all get through.
    if any(logins.count_attempt(store, who) > most for who, most in limits.items()):
        response = _form(request, 429, refusal="throttled", name=name)
        response.headers["Retry-After"] = str(logins.ATTEMPTS_LIFE.seconds)
        return response
    if not logins.verify(store, name, text(form, "password")):
        return _form(request, 401, refusal="wrong_password", name=name)
    for who in limits:
        logins.count_attempt(store, who, -1)
    return _enter(request, store, name)


@router.get("/setup")
def setup_form(request: Request, store: TheStore, token: str = "") -> Response:
    if not logins.is_invited(store, token):
        return _form(request, 403, refusal="used_link")
    return _form(request, invited=True)


@router.post("/setup")
def setup(request: Request, store: TheStore, form: OwnForm, token: str = "") -> Response:
    name, password = logins.normal_name(text(form, "name")), text(form, "password")
    try:
        logins.check_new(name, password)
    except EditorError as error:
        return _form(request, 400, problem=translated(request, error), invited=True, name=name)
    if not logins.use_invitation(store, token):
        return _form(request, 403, refusal="used_link")
    logins.add(store, name, password)
    audit.record(store, name, Change("user_set", name))
    return _enter(request, store, name)


@router.post("/logout")
def logout(request: Request, store: TheStore, user: TheCaller, form: OwnForm) -> Response:
    if user.session:
        users.delete_session(store, user.session)
    return RedirectResponse(link(request, "/admin/login"), 303)


def _form(request: Request, status: int = 200, **values: Any) -> Response:
    """The cookie that comes with it opens no session. It only ties the form to this browser."""
    cookie = request.cookies.get(COOKIE) or secrets.token_urlsafe(32)
    response = render(request, "console/login.html", status, csrf=csrf_token(cookie), **values)
    return response if request.cookies.get(COOKIE) else _with_cookie(request, response, cookie)


def _enter(request: Request, store: Store, name: str) -> Response:
    """Open a session, and go on to the page of this site that was asked for before the login."""
    asked_for = request.query_params.get("next", "")
    start = link(request, "/" if logins.is_reader(store, name) else "/admin")
    target = asked_for if re.match(r"/(\w|\?|$)", asked_for) else start  # Another site would start with two slashes.
    return _with_cookie(request, RedirectResponse(target, 303), logins.open_session(store, name))


def _with_cookie(request: Request, response: Response, cookie: str) -> Response:
    secure = request.url.scheme == "https" or base_url(request).startswith(f"https://{request.url.netloc}")
    response.set_cookie(COOKIE, cookie, secure=secure, httponly=True, samesite="lax")
    return response

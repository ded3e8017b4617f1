"""Logging in and out, and the one-time link that creates the first login."""

import re
import secrets
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from kuhcrawl.errors import EditorError
from kuhcrawl.model.moderation import Change, Notice, Session
from kuhcrawl.moderation import logins
from kuhcrawl.store import Store, audit, users
from kuhcrawl.web.access import TheCaller, csrf_token, form_page
from kuhcrawl.web.console.editor import check_csrf, translated
from kuhcrawl.web.console.forms import Refill, text, typing
from kuhcrawl.web.guard import COOKIE, MAX_KEPT_BYTES, client, read_form
from kuhcrawl.web.rendering import TheStore, base_url, link, render

router = APIRouter()

# Wrong passwords in `logins.ATTEMPTS_LIFE`. A name gets more, so that one stranger cannot lock an editor out.
_MAX_PER_CLIENT, _MAX_PER_NAME = 5, 50


async def _own_form(request: Request) -> FormData:
    form = await read_form(request, 3 * MAX_KEPT_BYTES)  # It may carry another form's text, which is escaped twice.
    check_csrf(request, form)
    return form


async def _unsaved_text(request: Request) -> str:
    """Its token is that of a session which has ended, so only its origin shows that it is the editor's own."""
    if not form_page(request):
        raise HTTPException(403)
    form = await read_form(request, MAX_KEPT_BYTES)
    kept = urlencode(typing(form))
    await form.close()
    return kept


OwnForm = Annotated[FormData, Depends(_own_form)]


@router.get("/login")
@router.get("/login/keep")
def login_form(request: Request, store: TheStore, user: TheCaller) -> Response:
    is_reader = user.session and not user.is_editor
    return _form(request, nobody=not users.has_editor(store), refusal="reader" if is_reader else None)


@router.post("/login/keep")
def keep(request: Request, store: TheStore, user: TheCaller, kept: Annotated[str, Depends(_unsaved_text)]) -> Response:
    """A form that came after its session had ended is not saved. Its text waits in the login form."""
    if not (user.session and user.is_editor):
        return _form(request, 401, kept=kept)
    _give_back(request, store, user.session, kept)
    return RedirectResponse(_next(request, "/admin"), 303)


@router.post("/login")
def login(request: Request, store: TheStore, form: OwnForm) -> Response:
    name, kept = logins.normal_name(text(form, "name")), text(form, "kept")
    limits = {f"client {client(request)}": _MAX_PER_CLIENT, f"name {name}": _MAX_PER_NAME}
    # Counted before the check, so that attempts in parallel do not all get through.
    if any(logins.count_attempt(store, who) > most for who, most in limits.items()):
        response = _form(request, 429, refusal="throttled", name=name, kept=kept)
        response.headers["Retry-After"] = str(logins.ATTEMPTS_LIFE.seconds)
        return response
    if not logins.verify(store, name, text(form, "password")):
        return _form(request, 401, refusal="wrong_password", name=name, kept=kept)
    for who in limits:
        logins.count_attempt(store, who, -1)
    return _enter(request, store, name, kept)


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
    response = render(request, "console/login.html", status, csrf=csrf_token(cookie), refill=Refill({}), **values)
    return response if request.cookies.get(COOKIE) else _with_cookie(request, response, cookie)


def _enter(request: Request, store: Store, name: str, kept: str = "") -> Response:
    """Open a session, and go on to the page of this site that was asked for before the login."""
    cookie = logins.open_session(store, name)
    if session := logins.session(store, cookie) if kept else None:
        _give_back(request, store, session, kept)
    target = _next(request, "/" if logins.is_reader(store, name) else "/admin")
    return _with_cookie(request, RedirectResponse(target, 303), cookie)


def _next(request: Request, otherwise: str) -> str:
    asked_for = request.query_params.get("next", "")
    is_own = re.match(r"/(\w|\?|$)", asked_for)  # Another site would start with two slashes.
    return asked_for if is_own else link(request, otherwise)


def _give_back(request: Request, store: Store, session: Session, kept: str) -> None:
    error = EditorError("Your login had expired, so nothing was saved. What you typed is still here. Send it again.")
    typed = typing(FormData(dict(parse_qsl(kept, keep_blank_values=True))))
    users.set_notice(store, session, Notice(error=translated(request, error), typed=typed))


def _with_cookie(request: Request, response: Response, cookie: str) -> Response:
    secure = request.url.scheme == "https" or base_url(request).startswith(f"https://{request.url.netloc}")
    response.set_cookie(COOKIE, cookie, secure=secure, httponly=True, samesite="lax")
    return response

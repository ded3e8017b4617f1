"""Suggested sites, the list of coverages, the rules and blocks of any scope, and why a page is or is not found."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from kuhcrawl.errors import EditorError
from kuhcrawl.model import Document
from kuhcrawl.moderation import sites
from kuhcrawl.moderation.coverages import listed
from kuhcrawl.moderation.explain import explain
from kuhcrawl.store import audit, coverages, pings
from kuhcrawl.urls import Scope
from kuhcrawl.web.console.editor import LoggedIn, address, translated

router = APIRouter()

_SHOWN = 100
_CHANGED_SHOWN = 30


@router.get("/submitted")
def submitted(editor: LoggedIn) -> Response:
    waiting = pings.waiting_submissions(editor.store, _SHOWN)
    total = pings.count_submissions(editor.store)
    return editor.page("submitted", waiting=waiting, total=total, scope_of=Scope.parse)


@router.post("/submitted/dismiss")
def dismiss(editor: LoggedIn) -> Response:
    return editor.done(sites.dismiss(editor.store, editor.address("url")))


@router.get("/sites")
def show(editor: LoggedIn, site: str = "", q: str = "", page: Annotated[int, Query(ge=1, le=100_000)] = 1) -> Response:
    """One scope, or else a page of the coverages."""
    store = editor.store
    try:
        found, problem = sites.describe(store, address(site)) if site else None, None
    except EditorError as error:
        found, problem = None, translated(editor.request, error)
    shown: Document = {"typed": site, "site": found, "problem": problem, "collections": coverages.collections(store)}
    shown["changed"] = audit.changed_sites(store, _CHANGED_SHOWN)
    if found:
        own = listed(store, coverages.get(store, [found["scope"]]).values())
        return editor.page("sites", **shown, coverage=next(iter(own), None))
    total = coverages.count(store, q.strip())
    some = listed(store, coverages.listed(store, q.strip(), (page - 1) * _SHOWN, _SHOWN))
    return editor.page("sites", **shown, q=q, total=total, coverages=some, further=total > page * _SHOWN and page + 1)


@router.post("/sites/block")
def block(editor: LoggedIn) -> Response:
    action = sites.unblock if editor.field("undo") else sites.block
    return editor.done(action(editor.store, editor.address("site")))


@router.post("/sites/approve")
def approve(editor: LoggedIn) -> Response:
    return editor.done(sites.approve(editor.store, editor.address("site"), not editor.field("undo")))


@router.post("/sites/rules")
def change(editor: LoggedIn) -> Response:
    """An empty field removes its rule."""
    site = editor.address("site")
    stored = sites.describe(editor.store, site)
    edited = editor.edited(stored | {name: stored[name] or [] for name in ("include", "exclude")})
    rules = {
        "threshold": edited.number("threshold", 0, 10**9),
        "delay": edited.number("delay", 0, 86400, float),
        "preference": edited.number("preference", -100, 100, float),
        "include": edited.field("include").split() or None,
        "exclude": edited.field("exclude").split() or None,
    }
    rules = {name: value for name, value in rules.items() if name in edited.form}
    before = set(stored["aliases"])
    after = set(edited.field("aliases").split()) if "aliases" in edited.form else before
    for host in after:
        address(host)
    return editor.done(sites.change(editor.store, site, rules, after - before, before - after))


@router.get("/explain")
def why(editor: LoggedIn, url: str = "") -> Response:
    try:
        findings, problem = explain(editor.store, address(url)) if url else [], None
    except EditorError as error:
        findings, problem = [], translated(editor.request, error)
    return editor.page("explain", url=url, findings=findings, problem=problem)

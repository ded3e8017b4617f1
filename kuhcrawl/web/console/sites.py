"""Suggested sites, the rules and blocks of any site, and why a page is or is not found."""

from fastapi import APIRouter, Response

from kuhcrawl.errors import EditorError
from kuhcrawl.moderation import sites
from kuhcrawl.moderation.explain import explain
from kuhcrawl.store import audit, pings
from kuhcrawl.web.console.editor import LoggedIn, address, translated
from kuhcrawl.web.console.overview import DEFAULT_THRESHOLD, run_link, start_drill

router = APIRouter()

_SHOWN = 100


@router.get("/submitted")
def submitted(editor: LoggedIn) -> Response:
    waiting = pings.waiting_submissions(editor.store, _SHOWN)
    return editor.page("submitted", waiting=waiting, total=pings.count_submissions(editor.store))


@router.post("/submitted/accept")
def accept(editor: LoggedIn) -> Response:
    """The address came from a stranger, so it does not get the trust that an operator's seed has."""
    url = editor.address("url")
    start_drill(editor.store, url, f"threshold={DEFAULT_THRESHOLD}", "trust=0")
    return editor.done(sites.approve(editor.store, url), see=run_link(editor, url))


@router.post("/submitted/dismiss")
def dismiss(editor: LoggedIn) -> Response:
    return editor.done(sites.dismiss(editor.store, editor.address("url")))


@router.get("/sites")
def site_rules(editor: LoggedIn, site: str = "") -> Response:
    try:
        found, problem = site and sites.describe(editor.store, address(site)), None
    except EditorError as error:
        found, problem = None, translated(editor.request, error)
    changed = audit.changed_sites(editor.store, _SHOWN)
    return editor.page("sites", typed=site, site=found, problem=problem, changed=changed)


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
    site, aliases = editor.address("site"), editor.field("aliases").split()
    rules = {
        "threshold": editor.number("threshold", 0, 10**9),
        "delay": editor.number("delay", 0, 86400, float),
        "preference": editor.number("preference", -100, 100, float),
        "include": editor.field("include").split() or None,
        "exclude": editor.field("exclude").split() or None,
    }
    for host in aliases:
        address(host)
    before = sites.describe(editor.store, site)["aliases"]
    added, dropped = set(aliases) - set(before), set(before) - set(aliases)
    return editor.done(sites.change(editor.store, site, rules, added, dropped))


@router.get("/explain")
def why(editor: LoggedIn, url: str = "") -> Response:
    try:
        findings, problem = explain(editor.store, address(url)) if url else [], None
    except EditorError as error:
        findings, problem = [], translated(editor.request, error)
    return editor.page("explain", url=url, findings=findings, problem=problem)

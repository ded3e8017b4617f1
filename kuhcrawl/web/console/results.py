"""The editors' search, with what they can do to each result, and all that they have done."""

from typing import Annotated, cast

from fastapi import APIRouter, Query, Response

from kuhcrawl.errors import BadInput, EditorError
from kuhcrawl.model.moderation import Edits, Reach, ResultRule
from kuhcrawl.moderation import journal, pins, results
from kuhcrawl.search import editorial, query, standing
from kuhcrawl.store import results as stored_results
from kuhcrawl.web.console import forms
from kuhcrawl.web.console.editor import Editor, LoggedIn, address

router = APIRouter(prefix="/results")

_RULES_A_PAGE = 100
_REACHES: dict[str, Reach] = {"page": "page", "path": "path", "site": "site"}
_BOOSTS = {"raise": results.RAISED, "lower": results.LOWERED, "normal": 1.0}
_VERDICTS = {"allow": True, "hold": False, "forget": None}


@router.get("")
def find(editor: LoggedIn, q: str = "", page: Annotated[int, Query(ge=1, le=100_000)] = 1) -> Response:
    """The results for a query as searchers get them, or without a query all rules and pins."""
    if q.strip():
        try:
            answer = query.search(editor.store, query.Query(q, page=page, why=True, signed_in=True))
        except BadInput:
            raise EditorError("This search is too long, or names too long a path. Shorten it.") from None
        return editor.page("results", q=q, answer=answer, pinned_by=pins.wordings_behind(editor.store, q, answer))
    rules = stored_results.recent(editor.store, _RULES_A_PAGE + 1, (page - 1) * _RULES_A_PAGE)
    older = page + 1 if len(rules) > _RULES_A_PAGE else None
    return editor.page(
        "results", q="", rules=rules[:_RULES_A_PAGE], older=older, pins=stored_results.pins(editor.store)
    )


@router.get("/show")
def show(editor: LoggedIn, url: str = "", reach: str = "", q: str = "") -> Response:
    """All that can be decided about one page, path or site. `q` is a query that it might be pinned to."""
    rule = _target(editor, url, reach)
    return editor.page(
        "result",
        rule=rule,
        q=q,
        edits=_corrections(rule),
        was={"was_verdict": _verdict(rule), "was_boost": rule.get("boost", "")},
        wider=results.wider_rules(editor.store, rule),
        document=editorial.indexed(editor.store, rule["_id"]),
        standing=standing.of_keys(editor.store, [rule["_id"]])[rule["_id"]],
        pin_groups=pins.groups(editor.store, rule),
    )


@router.post("/decide")
def decide(editor: LoggedIn) -> Response:
    """The button that was pressed is the field `decision`."""
    rule, decision = _posted_target(editor), editor.field("decision")
    if decision == "hide":
        return editor.done(results.hide(editor.store, rule))
    if decision == "unhide":
        return editor.done(results.unhide(editor.store, rule))
    if decision in _BOOSTS:
        forms.check_shown(editor.form, {"boost": rule.get("boost")})
        rank = results.rank if decision == "normal" else results.raise_or_lower
        return editor.done(rank(editor.store, rule, _BOOSTS[decision]))
    if decision in _VERDICTS:
        forms.check_shown(editor.form, {"verdict": _verdict(rule)})
        return editor.done(results.judge(editor.store, rule, _VERDICTS[decision]))
    raise EditorError("Choose one of the buttons.")


@router.post("/edit")
def edit(editor: LoggedIn) -> Response:
    """An empty field takes its correction back."""
    rule = _target(editor, editor.field("url"), "page")
    edited = editor.edited(_corrections(rule))
    typed = {
        "title": edited.field("title") or None,
        "description": edited.field("description") or None,
        "topics": edited.field("topics").split(",") if edited.field("topics") else None,
        "age": edited.number("age", 0, results.MAX_AGE),
    }
    typed = {name: value for name, value in typed.items() if name in edited.form}
    if edited.field("picture") and not edited.field("no_picture"):
        typed["picture"] = edited.address("picture")
    elif "picture" in edited.form or "no_picture" in edited.form:
        typed["picture"] = "" if edited.field("no_picture") else None
    edits = cast(Edits, {name: value for name, value in typed.items() if value is not None})
    return editor.done(results.edit(editor.store, rule, edits, typed.keys() - edits.keys()))


@router.post("/pin")
def pin(editor: LoggedIn) -> Response:
    """A notice or a title that is left empty stays as the page's pins have it."""
    page = _target(editor, editor.field("url"), "page")
    notice, title = editor.field("notice") or None, editor.field("link_title") or None
    return editor.done(pins.pin(editor.store, page, [editor.field("queries")], notice, title))


@router.post("/reword")
def reword(editor: LoggedIn) -> Response:
    """Change the notice and the title of a pin, and of the others that share them."""
    page = _target(editor, editor.field("url"), "page")
    group = pins.sharing_texts(editor.store, page, editor.field("query"))
    stored = {"notice": group[0]["notice"], "link_title": group[0]["title"]}
    edited = editor.edited(stored)
    notice, title = (edited.field(name) if name in edited.form else None for name in stored)
    return editor.done(pins.pin(editor.store, page, [pin["query"] for pin in group], notice, title))


@router.post("/unpin")
def unpin(editor: LoggedIn) -> Response:
    page = _target(editor, editor.field("url"), "page")
    changes = pins.unpin(editor.store, page, [editor.field("query")])
    for change in changes[:-1]:  # A page that has moved may have pins under each of its addresses.
        journal.enter(editor.store, editor.session["user"], change)
    return editor.done(changes[-1])


def _corrections(rule: ResultRule) -> dict[str, object]:
    """As the form shows them."""
    edits = rule.get("edits", {})
    shown = {name: edits.get(name) for name in Edits.__annotations__}
    return shown | {"topics": ", ".join(edits.get("topics", ())), "no_picture": edits.get("picture") == ""}


def _verdict(rule: ResultRule) -> str:
    return {True: "allow", False: "hold", None: ""}[rule.get("suitable")]


def _posted_target(editor: Editor) -> ResultRule:
    return _target(editor, editor.field("url"), editor.field("reach"))


def _target(editor: Editor, typed: str, reach: str) -> ResultRule:
    address(typed.strip().rstrip("*"))
    return results.target(editor.store, typed, _REACHES.get(reach))

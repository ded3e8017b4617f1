"""The editors' search, with what they can do to each result, and all that they have done."""

from typing import Annotated, cast

from fastapi import APIRouter, Query, Response

from kuhcrawl.errors import BadInput, EditorError
from kuhcrawl.model.moderation import Edits, Reach, ResultRule
from kuhcrawl.moderation import pins, results
from kuhcrawl.search import editorial, query, standing
from kuhcrawl.store import results as stored_results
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
        return editor.page("results", q=q, answer=answer)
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
        wider=results.wider_rules(editor.store, rule),
        document=editorial.indexed(editor.store, rule["_id"]),
        standing=standing.of_keys(editor.store, [rule["_id"]])[rule["_id"]],
        pins=stored_results.pins_of_key(editor.store, rule["_id"]),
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
        return editor.done(results.rank(editor.store, rule, _BOOSTS[decision]))
    if decision in _VERDICTS:
        return editor.done(results.judge(editor.store, rule, _VERDICTS[decision]))
    raise EditorError("Choose one of the buttons.")


@router.post("/edit")
def edit(editor: LoggedIn) -> Response:
    """An empty field takes its correction back."""
    typed = {
        "title": editor.field("title") or None,
        "description": editor.field("description") or None,
        "topics": editor.field("topics").split(",") if editor.field("topics") else None,
        "age": editor.number("age", 0, results.MAX_AGE),
        "picture": editor.address("picture") if editor.field("picture") else None,
    }
    if editor.field("no_picture"):
        typed["picture"] = ""
    if "picture" not in editor.form:  # The form has no such field while pictures are turned off.
        del typed["picture"]
    edits = cast(Edits, {name: value for name, value in typed.items() if value is not None})
    rule = _target(editor, editor.field("url"), "page")
    return editor.done(results.edit(editor.store, rule, edits, typed.keys() - edits.keys()))


@router.post("/pin")
def pin(editor: LoggedIn) -> Response:
    page = _target(editor, editor.field("url"), "page")
    queries = [line for line in editor.field("queries").splitlines() if line.strip()]
    return editor.done(pins.pin(editor.store, page, queries, editor.field("notice"), editor.field("link_title")))


@router.post("/unpin")
def unpin(editor: LoggedIn) -> Response:
    [change] = pins.unpin(editor.store, _target(editor, editor.field("url"), "page"), [editor.field("query")])
    return editor.done(change)


def _posted_target(editor: Editor) -> ResultRule:
    return _target(editor, editor.field("url"), editor.field("reach"))


def _target(editor: Editor, typed: str, reach: str) -> ResultRule:
    address(typed.strip().rstrip("*"))
    return results.target(editor.store, typed, _REACHES.get(reach))

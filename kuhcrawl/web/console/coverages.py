"""Adding, changing, refreshing, stopping and removing the sites that the engine is about."""

from fastapi import APIRouter, Response

from kuhcrawl.model.coverages import CoverageRecord
from kuhcrawl.moderation import coverages, removal
from kuhcrawl.policy.coverage import THRESHOLD, parse_every
from kuhcrawl.web.console.crawling import start_rounds
from kuhcrawl.web.console.editor import Editor, LoggedIn

router = APIRouter()


@router.post("/drill")
def add(editor: LoggedIn) -> Response:
    """An empty field leaves its setting as it is."""
    settings = _limits(editor)
    if name := editor.field("collection"):
        settings["collection"] = name
    added = coverages.add(editor.store, [editor.address("seed")], settings)
    return editor.done(added.change, see=start_rounds(editor, added.batch, asks_all=not settings))


@router.post("/submitted/accept")
def accept(editor: LoggedIn) -> Response:
    """The address came from a stranger, so it does not get the trust that an operator's has."""
    added = coverages.add(editor.store, [editor.address("url")], {}, trust=False)
    return editor.done(added.change, see=start_rounds(editor, added.batch))


@router.post("/sites/change")
def change(editor: LoggedIn) -> Response:
    """An empty limit is the usual one."""
    name = editor.field("scope")
    [row] = coverages.listed(editor.store, [coverages.get(editor.store, name)])
    edited = editor.edited({**row, "only": row["include"], "without": row["exclude"]})
    settings = _limits(edited)
    if "threshold" in edited.form:
        settings.setdefault("threshold", THRESHOLD)
    if "collection" in edited.form:
        settings["collection"] = edited.field("collection")
    if "only" in edited.form:
        settings["include"] = edited.field("only").split()
    if "without" in edited.form:
        settings["exclude"] = edited.field("without").split()
    done = coverages.change(editor.store, name, settings)
    if done.action == "unchanged" or not coverages.get(editor.store, name)["next_round"]:
        return editor.done(done)
    return editor.done(done, see=start_rounds(editor, coverages.ask_for_rounds(editor.store, [name])))


@router.post("/sites/refresh")
def refresh(editor: LoggedIn) -> Response:
    done, batch = coverages.refresh(editor.store, editor.field("scope"))
    return editor.done(done, see=start_rounds(editor, batch, asks_all=True))


@router.post("/sites/stop")
def stop(editor: LoggedIn) -> Response:
    return editor.done(coverages.stop(editor.store, editor.field("scope")))


@router.get("/sites/remove")
def ask_before_removing(editor: LoggedIn, scope: str = "") -> Response:
    return editor.page("site_removal", removal=removal.prepare(editor.store, scope))


@router.post("/sites/remove")
def remove(editor: LoggedIn) -> Response:
    planned = removal.prepare(editor.store, editor.field("scope"))
    return editor.done(removal.carry_out(editor.store, planned), to="/admin/sites")


def _limits(editor: Editor) -> CoverageRecord:
    settings = CoverageRecord()
    if threshold := editor.number("threshold", 1, 10**9):
        settings["threshold"] = threshold
    if every := editor.field("every"):
        settings["every_seconds"] = parse_every(every)
    return settings

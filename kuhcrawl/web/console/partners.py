"""Partners and their deliveries: upload, read, preview, approve, restore, demote, remove."""

from fastapi import APIRouter, Response

from kuhcrawl.catalogue import log_entries, review, sources, workbook
from kuhcrawl.errors import EditorError
from kuhcrawl.model import Document
from kuhcrawl.model.moderation import Change
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import listings, topics
from kuhcrawl.web.console import forms
from kuhcrawl.web.console.editor import Editor, LoggedIn, workbook_download
from kuhcrawl.web.site.pictures import icons

router = APIRouter(prefix="/partners")

_PAGE = "/admin/partners/show"


@router.get("")
def every(editor: LoggedIn) -> Response:
    return editor.page("partners", partners=sources.overview(editor.store))


@router.get("/show")
def show(editor: LoggedIn, name: str) -> Response:
    waiting = review.review(editor.store, name, editor.language)
    return editor.page("partner", partner=sources.describe(editor.store, name, editor.language), deliveries=waiting)


@router.get("/preview")
def preview(editor: LoggedIn, name: str, q: str = "", page: int = 1) -> Response:
    """Search the partner's listings as they would be after approval. Without words, list them all."""
    name = sources.require(editor.store, name)["_id"]
    answer = search(editor.store, Query(q=q, source=name, page=page, preview=True, signed_in=True))
    return editor.page("preview", name=name, q=q, answer=answer, icons=icons(editor.store, answer))


@router.get("/template")
def template(editor: LoggedIn) -> Response:
    return workbook_download("template", workbook.template(topics.expansions(editor.store).parents, editor.language))


@router.get("/export")
def export(editor: LoggedIn, name: str) -> Response:
    return workbook_download(name, workbook.export(editor.store, name, language=editor.language))


@router.post("/add")
def add(editor: LoggedIn) -> Response:
    name = sources.agree(editor.store, editor.field("name"), new=True)["name"]
    return editor.done(Change("source_added", name), to=_PAGE, name=name)


@router.post("/terms")
def terms(editor: LoggedIn) -> Response:
    """A secret that is left empty stays as it is, since the form never shows it."""
    before = sources.require(editor.store, editor.field("name"))
    edited = editor.edited(before)
    terms: Document = {
        "sites": edited.field("sites").replace(",", " ").split(),
        "url": edited.field("url"),
        "max_value": edited.number("max_value", 0, 100) if edited.field("max_value") else 100,
        "auto_publish": bool(edited.field("auto_publish")),
    }
    changed = {name: value for name, value in terms.items() if name in edited.form}
    icon = editor.upload("icon")[0] if editor.has_upload("icon") else None
    code, user, password = (editor.field(name) or None for name in ("code", "user", "password"))
    after = sources.agree(
        editor.store, before["_id"], new=False, icon=icon, code=code, user=user, password=password, **changed
    )
    secrets_or_icon = any((icon, code, user, password)) or "@" in edited.field("url")
    return editor.done(log_entries.agreed(before, after, secrets_or_icon=secrets_or_icon))


@router.post("/upload")
def upload(editor: LoggedIn) -> Response:
    body, file = editor.upload("file")
    table = editor.field("table") or None
    report = review.receive(editor.store, editor.field("name"), body, file, table, editor.language)
    return editor.done(log_entries.received(report))


@router.post("/approve")
def approve(editor: LoggedIn) -> Response:
    _check_deliveries(editor)
    delivery = editor.field("delivery") or None
    result = review.approve(editor.store, editor.field("name"), delivery, force=bool(editor.field("force")))
    return editor.done(log_entries.approved(result))


@router.post("/reject")
def reject(editor: LoggedIn) -> Response:
    discarded = review.reject(editor.store, editor.field("name"), editor.field("delivery") or None)
    return editor.done(log_entries.rejected(editor.field("name"), discarded))


@router.post("/recall")
def recall(editor: LoggedIn) -> Response:
    _check_deliveries(editor)
    waiting = review.recall(editor.store, editor.field("name"), [editor.field("table")])
    return editor.done(log_entries.recalled(waiting))


@router.post("/restore")
def restore(editor: LoggedIn) -> Response:
    table, delivery = editor.field("table") or None, editor.field("delivery") or None
    result = review.restore(editor.store, editor.field("name"), table, delivery)
    return editor.done(log_entries.restored(result))


@router.post("/demote")
def demote(editor: LoggedIn) -> Response:
    demoted = not editor.field("undo")
    before = sources.demote(editor.store, editor.field("name"), demoted)
    return editor.done(log_entries.demoted(before, demoted))


@router.post("/remove-table")
def remove_table(editor: LoggedIn) -> Response:
    result = review.remove_table(editor.store, editor.field("name"), editor.field("table"), editor.field("delivery"))
    return editor.done(log_entries.restored(result))


@router.post("/remove")
def remove(editor: LoggedIn) -> Response:
    if not editor.field("sure"):
        raise EditorError("Tick the box to confirm that the partner is to be removed.")
    name = sources.remove(editor.store, editor.field("name"))
    return editor.done(Change("source_removed", name), to="/admin/partners")


def _check_deliveries(editor: Editor) -> None:
    """A delivery that came after the page was opened must be neither published nor displaced unseen."""
    partner = sources.describe(editor.store, editor.field("name"))
    waiting = [delivery["_id"] for delivery in listings.find_deliveries(editor.store, partner["name"], "waiting")]
    forms.check_shown(editor.form, {"waiting": waiting, "discarded": partner["discarded"].get(editor.field("table"))})

"""The topic tree."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from kuhcrawl.catalogue import topic_changes, topics
from kuhcrawl.store.topics import expansions, set_aside
from kuhcrawl.web.console.editor import LoggedIn, workbook_download
from kuhcrawl.web.rendering import link

router = APIRouter()


@router.get("/topics")
def topic_tree(editor: LoggedIn) -> Response:
    terms = expansions(editor.store)
    return editor.page("topics", tree=list(topics.tree(terms)), word_count=len(terms.broader))


@router.get("/topics/export")
def export_topics(editor: LoggedIn) -> Response:
    return workbook_download("topics", topics.export(editor.store))


@router.post("/topics/import")
def import_topics(editor: LoggedIn) -> Response:
    """This changes nothing yet. The editor first sees what the table would change."""
    body, file = editor.upload("file")
    table = set_aside(editor.store, topics.read(editor.store, body, editor.language))
    return RedirectResponse(link(editor.request, "/admin/topics/changes", table=table, file=file), 303)


@router.get("/topics/changes")
def show_changes(editor: LoggedIn, table: str = "", file: str = "") -> Response:
    differences = topic_changes.compare(expansions(editor.store), topics.uploaded(editor.store, table))
    return editor.page("topic_changes", differences=differences, table=table, file=file)


@router.post("/topics/apply")
def apply_changes(editor: LoggedIn) -> Response:
    terms = topics.uploaded(editor.store, editor.field("table"))
    _, change = topics.adopt(editor.store, terms, editor.field("file")[:200])
    return editor.done(change, to="/admin/topics")


@router.post("/topics/add")
def add_topic(editor: LoggedIn) -> Response:
    return editor.done(topics.set_topic(editor.store, editor.field("topic"), editor.field("parent"), editor.language))

"""Words with the same meaning."""

from fastapi import APIRouter, Response

from kuhcrawl.catalogue import synonyms
from kuhcrawl.errors import EditorError
from kuhcrawl.extract.listing import fold
from kuhcrawl.model import LANGUAGES
from kuhcrawl.store.topics import expansions
from kuhcrawl.web.console.editor import Editor, LoggedIn

router = APIRouter()

_SHOWN = 50


@router.get("/synonyms")
def synonym_list(editor: LoggedIn, word: str = "") -> Response:
    """The newest come first, so an editor sees what was just added."""
    groups = [group for group in reversed(expansions(editor.store).synonyms) if fold(word) in fold(group.name)]
    return editor.page("synonyms", groups=groups[:_SHOWN], count=len(groups), word=word, stemmed=LANGUAGES)


@router.post("/synonyms/add")
def add_synonyms(editor: LoggedIn) -> Response:
    return editor.done(synonyms.add(editor.store, [editor.field("words")], _language(editor)), to="/admin/synonyms")


@router.post("/synonyms/remove")
def remove_synonyms(editor: LoggedIn) -> Response:
    return editor.done(synonyms.remove(editor.store, [editor.field("words")], _language(editor)))


def _language(editor: Editor) -> str:
    if editor.field("language") not in ("", *LANGUAGES):
        raise EditorError("Choose one of the languages in the list.")
    return editor.field("language")

"""What is held back from children, and the word lists that decide it."""

from pathlib import PurePath

from fastapi import APIRouter, Response

from kuhcrawl import charset
from kuhcrawl.moderation import children
from kuhcrawl.search.audience import HELD_FOR
from kuhcrawl.search.children import DEFAULT_WEIGHT
from kuhcrawl.store import word_lists
from kuhcrawl.web.console.editor import LoggedIn

router = APIRouter(prefix="/children")

_SHOWN = 50


@router.get("")
def review(editor: LoggedIn) -> Response:
    held = {reason: children.held(editor.store, reason, _SHOWN) for reason in HELD_FOR}
    return editor.page("children", held=held, lists=word_lists.every(editor.store), weight=DEFAULT_WEIGHT)


@router.post("/import")
def import_list(editor: LoggedIn) -> Response:
    body, file = editor.upload("file")
    text, _ = charset.decode(body)
    weight = editor.number("weight", -children.MAX_WEIGHT, children.MAX_WEIGHT)
    name = PurePath(file).stem[: children.MAX_NAME]
    return editor.done(children.import_list(editor.store, name, text, DEFAULT_WEIGHT if weight is None else weight))


@router.post("/remove")
def remove_list(editor: LoggedIn) -> Response:
    return editor.done(children.remove_list(editor.store, editor.field("name")))

"""What is held back from children, the word lists that decide it, and the help for a child in distress."""

from pathlib import PurePath

from fastapi import APIRouter, Response

from kuhcrawl import charset
from kuhcrawl.model.moderation import Change
from kuhcrawl.moderation import children, helpline
from kuhcrawl.search import distress
from kuhcrawl.search.audience import HELD_FOR
from kuhcrawl.search.children import DEFAULT_WEIGHT
from kuhcrawl.store import word_lists
from kuhcrawl.web.console.editor import LoggedIn

router = APIRouter(prefix="/children")

_SHOWN = 50
_MAX_EDITED = 1000  # A longer list is changed by importing its file again.


@router.get("")
def review(editor: LoggedIn) -> Response:
    store, changed = editor.store, children.changed_subjects(editor.store)
    held = {reason: children.held(store, reason, _SHOWN) for reason in HELD_FOR if reason != "changed"}
    lists = word_lists.every(store)
    short = [each["_id"] for each in lists if len(each["weights"]) <= _MAX_EDITED]
    return editor.page(
        "children",
        held=held,
        changed=(len(changed), changed[:_SHOWN]),
        lists=lists,
        lines={name: children.lines_of(store, name) for name in short},
        weight=DEFAULT_WEIGHT,
        distress=distress.settings(store),
        distress_notice=distress.NOTICES.get(editor.language, distress.NOTICES["en"]),
    )


@router.post("/helpline")
def set_helpline(editor: LoggedIn) -> Response:
    edited = editor.edited({language: each["helpline"] for language, each in distress.settings(editor.store).items()})
    return editor.done(helpline.set_helplines(editor.store, {name: edited.field(name) for name in edited.form}))


@router.post("/phrases")
def set_phrases(editor: LoggedIn) -> Response:
    language = editor.field("language")
    in_force = distress.settings(editor.store).get(language)
    edited = editor.edited({"phrases": in_force["phrases"]} if in_force else {})
    if "phrases" not in edited.form:
        return editor.done(Change("unchanged"))
    return editor.done(helpline.set_phrases(editor.store, language, edited.field("phrases")))


@router.post("/edit")
def edit_list(editor: LoggedIn) -> Response:
    name = editor.field("name")
    edited = editor.edited({"words": children.lines_of(editor.store, name)})
    if "words" not in edited.form:
        return editor.done(Change("unchanged", name))
    return editor.done(children.import_list(editor.store, name, edited.field("words")))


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

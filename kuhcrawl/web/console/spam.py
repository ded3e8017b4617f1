"""What is kept out as spam, and editors' verdicts on it."""

from fastapi import APIRouter, Response

from kuhcrawl.moderation import spam
from kuhcrawl.store import spam as stored_spam
from kuhcrawl.web.console.editor import LoggedIn

router = APIRouter(prefix="/spam")

_SHOWN = 100
_IS_SPAM = {"spam": True, "fine": False}


@router.get("")
def flagged(editor: LoggedIn) -> Response:
    return editor.page("spam", flagged=stored_spam.flagged(editor.store, None, _SHOWN))


@router.post("")
def verdict(editor: LoggedIn) -> Response:
    """An empty verdict withdraws the former one."""
    is_spam = _IS_SPAM.get(editor.field("verdict"))
    outcome = spam.give(editor.store, editor.address("url"), is_spam, bool(editor.field("whole_site")))
    return editor.done(outcome.change)

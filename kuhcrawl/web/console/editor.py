"""What every console page starts from: a logged-in editor and, for a POST, a form that is proven to be theirs."""

import hmac
import logging
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData, UploadFile

from kuhcrawl import urls
from kuhcrawl.errors import BadInput, EditorError, KuhcrawlError
from kuhcrawl.extract.catalogue import table
from kuhcrawl.model.moderation import Change, Notice, Session
from kuhcrawl.moderation import journal, wording
from kuhcrawl.policy import reasons
from kuhcrawl.store import Store, users
from kuhcrawl.web import languages
from kuhcrawl.web.access import TheCaller, caller, csrf_token, form_page, to_login
from kuhcrawl.web.console import forms
from kuhcrawl.web.guard import COOKIE, MAX_FORM_BYTES, read_form
from kuhcrawl.web.rendering import TheStore, link, render

logger = logging.getLogger(__name__)

MAX_UPLOAD_BYTES = table.MAX_BYTES + MAX_FORM_BYTES


def check_csrf(request: Request, form: FormData) -> None:
    cookie = request.cookies.get(COOKIE, "")
    foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")  # A sibling host can plant cookies.
    if foreign or not cookie or not hmac.compare_digest(forms.text(form, "csrf").encode(), csrf_token(cookie).encode()):
        raise HTTPException(403)


def address(typed: str) -> str:
    """The URL that an editor means."""
    try:
        return urls.parse_typed(typed)
    except BadInput:
        raise EditorError(
            "That is not a web address. Write it like example.org or https://example.org/feed.xml."
        ) from None


def translated(request: Request, error: KuhcrawlError) -> str:
    """The error in the editor's language. One that is not worded for editors loses its sentences about commands."""
    if isinstance(error, EditorError):
        return languages.translations(languages.interface(request)).gettext(error.sentence) % error.values
    sentences = re.split(r"(?<=\.) ", str(error))
    return " ".join(sentence for sentence in sentences if "`" not in sentence) or sentences[0]


def workbook_download(name: str, content: bytes) -> Response:
    disposition = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}.xlsx"}
    return Response(content, 200, disposition, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")


@dataclass
class Editor:
    """One request of a logged-in editor: the form that came with it, and the ways to answer."""

    request: Request
    store: Store
    session: Session
    form: FormData

    @property
    def language(self) -> str:
        return languages.interface(self.request)

    def field(self, name: str) -> str:
        return forms.text(self.form, name).strip()

    def edited(self, stored: Mapping[str, object]) -> "Editor":
        """The same request, with only those fields in its form that are to be saved. `stored` has their values now."""
        return replace(self, form=forms.edited(self.form, stored))

    def address(self, name: str) -> str:
        return address(self.field(name))

    def number(self, name: str, least: int, most: int, kind: type[int] | type[float] = int) -> Any:
        """None for an empty field."""
        if not (typed := self.field(name).replace(",", ".")):
            return None
        with suppress(ValueError):
            if least <= kind(typed) <= most:
                return kind(typed)
        raise EditorError(
            "“%(typed)s” does not fit here. Give a number from %(least)s to %(most)s.",
            typed=typed[:50],
            least=least,
            most=most,
        )

    def has_upload(self, name: str) -> bool:
        return bool(getattr(self.form.get(name), "filename", None))

    def upload(self, name: str) -> tuple[bytes, str]:
        """The content and the name of an uploaded file."""
        file = self.form.get(name)
        if not isinstance(file, UploadFile) or not file.filename:
            raise EditorError("No file was sent. Choose one first.")
        return file.file.read(), file.filename

    def page(self, name: str, /, **values: Any) -> Response:
        if notice := self.session.get("notice"):
            users.set_notice(self.store, self.session, None)
        values |= {"editor": self.session["user"], "csrf": caller(self.request).csrf, "notice": notice or {}}
        values["refill"] = forms.Refill(notice.get("typed", {}) if notice else {})
        return render(self.request, f"console/{name}.html", wording=wording, describe_reason=_reason, **values)

    def done(self, change: Change, *, to: str = "", see: str = "", **parameters: str) -> Response:
        """Log a change and confirm it, on the page `to` or else on the one that the form was on.

        The confirmation offers to undo the change if that can be done, and links to the address `see` if there is one.
        """
        entry_id, caveats, obstacle = journal.enter(self.store, self.session["user"], change)
        notice = Notice(action=change.action, subject=change.subject, fields=change.fields, link=see)
        notice["caveats"] = [caveat.sentence(languages.translations(self.language).gettext) for caveat in caveats]
        if obstacle:
            logger.warning("A change is not searchable yet: %s", obstacle)
            notice["unsearchable"] = True
            to, parameters = "/admin/log", {}  # The page that the form was on may need the index too.
        if change.undo:
            notice["entry"] = entry_id
        users.set_notice(self.store, self.session, notice)
        return RedirectResponse(link(self.request, to, **parameters) if to else self._back(), 303)

    def failed(self, error: KuhcrawlError) -> Response:
        """Return to the form, with the reason and with what was typed. A page that cannot be shown says why."""
        if self.request.method != "POST":
            response = self.page("base", problem=translated(self.request, error))
            response.status_code = 400
            return response
        notice = Notice(error=translated(self.request, error), typed=forms.typing(self.form))
        users.set_notice(self.store, self.session, notice)
        return RedirectResponse(self._back(), 303)

    def _back(self) -> str:
        return form_page(self.request) or "/admin"


def _reason(code: str) -> str:
    """Why a URL was refused or has failed, without a remedy that needs a command."""
    return "; ".join(part for part in reasons.describe(code).split("; ") if "`" not in part)


def _check_form(request: Request, form: FormData) -> None:
    try:
        check_csrf(request, form)
    except HTTPException:
        if form_page(request):  # It is from a former session, and the editor has logged in again in another tab.
            raise to_login(request) from None
        raise


async def _logged_in(request: Request, store: TheStore, user: TheCaller) -> AsyncIterator[Editor]:
    if not (user.session and user.is_editor):
        raise to_login(request)
    form = await read_form(request, MAX_UPLOAD_BYTES) if request.method == "POST" else FormData()
    try:
        editor = Editor(request, store, user.session, form)
        if request.method == "POST":
            _check_form(request, form)
        request.state.editor = editor  # The error handler answers through it.
        yield editor
    finally:
        await form.close()


LoggedIn = Annotated[Editor, Depends(_logged_in)]

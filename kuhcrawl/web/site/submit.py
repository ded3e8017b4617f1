"""The form by which anyone suggests a site or a feed. Its answer says what will really happen."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import FormData

from kuhcrawl import urls
from kuhcrawl.errors import BadInput, Refused
from kuhcrawl.feeds import pings
from kuhcrawl.feeds.triage import triage
from kuhcrawl.net.addresses import HostsFile, is_private, literal
from kuhcrawl.search import standing
from kuhcrawl.search.audience import UNAPPROVED, Audience
from kuhcrawl.search.query import lookup
from kuhcrawl.store import Store, feeds
from kuhcrawl.web.announce import announcing
from kuhcrawl.web.guard import read_form
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import render

router = APIRouter()

_STATUS = {"not_an_address": 400, "private": 400, "refused": 403, "busy": 429}
_LABEL = r"(?!-)[a-z0-9_-]{1,63}(?<!-)"
_PUBLIC_NAME = re.compile(rf"(?:{_LABEL}\.)+(?:[a-z]{{2,63}}|xn--{_LABEL})\.?")
_HAS_USER = re.compile(r"(?:[a-z]+://)?[^/?#]*@", re.IGNORECASE)


async def _form(request: Request) -> FormData:
    return await read_form(request)


@router.get("/submit", **described("The form to suggest a site"))
def form(request: Request, url: str = "") -> Response:
    return render(request, "submit.html", url=url)


@router.post("/submit", **described("Suggest a site"))
def submit(request: Request, sent: Annotated[FormData, Depends(_form)], url: str = "") -> Response:
    typed = str(sent.get("url", url))
    accepted = None
    try:
        store = announcing.admit(request)
        accepted = _address(typed)
        outcome = _take(store, accepted)
    except BadInput:
        outcome = "not_an_address"
    except Refused:
        outcome = "busy"
    status = _STATUS.get(outcome, 200)
    if status == 200:
        return render(request, "submit.html", outcome=outcome, accepted=accepted)
    return render(request, "submit.html", status, outcome=outcome, url=typed)


def _address(typed: str) -> str:
    """A browser would open an e-mail address or a doubled `https://`, but not at the site that was meant."""
    url = announcing.address(typed)
    host = urls.host(url)
    is_named = literal(host) or host == "localhost" or _PUBLIC_NAME.fullmatch(host)
    if not is_named or _HAS_USER.match(typed.strip()):
        raise BadInput(f"{typed[:200]!r} is not a web address.")
    return url


def _take(store: Store, url: str) -> str:
    """Queue the address if it may be, and return the word for what has happened."""
    config = store.config
    host = urls.host(url)
    # A name that leads to a private address is stopped when it is fetched.
    if is_private(literal(host) or host) and not config.allow_private and not HostsFile(config.hosts_file).get(host):
        return "private"
    [judged] = triage(store, [url])
    if judged.verdict == "refused":
        return "refused"
    key = urls.key(url)
    known = lookup(store, url) or any(feed["state"] == "live" for feed in feeds.find(store, [key]).values())
    pings.serve(store, [judged])
    lacking = standing.of_keys(store, [key])[key].limits & {UNAPPROVED}
    if judged.verdict == "unknown" or lacking - Audience.of(config).allowed_limits:
        pings.suggest(store, url, anew=True)
        return "review"
    if config.open_pings and lacking:  # The editors may want to block what has come in like this.
        pings.suggest(store, url, anew=True)
    return "known" if known else "queued"

"""The pages of help, and the files that describe the site to programs."""

import re

from fastapi import APIRouter, Request, Response

from kuhcrawl import urls
from kuhcrawl.config import PRODUCT_TOKEN
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import render

router = APIRouter()


@router.get("/help", **described("Search tips"))
def tips(request: Request) -> Response:
    return render(request, "help.html")


@router.get("/bot", **described("What site owners should know of the crawler"))
def bot(request: Request) -> Response:
    contact = request.app.state.store.config.contact
    return render(request, "bot.html", token=PRODUCT_TOKEN, contact_link=_contact_link(contact))


@router.get("/api", **described("The API, described for people"))
def api_reference(request: Request) -> Response:
    return render(request, "api.html", paths=request.app.openapi()["paths"])


@router.get("/opensearch.xml", **described("Add this search to a browser", "application/opensearchdescription+xml"))
def opensearch(request: Request) -> Response:
    return render(request, "opensearch.xml", 200, "application/opensearchdescription+xml")


@router.get("/robots.txt", **described("Rules for other crawlers", "text/plain"))
def robots(request: Request) -> Response:
    return render(request, "robots.txt", 200, "text/plain", token=PRODUCT_TOKEN)


def _contact_link(contact: str) -> str | None:
    """The link for a contact that holds a web or an e-mail address, also beside a name."""
    if web := re.search(r"https?://[^\s<>()]+", contact):
        return urls.resolve(web[0], keep_fragment=True)
    mail = re.search(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", contact)
    return f"mailto:{mail[0]}" if mail else None

"""What is new: the latest posts, and the Atom feed of any search."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from kuhcrawl.search.filters import POSTS
from kuhcrawl.search.query import search
from kuhcrawl.search.request import MAX_PAGE_SIZE
from kuhcrawl.search.wording import read
from kuhcrawl.store import Store
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import TheStore, link, render
from kuhcrawl.web.site.api import Asked, Parameters
from kuhcrawl.web.site.pictures import icons

router = APIRouter()

ATOM = "application/atom+xml"
_CHOICES = {"lang", "collection", "age", "size"}  # The page of results shows all other parameters.


@router.get("/latest", **described("The latest posts"))
def latest(request: Request, store: TheStore, asked: Asked) -> Response:
    chosen, of_posts = asked.chosen(), {"category": asked.category or POSTS, "sort": "date"}
    if chosen.keys() - _CHOICES:
        return RedirectResponse(link(request, "/search", **of_posts | chosen), 303)
    query = asked.query(request, **of_posts)
    answer = search(store, query)

    # A choice narrows its own facet, so the others that it could be exchanged for are counted without it.
    of_any_language = search(store, replace(query, lang=None, size=1)) if query.lang else answer
    of_any_collection = search(store, replace(query, collection=None, size=1)) if query.collection else answer
    offered = {"lang": of_any_language["facets"]["language"], "collection": of_any_collection["facets"]["collection"]}
    return render(
        request,
        "latest.html",
        answer=answer,
        chosen=chosen,
        implied=of_posts,
        offered=offered,
        icons=icons(store, answer),
    )


@router.get("/latest.atom", **described("The latest posts as a feed", ATOM))
def latest_feed(request: Request, store: TheStore, asked: Asked) -> Response:
    return _feed(request, store, asked, "/latest", category=asked.category or POSTS)


@router.get("/search.atom", **described("Results as a feed", ATOM))
def alert(request: Request, store: TheStore, asked: Asked) -> Response:
    return _feed(request, store, asked, "/search")


def _feed(request: Request, store: Store, asked: Parameters, page: str, **changes: str) -> Response:
    """Nobody is there to see a note on a correction or a partial match, so a feed has neither.

    A reader polls for ever, so the query is not counted for the editors.
    """
    size = asked.size if request.query_params.get("size") else MAX_PAGE_SIZE
    query = asked.query(request, exact=True, sort=asked.sort or "date", dates_undated=True, size=size, **changes)
    named = {"chosen": asked.chosen(), "in_force": asked.in_force(), "linked_address": read(asked.q).linked_address}
    return render(request, "results.xml", 200, ATOM, answer=search(store, query), page=page, **named)

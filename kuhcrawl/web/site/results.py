"""The page of results, and the click on a related topic."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from kuhcrawl.model.search import Answer
from kuhcrawl.search.filters import moment_of
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.wording import read
from kuhcrawl.store import Store
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import TheStore, link, render
from kuhcrawl.web.site import maps
from kuhcrawl.web.site.api import Asked, Parameters, ask, first_rank
from kuhcrawl.web.site.pictures import icons

router = APIRouter()

_NO_SEARCH = {"sort", "radius_km", "size", "spellcheck", "exact"}  # Alone they ask for nothing, but for sort=date.


class _Click(Parameters):
    """A search, and the related topic or mere keyword that was clicked in its results."""

    add_topic: str = ""
    add_word: str = ""
    mode: str = "narrow"


@router.get("/search", **described("A page of results"))
def results(request: Request, store: TheStore, asked: Asked) -> Response:
    if not asked.chosen().keys() - _NO_SEARCH and asked.sort != "date":
        return RedirectResponse(link(request, "/"), 303)
    answer = ask(request, store, asked)
    query = asked.query(request)
    days = _days(query)
    return render(
        request,
        "results.html",
        answer=answer,
        first_rank=first_rank(asked, answer),
        chosen=asked.chosen(),
        in_force=asked.in_force(),
        exclusions=list(_exclusions(query.q)),
        linked_address=read(query.q).linked_address,
        has_places=_has_places(store, query, answer),
        icons=icons(store, answer),
        days=days,
        radius_km=query.radius_km,
        centre=maps.name_of_centre(store, query),
        nearest=maps.nearest_places(store, query, answer["hits"]),
        mistake=_mistake(query, days),
    )


@router.get("/search/related", **described("Go on to a related search"))
def related(request: Request, store: TheStore, click: Annotated[_Click, fastapi.Query()]) -> Response:
    if click.mode == "new":
        return RedirectResponse(link(request, "/search", topic=click.add_topic, q=click.add_word), 303)
    asked = Parameters(**click.model_dump(exclude_defaults=True))
    return RedirectResponse(
        link(request, "/search", **asked.chosen() | _narrowing(store, asked.query(request), click)), 303
    )


def _narrowing(store: Store, query: Query, click: _Click) -> dict[str, Any]:
    """The parameters that add the clicked topic or word, so that no result comes that the search did not have."""
    before = search(store, query)
    q, word = before["searched_for"], click.add_word
    was_relaxed = before["only_relaxed"] or read(q).is_question
    ways: list[dict[str, Any]] = []
    if click.add_topic:
        ways.append({"q": q, "topic": [*click.topic, click.add_topic]})
    else:
        # A relaxed match need not have a loose word, so one more would only bring further results.
        if not was_relaxed and not read(f"{q} {word}").is_question:
            ways.append({"q": f"{q} {word}".strip()})
        ways.append({"q": f'"{word}" {q}'.strip()})
    for way in ways:
        after = search(store, replace(query, **way))
        is_mended = after["searched_for"] != way["q"] or (after["only_relaxed"] and not was_relaxed)
        if after["total"] <= before["total"] and not is_mended:
            return way
    return ways[-1] | {"exact": True}


def _has_places(store: Store, query: Query, answer: Answer) -> bool:
    """Whether any result has a place, also one on a later page."""
    if answer["facets"]["has_place"] or any(hit["places"] for hit in answer["hits"]):
        return True
    is_uncounted = answer["pages"] > 1 and not answer["facets"]["site"]
    return is_uncounted and bool(search(store, replace(query, has_place=True, page=1))["total"])


def _exclusions(typed: str) -> Iterator[tuple[str, str]]:
    """What each minus sign leaves out, and the query without it."""
    for piece in read(typed).unwanted:
        start, end = piece.span
        yield typed[start + 1 : end], f"{typed[:start].strip()} {typed[end:].strip()}".strip()


def _days(query: Query) -> dict[str, str]:
    """`since` and `until` as ISO dates. A date field shows no other form, though a search also takes a year."""
    given = {"since": query.since, "until": query.until}
    return {name: moment_of(day, is_first=name == "since").date().isoformat() for name, day in given.items() if day}


def _mistake(query: Query, days: dict[str, str]) -> str | None:
    """Why this search could find nothing in any index."""
    wording = read(query.q)
    if len(days) == 2 and days["since"] > days["until"]:
        return "dates_reversed"
    if not query.q.strip() or wording.wanted:
        return None
    return "only_minus" if wording.unwanted else "no_words"

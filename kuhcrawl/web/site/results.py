"""The page of results, its feed, and the click on a related topic."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Annotated

import fastapi
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from kuhcrawl.search.conditions import Between
from kuhcrawl.search.filters import FILTERS, OWN_FIELD
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.request import filters
from kuhcrawl.search.wording import read
from kuhcrawl.store import Store
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import TheStore, link, render
from kuhcrawl.web.site import maps
from kuhcrawl.web.site.api import Asked, Parameters, ask
from kuhcrawl.web.site.pictures import icons

router = APIRouter()

_NO_SEARCH = {"sort", "radius_km", "size", "spellcheck"}  # Alone they ask for nothing, but for sort=date.
_EPOCH = datetime.fromtimestamp(0, UTC)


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
    days = _days(store, query)
    return render(
        request,
        "results.html",
        answer=answer,
        chosen=asked.chosen(),
        in_force=list(_filters_in_force(asked)),
        exclusions=list(_exclusions(query.q)),
        icons=icons(store, answer),
        days=days,
        radius_km=query.radius_km,
        centre=maps.name_of_centre(store, query),
        nearest=maps.nearest_places(store, query, answer["hits"]),
        mistake=_mistake(query, days),
    )


@router.get("/search/related", **described("Go on to a related search"))
def related(request: Request, click: Annotated[_Click, fastapi.Query()]) -> Response:
    chosen = {} if click.mode == "new" else Parameters(**click.model_dump(exclude_defaults=True)).chosen()
    if click.add_topic:
        chosen["topic"] = [*chosen.get("topic", ()), click.add_topic]
    elif click.add_word:
        before = chosen.get("q", "")
        chosen["q"] = f"{before} {click.add_word}".strip()
        if before and read(chosen["q"]).is_question:  # A question's results need not have all its words.
            chosen["q"] = f'"{click.add_word}" {before}'
    return RedirectResponse(link(request, "/search", **chosen), 303)


@router.get("/search.atom", **described("Results as a feed", "application/atom+xml"))
def results_feed(request: Request, store: TheStore, asked: Asked) -> Response:
    """Newest first unless asked otherwise. A reader polls for ever, so an empty answer is not counted."""
    answer = search(store, asked.query(request, sort=asked.sort or "date"))
    return render(request, "results.xml", 200, "application/atom+xml", answer=answer, chosen=asked.chosen())


def _filters_in_force(asked: Parameters) -> Iterator[tuple[str, object]]:
    """Each chosen value with the name of its filter."""
    names = {row.name for row in FILTERS}
    for name, value in asked.chosen().items():
        if name in names or name.startswith(OWN_FIELD):
            yield from ((name, one) for one in (value if isinstance(value, list) else [value]))


def _exclusions(typed: str) -> Iterator[tuple[str, str]]:
    """What each minus sign leaves out, and the query without it."""
    for piece in read(typed).unwanted:
        start, end = piece.span
        yield typed[start + 1 : end], f"{typed[:start].strip()} {typed[end:].strip()}".strip()


def _days(store: Store, query: Query) -> dict[str, str]:
    """`since` and `until` as ISO dates. A date field shows no other form, though a search also takes a year."""
    days = {}
    for name, conditions in filters(query, store.config).items():
        if name in ("since", "until") and isinstance(span := conditions[0], Between):
            seconds = span.low if name == "since" else span.high
            days[name] = (_EPOCH + timedelta(seconds=seconds)).date().isoformat()
    return days


def _mistake(query: Query, days: dict[str, str]) -> str | None:
    """Why this search could find nothing in any index."""
    wording = read(query.q)
    if len(days) == 2 and days["since"] > days["until"]:
        return "dates_reversed"
    if not query.q.strip() or wording.wanted:
        return None
    return "only_minus" if wording.unwanted else "no_words"

"""The searches from which editors learn what is missing."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

from kuhcrawl.errors import BadInput, EditorError, Unreachable
from kuhcrawl.extract.vocabulary import starter
from kuhcrawl.model.moderation import Change
from kuhcrawl.model.queries import QueryCount, QueryKind
from kuhcrawl.search import editorial
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.text import words
from kuhcrawl.store import Store, queries, topics

TITLES: dict[QueryKind, str] = {
    "empty": "Searches that found nothing",
    "relaxed": "Searches that found only some of their words",
    "unclicked": "Searches whose results are seldom clicked",
    "frequent": "The most frequent searches",
}
MAX_TRIED = 50  # So many searches of a list are made again, to see whether they are mended.


def overview(store: Store, limit: int, least: int = 1, since: date | None = None) -> dict[QueryKind, list[QueryCount]]:
    """The searches that were asked at least so many times. Those that went wrong say whether they are `mended`."""
    lists = {kind: queries.commonest(store, kind, limit, least, since) for kind in TITLES}
    for asked in lists["unclicked"]:
        asked["mended"] = _was_worked_on(store, asked["_id"])
    with suppress(Unreachable):  # The lists need no search engine.
        for asked in (*lists["empty"][:MAX_TRIED], *lists["relaxed"][:MAX_TRIED]):
            asked["mended"] = _is_found(store, asked)
    return lists


def tick_off(store: Store, query: str) -> Change:
    """It is listed again when it next goes wrong. The log does not name it, since that is kept longer than queries."""
    if not queries.tick_off(store, query):
        raise EditorError("That search is not on the list.")
    return Change("miss_forgotten")


def _is_found(store: Store, asked: QueryCount) -> bool:
    """Whether it has a full match now, in the language and for the age that it was asked with."""
    query = Query(asked["_id"], size=1, signed_in=store.config.private, **asked.get("filters", {}))
    try:
        answer = search(replace(store, config=replace(store.config, rerank=False)), query)
    except BadInput:  # Its language may have been closed since.
        return False
    return bool(answer["total"]) and not answer["only_relaxed"]


def _was_worked_on(store: Store, query: str) -> bool:
    """Whether editors have pinned a page to it, or have given some of its words a synonym."""
    typed = words.split(query)
    added = set(topics.expansions(store).synonyms).difference(starter().synonyms)
    has_synonym = any(set(words.split(word)) <= set(typed) for group in added for word in group.words)
    return has_synonym or bool(editorial.pins_for(store, typed))

"""The settings of an index, and the stamp that says whether it still fits this code and this database."""

from functools import cache
from importlib.metadata import version

import orjson
from xxhash import xxh3_64_hexdigest

from kuhcrawl.search import health, meili, words
from kuhcrawl.store import Store, documents

ANALYSIS = 2  # Count up whenever the same facts give another search document. Every index then rebuilds itself.
FACETS = ("language", "topic", "category", "source", "country", "age", "year")
SETTINGS = {
    "searchableAttributes": ["head", "body", "muted", "typed", "sounds"],
    "filterableAttributes": [*FACETS, "analyser", "approved", "hosts", "date", "lat", "lon"],
    "sortableAttributes": ["date", "prior", "arrived"],
    "rankingRules": ["sort", "typo", "attribute", "prior:desc", "date:desc"],
    # Queries quote each term, which turns typos off. Only the search for a better spelling leaves them on.
    "typoTolerance": {"minWordSizeForTypos": {"oneTypo": 4, "twoTypos": 7}},
    "pagination": {"maxTotalHits": 2**31},  # It caps the counts too, from which we take a term's rarity.
    "faceting": {"maxValuesPerFacet": 40, "sortFacetValuesBy": {"*": "count"}},
}


def create(store: Store, index: str, build: str = "") -> None:
    """The stamp is kept as a stop word: so it moves with a swap, and is lost with the index."""
    tasks = [
        meili.enqueue(store, "POST", "/indexes", {"uid": index, "primaryKey": "id"}),
        meili.enqueue(store, "PATCH", f"/indexes/{index}/settings", SETTINGS | {"stopWords": [stamp(store, build)]}),
    ]
    meili.finish(store, tasks[1:])  # The first fails if the index is there, which is as good.


def is_current(store: Store) -> bool:
    """Whether the live index was built from this database, by this analysis and this version of Meilisearch."""
    try:
        found = meili.call(store, "GET", f"/indexes/{meili.live(store)}/settings/stop-words")
    except meili.Missing:
        return False
    return bool(found == [stamp(store, documents.build(store))])


def stamp(store: Store, build: str) -> str:
    return "stamp" + xxh3_64_hexdigest(orjson.dumps([ANALYSIS, _analysis(), health.ping(store), build]))


@cache
def _analysis() -> str:
    return xxh3_64_hexdigest(orjson.dumps([SETTINGS, words.LISTS, version("pystemmer"), version("wordfreq")]))

"""The fields of an index, and the stamp that says whether it still fits this code and this database."""

from functools import cache
from importlib.metadata import version

import orjson
from xxhash import xxh3_64_hexdigest

from kuhcrawl.config import Config
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.engines.engine import Schema
from kuhcrawl.search.filters import FILTERS, own_filters
from kuhcrawl.search.results import timeline
from kuhcrawl.search.text import words
from kuhcrawl.store import Store, index

ANALYSIS = 10  # Count up whenever the same facts give another search document. Every index then rebuilds itself.
# Queries filter by these too, though no searcher chooses them.
SCOPE_FIELDS = ("analyser", "approved", "held", "best_since", "best_until")


def schema_of(config: Config) -> Schema:
    filterable = {*SCOPE_FIELDS, *timeline.UNITS}
    for row in (*FILTERS, *own_filters(config.fields)):
        filterable |= {row.field, row.counted or row.field}
    return Schema(
        searchable=("typed", "telling", "sounds"),
        filterable=tuple(sorted(filterable)),
        sortable=("date", "prior", "arrived", "appeared"),
    )


def create(store: Store, name: str, build: str = "") -> None:
    engine_of(store).create(name, schema_of(store.config), stamp(store, build))


def is_current(store: Store) -> bool:
    """Whether the live index was built from this database, by this analysis and for this layout of the engine."""
    found = engine_of(store).stamp(live_index(store))
    return found is not None and found == stamp(store, index.build(store))


def stamp(store: Store, build: str) -> str:
    layout = engine_of(store).layout()
    parts = [ANALYSIS, _word_lists(), schema_of(store.config), layout, index.identity(store), build]
    return "stamp" + xxh3_64_hexdigest(orjson.dumps(parts))


@cache
def _word_lists() -> str:
    return xxh3_64_hexdigest(orjson.dumps([words.LISTS, version("pystemmer"), version("wordfreq")]))

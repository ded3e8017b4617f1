"""All results of a search, for an export. A search itself gives only the best thousand."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from kuhcrawl.errors import BadInput
from kuhcrawl.search import request
from kuhcrawl.search.conditions import Has
from kuhcrawl.search.index.merge import identifier
from kuhcrawl.search.plan import Plan, Selection
from kuhcrawl.search.planning import QueryPlanner
from kuhcrawl.search.request import Query
from kuhcrawl.search.results.snippets import key_of
from kuhcrawl.search.searcher import Searcher
from kuhcrawl.search.text import terms
from kuhcrawl.search.wording import read
from kuhcrawl.store import Store, facts
from kuhcrawl.store.topics import expansions

MAX_LISTED = 10_000  # OpenSearch lists no more for one question. Beyond that, every stored key is asked about.
_BATCH = 200


def all_keys(store: Store, query: Query) -> Iterator[str]:
    """The keys of the results that have all of the words as they were typed, in no particular order."""
    request.check(query, store.config)
    wording = read(query.q)
    if query.q.strip() and not (wording.wanted or wording.unwanted):
        raise BadInput(f"The query {query.q[:50]!r} has no word to search for.")
    filters = [*chain(*request.filters(query, store.config).values()), *wording.site_conditions()]
    searcher = Searcher.public(store, query.signed_in, filters).narrowed(filters)
    (everything,) = searcher.select([Selection(facets=("analyser",))])
    if not everything.total:
        return
    plan = QueryPlanner(wording, expansions(store), sorted(everything.facets["analyser"])).plan(wording.words)

    (likely,) = searcher.select([Selection(plan.matching, limit=MAX_LISTED, retrieve=("id", "key", "url"))])
    candidates = map(key_of, likely.documents) if likely.total <= MAX_LISTED else facts.all_keys(store)
    while batch := list(islice(candidates, _BATCH)):
        yield from _matching(searcher, plan, batch)


def _matching(searcher: Searcher, plan: Plan, keys: list[str]) -> list[str]:
    """One search reads only so much text for its phrases. If that was too little, each half is searched by itself."""
    among = Has(tuple(terms.mark("id", identifier(key)) for key in keys))
    results = searcher.find(replace(plan, conditions=(*plan.conditions, among), size=len(keys), end=len(keys)))
    if results.total_is_exact or len(keys) == 1:
        return [key_of(hit.document) for hit in results.hits]
    half = len(keys) // 2
    return _matching(searcher, plan, keys[:half]) + _matching(searcher, plan, keys[half:])

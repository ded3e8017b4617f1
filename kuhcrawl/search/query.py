"""A search, from the query to the answer of the API: read, plan, find, mend, fuse, rerank, pin, show."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from kuhcrawl import urls
from kuhcrawl.model.pictures import PictureRecord
from kuhcrawl.model.search import Answer, Hit, SearchDocument
from kuhcrawl.search import barred, distress, editorial, pictures, request
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.conditions import Condition
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.filters import language_code
from kuhcrawl.search.index.merge import identifier
from kuhcrawl.search.plan import Match, Plan, Results
from kuhcrawl.search.planning import QueryPlanner
from kuhcrawl.search.request import MAX_RESULTS, Query
from kuhcrawl.search.results import facets, related, reranking, timeline, why
from kuhcrawl.search.results.hits import hits_of
from kuhcrawl.search.searcher import Searcher
from kuhcrawl.search.spelling import Speller, Spelling
from kuhcrawl.search.text import words
from kuhcrawl.search.wording import Wording, read
from kuhcrawl.store import Store, reaching_mongo
from kuhcrawl.store.topics import expansions

__all__ = ["Query", "lookup", "newest", "picture_of", "search", "topics"]


def search(store: Store, query: Query) -> Answer:
    # Read what was asked.
    request.check(query, store.config)
    wording = read(query.q)
    filters = tuple(chain(*request.filters(query, store.config).values()))
    is_browsing = bool(filters or query.sort == "date") and (bool(wording.unwanted) or not query.q.strip())

    with reaching_mongo():
        # A child in distress is not corrected, and is offered no answer or further topic beside the notice.
        help_notice = distress.notice(store, query.q)
        if help_notice:
            query = replace(query, spellcheck=False)

        sites = wording.site_conditions()
        searcher = Searcher.public(store, query.signed_in, [*filters, *sites]).narrowed(sites)
        if query.preview:
            searcher = searcher.with_preview(query.source)

        # Find the results, by their words and by their meaning.
        nothing = _Found(None, Results(), Spelling(query.q, wording.words))
        if query.like:
            found = _alike(searcher, query, wording, filters)
        else:
            found = _find(searcher, query, wording, filters) if wording.wanted or is_browsing else nothing
            if not help_notice:  # What is nearest in meaning to a wish to die is not what that child needs.
                found = _with_meaning(searcher, query, filters, found)

        # Let the model reorder the head. What the editors have decided goes before it.
        is_barred = editorial.is_barred(store, query.lang, wording.words, found.spelt.words)
        pins = editorial.pins_for(store, wording.words, found.spelt.words)
        plan, results, spelt, lacks_meaning = nothing if is_barred else found
        reranked = reranking.rerank(store, query, wording, spelt.searched_for, results.hits)
        results.hits = reranked.matches
        if pins and (is_barred or not (query.sort == "date" or query.exact)):
            editorial.put_first(results, plan, pins, searcher.narrowed(filters), wording, query.lang)

        # Show one page of it.
        start = (query.page - 1) * query.size
        page = results.hits[start : min(start + query.size, MAX_RESULTS)]
        hits = hits_of(store, page)
        if query.why:
            why.explain(store, page, hits)

        # Offer ways to go on.
        facets.drop_collections_outside(store, results.facets, [query.site] if query.site else wording.sites)
        further = [] if help_notice else related.related(results, page, hits, query, spelt.words)
        language = results.hits[0].document["analyser"] if results.hits else words.OTHER
        offered = barred.allowed(store, [*further, *filter(None, [spelt.did_you_mean])], language)

    return {
        "total": results.total,
        "total_is_exact": results.total_is_exact,
        "hits": hits,
        "answer": None if pins or help_notice else reranked.answer,  # Nothing may stand above the editors' choice.
        "by_words_alone": lacks_meaning or reranked.by_words_alone,
        "notices": [*filter(None, [help_notice]), *editorial.notices(pins)],
        "distress": bool(help_notice),
        "barred": is_barred,
        "related": [topic for topic in further if topic in offered][: related.MAX_RELATED],
        "facets": facets.shown(results.facets, query, results.total, store.config),
        "timeline": timeline.shown(results.facets, query),
        "searched_for": spelt.searched_for,
        "did_you_mean": spelt.did_you_mean if spelt.did_you_mean in offered else None,
        "relaxed": any(match.relaxed for match in page),
        "only_relaxed": bool(results.hits) and all(match.relaxed for match in results.hits),
        "page": query.page,
        "pages": math.ceil(min(results.total, MAX_RESULTS) / query.size),
    }


def newest(store: Store, query: Query) -> list[Hit]:
    """The newest results that the query's filters admit, without the cost of counting any."""
    filters = tuple(chain(*request.filters(query, store.config).values()))
    with reaching_mongo():
        searcher = Searcher.public(store, query.signed_in, filters)
        results = searcher.find(Plan(conditions=filters, by_date=True, end=query.size))
        return hits_of(store, results.hits[: query.size])


def lookup(store: Store, url: str, signed_in: bool = False) -> Hit | None:
    """The result with this URL, if the searcher may see it."""
    document = _shown_document(store, url, signed_in)
    return hits_of(store, [Match(document)])[0] if document else None


def picture_of(store: Store, url: str, signed_in: bool = False) -> PictureRecord | None:
    """The picture of the result with this URL, if the searcher may see it."""
    document = _shown_document(store, url, signed_in)
    return pictures.choose(store, [document]).get(document["id"]) if document else None


def topics(store: Store, lang: str | None = None, age: int | None = None, signed_in: bool = False) -> dict[str, int]:
    """The topics of the editors' tree and the most used other ones, each with its number of results."""
    filters = tuple(chain(*request.filters(Query(lang=lang, age=age), store.config).values()))
    with reaching_mongo():
        searcher = Searcher.public(store, signed_in, filters).narrowed(filters)
        return facets.all_topics(searcher.count_all, list(expansions(store).parents))


class _Found(NamedTuple):
    plan: Plan | None
    results: Results
    spelt: Spelling
    lacks_meaning: bool = False  # It was wanted, but the model or the vectors were not there.


def _find(searcher: Searcher, query: Query, wording: Wording, filters: tuple[Condition, ...]) -> _Found:
    """Find what was typed. Each further step is taken only if it is needed."""
    spelt, languages = Spelling(query.q, wording.words), searcher.languages
    plan = _plan(searcher, query, wording, spelt.words, filters)
    results = searcher.find(plan)

    # The index has documents in a language that no search has met before.
    if query.q and searcher.languages != languages:
        plan = _plan(searcher, query, wording, spelt.words, filters)
        results = searcher.find(plan)

    if query.exact:
        return _Found(plan, results, spelt)

    # No document has some name with hyphens. One of its parts may be misspelt.
    if (apart := wording.taken_apart(results.unknown_words)) != wording:
        return _find(searcher, query, apart, filters)

    # No document has some word.
    if query.spellcheck:
        lang = language_code(query.lang) if query.lang and not filters else None  # No count may depend on a filter.
        spelt = Speller(searcher, wording, plan, results, lang).mend(query.q)
    if spelt.words != wording.words:
        plan = replace(_plan(searcher, query, wording, spelt.words, filters), frequencies=results.frequencies)
        results = searcher.find(plan)

    # No document has all words.
    if not results.total and not plan.relaxed and plan.can_be_relaxed:
        plan = replace(plan, relaxed="keywords", frequencies=results.frequencies)
        results = searcher.find(plan)

    # A word may be known in the index, but misspelt for what the filters admit.
    if not results.total and filters and wording.loose_words and query.spellcheck:
        found = _find(searcher.narrowed(filters), query, wording, ())
        found.results.facets.clear()  # A further filter would start anew, so no count can be promised.
        return found

    # The quotes in a question may only cite a name.
    if not results.total and wording.has_question_mark and (unquoted := wording.unquoted()) != wording:
        return _find(searcher, query, unquoted, filters)
    return _Found(plan, results, spelt)


def _with_meaning(searcher: Searcher, query: Query, filters: tuple[Condition, ...], found: _Found) -> _Found:
    if not (searcher.store.config.meaning and found.plan) or query.exact or found.plan.by_date:
        return found
    from kuhcrawl.search.meaning import fusion  # It loads numpy.

    plan = replace(found.plan, conditions=tuple(dict.fromkeys([*found.plan.conditions, *filters])))
    is_fused = fusion.fuse(searcher, plan, found.results, read(found.spelt.searched_for))
    return found._replace(lacks_meaning=not is_fused)


def _alike(searcher: Searcher, query: Query, wording: Wording, filters: tuple[Condition, ...]) -> _Found:
    """More like this. A page that the searcher may not see is treated like one that is not known."""
    from kuhcrawl.search.meaning import fusion

    plan = _plan(searcher, query, wording, wording.words, filters)
    document = _shown_document(searcher.store, query.like or "", query.signed_in)
    results = fusion.alike(searcher, plan, document) if document else Results()
    return _Found(plan, results or Results(), Spelling(query.q, wording.words), lacks_meaning=results is None)


def _plan(
    searcher: Searcher, query: Query, wording: Wording, searched: Sequence[str], filters: tuple[Condition, ...]
) -> Plan:
    plan = QueryPlanner(wording, expansions(searcher.store), searcher.languages).plan(searched)
    by_date = query.sort == "date"  # The newest page with one word of a question is no answer to it.
    is_question = wording.is_question and not by_date and not query.exact
    counted = [*facets.counted_fields(searcher.store.config).values(), *timeline.UNITS]
    return replace(
        plan,
        conditions=(*plan.conditions, *filters),
        relaxed="question" if is_question and plan.can_be_relaxed else "",
        facets=tuple(dict.fromkeys(counted)),
        by_date=by_date,
        date_field="appeared" if query.dates_undated else "date",
        size=query.size,
        end=min(max(query.page * query.size, reranking.CANDIDATES), MAX_RESULTS),
    )


def _shown_document(store: Store, url: str, signed_in: bool) -> SearchDocument | None:
    resolved = urls.resolve(url, keep_fragment=True)
    if not resolved:
        return None
    for key in dict.fromkeys([urls.key(resolved, keep_fragment=True), urls.key(resolved)]):
        document = engine_of(store).document(live_index(store), identifier(key))
        if document and Audience.of(store.config, signed_in).admits(document):
            return document
    return None

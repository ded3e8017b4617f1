"""A search, from the query to the answer of the API. `search` names each step, and each step has a module."""

import math
from collections import Counter
from dataclasses import replace
from itertools import chain

from kuhcrawl import urls
from kuhcrawl.model.pictures import PictureRecord
from kuhcrawl.model.search import Answer, Hit, SearchDocument
from kuhcrawl.search import barred, editorial, pictures, request
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.conditions import Condition
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.filters import language_code
from kuhcrawl.search.index.merge import identifier
from kuhcrawl.search.matching import Matcher, MatchSet
from kuhcrawl.search.ranking import Match
from kuhcrawl.search.request import MAX_RESULTS, Query, Wording
from kuhcrawl.search.results import facets, reranking, why
from kuhcrawl.search.results.hits import hits_of
from kuhcrawl.search.results.related import MAX_RELATED, own_words, related_topics
from kuhcrawl.search.scope import Searcher
from kuhcrawl.search.spelling import Speller, Spelling
from kuhcrawl.search.stemming import QueryStemmer
from kuhcrawl.search.text import words
from kuhcrawl.store import Store, reaching_mongo
from kuhcrawl.store.topics import expansions

__all__ = ["Query", "lookup", "picture_of", "search", "topics"]


def search(store: Store, query: Query) -> Answer:
    # Read what was asked.
    request.check(query, store.config)
    wording = request.read(query.q)
    chosen = request.filters(query, store.config)
    filters = tuple(chain(*chosen.values()))
    is_browsing = bool(chosen.keys() - {"lang"}) and (bool(wording.without) or not query.q.strip())

    with reaching_mongo():
        scope = Searcher.public(store, query.signed_in, [*filters, *wording.conditions()]).narrowed(
            wording.conditions()
        )
        if query.preview:
            scope = scope.with_preview(query.source)

        # Find the match set, and put it in order.
        found, spelt = MatchSet(), Spelling(query.q, wording.words)
        if wording.words or wording.sites or is_browsing:
            found, spelt = _find(scope, query, wording, filters)
        if not found.total and filters and wording.words:
            # Mending and relaxing have looked at the whole index. Let them look only at what the filters admit.
            found, spelt = _find(scope.narrowed(filters), query, wording, ())
            found.counts.clear()  # A further filter would start anew, so no count can be promised.
        if not found.total and wording.is_question and wording.phrases:
            # The quotes in a question may only cite a name.
            found, spelt = _find(scope, query, replace(wording, phrases=[]), filters)

        # Let the model reorder the head. What the editors have decided goes before it.
        is_barred = editorial.is_barred(store, query.lang, wording.words, spelt.words)
        pins = editorial.pins_for(store, wording.words, spelt.words)
        if is_barred:
            found, spelt = MatchSet(), Spelling(query.q, wording.words)
        reranked = reranking.rerank(store, query, wording, spelt.searched_for, found.matches)
        found.matches = reranked.matches
        if pins and (query.sort != "date" or is_barred):
            editorial.put_first(found, pins, scope.narrowed(filters), wording, query.lang)

        # Show one page of it.
        start = (query.page - 1) * query.size
        page = found.matches[start : min(start + query.size, MAX_RESULTS)]
        hits = hits_of(store, page)
        if query.why:
            why.explain(store, page, hits)

        # Offer ways to go on.
        chosen_topics = [query.topic] if isinstance(query.topic, str) else query.topic or []
        asked = [*spelt.words, *words.split(" ".join(chosen_topics))]
        documents = [match.document for match in page]
        related = related_topics(found.counts.get("topic", Counter()), found.total, documents, asked)
        if len(related) < MAX_RELATED:
            taken = words.split(" ".join(related))
            related += own_words(documents, [hit["snippet"] for hit in hits], [*asked, *taken])
        language = found.matches[0].document["analyser"] if found.matches else words.OTHER
        offered = barred.allowed(store, [*related, *filter(None, [spelt.did_you_mean])], language)

    return {
        "total": found.total,
        "hits": hits,
        "answer": None if pins else reranked.answer,  # Nothing may stand above the editors' choice.
        "by_words_alone": reranked.by_words_alone,
        "notices": editorial.notices(pins),
        "barred": is_barred,
        "related": [topic for topic in related if topic in offered][:MAX_RELATED],
        "facets": facets.shown(found.counts, query, found.total, store.config),
        "searched_for": spelt.searched_for,
        "did_you_mean": spelt.did_you_mean if spelt.did_you_mean in offered else None,
        "relaxed": any(match.relaxed for match in found.matches),
        "only_relaxed": bool(found.matches) and all(match.relaxed for match in found.matches),
        "page": query.page,
        "pages": math.ceil(min(found.total, MAX_RESULTS) / query.size),
    }


def lookup(store: Store, url: str, signed_in: bool = False) -> Hit | None:
    """The result with this URL, if the searcher may see it."""
    document = _shown_document(store, url, signed_in)
    return hits_of(store, [Match(document)])[0] if document else None


def picture_of(store: Store, url: str, signed_in: bool = False) -> PictureRecord | None:
    """The picture of the result with this URL, if the searcher may see it."""
    document = _shown_document(store, url, signed_in)
    return pictures.choose(store, [document]).get(document["id"]) if document else None


def _shown_document(store: Store, url: str, signed_in: bool) -> SearchDocument | None:
    resolved = urls.resolve(url, keep_fragment=True)
    if not resolved:
        return None
    for key in dict.fromkeys([urls.key(resolved, keep_fragment=True), urls.key(resolved)]):
        document = engine_of(store).document(live_index(store), identifier(key))
        if document and Audience.of(store.config, signed_in).admits(document):
            return document
    return None


def topics(store: Store, lang: str | None = None, age: int | None = None, signed_in: bool = False) -> dict[str, int]:
    """The topics of the editors' tree and the most used other ones, each with its number of results."""
    chosen = request.filters(Query(lang=lang, age=age), store.config)
    with reaching_mongo():
        scope = Searcher.public(store, signed_in).narrowed(chain(*chosen.values()))
        return facets.all_topics(scope, list(expansions(store).parents))


def _find(scope: Searcher, query: Query, wording: Wording, filters: tuple[Condition, ...]) -> tuple[MatchSet, Spelling]:
    """Stem the words, mend those that no document has, and match."""
    stemmer = QueryStemmer(scope, wording)
    stemmed = stemmer.stem(wording.words)
    spelt = Spelling(query.q, wording.words)
    if query.spellcheck:
        lang = language_code(query.lang) if query.lang and not filters else None  # No count may depend on a filter.
        spelt = Speller(scope, stemmer, stemmed, wording, lang).mend(query.q)
    if spelt.words != wording.words:
        stemmed = stemmer.stem(spelt.words)
    end = min(max(query.page * query.size, reranking.CANDIDATES), MAX_RESULTS)
    return Matcher(scope, stemmed, wording, filters, query.sort == "date").find(end), spelt

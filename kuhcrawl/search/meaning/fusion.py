"""One ranking of what the words have found and of what is near in meaning, and the pages that are like a result."""

import logging
import math
import time
from collections.abc import Mapping

import numpy

from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search import ranking
from kuhcrawl.search.conditions import Condition, Has, Not, any_of
from kuhcrawl.search.meaning.nearest import Floor, Nearness, NotFilled, Probe, vectors_of
from kuhcrawl.search.models.loading import EMBEDDER
from kuhcrawl.search.plan import Match, Plan, Results, Word, added, count_values
from kuhcrawl.search.results.snippets import key_of
from kuhcrawl.search.searcher import Searcher
from kuhcrawl.search.text import dictionary, terms, words
from kuhcrawl.search.wording import Wording
from kuhcrawl.store import facts, vectors

WEIGHT = 4.4  # What closeness counts for, where the best match by words counts for 1.
# The model knows words by their parts. So it takes a short or a made-up query for whatever is spelt a little like it.
QUESTION_FLOOR = Floor(0.17, 0.07, 0.46)
KEYWORDS_FLOOR = Floor(0.19, 0.08, 0.52)
UNKNOWN_WORDS_FLOOR = Floor(0.45, 0.03, 0.6)
ALIKE_FLOOR = Floor(0.17, 0.0, 0.17)
REST_SECONDS = 10  # After Redis has failed, no search waits for it for so long.

logger = logging.getLogger(__name__)
_failed_at: dict[object, float] = {}


def fuse(searcher: Searcher, plan: Plan, results: Results, wording: Wording) -> bool:
    """Add to the results what is near in meaning, and order them anew. Returns False if that cannot be done now.

    Keywords that have full matches find nothing more. If they are a single word or a name, their order stays too.
    """
    is_open = wording.is_question or bool(plan.relaxed) or not results.total
    is_name = bool(wording.names) and not wording.is_question
    if is_name or len(wording.loose_words) < (1 if is_open else 2):
        return True
    store = searcher.store
    if time.monotonic() < _failed_at.get(store, -math.inf) + REST_SECONDS:
        return False
    with EMBEDDER.borrow(store.config) as model:
        if model is None:
            return False
        probe = Probe(searcher, model.of_query(_text_of(wording)), model.unrelated)
    try:
        known = [match.document for match in results.hits]
        near = probe.find(_floor(plan, results, wording), _conditions(plan), known) if is_open else []
    except NotFilled:
        return False
    except KuhcrawlError as error:
        logger.warning("Search goes by words alone: %s", error)
        _failed_at[store] = time.monotonic()
        return False
    _merge(probe, plan, results, near)
    return True


def alike(searcher: Searcher, plan: Plan, document: SearchDocument) -> Results | None:
    """The results that are most like this one, among those that the plan matches. None if the model is not ready."""
    store = searcher.store
    with EMBEDDER.borrow(store.config) as model:
        if model is None:
            return None
    record = vectors.get(store, [key_of(document)], store.config.meaning_model).get(key_of(document))
    if not record:
        return None
    whole = vectors_of(record).sum(axis=0)
    probe = Probe(searcher, whole / numpy.linalg.norm(whole), model.unrelated)
    try:
        near = probe.find(ALIKE_FLOOR, (*plan.matching, Not(Has((terms.mark("id", document["id"]),)))), ())
    except NotFilled:
        return None
    measured = probe.measure(near)
    hits = [Match(one, score=measured[one["id"]].closeness, by_meaning=True) for one in near if one["id"] in measured]
    hits.sort(key=lambda hit: -hit.score * ranking.standing(hit.document, 0))
    if plan.by_date:
        hits.sort(key=lambda hit: -hit.document.get(plan.date_field, 0))
    return Results(len(hits), True, hits, count_values((hit.document for hit in hits), plan.facets))


def _text_of(wording: Wording) -> str:
    return " ".join(piece.text for piece in wording.pieces if piece.operator in ("", "title"))


def _conditions(plan: Plan) -> list[Condition]:
    """The filters and operators. And a listing that must not be found by a word is not found by its meaning."""
    excluded = dict.fromkeys(word.is_excluded for reading in plan.readings for word in reading.words)
    return [*plan.conditions, *([Not(any_of(excluded))] if excluded else [])]


def _floor(plan: Plan, results: Results, wording: Wording) -> Floor:
    def is_real(word: Word, languages: tuple[str, ...]) -> bool:
        is_known = word.rarity < dictionary.UNKNOWN or results.frequencies.get(word.text)
        is_compound = any(dictionary.parts(word.text, language) for language in languages)
        return bool(is_known or is_compound or words.is_unspaced(word.text))

    real = {word.text for reading in plan.readings for word in reading.words if is_real(word, reading.languages)}
    said = min((reading.words for reading in plan.readings), key=len, default=())  # It has no stop words.
    if 2 * sum(word.text in real for word in said) <= len(said):
        return UNKNOWN_WORDS_FLOOR
    return QUESTION_FLOOR if wording.is_question else KEYWORDS_FLOOR


def _merge(probe: Probe, plan: Plan, results: Results, near: list[SearchDocument]) -> None:
    """The near documents join the first batch, which is the same for every page. So the order holds in paging."""
    head = {match.document["id"]: match for match in results.hits if not match.batch}
    new = [Match(document, score=0) for document in near if document["id"] not in head]
    sites = facts.sites(probe.searcher.store, [match.document["site"] for match in (*head.values(), *new)])
    linked_by = {name: site.get("linked_by", 0) for name, site in sites.items()}
    ranking.in_order(plan, new, results.frequencies, linked_by)  # It gives each its score by words.

    unmatched = [match for match in new if not all(asked.admits(match.document) for asked in plan.by_words)]
    for match in unmatched:
        match.by_meaning = match.relaxed = True
    results.total += len(unmatched)
    results.facets = added(results.facets, count_values((match.document for match in unmatched), results.facets))

    matches = [*head.values(), *new]
    _add_closeness(matches, probe.measure([match.document for match in matches]))
    moved = {match.document["id"] for match in new}
    further = [match for match in results.hits if match.batch and match.document["id"] not in moved]
    results.hits = [*ranking.by_score(matches, linked_by), *further]


def _add_closeness(matches: list[Match], measured: Mapping[str, Nearness]) -> None:
    """A match that is best both by words and by meaning keeps its score, and standing multiplies each as before.

    A page that has no vectors yet is taken to be as close as the one before it in the order by words.
    """
    best = max((match.score for match in matches), default=0) or 1
    closest = max((found.closeness for found in measured.values()), default=0)
    closeness = closest
    for match in matches:
        if found := measured.get(match.document["id"]):
            closeness = found.closeness
            match.passage_at = found.passage_at if match.by_meaning else 0
        match.score = best * math.exp(match.score / best + WEIGHT * (closeness - closest) - 1)

"""The order of results. The text decides, and value, freshness and links add at most a fifth. Editors may do more."""

import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from kuhcrawl.model.search import Description, SearchDocument
from kuhcrawl.search.plan import EVERY_DOCUMENT, Frequencies, Match, Plan, Variant, Word
from kuhcrawl.search.request import PAGE_SIZE
from kuhcrawl.search.text import terms

# The text
INFLECTED = 0.85  # A word counts for so much where the document has it only in another form.
FOREIGN = 0.7  # A document in another language than the query keeps so much of its score.
WHOLE_TITLE = 1.3  # The query is just the title.
IN_QUERY = 0.25  # A title gains up to so much by the share of its words that the query has.
MOST_IN_LONG_QUERY = 2.4  # One word of a question in a title must not win, so its weight is capped.
COVERAGE = 0.2  # The score is multiplied by this power of the share of the query that a document has.
WITHOUT_WORDS = 0.01  # The score of a match that only an operator has found.

# The rest
LISTED = 0.04
VALUE = 0.16
DEMOTED_FACTOR = 0.4
FRESHNESS = 0.04
SITE_LINKS = 0.04
PAGE_LINKS = 0.08
HALF_LIFE_SECONDS = 90 * 86400

PER_SITE = 4


def in_order(plan: Plan, hits: list[Match], frequencies: Frequencies, linked_by: Mapping[str, int]) -> list[Match]:
    """Score the hits, and sort them."""
    weights = word_weights(plan, frequencies)
    for hit in hits:
        if reading := plan.reading_of(hit.document):
            _score(hit, reading.words, weights)
        if plan.spoken and hit.document["analyser"] not in plan.spoken:
            hit.score *= FOREIGN
    hits = sorted(hits, key=lambda hit: -hit.document.get(plan.date_field, -math.inf))
    return hits if plan.by_date else by_score(hits, linked_by)


def by_score(hits: list[Match], linked_by: Mapping[str, int]) -> list[Match]:
    """Sort the hits of each batch. The clock moves by the hour, so that the order holds from page to page."""
    now = time.time() // 3600 * 3600 + 3600
    hits.sort(key=lambda hit: (hit.batch, -hit.score * standing(hit.document, linked_by[hit.document["site"]], now)))
    first_batch = [hit for hit in hits if not hit.batch]
    return _spread(first_batch) + hits[len(first_batch) :]


def word_weights(plan: Plan, frequencies: Frequencies) -> dict[str, float]:
    """Each word's inverse document frequency. It is the same in all languages, so that their scores compare."""
    size = frequencies[EVERY_DOCUMENT].total()
    weights: dict[str, float] = {}
    for word in (word for reading in plan.readings for word in reading.words):
        count = frequencies[word.text].total()
        weight = word.factor * math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5))
        weights[word.text] = min(weight, weights.get(word.text, weight))
    return weights


def crowding_sites(hits: list[Match]) -> list[str]:
    """The sites with more than their share of these hits, if the others' hits do not fill a page."""
    counts = Counter(hit.document["site"] for hit in hits if not hit.batch)
    if sum(min(count, PER_SITE) for count in counts.values()) >= PAGE_SIZE:
        return []
    return [site for site, count in counts.items() if count >= PER_SITE]


def standing(document: Description, linked_by: int, now: float | None = None) -> float:
    """The factor for all that is not text. Between listings only the value counts, and then the date breaks ties."""
    boost = document.get("boost", 1.0)
    if "value" in document:
        return boost * (1 + LISTED + VALUE * document["value"] / 100) * (DEMOTED_FACTOR if "demoted" in document else 1)
    factor = 1 + SITE_LINKS * min(1, math.log1p(linked_by) / math.log(1000))
    factor += PAGE_LINKS * min(1, math.log1p(document.get("inlinks", 0)) / math.log(256))
    if now and "date" in document and document["date"] < now + 86400:
        factor += FRESHNESS * 0.5 ** (max(0, now - document["date"]) / HALF_LIFE_SECONDS)
    return boost * factor


def _score(hit: Match, query: Sequence[Word], weights: Mapping[str, float]) -> None:
    """BM25, with more for the exact word, and for a title that says nothing but what was asked."""
    document = hit.document
    best = [(word, *found) for word in query if (found := _best_variant(document, word))]
    hit.found = {variant: weights[word.text] for word, variant, _ in best}
    in_full = {word.text for word, variant, _ in best if variant.kind != "parts" or _has_whole(document, word)}
    hit.relaxed = any(not (word.is_optional or word.text in in_full or _is_muted(document, word)) for word in query)

    found_terms = {term for word, variant, _ in best for term in _title_terms(word, variant)}
    title_terms = set(document["subject"].split())
    is_title = found_terms == title_terms and len(best) == len(query)
    most = math.inf if is_title or len(query) < 3 else MOST_IN_LONG_QUERY
    score = covered = 0.0
    for word, variant, weight in best:
        score += weights[word.text] * min(weight, most) * _exactness(document, variant)
        covered += weights[word.text]
    score *= math.pow(covered / sum(weights[word.text] for word in query), COVERAGE)
    share_of_title = len(title_terms & found_terms) / max(len(title_terms), 1)
    score *= WHOLE_TITLE if is_title else 1 + IN_QUERY * share_of_title**2
    hit.score = score or WITHOUT_WORDS


def _best_variant(document: SearchDocument, word: Word) -> tuple[Variant, float] | None:
    """The variant that says most about the document, and the weight of its weakest term there."""
    if "value" in document and word.is_excluded.admits(document):
        return None
    best, most = None, 0.0
    for variant in word.variants:
        if variant.kind == "narrower" and best and best.kind != "narrower":
            break
        weight = variant.factor * min([terms.weight(document, term) for term in variant.terms])
        if weight > most:
            best, most = variant, weight
    return (best, most) if best else None


def _has_whole(document: SearchDocument, word: Word) -> bool:
    """The parts of a word may weigh more than the whole, as in a heading, though the document has that too."""
    wholes = (variant for variant in word.variants if variant.kind != "parts")
    return any(all(terms.weight(document, term) for term in variant.terms) for variant in wholes)


def _title_terms(word: Word, variant: Variant) -> tuple[str, ...]:
    """A title has no marks, but it may have the word that a mark stands for."""
    return word.variants[0].terms if terms.is_mark(variant.terms[0]) else variant.terms


def _is_muted(document: SearchDocument, word: Word) -> bool:
    return terms.level(document, word.variants[0].terms[0]) == terms.Level.MUTED


def _exactness(document: SearchDocument, variant: Variant) -> float:
    return 1 if terms.has_form(document, variant.terms[-1], variant.words[-1]) else INFLECTED


def _spread(hits: list[Match]) -> list[Match]:
    """The first page has at most PER_SITE results of a site, as long as other sites have full matches."""
    taken: Counter[str] = Counter()
    claims = []
    for place, hit in enumerate(hits):
        taken[hit.document["site"]] += 1
        yields = taken[hit.document["site"]] > PER_SITE or (hit.relaxed and place >= PAGE_SIZE)
        claims.append((yields, place))
    first = {place for _, place in sorted(claims)[:PAGE_SIZE]}
    return [hits[place] for place in sorted(range(len(hits)), key=lambda place: place not in first)]

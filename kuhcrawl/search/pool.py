"""The results that lack one of the query's own terms: those with a variant instead, and the relaxed ones."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, islice, product

from kuhcrawl.search.engines.engine import MAX_QUERY_TERMS, EngineQuery
from kuhcrawl.search.ranking import Match, QueryWord, Variant
from kuhcrawl.search.request import PAGE_SIZE, Wording
from kuhcrawl.search.stemming import StemmedQuery, frequency
from kuhcrawl.search.text import dictionary

MAX_VARIANT_QUERIES, VARIANT_DOCUMENTS = 14, 60  # The queries with variants share so many documents.
RARE, RARE_DOCUMENTS = 20, 60  # All documents with a rare word are looked at, the rarest word first, up to a limit.
COMMON_RARITY = 380  # A word is common if it is one in 6,000 words of its language, or if a tenth of the index has it.
COMMON_SHARE, COMMON_DOCUMENTS = 0.1, 5
EVERYDAY_RARITY = 330  # Words such as "make" and "geht" say nothing by themselves.


def queries(stemmed: Sequence[StemmedQuery]) -> list[EngineQuery]:
    """The queries that fill the pool."""
    with_variants = [(query, chosen) for query in stemmed for chosen in _with_variants(query)][:MAX_VARIANT_QUERIES]
    limit = max(VARIANT_DOCUMENTS // max(len(with_variants), 1), 5)
    found = [_having(query, chosen, limit) for query, chosen in with_variants]
    for place, query in enumerate(stemmed[:2]):
        if len(query.words) > 1:
            found += _with_some_words(query, is_likeliest=place == 0)
    return found


def choose(
    candidates: list[Match], stemmed: Sequence[StemmedQuery], wording: Wording, strict_total: int
) -> list[Match]:
    """All full matches, and relaxed ones to fill a question's first page. Keywords are relaxed only if they fail."""
    chosen = [match for match in candidates if not match.relaxed]
    full = strict_total + len(chosen)
    if full >= (PAGE_SIZE if wording.is_sentence else 1):
        return chosen
    by_language = {language: query for query in stemmed for language in query.languages}
    taken: Counter[str] = Counter()  # Each language can fill the page, since a searcher may have chosen one.
    for match in sorted(candidates, key=lambda match: -match.score):
        language = match.document["analyser"]
        if match.relaxed and full + taken[language] < PAGE_SIZE and _shares_enough(match, by_language[language]):
            taken[language] += 1
            chosen.append(match)
    return chosen


def _shares_enough(match: Match, query: StemmedQuery) -> bool:
    """One common word is not enough, unless no document has a rarer word of the query."""
    shared = [word for word, variant in zip(query.words, match.found, strict=True) if variant]
    if len(shared) != 1:
        return len(shared) > 1
    [word] = shared
    if dictionary.rarity(word.word, query.language) < EVERYDAY_RARITY:
        return False
    is_common = dictionary.rarity(word.word, query.language) < COMMON_RARITY
    is_common |= frequency(word) >= max(COMMON_DOCUMENTS, COMMON_SHARE * query.size)
    return not is_common or word is query.known[0]


def _with_variants(query: StemmedQuery) -> list[tuple[Variant, ...]]:
    """The ways to have all words other than by their own terms. Those that change fewer words come first."""
    present = [[variant for variant in word.variants if variant.count] for word in query.words]
    own = tuple(word.variants[0] for word in query.words)
    if not all(present):
        return []
    first = [variants[0] for variants in present]
    found = [
        (*first[:place], variant, *first[place + 1 :]) for place, variants in enumerate(present) for variant in variants
    ]
    found += islice(product(*present), MAX_VARIANT_QUERIES)
    return [chosen for chosen in dict.fromkeys(found) if chosen != own]


def _with_some_words(query: StemmedQuery, is_likeliest: bool) -> list[EngineQuery]:
    """All documents with a rare word, and the best with one, two or three of the others."""
    variants = [variant for word in query.words for variant in word.variants if 0 < variant.count <= RARE]
    rare, room = [], RARE_DOCUMENTS if is_likeliest else RARE
    for variant in sorted(variants, key=lambda variant: variant.count / variant.factor**2):
        if variant.count <= room and not variant.is_narrower:
            rare.append(variant)
            room -= variant.count
    common = [variant for variant in map(_main_variant, query.known) if variant not in rare]
    groups = [*combinations(common[:2], 1), *combinations(common[:4], 2), *combinations(common[:4], 3)]
    found = [_having(query, (variant,), RARE) for variant in rare]
    return found + [_having(query, group, PAGE_SIZE) for group in (groups if is_likeliest else groups[-2:])]


def _main_variant(word: QueryWord) -> Variant:
    return next(variant for variant in word.variants if variant.count)


def _having(query: StemmedQuery, variants: Sequence[Variant], limit: int) -> EngineQuery:
    rarest_first = sorted(variants, key=lambda variant: variant.count)
    wanted = dict.fromkeys(term for variant in rarest_first for term in variant.terms)
    return EngineQuery(tuple(wanted)[:MAX_QUERY_TERMS], conditions=(query.condition,), limit=limit)

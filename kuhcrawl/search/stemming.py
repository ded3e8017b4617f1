"""A query's words as the terms of each language, with their variants, and how rare those are in the index."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from kuhcrawl.model import LANGUAGES
from kuhcrawl.search.conditions import OneOf
from kuhcrawl.search.engines.engine import EngineQuery
from kuhcrawl.search.ranking import QueryWord, Variant
from kuhcrawl.search.request import Wording
from kuhcrawl.search.scope import Searcher
from kuhcrawl.search.text import dictionary, stems, terms, words
from kuhcrawl.search.text.thesaurus import Phrase, thesaurus
from kuhcrawl.store.topics import expansions

# So much counts a mended word, a word with the same meaning, and a name whose parts stand apart or together.
GUESSED, SYNONYM, OTHER_SPELLING = 0.7, 0.6, 0.6
EVERYDAY, EVERYDAY_RARITY = 0.7, 400  # In a sentence, a word that is one in 10,000 of its language counts for less.
MAX_CONTENT_WORDS, MAX_PHRASE_WORDS = 16, 4
FEW_DOCUMENTS, MAX_NARROWER = 40, 12  # A word that fewer documents have also finds so many narrower words.


@dataclass(frozen=True)
class StemmedQuery:
    """The query for the documents in some languages, which all stem its words alike."""

    languages: tuple[str, ...]
    words: tuple[QueryWord, ...]
    language: str  # The language whose stemmer was used.
    size: int  # The number of documents in all languages.

    @property
    def condition(self) -> OneOf:
        return OneOf("analyser", self.languages)

    @property
    def most_matches(self) -> int:
        """At most so many documents have all of its words' own terms."""
        return min((word.variants[0].count for word in self.words), default=self.size)

    @property
    def known(self) -> list[QueryWord]:
        """The words that some document has, the rarest first."""
        return sorted(filter(frequency, self.words), key=frequency)


def frequency(word: QueryWord) -> int:
    """At most so many documents have the word in one of its variants."""
    return sum(variant.count for variant in word.variants)


def searched_fields(word_count: int) -> tuple[str, ...]:
    """A listing's excluded words are `muted`. They never find it, but do not lose it beside another word either."""
    return ("head", "body", "muted") if word_count > 1 else ("head", "body")


class QueryStemmer:
    """It serves one search, and asks the index once about each term."""

    def __init__(self, scope: Searcher, wording: Wording) -> None:
        self._scope = scope
        self._wording = wording
        self._vocabulary = expansions(scope.store)
        self.counts: dict[str, Counter[str]] = {}  # For each term, the documents of each language that have it.
        self.sizes = scope.count_all(EngineQuery(facets=("analyser",)))[0].facets.get("analyser", Counter())

    def stem(self, searched: Sequence[str]) -> list[StemmedQuery]:
        """The query for each group of languages that has documents, the most promising first."""
        # A sentence says its language. Documents in the others are still found by the names in it.
        likely = words.languages_of(list(searched)) if self._wording.is_sentence else []
        present = list(filter(self.sizes.get, (*LANGUAGES, words.OTHER)))
        spoken = {language: likely[0] if likely and language not in likely else language for language in present}
        drafts = {language: self._words(searched, language) for language in dict.fromkeys(spoken.values())}
        self._count_variants(word for draft in drafts.values() for word in draft)
        finished = {language: self._with_narrower(self._unjoined(drafts[language]), language) for language in drafts}
        self._count_variants(word for found in finished.values() for word in found)
        groups: dict[tuple[QueryWord, ...], list[str]] = {}
        for language in present:
            groups.setdefault(finished[spoken[language]], []).append(language)
        queries = [self._counted(group, tuple(names), spoken[names[0]]) for group, names in groups.items()]
        return sorted(self._weighed(queries), key=_likelihood, reverse=True)

    def count(self, wanted: Iterable[str]) -> dict[str, Counter[str]]:
        """For these terms and those counted before, the documents of each language that have them."""
        new = sorted(set(wanted).difference(self.counts))
        self.counts |= self._scope.count_terms(new, searched_fields(len(self._wording.words)))
        return self.counts

    def _words(self, searched: Sequence[str], language: str) -> list[QueryWord]:
        """The words without the stop words. A name in parts, or a phrase of the vocabulary, is one word."""
        found: dict[Phrase, QueryWord] = {}
        has_content = not words.stop_words(language).issuperset(searched)
        rest = tuple(searched)
        while rest:
            phrase = self._first_phrase(rest, language)
            rest = rest[len(phrase) :]
            if has_content and phrase not in self._wording.names and words.stop_words(language).issuperset(phrase):
                continue
            word = self._word(phrase, language)
            found.setdefault(word.variants[0].terms, word)
        return self._with_neighbours_joined(list(found.values())[:MAX_CONTENT_WORDS], searched, language)

    def _first_phrase(self, rest: Phrase, language: str) -> Phrase:
        names = [parts for parts in self._wording.names if rest[: len(parts)] == parts]
        starts = [rest[:length] for length in range(2, min(MAX_PHRASE_WORDS, len(rest)) + 1)]
        return max([rest[:1], *names, *filter(thesaurus(self._vocabulary, language).knows, starts)], key=len)

    def _word(self, phrase: Phrase, language: str) -> QueryWord:
        variants = [_variant(phrase, language)]
        if phrase in self._wording.names:
            variants = [_variant((self._wording.names[phrase],), language), replace(variants[0], factor=OTHER_SPELLING)]
        if not any(set(phrase) <= set(quoted) for quoted in self._wording.phrases):
            synonyms = thesaurus(self._vocabulary, language).synonyms(variants[0].words)
            variants += [_variant(synonym, language, SYNONYM) for synonym in synonyms]
        distinct: dict[Phrase, Variant] = {}
        for variant in variants:
            distinct.setdefault(variant.terms, variant)
        return QueryWord(" ".join(phrase), tuple(distinct.values()))

    def _with_neighbours_joined(
        self, found: list[QueryWord], searched: Sequence[str], language: str
    ) -> list[QueryWord]:
        """Two keywords may be one word in a document: Spider Man, e mail, or Eis Bär."""
        if len(searched) != 2 or self._wording.names or self._wording.phrases or words.is_unspaced(searched[0]):
            return found
        together = _variant(("".join(searched),), language, OTHER_SPELLING)
        return [replace(word, variants=(*word.variants, together)) for word in found]

    def _unjoined(self, draft: list[QueryWord]) -> list[QueryWord]:
        """A name that no document has in one piece, or in any other variant, is searched for by its parts."""
        found = []
        for word in draft:
            is_name = tuple(word.word.split()) in self._wording.names and len(word.variants) > 1
            others = (word.variants[0], *word.variants[2:])
            is_unknown = is_name and not any(map(self._count_anywhere, others))
            found += _parts(word.variants[1]) if is_unknown else [word]
        return found

    def _with_narrower(self, found: list[QueryWord], language: str) -> tuple[QueryWord, ...]:
        """Give the first rare word that has any its narrower words. Those of a common word would not rank high."""
        for place, word in enumerate(found if not self._wording.phrases else ()):
            narrower = thesaurus(self._vocabulary, language).narrower(word.variants[0].words)
            if narrower and self._count_anywhere(word.variants[0]) < FEW_DOCUMENTS:
                variants = [replace(_variant(phrase, language, terms.BROADER), is_narrower=True) for phrase in narrower]
                return (*found[:place], replace(word, variants=(*word.variants, *variants)), *found[place + 1 :])
        return tuple(found)

    def _count_variants(self, found: Iterable[QueryWord]) -> None:
        self.count(term for word in found for variant in word.variants for term in variant.terms)

    def _count_anywhere(self, variant: Variant) -> int:
        return min(self.counts[term].total() for term in variant.terms)

    def _counted(self, group: tuple[QueryWord, ...], languages: tuple[str, ...], spoken: str) -> StemmedQuery:
        """Each variant gets its count. Beside the word itself, only those stay that some document has."""

        def counted(variant: Variant) -> Variant:
            counts = [sum(self.counts[term][language] for language in languages) for term in variant.terms]
            return replace(variant, count=min(counts))

        found = []
        for word in group:
            own, *others = map(counted, word.variants)
            same = [variant for variant in others if variant.count and not variant.is_narrower]
            narrower = [variant for variant in others if variant.count and variant.is_narrower]
            found.append(replace(word, variants=(own, *same, *narrower[:MAX_NARROWER])))
        return StemmedQuery(languages, tuple(found), spoken, self.sizes.total())

    def _weighed(self, queries: list[StemmedQuery]) -> list[StemmedQuery]:
        """A word has the same weight in all languages, so that their scores compare."""
        counts: Counter[str] = Counter()
        for query in queries:
            for word in query.words:
                counts[word.word] += word.variants[0].count or max(variant.count for variant in word.variants)
        size, typed = self.sizes.total(), set(self._wording.words)
        spoken = words.languages_of(self._wording.words, least=1)[:2] if self._wording.is_sentence else []

        def weighed(word: QueryWord) -> QueryWord:
            count = counts[word.word]
            rarity = math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5))
            if not typed.issuperset(word.word.split()):
                rarity *= GUESSED
            if any(dictionary.rarity(word.word, language) < EVERYDAY_RARITY for language in spoken):
                rarity *= EVERYDAY
            return replace(word, weight=rarity)

        return [replace(query, words=tuple(map(weighed, query.words))) for query in queries]


def _variant(phrase: Phrase, language: str, factor: float = 1.0) -> Variant:
    content = tuple(word for word in phrase if word not in words.stop_words(language)) or phrase
    return Variant(tuple(stems.term(word, language) for word in content), content, factor)


def _parts(variant: Variant) -> list[QueryWord]:
    pairs = zip(variant.terms, variant.words, strict=True)
    return [QueryWord(word, (Variant((term,), (word,)),)) for term, word in dict(pairs).items()]


def _likelihood(query: StemmedQuery) -> tuple[int, int, int]:
    """Few words that no document has, then many that some have, and then many documents."""
    return len(query.known) - len(query.words), len(query.known), sum(map(frequency, query.words))

"""From a query's wording to a plan: each word as the terms of each language, and each operator as a condition."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from kuhcrawl.extract.vocabulary import Expansions
from kuhcrawl.search.conditions import Condition, Has, Not, OneOf, Says, all_of, any_of
from kuhcrawl.search.filters import site_label
from kuhcrawl.search.index.marks import link_mark
from kuhcrawl.search.plan import Kind, Plan, Reading, Variant, Word
from kuhcrawl.search.text import dictionary, phrases, stems, terms, words
from kuhcrawl.search.text.terms import Level
from kuhcrawl.search.text.thesaurus import Phrase, thesaurus
from kuhcrawl.search.wording import MAX_WORDS, Piece, Wording, names_sites

# What a word counts for, beside one that a document has as it was typed.
GUESSED = 0.7
SYNONYM = 0.6
OTHER_SPELLING = 0.6  # A name whose parts stand apart, or two words that stand together.
# In a question, a word counts for less the more frequent it is in its language. A small index does not show that.
EVERYDAY = 0.4
EVERYDAY_RARITY = 300  # One word in a thousand counts for EVERYDAY.
FULL_RARITY = 500  # One in 100,000 counts in full.

MAX_CONTENT_WORDS = 16
MAX_PHRASE_WORDS = 4  # The vocabulary's longer phrases are not recognised.

Analysed = TypeVar("Analysed", bound=Hashable)


@dataclass(frozen=True)
class QueryPlanner:
    wording: Wording
    vocabulary: Expansions
    languages: Sequence[str]  # Those in which there may be documents.

    def plan(self, searched: Sequence[str]) -> Plan:
        """`searched` are the query's words, as typed or as mended."""
        wording = self.wording
        operators = [choice for choice in wording.wanted if not names_sites(choice)]
        operators = [[first, *rest] for first, *rest in operators if rest or first.operator or first.is_quoted]
        conditions = [any_of(map(self._wanted, choice)) for choice in operators]

        # A question says its language. Documents in the others are still found by the names in it.
        likely = words.languages_of(list(searched)) if wording.is_question and not operators else []

        def read(language: str) -> tuple[Word, ...]:
            return self._words(searched, likely[0] if likely and language not in likely else language)

        return Plan(
            readings=tuple(Reading(languages, found) for found, languages in self._grouped(read) if found),
            spoken=tuple(words.languages_of(wording.words, least=1) if len(wording.words) > 2 else ()),
            conditions=(*conditions, *self.exclusions()),
        )

    def exclusions(self) -> list[Condition]:
        """A word is excluded in any inflection, but its synonyms are not."""
        return [Not(self._condition(piece)) for piece in self.wording.unwanted if piece.operator != "site"]

    def _grouped(self, analyse: Callable[[str], Analysed]) -> Iterable[tuple[Analysed, tuple[str, ...]]]:
        """Each outcome, with the languages that give it."""
        groups: dict[Analysed, tuple[str, ...]] = {}
        for language in self.languages:
            outcome = analyse(language)
            groups[outcome] = (*groups.get(outcome, ()), language)
        return groups.items()

    def _wanted(self, piece: Piece) -> Condition:
        if piece.operator or piece.is_quoted:
            return self._condition(piece)
        return self._in_each_language(
            lambda language: [word.condition() for word in self._words(piece.words, language)]
        )

    def _condition(self, piece: Piece) -> Condition:
        """Whether a document has just what the piece says."""
        match piece.operator:
            case "site":
                return OneOf("hosts", (site_label(piece.text),))
            case "link":
                return Has((link_mark(piece.text),))
            case "author":
                return all_of(Has((terms.mark("author", words.plain(word)),)) for word in words.split(piece.text))
        found = piece.words
        if not piece.is_quoted and (name := words.NAME.fullmatch(words.normal(piece.text).lower())):
            found = [words.joined(name[0])]

        def having(language: str) -> list[Condition]:
            if piece.operator == "title":
                return [Has((stems.term(word, language),), Level.TITLE) for word in found]
            is_stops = words.stop_words(language).issuperset(found)
            if is_stops and piece.is_quoted and len(found) < phrases.RUN:
                return []  # No index knows where so few stop words stand. The phrase alone decides.
            variants = _stop_variants(found, language) if is_stops else [_variant(tuple(found), language)]
            return [variants[0].at(Level.MUTED if piece.is_quoted else Level.MENTIONED)]

        has_terms = self._in_each_language(having)
        is_phrase = piece.is_quoted or len(found) > 1
        return all_of([has_terms, Says(tuple(words.split(piece.text)[:MAX_WORDS]))]) if is_phrase else has_terms

    def _in_each_language(self, conditions: Callable[[str], list[Condition]]) -> Condition:
        groups = self._grouped(lambda language: tuple(conditions(language)))
        return any_of(all_of([OneOf("analyser", languages), *found]) for found, languages in groups)

    def _words(self, searched: Sequence[str], language: str) -> tuple[Word, ...]:
        """The words without the stop words. A name in parts, or a phrase of the vocabulary, is one word."""
        wording, stop_words = self.wording, words.stop_words(language)
        names = wording.names
        if searched and stop_words.issuperset(searched) and not names:
            variants = _stop_variants(searched, language)
            return (Word(" ".join(searched), variants, is_optional=not wording.loose_words),)
        found: dict[Phrase, Word] = {}
        rest = tuple(searched)
        while rest:
            starts = [rest[:length] for length in range(2, min(MAX_PHRASE_WORDS, len(rest)) + 1)]
            known = filter(thesaurus(self.vocabulary, language).knows, starts)
            phrase = max([rest[:1], *(parts for parts in names if rest[: len(parts)] == parts), *known], key=len)
            rest = rest[len(phrase) :]
            if phrase in names or not stop_words.issuperset(phrase):
                word = self._word(phrase, language)
                found.setdefault(word.variants[0].terms, word)
        content = list(found.values())[:MAX_CONTENT_WORDS]
        if len(searched) == 2 and len(wording.loose_words) == 2 and not names and not words.is_unspaced(searched[0]):
            # Two keywords may be one word in a document: Spider Man, e mail, or Eis Bär.
            together = _variant(("".join(searched),), language, OTHER_SPELLING)
            content = [replace(word, variants=(*word.variants, together)) for word in content]
        return tuple(content)

    def _word(self, phrase: Phrase, language: str) -> Word:
        wording, vocabulary = self.wording, thesaurus(self.vocabulary, language)
        own = _variant(phrase, language)
        variants = [own]
        if name := wording.names.get(phrase):
            # Spider Man is Spider-Man, but a page with "db" and "default" is not about db_default.
            is_code = any(sign in name for sign in "_+") or ("." in name and name[0].isalpha())
            parts = replace(own, factor=OTHER_SPELLING, kind="parts" if is_code else "own")
            own = _variant((words.joined(name.lower()),), language)
            variants = [own, parts]
        if typed := name or next((piece.text for piece in wording.pieces if (piece.text.lower(),) == phrase), None):
            variants.append(Variant((terms.mark("defines", typed),), own.words))
        variants += [_variant(other, language, SYNONYM, "same") for other in vocabulary.synonyms(own.words)]
        variants += [_variant(other, language, terms.BROADER, "narrower") for other in vocabulary.narrower(own.words)]
        distinct: dict[Phrase, Variant] = {}
        for variant in variants:
            distinct.setdefault(variant.terms, variant)

        rarity = max(dictionary.rarity(word, language) for word in own.words)
        is_typed = set(wording.words).issuperset(phrase)
        factor = 1.0 if is_typed else GUESSED
        if wording.is_question:
            share = (rarity - EVERYDAY_RARITY) / (FULL_RARITY - EVERYDAY_RARITY)
            factor *= EVERYDAY + (1 - EVERYDAY) * min(max(share, 0), 1)
        is_optional = is_typed and not set(wording.loose_words).issuperset(phrase)
        return Word(" ".join(phrase), tuple(distinct.values()), rarity, factor, is_optional)


def _variant(phrase: Phrase, language: str, factor: float = 1.0, kind: Kind = "own") -> Variant:
    content = tuple(word for word in phrase if word not in words.stop_words(language)) or phrase
    return Variant(tuple(stems.term(word, language) for word in content), content, factor, kind)


def _stop_variants(found: Sequence[str], language: str) -> tuple[Variant, ...]:
    """Nothing but stop words: they are found in this order, or in a title in any."""
    tokens = phrases.tokens(" ".join(found))
    runs = phrases.stop_runs(tokens, language, min(len(tokens), phrases.RUN))
    in_order = Variant(tuple(terms.mark("stops", run) for run in runs), tuple(found))
    return in_order, _variant(tuple(found), language)

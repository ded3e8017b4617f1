"""One question to an engine, and its answer. `planning.py` makes the question, without any I/O."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.conditions import Condition, Has, Not, OneOf, all_of, any_of, values_of
from kuhcrawl.search.request import PAGE_SIZE
from kuhcrawl.search.text import terms
from kuhcrawl.search.text.terms import Level

# One word is enough for a relaxed match if it is so rare in its language. 400 is one word in 10,000.
TELLING_RARITY = 430
EVERYDAY_RARITY = 330  # More frequent words, such as "make" and "geht", say nothing by themselves.
EVERY_DOCUMENT = ""  # Among the frequencies, this stands for all that the searcher may see.

# A variant is the word's own spelling, a word with the same meaning, a narrower one, or the parts of a name in code.
Kind = Literal["own", "same", "narrower", "parts"]
Counts = dict[str, Counter[str]]  # For each counted field, the documents that have each value.
Frequencies = Mapping[str, Counter[str]]  # For each word, the documents of each language that have it.


@dataclass(frozen=True)
class Variant:
    """One way for a document to have a word of the query. It takes all of the terms."""

    terms: tuple[str, ...]
    words: tuple[str, ...]  # A snippet marks these.
    factor: float = 1.0
    kind: Kind = "own"

    def at(self, least: Level) -> Condition:
        return all_of(Has((term,), least) for term in self.terms)


@dataclass(frozen=True)
class Word:
    text: str
    variants: tuple[Variant, ...]  # The first is the word itself.
    rarity: int = field(default=0, compare=False)  # In its language, as `dictionary.rarity` gives it.
    factor: float = field(default=1.0, compare=False)  # It counts for less if it was mended, or is an everyday word.
    is_optional: bool = False  # It only ranks. An operator's condition says what a result must have.

    def at(self, least: Level) -> Condition:
        """Whether a document has the word itself, or one with the same meaning, at such a level."""
        return any_of(variant.at(least) for variant in self.variants if variant.kind in ("own", "same"))

    @property
    def is_excluded(self) -> Condition:
        """Whether a listing must not be found by this word, and so neither by one with the same meaning."""
        return Has(tuple(terms.mark("excludes", term) for term in self.variants[0].terms))

    def condition(self, least: Level = Level.MENTIONED, *, is_relaxed: bool = False) -> Condition:
        """Whether a document has it in any variant."""
        ways = [variant.at(least) for variant in self.variants if variant.kind == "own"]
        ways += [variant.at(least) for variant in self.variants if variant.kind == "parts" and is_relaxed]
        # A listing with exclusions was indexed with those broader terms that they allow.
        for kind, barred in (("same", self.is_excluded), ("narrower", Has((terms.mark("excludes", ""),)))):
            if others := [variant.at(Level.MENTIONED) for variant in self.variants if variant.kind == kind]:
                ways.append(all_of([any_of(others), Not(barred)]))
        return any_of(ways)


@dataclass(frozen=True)
class Reading:
    """The query's words for the documents in some languages, which all stem them alike."""

    languages: tuple[str, ...]
    words: tuple[Word, ...]

    @cached_property
    def required(self) -> list[Word]:
        """The rarest comes first."""
        return sorted((word for word in self.words if not word.is_optional), key=lambda word: -word.rarity)

    def given(self, *conditions: Condition) -> Condition:
        return all_of([OneOf("analyser", self.languages), *conditions])

    @cached_property
    def full(self) -> Condition:
        """A full match has all words. A listing may have muted some of them, but not all."""
        if len(self.required) < 2:
            return self.given(*(word.condition() for word in self.required))
        each = [word.condition(Level.MUTED) for word in self.required]
        return self.given(*each, any_of(word.condition() for word in self.required))

    def relaxed(self, telling_rarity: int) -> Condition:
        """A relaxed match has two of the words, or one that tells enough, or one in its title."""
        if not self.required:
            return self.full
        rarest, *others = self.required
        ways = [rarest.condition(is_relaxed=True)] if rarest.rarity >= EVERYDAY_RARITY or not others else []
        common = [] if ways else [rarest]
        for word in others:
            if word.rarity >= telling_rarity:
                ways.append(word.condition(is_relaxed=True))
            else:
                common.append(word)
        ways += [word.at(Level.TITLE) for word in common if word.rarity >= EVERYDAY_RARITY]
        for place, word in enumerate(common[1:], 1):
            ways.append(all_of([word.condition(), any_of(other.condition() for other in common[:place])]))
        return self.given(any_of(ways))


@dataclass(frozen=True)
class Spelt:
    """Unstemmed words in one of these fields. The last is only begun, or may be one or two letters off."""

    words: tuple[str, ...]
    fields: tuple[str, ...]
    last: Literal["begun", "misspelt"]


@dataclass(frozen=True)
class Selection:
    """It asks for the documents that meet some conditions, or only for their number."""

    conditions: tuple[Condition, ...] = ()
    spelt: Spelt | None = None
    sort: tuple[str, ...] = ()  # The highest value comes first. The prior breaks ties, and then the date.
    offset: int = 0
    limit: int = 0
    facets: tuple[str, ...] = ()
    retrieve: tuple[str, ...] = ()  # The fields of each document, if not all are needed.


@dataclass
class Selected:
    total: int = 0
    documents: list[SearchDocument] = field(default_factory=list)
    facets: Counts = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    readings: tuple[Reading, ...] = ()  # Without any, it lists all that meets the conditions.
    spoken: tuple[str, ...] = ()  # The languages that the query's stop words speak for.
    scope: tuple[Condition, ...] = ()  # What the searcher may see. Frequencies are counted within it.
    conditions: tuple[Condition, ...] = ()  # The filters, phrases, exclusions and other operators.
    relaxed: Literal["", "question", "keywords"] = ""  # Why a result need not have all words.
    facets: tuple[str, ...] = ()
    by_date: bool = False
    date_field: Literal["date", "appeared"] = "date"
    size: int = PAGE_SIZE  # Of a page.
    end: int = PAGE_SIZE  # So many of the first results are needed.
    frequencies: Frequencies = field(default_factory=dict)  # Those that are known already.

    @cached_property
    def by_words(self) -> tuple[Condition, ...]:
        """What the words ask of a result. It is one condition, or none."""
        telling = TELLING_RARITY if self.relaxed == "question" else EVERYDAY_RARITY
        ways = [reading.relaxed(telling) if self.relaxed else reading.full for reading in self.readings]
        return (any_of(ways),) if ways else ()

    @property
    def can_be_relaxed(self) -> bool:
        required = [reading.required for reading in self.readings]
        has_parts = any(variant.kind == "parts" for words in required for word in words for variant in word.variants)
        return has_parts or any(len(words) > 1 for words in required)

    @property
    def matching(self) -> tuple[Condition, ...]:
        """All that is asked of a result."""
        return (*self.scope, *self.conditions, *self.by_words)

    @cached_property
    def uncounted(self) -> dict[str, Selection]:
        """For each word whose frequency is not yet known, the selection that counts it."""
        having: dict[str, list[Condition]] = {}
        for reading in self.readings:
            for word in reading.words:
                having.setdefault(word.text, []).append(reading.given(word.at(Level.MENTIONED)))
        counted = {EVERY_DOCUMENT: self.scope} | {text: (*self.scope, any_of(ways)) for text, ways in having.items()}
        missing = [text for text in counted if text not in self.frequencies]
        return {text: Selection(counted[text], facets=("analyser",)) for text in missing}

    def counted(self, answers: Iterable[Selected]) -> Frequencies:
        """The frequencies that the answers to `uncounted` give."""
        counts = [answer.facets.get("analyser", Counter()) for answer in answers]
        return dict(zip(self.uncounted, counts, strict=True))

    def reading_of(self, document: SearchDocument) -> Reading | None:
        return next((reading for reading in self.readings if document["analyser"] in reading.languages), None)


@dataclass
class Match:
    """A document, and how well it fits the query. An engine gives the first two fields, and `ranking` the others."""

    document: SearchDocument
    batch: int = 0  # Matches are ranked within their batch, so that the order holds from page to page.
    score: float = 1.0
    found: dict[Variant, float] = field(default_factory=dict)  # The variants that it has, each with its word's weight.
    relaxed: bool = False
    pinned: bool = False
    by_meaning: bool = False  # The words alone would not have found it.
    passage_at: int = 0  # If so, where the passage that is nearest in meaning starts in its text.


@dataclass
class Results:
    total: int = 0
    total_is_exact: bool = True  # If not, it is a lower bound, and there are no facets.
    hits: list[Match] = field(default_factory=list)  # At least as many as the plan's `end`, if there are so many.
    facets: Counts = field(default_factory=dict)
    frequencies: Frequencies = field(default_factory=dict)

    @property
    def unknown_words(self) -> set[str]:
        """Those that no document has."""
        return {text for text, counts in self.frequencies.items() if not counts}


def count_values(documents: Iterable[SearchDocument], fields: Iterable[str]) -> Counts:
    """The facets of documents that no engine has counted."""
    counts: Counts = {name: Counter() for name in fields}
    for document in documents:
        for name, counter in counts.items():
            counter.update(map(str, values_of(document, name)))
    return counts


def added(one: Mapping[str, Counter[str]], other: Mapping[str, Counter[str]]) -> Counts:
    return {name: counter + other.get(name, Counter()) for name, counter in one.items()}

"""The fields by which a document is found: its distinct terms, each with a weight and the form in which it stands.

A term is stored as a number: 40 bits of its hash, and three for its `Level`. Meilisearch can join and negate only
filters, and it takes in numbers much faster than labels.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from itertools import repeat
from operator import add
from typing import Literal, NamedTuple, TypeVar
from zlib import crc32

from xxhash import xxh3_64_intdigest

from kuhcrawl.model import LANGUAGES
from kuhcrawl.model.search import TermFields
from kuhcrawl.search.text import dictionary, phrases, stems, words

MAX_REMEMBERED_WORDS = 400_000  # About 100 MB
TELLING_WORDS = 24  # A text offers its rare words to suggestions and spellings, and so many of its common ones.
MAX_TELLING_WORDS = 8000  # Meilisearch searches no more in one field.

# BM25, with a fixed mean length so that weights never age.
K1 = 1.2
B = 0.85
USUAL_WORDS = 150
FEWEST_WORDS = 30

# A word in the body weighs about 1, and always less than K1 + 1.
TITLE = 2.6
KEYWORD = 2.2
STRESSED = 1.2
OPENING = 2.0  # Under a title, the first words say what a long text is about, and count as so many more mentions.
OPENING_WORDS = 25
PART = 0.4  # A part of a compound counts for so much of an occurrence.
BROADER = 0.25  # And so does a broader term.

STEPS = 18  # A weight is stored in steps of 1/STEPS.
MANY_FORMS = "!"
NO_FORM = " "
_ZERO = ord("#")  # Small numbers are stored as letters, from this one on.

T = TypeVar("T")


class Level(IntEnum):
    """Roughly how much a term says about a document. A filter can ask for at least one of these."""

    MUTED = 0  # A listing has the word but excludes it. It never finds the listing, but does not lose it either.
    MENTIONED = 1
    STRESSED = 2
    NAMED = 3  # It is a keyword, or weighs as much.
    TITLE = 4


@dataclass
class Content:
    """What a document is found by."""

    language: str
    title: str = ""
    keywords: list[str] = field(default_factory=list)
    body: str = ""
    implied: Iterable[str] = ()  # The terms that are broader than its own.
    excluded: frozenset[str] = frozenset()  # The terms by which it must not be found.
    names: list[tuple[str, float]] = field(default_factory=list)  # What else it is called, each text with its weight.
    headings: list[str] = field(default_factory=list)  # With the names that it defines.
    marks: dict[str, float] = field(default_factory=dict)  # Each `mark` with its weight.


def mark(kind: Literal["id", "link", "author", "defines", "stops", "excludes"], value: str) -> str:
    """A term that is no word, but says something else about a document. It always has the highest level."""
    return f"{kind}:{value}"


def is_mark(term: str) -> bool:
    return ":" in term


def code(term: str) -> int:
    """The number of a term at the lowest level."""
    return xxh3_64_intdigest(term.encode("utf-8", "replace")) >> 24 << 3


@lru_cache(maxsize=4096)
def terms_of(text: str, language: str) -> tuple[str, ...]:
    """The terms of a short text, without its stop words unless it has nothing else."""
    found = words.split(text)
    content = [word for word in found if word not in words.stop_words(language)]
    return tuple(stems.term(word, language) for word in content or found)


def form(word: str) -> str:
    """One letter that tells this inflection from the others of its term, 91 times in 92."""
    return chr(_ZERO + crc32(words.fold(word).encode()) % 92)


class _Word(NamedTuple):
    term: str  # It is empty for a stop word.
    form: str
    parts: tuple[str, ...]  # The terms of the words in a compound.
    rarity: int  # It is 0 for what nobody would want suggested.


class _Analysed(dict[str, _Word]):
    """The words of a language that were seen so far."""

    def __init__(self, language: str) -> None:
        self.language = language

    def __missing__(self, word: str) -> _Word:
        if len(self) % 1000 == 999 and sum(map(len, _analysed.values())) > MAX_REMEMBERED_WORDS:
            max(_analysed.values(), key=len).clear()
        term = "" if word in words.stop_words(self.language) else stems.term(word, self.language)
        parts = tuple(stems.term(part, self.language) for part in dictionary.parts(word, self.language))
        if term in parts or not term:
            parts = ()
        rarity = dictionary.rarity(word, self.language) if term and len(word) > 3 and word.isalpha() else 0
        # Equal strings share their memory.
        found = self[word] = _Word(word if term == word else term, form(word), parts, rarity)
        return found


_analysed = {language: _Analysed(language) for language in (*LANGUAGES, words.OTHER)}


def fields(content: Content) -> TermFields:
    body = words.normal(content.body)
    counted, joined = words.count(body)
    analysed = list(map(_analysed[content.language].__getitem__, counted))
    counts, forms, length = _count(content, zip(analysed, counted.values(), strict=True), joined)
    tokens = phrases.tokens(" ".join([content.title, *content.keywords, body]))

    norm = K1 * (1 - B + B * max(length, FEWEST_WORDS) / USUAL_WORDS)
    by_count = {count: count * (K1 + 1) / (count + norm) for count in set(counts.values())}
    weights = _looked_up(counts, by_count)
    for term, bonus in _bonuses(content, forms).items():
        in_body = weights.get(term, 0)
        weights[term] = max(bonus + 0.6 * in_body, in_body)
    levels = _looked_up(weights, {each: 1 + (each >= STRESSED) + (each >= KEYWORD) for each in set(weights.values())})
    title = _title_words(content)
    levels |= {stems.term(word, content.language): Level.TITLE.value for word in title}
    muted = sorted(content.excluded.intersection(weights))
    levels |= dict.fromkeys(muted, Level.MUTED.value)
    marks = _marks(content, tokens)
    weights |= marks
    forms |= dict.fromkeys(marks, MANY_FORMS)
    levels |= dict.fromkeys(marks, Level.TITLE.value)

    by_number = dict(zip(map(add, map(code, weights), map(levels.__getitem__, weights)), weights, strict=True))
    numbers = sorted(by_number)
    in_order = list(map(by_number.__getitem__, numbers))
    letters = {each: chr(_ZERO + int(each * STEPS) + 1) for each in set(weights.values())}
    subject = [term for term in terms_of(content.title, content.language) if term not in content.excluded]
    return {
        "analyser": content.language,
        "terms": numbers,
        "weights": "".join(map(letters.__getitem__, map(weights.__getitem__, in_order))),
        "forms": "".join(map(forms.get, in_order, repeat(NO_FORM))),
        "subject": " ".join(subject),
        "muted": _joined(muted),
        "pairs": phrases.signature(tokens),
        "brevity": -round(length),
        "title_brevity": -len(subject),
        "typed": _joined(map(words.plain, [*title, *words.split(" ".join(content.keywords))])),
        "telling": _joined(map(words.plain, _telling_words(content, counted, analysed))),
        "sounds": _joined(words.sound(term) for term in subject if term.isalpha()),
        "analysis": {"passages": [content.title, *content.keywords, content.body], "counts": counts, "levels": levels},
    }


def level(document: TermFields, term: str) -> int:
    """The `Level` of a term in a document, or -1 if the document lacks it."""
    place = _place(document, term)
    return document["terms"][place] - code(term) if place >= 0 else -1


def weight(document: TermFields, term: str) -> float:
    """How much a term says about a document. It is 0 if the document lacks the term, or has muted it."""
    place = _place(document, term)
    if place < 0 or document["terms"][place] == code(term):
        return 0.0
    return (ord(document["weights"][place]) - _ZERO) / STEPS


def has_form(document: TermFields, term: str, word: str) -> bool:
    """Whether a document that has this term has it in the inflection of this word."""
    return document["forms"][_place(document, term)] in (form(word), MANY_FORMS)


def _place(document: TermFields, term: str) -> int:
    numbers, lowest = document["terms"], code(term)
    place = bisect_left(numbers, lowest)
    return place if place < len(numbers) and numbers[place] <= lowest + Level.TITLE else -1


def _looked_up(values: dict[str, float], table: dict[float, T]) -> dict[str, T]:
    """Each term with what the table has for its value. Hundreds of terms share a few dozen values."""
    return dict(zip(values, map(table.__getitem__, values.values()), strict=True))


def _count(
    content: Content, counted: Iterable[tuple[_Word, int]], joined: Counter[str]
) -> tuple[dict[str, float], dict[str, str], float]:
    """Of the body: how often each term occurs, its form, and the number of words."""
    analysed = _analysed[content.language]
    counts: dict[str, float] = {}
    forms: dict[str, str] = {}
    length = 0
    for (term, letter, parts, _), count in counted:
        if not term:
            continue
        length += count
        if term in counts:
            counts[term] += count
            forms[term] = letter if forms.get(term, letter) == letter else MANY_FORMS
        else:
            counts[term], forms[term] = count, letter
        if parts and term not in content.excluded:
            for part in parts:
                counts[part] = counts.get(part, 0) + count * PART
    opening = words.split(content.body[: 12 * OPENING_WORDS])[:OPENING_WORDS] if content.title else []
    for term in counts.keys() & {analysed[word].term for word in opening}:
        counts[term] += OPENING * min(1, length / USUAL_WORDS)
    for word, count in joined.items():
        term, letter, _, _ = analysed[word]
        if term:
            counts[term] = counts.get(term, 0) + count
            forms[term] = letter if forms.get(term, letter) == letter else MANY_FORMS
    for term in content.implied:
        counts.setdefault(term, BROADER)
    return counts, forms, length


def _bonuses(content: Content, forms: dict[str, str]) -> dict[str, float]:
    """The weight of each term of the title, the keywords and the other names. This adds to `forms`."""
    bonuses: dict[str, float] = {}
    named = [(content.title, TITLE), (" ".join(content.keywords), KEYWORD), *content.names]
    for place, (text, bonus) in enumerate(named):
        for word in (*words.split(text), *words.joined_words(text)):
            term, letter, parts, _ = _analysed[content.language][word]
            if not term and place == 0:  # A title's stop words are indexed, for titles such as "The Who".
                term = stems.term(word, content.language)
            if term:
                forms[term] = letter if forms.get(term, letter) == letter else MANY_FORMS
                bonuses[term] = max(bonuses.get(term, 0), bonus)
            for part in parts if term not in content.excluded else ():
                bonuses[part] = max(bonuses.get(part, 0), bonus * PART)
    return bonuses


def _title_words(content: Content) -> list[str]:
    return [*words.split(content.title), *words.joined_words(content.title)]


def _marks(content: Content, tokens: list[bytes]) -> dict[str, float]:
    runs = phrases.stop_runs(tokens, content.language)
    runs += phrases.stop_names(content.body, [content.title, *content.keywords, *content.headings], content.language)
    marks = {mark("stops", run): 1.0 for run in runs}
    if content.excluded:  # The empty one says that it excludes anything at all.
        marks |= {mark("excludes", term): 0.0 for term in ("", *content.excluded)}
    return marks | content.marks


def _telling_words(content: Content, counted: Counter[str], analysed: list[_Word]) -> list[str]:
    """The words of its headings, all rare words of its text, and the common ones that say most about it."""
    headings = " ".join(content.headings)
    in_headings = [word for word in words.split(headings) if _analysed[content.language][word].rarity]
    names = [name.strip("_") for name in words.joined_words(headings)]
    rare, common = [], {}
    for (word, count), (_, _, _, rarity) in zip(counted.items(), analysed, strict=True):
        if rarity == dictionary.UNKNOWN:
            rare.append(word)
        elif rarity:
            common[word] = rarity + 60 * (count if count < 4 else 4)
    best = sorted(common, key=common.__getitem__, reverse=True)[:TELLING_WORDS]
    telling = [*in_headings, *names, *best, *rare]
    return list(dict.fromkeys(telling))[:MAX_TELLING_WORDS]


def _joined(found: Iterable[str]) -> str:
    """Each stands once, before a semicolon. Meilisearch then stores no word pairs, which are most of a usual index."""
    return "".join([f"{word};" for word in dict.fromkeys(found)])

"""The searchable fields of a document: its distinct terms, each with a weight.

Each term is written once, between semicolons. Meilisearch then stores no word pairs, which is most of a usual index.
The terms stand in the order of their weights, so that its ranking by position brings good candidates first.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from zlib import crc32

from kuhcrawl.model import Document
from kuhcrawl.search import dictionary, words

MAX_TERMS = 8000  # A semicolon takes 8 of the 65,536 positions in a field.
MAX_TITLE_WORDS = 60
K1, B, USUAL_WORDS, FEWEST_WORDS = 1.2, 0.75, 150, 30  # BM25, with a fixed mean length so that weights never age.
TITLE, KEYWORD, PART, BROADER = 2.6, 2.2, 0.4, 0.5  # A word in the body weighs about 1, and less than K1 + 1.
STEPS = 18  # A weight is stored as one letter, in steps of 1/STEPS.
_ZERO = ord("#")
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


@dataclass
class Content:
    """What a document is found by."""

    language: str
    title: str = ""
    keywords: list[str] = field(default_factory=list)
    body: str = ""
    implied: Iterable[str] = ()  # Terms
    excluded: frozenset[str] = frozenset()  # Terms


@lru_cache(maxsize=4096)
def terms_of(text: str, language: str) -> tuple[str, ...]:
    """The terms of a short text, without its stop words unless it has nothing else."""
    found = words.split(text)
    content = [word for word in found if word not in words.stop_words(language)]
    return tuple(words.term(word, language) for word in content or found)


def form(word: str) -> str:
    """Three letters by which a document remembers that it has a word in exactly this inflection."""
    code = crc32(words.fold(word).encode())
    return _LETTERS[code & 63] + _LETTERS[code >> 6 & 63] + _LETTERS[code >> 12 & 63]


class _Analysed(dict[str, tuple[str, str, tuple[str, ...]]]):
    """Word -> its term, its form and the terms of its parts, in one language."""

    def __init__(self, language: str) -> None:
        self.language = language

    def __missing__(self, word: str) -> tuple[str, str, tuple[str, ...]]:
        if sum(map(len, _analysed.values())) > 80_000:
            max(_analysed.values(), key=len).clear()
        term = words.term(word, self.language)
        parts = tuple(words.term(part, self.language) for part in dictionary.parts(word, self.language))
        found = self[word] = term, form(word), () if term in parts else parts
        return found


_analysed = {language: _Analysed(language) for language in (*words.LISTS["stop"], words.OTHER)}


def fields(content: Content) -> Document:
    analysed, stop = _analysed[content.language], words.stop_words(content.language)
    title = words.split(content.title)[:MAX_TITLE_WORDS]
    keywords = words.split(" ".join(content.keywords))
    weights, forms = _body_weights(content)
    head = set()
    for found, bonus in ((title, TITLE), ([word for word in keywords if word not in stop], KEYWORD)):
        for term, code, parts in (analysed[word] for word in found):
            forms.add(code)
            for name, share in ((term, 1.0), *((part, PART) for part in parts if term not in content.excluded)):
                if (name, share) not in head:
                    head.add((name, share))
                    weights[name] = max(weights.get(name, 0) * 0.6 + bonus * share, weights.get(name, 0))
    for term in content.implied:
        weights.setdefault(term, BROADER)
    muted = [term for term in content.excluded if weights.pop(term, None)]
    ordered = sorted(weights, key=weights.__getitem__, reverse=True)[:MAX_TERMS]
    named = {term for term, share in head if share == 1}
    first = [term for term in ordered if term in named]
    rest = [term for term in ordered if term not in named]
    subject = [term for term in terms_of(content.title[:500], content.language) if term not in content.excluded]
    return {
        "analyser": content.language,
        "head": _joined(first),
        "body": _joined(rest),
        "weights": "".join([chr(_ZERO + min(90, int(weights[term] * STEPS) + 1)) for term in first + rest]),
        "forms": "".join(forms),
        "subject": " ".join(subject),
        "muted": _joined(muted),
        "typed": _joined(dict.fromkeys(map(words.plain, title + keywords))),
        "sounds": _joined(dict.fromkeys(words.sound(term) for term in subject if term.isalpha())),
    }


def weight(document: Document, term: str) -> float:
    """How much a term says about an indexed document; 0 if it is not there."""
    joined = ";" + document["head"] + document["body"]
    found = joined.find(f";{term};")
    return 0.0 if found < 0 else (ord(document["weights"][joined.count(";", 0, found)]) - _ZERO) / STEPS


def _body_weights(content: Content) -> tuple[dict[str, float], set[str]]:
    analysed = _analysed[content.language]
    counts = Counter(words.split(content.body))
    for word in words.stop_words(content.language).intersection(counts):
        del counts[word]
    frequencies: dict[str, float] = {}
    forms = set()
    for word, count in counts.items():
        term, code, parts = analysed[word]
        frequencies[term] = frequencies.get(term, 0) + count
        forms.add(code)
        if parts and term not in content.excluded:
            for part in parts:
                frequencies[part] = frequencies.get(part, 0) + count * PART
    norm = K1 * (1 - B + B * max(counts.total(), FEWEST_WORDS) / USUAL_WORDS)
    return {term: count * (K1 + 1) / (count + norm) for term, count in frequencies.items()}, forms


def _joined(terms: Iterable[str]) -> str:
    joined = ";".join(terms)
    return joined and joined + ";"

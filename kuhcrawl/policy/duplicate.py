"""When two pages are the same."""

import re
import struct

from rensa import RMinHash
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from kuhcrawl.model.pages import PageRecord

FEW_WORDS = 30  # A shorter text says too little: it counts together with its title, and only if it is the very same.
SIMILAR = 0.7  # The share of word triples that near duplicates have in common.
_LEAST_SIMILAR = 0.25  # Less is a teaser beside its article.
_MOST_GROWTH = 2.5  # A page that says much more than its would-be original has to be found for that.
_TELLING_TITLE_WORDS = 3
_SHORT_WORDS = 150
_BANDS, _ROWS = 12, 3  # Texts that are SIMILAR share a band with a chance of 1 - (1 - 0.7**3)**12 = 99.4%.
_SIGNED_CHARS = 20_000
_COMPARED_CHARS = 200_000
_PROBES = 24
_PUNCTUATION = bytes.maketrans(b"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", b" " * 32)


def content_hash(title: str, text: str) -> str | None:
    """The same for the same main text, whatever its line breaks; None without text."""
    if len(text.split(None, FEW_WORDS)) < FEW_WORDS:
        text = text and f"{title}\0{text}"
    return xxh3_128_hexdigest(text.replace("\n", " ").encode()) if text else None


def marks(title: str, text: str, text_hash: str | None) -> list[int]:
    """A page's fingerprints: first the one that only the very same text has, then those that similar texts share."""
    return [int(text_hash[:15], 16), *_near_marks(title, text)] if text_hash else []


def _near_marks(title: str, text: str) -> list[int]:
    """Numbers of which similar pages very likely share one: MinHash bands of the text, and a hash of the title."""
    words = _words(text[:_SIGNED_CHARS])
    if len(words) < FEW_WORDS:
        return []
    signature = RMinHash(_BANDS * _ROWS, 1)
    signature.update(list(map(b" ".join, _triples(words))))
    values = signature.digest()
    parts = [struct.pack(f"<{_ROWS}Q", *values[band::_BANDS]) for band in range(_BANDS)]
    title_words = _words(title)
    if len(title_words) >= _TELLING_TITLE_WORDS:
        parts.append(b" ".join(title_words))
    return [xxh3_64_intdigest(part, seed) >> 1 for seed, part in enumerate(parts)]


def is_near(one: PageRecord, other: PageRecord) -> bool:
    """Whether `one` is `other` with small changes, as opposed to another article that shares a lot of template."""
    shorter, longer = sorted((one["text"][:_COMPARED_CHARS], other["text"][:_COMPARED_CHARS]), key=len)
    if not _overlap(shorter, longer):
        return False
    a, b = _Text(one), _Text(other)
    shared = a.triples & b.triples
    similarity = len(shared) / max(1, len(a.triples | b.triples))
    one_site = one["site"] == other["site"]
    if similarity < SIMILAR:
        # Under one headline it is enough that most of one text is in the other: templates leave different traces.
        headline = a.title == b.title and len(a.title) >= _TELLING_TITLE_WORDS and (not one_site or a.headed)
        inside = len(shared) >= SIMILAR * min(len(a.triples), len(b.triples))
        if not (headline and inside and similarity >= _LEAST_SIMILAR) or a.length > _MOST_GROWTH * b.length:
            return False
    renamed = not (a.title <= b.title or b.title <= a.title)
    # Each title names something that only its own text has: "Size 38" and "Size 39".
    named = (a.title - b.title) & (a.words - b.words) and (b.title - a.title) & (b.words - a.words)
    if (named or (renamed and a.headed and b.headed)) and (one_site or min(a.length, b.length) < _SHORT_WORDS):
        return False
    # For each paragraph that only one of the texts has: is it a new one, rather than an edited one?
    new_in_a = [_is_own(line, shared) for line in a.lines - b.lines if not _is_stamp(line)]
    new_in_b = [_is_own(line, shared) for line in b.lines - a.lines if not _is_stamp(line)]
    one_template = one_site and all(new_in_a) and all(new_in_b)
    return not (any(new_in_a) and any(new_in_b) and (renamed or one_template))


class _Text:
    def __init__(self, page: PageRecord) -> None:
        text = page["text"][:_COMPARED_CHARS]
        words = _words(text)
        self.length, self.words, self.triples = len(words), set(words), set(_triples(words))
        self.lines = set(text.split("\n"))
        self.title = set(_words(page["title"]))
        self.headed = any(set(_words(line)) == self.title for line in text.split("\n", 5)[:5])


def _overlap(shorter: str, longer: str) -> bool:
    """A quick look at a few word triples. Near duplicates share most; pages that only share a title, hardly any."""
    starts = range(0, len(shorter), len(shorter) // _PROBES + 1)
    probes = (" ".join(shorter[start : start + 100].split()[1:4]).lower() for start in starts)
    longer = longer.replace("\n", " ").lower()
    return sum(probe in longer for probe in probes) >= len(starts) / 4


def _words(text: str) -> list[bytes]:
    return text.lower().encode().translate(_PUNCTUATION).split()


def _triples(words: list[bytes]) -> "zip[tuple[bytes, bytes, bytes]]":
    return zip(words, words[1:], words[2:], strict=False)


def _is_own(line: str, shared: set[tuple[bytes, bytes, bytes]]) -> bool:
    triples = list(_triples(_words(line)))
    return sum(triple in shared for triple in triples) <= len(triples) / 4


def _is_stamp(line: str) -> bool:
    """A label, a date, a counter or a session id."""
    words = len(line.split())
    return words < 4 or (words < 16 and re.search(r"\d\d[:./-]\d|\d{4}|\d[a-f]+\d", line) is not None)

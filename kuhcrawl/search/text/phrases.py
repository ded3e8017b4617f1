"""Word order, of which a document's terms know nothing.

A document has a Bloom filter of its word pairs, of about one byte a word. With it, a search for a phrase reads only the
texts that probably have the phrase. Stop words have no terms, so their runs get terms of their own.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise, starmap
from operator import add
from zlib import crc32

from kuhcrawl.search.text import words

MIN_BYTES = 16
MAX_BYTES = 8192
RUN = 3  # Every run of so many stop words is indexed. Shorter ones are too many, and count only as names.
MAX_TRIES = 200  # In one text, so many places are looked at that roughly spell a phrase.
_SPACES = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
# A hash's top six bits choose two of a byte.
_MASKS = [1 << one | 1 << other for one in range(8) for other in range(8)]
_USUAL_SIGNS = "‘’‚“”„–—«»·•©¶"
_OTHER_SIGNS = re.compile(rf"[^\w\x00-\x7f]|[{words.UNSPACED}]")
_CAPITAL_IN_SENTENCE = re.compile(r" (?<=\w )[A-ZÀ-ÞА-Я]\w+")


class Phrase:
    """These words in this order, uninflected."""

    def __init__(self, found: Sequence[str]) -> None:
        self._words = found
        self._probes = [(code, _MASKS[code >> 26]) for code in _hashes(tokens(" ".join(found)))]

    def may_be_in(self, signed: str) -> bool:
        """Test a `signature`. It is never wrong when it says no. For two words, one yes in about twenty is wrong."""
        bits = _bits(signed)
        return all(bits[code % len(bits)] & mask == mask for code, mask in self._probes)

    def is_in(self, passages: Iterable[str]) -> bool:
        """The passages are normalised and in lower case."""
        roughly = re.compile(r"[\W_]{0,20}".join(map(_spellings, self._words)))
        exactly = _spaced(self._words)
        for text in passages:
            start = 0
            for _ in range(MAX_TRIES):
                if not (found := roughly.search(text, start)):
                    break
                if exactly in _spaced(words.split(text[max(0, found.start() - 1) : found.end() + 2])):
                    return True
                start = found.start() + 1
        return False


def tokens(text: str) -> list[bytes]:
    """The folded words of a text in their order, made quickly. Scripts without spaces are left out."""
    text = words.normal(text).lower()
    for sign in _USUAL_SIGNS:  # Without them most texts are ASCII, and need no pattern.
        text = text.replace(sign, " ")
    folded = words.fold(text)
    if not folded.isascii():
        folded = _OTHER_SIGNS.sub(" ", folded)
    return folded.encode(errors="replace").translate(_SPACES).split()


def signature(found: list[bytes]) -> str:
    hashes = _hashes(found)
    size = min(max(len(hashes) // MIN_BYTES * MIN_BYTES, MIN_BYTES), MAX_BYTES)
    bits = bytearray(size)
    for code in hashes:
        bits[code % size] |= _MASKS[code >> 26]
    return b64encode(bits).decode()


def stop_runs(found: list[bytes], language: str, length: int = RUN) -> list[str]:
    """Each run of so many stop words among these tokens.

    >>> stop_runs(tokens("To be, or not to sleep"), "en")
    ['to+be+or', 'be+or+not', 'or+not+to']
    """
    are_stops = bytes(map(_stop_tokens(language).__contains__, found))
    starts = (run.start() for run in re.finditer(b"(?=\1{%d})" % length, are_stops))
    return [b"+".join(found[start : start + length]).decode() for start in starts]


def stop_names(text: str, headings: Iterable[str], language: str) -> list[str]:
    """The shorter runs of stop words that may be names: in a heading, or with a capital in mid-sentence.

    >>> stop_names("He heard The Who play", [], "en")
    ['the', 'the', 'who', 'the+who']
    """
    places = list(headings)
    for capital in _CAPITAL_IN_SENTENCE.finditer(text):
        if capital[0][1:].lower() in words.stop_words(language):
            before = text[max(0, capital.start() - 20) : capital.start()].split()[-1]
            places.append(before + capital[0])
    found = tokens(" 0 ".join(places))  # No run goes across a number.
    return [run for size in range(1, RUN) for run in stop_runs(found, language, size)]


def _hashes(found: list[bytes]) -> set[int]:
    return set(map(crc32, starmap(add, pairwise(found))))


_bits = lru_cache(maxsize=256)(b64decode)


@cache
def _stop_tokens(language: str) -> frozenset[bytes]:
    return frozenset(words.fold(word).encode() for word in words.stop_words(language))


@lru_cache(maxsize=1000)
def _spellings(word: str) -> str:
    """With the word as typed, for accents that the usual spellings lack. It is atomic, since both may match."""
    usual = words.pattern(words.fold(word))
    return usual if words.fold(word) == word else f"(?>{re.escape(word)}|{usual})"


def _spaced(found: Sequence[str]) -> str:
    return f" {words.fold(' '.join(found))} "

"""Reads the editors' phrases, and finds them in a search however it is spelt. `en.txt` explains their notation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import OSA

from kuhcrawl.errors import EditorError
from kuhcrawl.search.text import dictionary, words

LANGUAGES = ("en", "de")
MAX_GAP = 4  # Three dots stand for up to so many words.
USUAL = 450  # A word with a lower rarity is taken to be meant as it is typed.
SHORTEST_WITH_TYPO = 4
SHORTEST_NEAR_SOUND = 5
_GAP = "..."
_QUOTES = '"„“”'
_FILLERS = "FILLER"
_APOSTROPHES = re.compile("['’‘`´]")
_DRAWN_OUT = re.compile(r"(\w)\1{2,}")
_UMLAUT = re.compile("([aou])e")
_GROUP = re.compile(r"([A-ZÄÖÜ]{2,}) ?=(.*)")

_Place = frozenset[str]  # The words of which one must stand there. A gap has none.
_Run = tuple[_Place, ...]  # Places that follow each other.


@dataclass(frozen=True)
class _Phrase:
    runs: tuple[_Run, ...]  # A search must have each of them.
    unwanted: _Place
    is_whole: bool  # The search may have no other words.


class Phrases:
    def __init__(self, phrases: list[_Phrase], fillers: _Place, language: str) -> None:
        self._phrases, self._fillers, self._language = phrases, fillers, language
        listed = fillers.union(*(place for phrase in phrases for run in phrase.runs for place in run))
        self._sounds = {word: self._heard(word) for word in listed}
        self._meant = lru_cache(10_000)(self._may_mean)

    def are_in(self, typed: str) -> bool:
        as_typed = _words(typed)
        readings = {tuple(map(self._meant, reading)) for reading in (as_typed, list(self._respaced(as_typed)))}
        phrases = [phrase for phrase in self._phrases if phrase.unwanted.isdisjoint(as_typed)]
        return any(
            all(self._has(reading, run, phrase.is_whole) for run in phrase.runs)
            for reading in readings
            for phrase in phrases
        )

    def _has(self, reading: _Run, run: _Run, is_whole: bool) -> bool:
        reached = {0} if is_whole else set(range(len(reading)))
        for place in run:
            if place:
                reached = {at + 1 for at in reached if at < len(reading) and not place.isdisjoint(reading[at])}
            else:
                reached = {at + skipped for at in reached for skipped in range(MAX_GAP + 1)}
            if not reached:
                return False
            for at, meant in enumerate(reading):
                if at in reached and not self._fillers.isdisjoint(meant):
                    reached.add(at + 1)
        return len(reading) in reached or not is_whole

    def _may_mean(self, word: str) -> _Place:
        """The listed words that a typed one may stand for. The rarer it is, the further it may be from them."""
        rarity, heard = dictionary.rarity(word, self._language), self._heard(word)
        meant = {word}
        if len(word) >= SHORTEST_WITH_TYPO and any(dictionary.rarity(word, other) < rarity for other in LANGUAGES):
            return frozenset(meant)  # "Blüte" is no way to spell "bullied".
        if rarity >= USUAL:
            meant |= {listed for listed, sounds in self._sounds.items() if sounds & heard}
        if rarity == dictionary.UNKNOWN and len(word) >= SHORTEST_WITH_TYPO:
            for listed, sounds in self._sounds.items():
                pairs = [(one, other) for one in heard for other in sounds if len(other) > SHORTEST_NEAR_SOUND]
                if _is_typo(word, listed) or any(_is_typo(one[1:], other[1:]) for one, other in pairs):
                    meant.add(listed)
        return frozenset(meant)

    def _heard(self, word: str) -> set[str]:
        return {words.sound(word), words.sound(_UMLAUT.sub(r"\1", word)), dictionary.by_ear(word, self._language)}

    def _respaced(self, typed: list[str]) -> Iterator[str]:
        """The words with a space too many taken out, as in "my self", and missing ones put in."""
        waiting = typed[::-1]
        while waiting:
            word = waiting.pop()
            if waiting and self._are_one(word, waiting[-1]):
                yield word + waiting.pop()
            elif dictionary.rarity(word, self._language) == dictionary.UNKNOWN:
                yield from self._parts(word)
            else:
                yield word

    def _are_one(self, first: str, second: str) -> bool:
        return any(first + word in self._sounds for word in self._meant(second))

    def _parts(self, run: str) -> list[str]:
        """The listed words that were run together in this one, or else the word itself."""
        up_to: dict[int, list[str]] = {0: []}
        for end in range(1, min(len(run), words.LONGEST_WORD) + 1):
            start = next((start for start in up_to if run[start:end] in self._sounds), None)
            if start is not None:
                up_to[end] = [*up_to[start], run[start:end]]
        return up_to.get(len(run), [run])


@lru_cache(maxsize=4)
def read(text: str, language: str) -> Phrases:
    """Raises `EditorError` for the first line that cannot be read."""
    groups: dict[str, _Place] = {}
    phrases = []
    for number, written in enumerate(text.splitlines(), 1):
        line = re.sub(r" ?/ ?", "/", " ".join(written.partition("#")[0].split()))
        if group := _GROUP.fullmatch(line):
            groups[group[1]] = _place(group[2], groups, number)
        elif line:
            phrases.append(_phrase(line, groups, number))
    return Phrases(phrases, groups.get(_FILLERS, frozenset()), language)


def _phrase(line: str, groups: dict[str, _Place], number: int) -> _Phrase:
    wanted, *unwanted = line.strip(_QUOTES).replace("…", _GAP).replace(_GAP, f" {_GAP} ").split(" -")
    runs = tuple(
        tuple(frozenset() if piece == _GAP else _place(piece, groups, number) for piece in run.split())
        for run in wanted.split("+")
    )
    if not all(map(any, runs)):
        raise _unreadable(number)
    excluded = frozenset(word for piece in unwanted for word in _place(piece, groups, number))
    return _Phrase(runs, excluded, is_whole=line[0] in _QUOTES)


def _place(written: str, groups: dict[str, _Place], number: int) -> _Place:
    found: set[str] = set()
    for choice in written.strip().split("/"):
        if choice in groups:
            found |= groups[choice]
        elif len(plain := _words(choice)) == 1 and not choice.endswith(","):
            found.update(plain)
        else:
            raise _unreadable(number)
    return frozenset(found)


def _is_typo(word: str, listed: str) -> bool:
    """A first letter is seldom wrong, whereas many words of other languages differ in just that."""
    return len(listed) >= SHORTEST_WITH_TYPO and word[0] == listed[0] and OSA.distance(word, listed) <= 1


def _unreadable(number: int) -> EditorError:
    return EditorError(
        "Line %(number)s cannot be read. Write one phrase a line, without commas, such as: hits/hurts me", number=number
    )


def _words(text: str) -> list[str]:
    return [words.fold(word) for word in words.split(_DRAWN_OUT.sub(r"\1\1", _APOSTROPHES.sub("", text)))]

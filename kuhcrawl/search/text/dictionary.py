"""What a language's common words tell: whether a word is real, and which words a compound is made of."""

import pkgutil
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial, wraps
from importlib.metadata import version
from threading import RLock
from typing import TypeVar

from kuhcrawl.cache import kept_in_file
from kuhcrawl.search.text.words import LISTS, OTHER, fold, sound, stop_words

SHORTEST_PART = 3
SHORT_PART_RARITY = 570  # Rarer strings of three letters are mostly abbreviations and syllables.
CLEAR_LEAD = 200  # A sentence is a hundred times as likely in one language as in another.
UNKNOWN = 750  # The rarity of a word that occurs less than once in a million.
_SILENT = {
    "en": {"igh": "i", "^kn": "n", "^wr": "r", "mb$": "m", "e[ea]": "i", "oo": "u", "tion": "shun", "c(?=[eiy])": "s"},
    "de": {"(?<=...)er(?![aeiouäöür])": "a", "(?<=[bkmp])ju": "u"},
}

Table = TypeVar("Table")
_building = RLock()


def built_once(build: Callable[[str], Table]) -> Callable[[str], Table]:
    """A language's table, of Python's own types, which follows from the word lists and the code alone.

    The first thread that needs it builds it, or reads it from a file. The others wait, and build none of their own.
    """

    @cache
    def locked(language: str) -> Table:
        name = f"{build.__name__.strip('_')}-{language}"
        return kept_in_file(name, basis(build.__module__), partial(build, language))

    @cache
    @wraps(build)
    def table(language: str) -> Table:
        with _building:
            return locked(language)

    return table


def basis(module: str) -> bytes:
    """What a table of this module is made from: its code, and all that turns a word into a term."""
    return (pkgutil.get_data(module, f"{module.rpartition('.')[2]}.py") or b"") + _common_basis()


@cache
def _common_basis() -> bytes:
    names = ("languages.toml", "words.py", "dictionary.py", "stems.py")
    sources = b"".join(pkgutil.get_data(__name__, name) or b"" for name in names)
    return sources + f"{version('wordfreq')} {version('pystemmer')}".encode()


def rarity(word: str, language: str) -> int:
    """How rare a word is, in centibels: 200 is one word in a hundred, and 600 is one in a million."""
    return UNKNOWN if language == OTHER else _rarities(language).get(fold(word), UNKNOWN)


def likeliest(sentence: list[str], languages: list[str]) -> list[str]:
    """Those of the languages in which these words are about as common as in the best of them."""
    if len(languages) < 2:
        return languages
    totals = {language: sum(rarity(word, language) for word in sentence) for language in languages}
    return [language for language in languages if totals[language] <= min(totals.values()) + CLEAR_LEAD]


def sounding_like(word: str, language: str) -> list[str]:
    """The words that a child may spell like this one, the commonest first. A compound is made up from two.

    >>> sounding_like("amaisenhaufen", "de")[0]
    'ameisenhaufen'
    """
    if language == OTHER:
        return []
    by_sound = _by_sound(language)
    found = list(by_sound.get(by_ear(word, language), ()))
    for cut in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1) if language in LISTS["compounds"] else ():
        firsts, lasts = (_known_as(part, language)[:2] for part in (word[:cut], word[cut:]))
        found += [first + last for first in firsts for last in lasts if parts(first + last, language)]
    return [other for other in dict.fromkeys(found) if other != word]


def parts(word: str, language: str) -> list[str]:
    """The words in a compound; none for any other word.

    >>> parts("eisbären", "de")
    ['eis', 'bären']
    """
    if len(word) < 2 * SHORTEST_PART or len(word) > 40 or language not in LISTS["compounds"]:
        return []
    word = word.replace("ß", "ss")
    known, joints = _parts(language), LISTS["compounds"][language]["joints"]
    splits = []
    for cut in range(2, len(word) - SHORTEST_PART + 1):
        if (last := word[cut:]) in known:
            firsts = [word[:cut].removesuffix(joint) for joint in joints]
            splits += [
                (known[first] + known[last], first, last)
                for first in firsts
                if first in known and len(first) + len(last) > 5 and (len(first) >= SHORTEST_PART or len(first) == cut)
            ]
            if len(last) > SHORTEST_PART and not splits and parts(word[:cut].removesuffix("s"), language):
                splits.append((2000, word[:cut].removesuffix("s"), last))
    if not splits:
        return []
    _, first, last = min(splits)
    return [first, *parts(first, language), last, *parts(last, language)]


def _known_as(part: str, language: str) -> list[str]:
    """A part of a compound as it is, if it is a word, and else the words that sound like it."""
    return [part] if part in _parts(language) else _by_sound(language).get(by_ear(part, language), [])


def by_ear(word: str, language: str) -> str:
    """One spelling for all that sound like this word."""
    for letters, spoken in _SILENT.get(language, {}).items():
        word = re.sub(letters, spoken, word)
    folded = fold(word)
    return sound.__wrapped__(folded.removesuffix("e") if language == "en" else folded)


@built_once
def _by_sound(language: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for word, _ in reversed(common(language)):
        if word.isalpha() and word not in stop_words(language):
            found[by_ear(word, language)].append(word)
    return dict(found)


@built_once
def _parts(language: str) -> dict[str, int]:
    no_parts = stop_words(language) | set(LISTS["compounds"][language]["no_parts"].split())
    return dict.fromkeys(LISTS["compounds"][language]["short_parts"].split(), SHORT_PART_RARITY) | {
        spelling: rarity
        for word, rarity in common(language)
        if len(word) >= SHORTEST_PART + (rarity > SHORT_PART_RARITY) and word not in no_parts and word.isalpha()
        for spelling in (word, fold(word) if language == "de" else word)
    }


@built_once
def _rarities(language: str) -> dict[str, int]:
    return {fold(word): rarity for word, rarity in common(language)}


def common(language: str) -> list[tuple[str, int]]:
    """Each word that occurs at least once in a million, the rarest first, with its rarity in centibels."""
    from wordfreq import get_frequency_list  # It takes 0.2 s, and is needed only to build a table.

    bands = get_frequency_list("nb" if language == "no" else language, "small")
    return [(word, rarity) for rarity, band in enumerate(bands) for word in band][::-1]

"""What the editors' vocabulary adds to a query: the words with the same meaning, and the narrower ones."""

import threading
from collections import defaultdict
from dataclasses import replace
from functools import partial

from cachetools import LRUCache, cached

from kuhcrawl.cache import kept_in_file
from kuhcrawl.extract.vocabulary import Expansions
from kuhcrawl.search.text import dictionary, stems, words

MAX_SYNONYMS, MAX_NARROWER = 8, 200  # A word of a query is given so many.

Phrase = tuple[str, ...]  # Words in lower case, or their terms.
Links = dict[Phrase, list[Phrase]]  # From the terms of a phrase to other phrases.


class Thesaurus:
    """The vocabulary in one language. A phrase is looked up by its terms, so any inflection finds it."""

    def __init__(self, expansions: Expansions, language: str) -> None:
        self._language = language
        made_from = repr(replace(expansions, version="")).encode() + dictionary.basis(__name__)
        self._synonyms, self._below = kept_in_file(f"thesaurus-{language}", made_from, partial(self._link, expansions))

    def _link(self, expansions: Expansions) -> tuple[Links, Links]:
        synonyms: Links = defaultdict(list)
        below: Links = defaultdict(list)
        for group in expansions.synonyms:
            if group.language in ("", self._language):
                phrases = [phrase for phrase in map(_phrase, group.words) if phrase]
                for phrase in phrases:
                    synonyms[self._terms(phrase)] += [other for other in phrases if other != phrase]
        steps = [(word, wider) for word, names in expansions.broader.items() for wider in names]
        steps += [(topic, parent) for topic, parent in expansions.parents.items() if parent]
        for word, wider in steps:
            below[self._terms(_phrase(wider))].append(_phrase(word))
        return dict(synonyms), dict(below)

    def knows(self, phrase: Phrase) -> bool:
        terms = self._terms(phrase)
        return terms in self._synonyms or terms in self._below

    def synonyms(self, phrase: Phrase) -> list[Phrase]:
        """The editors' latest groups come first, so the starter list cannot crowd them out."""
        found = reversed(self._synonyms.get(self._terms(phrase), ()))
        return list(dict.fromkeys(found))[:MAX_SYNONYMS]

    def narrower(self, phrase: Phrase) -> list[Phrase]:
        """All that stands below a phrase, the nearest first."""
        found = [phrase]
        for wider in found:
            below = self._below.get(self._terms(wider), ())[:MAX_NARROWER]
            found += [other for other in dict.fromkeys(below) if other and other not in found]
            if len(found) > MAX_NARROWER:
                break
        return found[1 : MAX_NARROWER + 1]

    def _terms(self, phrase: Phrase) -> Phrase:
        return tuple(stems.term(word, self._language) for word in phrase)


@cached(LRUCache(24), key=lambda expansions, language: (expansions.version, language), condition=threading.Condition())
def thesaurus(expansions: Expansions, language: str) -> Thesaurus:
    return Thesaurus(expansions, language)


def _phrase(text: str) -> Phrase:
    """A name in several parts, such as T-Rex, is one word."""
    return tuple(words.split_query(words.NAME.sub(lambda name: _joined(name[0]), words.normal(text).lower())))


def _joined(name: str) -> str:
    return words.joined(name) if words.joined(name).isalnum() else name

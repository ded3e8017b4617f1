"""The words for which a children's engine holds a text back. `standing` applies them."""

import math
import threading
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from cachetools import LRUCache
from xxhash import xxh3_128_intdigest

from kuhcrawl.model.moderation import WordList
from kuhcrawl.search.text import dictionary, stems, words
from kuhcrawl.store import Store, word_lists

ADULT_FROM = 17  # A page that states this minimum age, or a higher one, is for adults.

POINTS = 100  # A short text with so many points is held back, and so is any text with one word of this weight.
DEFAULT_WEIGHT = 25
MOST_MENTIONS = 4  # An article names its subject again and again, so further mentions of one word add nothing.
# For a text of more words than SHORT_TEXT the limit grows, though more slowly than its length.
SHORT_TEXT, GROWTH = 100, 0.75
WORDS_SHOWN = 5
REMEMBERED_TEXTS = 20_000  # The indexer judges each text of a batch twice, and its copies again and again.

_Phrase = tuple[str, tuple[str, ...]]  # As it is listed, and its terms.


class WordFilter:
    """The operator's word lists, joined. A word counts in any inflection, and as a part of a compound."""

    def __init__(self, lists: Iterable[WordList] = ()) -> None:
        self._weights: dict[str, int] = {}
        for word_list in lists:
            for phrase, weight in word_list["weights"]:
                self._weights[phrase] = max(weight, self._weights.get(phrase, weight))
        self._by_language: dict[str, dict[str, list[_Phrase]]] = {}
        self._judged: LRUCache[tuple[int, str | None], list[str]] = LRUCache(REMEMBERED_TEXTS)
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._weights)

    def objections(self, text: str, language: str | None) -> list[str]:
        """The listed words for which a text is held back, the weightiest first. It is empty if it may be shown."""
        key = xxh3_128_intdigest(text.encode(errors="replace")), language
        with self._lock:
            found = self._judged.get(key)
        if found is None:
            found = self._judge(text, words.analyser(language, text[:500]))
            with self._lock:
                self._judged[key] = found
        return found

    def _judge(self, text: str, language: str) -> list[str]:
        found = words.split(text)
        if self._phrases(language).keys().isdisjoint(term for word in set(found) for term in _terms(word, language)):
            return []  # That spares counting the words of nearly all texts.
        limit = POINTS * math.pow(max(1, len(text.split()) / SHORT_TEXT), GROWTH)
        mentions = self._mentions(found, language)
        points = {phrase: self._weights[phrase] * min(count, MOST_MENTIONS) for phrase, count in mentions.items()}
        if sum(points.values()) < limit and not self._has_decisive(mentions):
            return []
        against = [phrase for phrase in points if points[phrase] > 0]
        return sorted(against, key=lambda phrase: -points[phrase])[:WORDS_SHOWN]

    def bars(self, query_words: list[str], language: str) -> bool:
        """Whether a query has a word that would hold back any page by itself."""
        return bool(self._weights) and self._has_decisive(self._mentions(query_words, language))

    def _has_decisive(self, mentions: Counter[str]) -> bool:
        return any(self._weights[phrase] >= POINTS for phrase in mentions)

    def _mentions(self, found: list[str], language: str) -> Counter[str]:
        counts: Counter[str] = Counter()
        for word, count in Counter(found).items():
            counts.update(dict.fromkeys(_terms(word, language), count))
        by_term = self._phrases(language)
        text = f" {'  '.join(_terms(word, language)[0] for word in found)} "
        mentions: Counter[str] = Counter()
        for term in by_term.keys() & counts.keys():
            for phrase, wanted in by_term[term]:
                mentions[phrase] = counts[term] if len(wanted) == 1 else text.count(f" {'  '.join(wanted)} ")
        return +mentions

    def _phrases(self, language: str) -> dict[str, list[_Phrase]]:
        """The phrases, each filed under its first term that is no stop word.

        Of several inflections of one word, only the weightiest is kept.
        """
        if language not in self._by_language:
            distinct: dict[tuple[str, ...], str] = {}
            for phrase in sorted(self._weights, key=lambda phrase: -self._weights[phrase]):
                distinct.setdefault(tuple(stems.term(word, language) for word in phrase.split()), phrase)
            filed: dict[str, list[_Phrase]] = {}
            for wanted, phrase in distinct.items():
                content = [word for word in phrase.split() if word not in words.stop_words(language)]
                if content:
                    filed.setdefault(stems.term(content[0], language), []).append((phrase, wanted))
            self._by_language[language] = filed
        return self._by_language[language]


def word_filter(store: Store) -> WordFilter:
    return _load(store, word_lists.revision(store))


@lru_cache(maxsize=100_000)
def _terms(word: str, language: str) -> tuple[str, ...]:
    """The term of a word, and then those of its parts."""
    return tuple(stems.term(part, language) for part in (word, *dictionary.parts(word, language)))


@lru_cache(maxsize=1)
def _load(store: Store, revision: str | None) -> WordFilter:
    return WordFilter(word_lists.every(store) if revision else ())

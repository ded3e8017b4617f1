"""The words that editors keep out of suggestions, related topics and better spellings."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from kuhcrawl.errors import EditorError
from kuhcrawl.extract.listing import split
from kuhcrawl.model import LANGUAGES
from kuhcrawl.search.text import dictionary, stems, words
from kuhcrawl.store import Store, word_lists

MAX_LETTERS = 200


def bar(store: Store, phrases: Iterable[str]) -> None:
    word_lists.bar(store, _tidied(phrases))


def unbar(store: Store, phrases: Iterable[str]) -> None:
    word_lists.unbar(store, _tidied(phrases))


def barred(store: Store) -> list[str]:
    return word_lists.barred(store)


def allowed(store: Store, texts: Sequence[str], language: str) -> list[str]:
    phrases = tuple(barred(store)) if texts else ()
    return [text for text in texts if is_allowed(text, language, phrases)]


def is_allowed(text: str, language: str, phrases: tuple[str, ...]) -> bool:
    """Whether a text is free of these phrases, in any inflection and as parts of compounds."""
    if not phrases:
        return True
    found: set[str] = set()
    for word in words.split(text):
        found.update(stems.term(part, language) for part in (word, *dictionary.parts(word, language)))
    by_first_term = _stemmed(phrases, language)
    return not any(found.issuperset(phrase) for term in found for phrase in by_first_term.get(term, ()))


@lru_cache(maxsize=2 * len(LANGUAGES))
def _stemmed(phrases: tuple[str, ...], language: str) -> dict[str, list[list[str]]]:
    """The terms of each phrase, filed under the first of them."""
    found: dict[str, list[list[str]]] = {}
    for phrase in phrases:
        terms = [stems.term(word, language) for word in phrase.split()]
        found.setdefault(terms[0], []).append(terms)
    return found


def _tidied(phrases: Iterable[str]) -> list[str]:
    """Commas part phrases, as they part words with the same meaning."""
    tidy = []
    for phrase in split(phrases if isinstance(phrases, str) else "\n".join(phrases)) or [""]:
        tidy.append(" ".join(words.split(phrase)))
        if not 0 < len(tidy[-1]) <= MAX_LETTERS:
            raise EditorError("Give a word, or a phrase of up to %(most)s letters.", most=MAX_LETTERS)
    return tidy

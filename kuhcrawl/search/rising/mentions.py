"""The words, names and tags that a post uses, and how common they are in its language."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from babel import Locale

from kuhcrawl.model.trends import Post
from kuhcrawl.search.text import dictionary, words
from kuhcrawl.search.wording import QUOTES

SHORTEST_WORD = 3
LONGEST_NAME = 3  # In words.
LONGEST_TAG = 5
EVERYDAY_RARITY = 400  # Commoner words occur more than once in 10,000. A language has about a thousand of them.
NAME_RARITY = 50  # A name of several words is taken to be a third as common as the rarest of them.
CAPITALISES_NOUNS = ("de",)
_WORD = r"[^\W_]+(?:-[^\W_]+)*"
_RUN = re.compile(rf"{_WORD}(?: {_WORD})*")  # Words with nothing but a space between them.
# An address, the end of a host name, and a contraction, whose halves would pass for rare words.
_NO_WORDS = re.compile(r"(?<!\S)[^\s:@]*(?:://|@)\S+|(?<=\w)\.[a-z]{2,}\b|\b\w+n['’]t\b|['’](?:ll|re|ve)\b")


def terms_of(post: Post) -> frozenset[str]:
    return frozenset(_term(spelling) for spelling in _spellings(post))


def spelling_of(term: str, posts: Sequence[Post]) -> str:
    """The term as most of these posts write it. A tag keeps its signs, as in Science & Tech."""
    written = Counter(spelling for post in posts for spelling in sorted(_spellings(post)) if _term(spelling) == term)
    commonest = max(written, key=lambda spelling: (written[spelling], spelling.islower()))
    tags = (tag for post in posts for tag in post.tags if set(tag).isdisjoint(QUOTES))  # It is searched as a phrase.
    return next((tag for tag in tags if re.findall(_WORD, words.normal(tag)) == commonest.split()), commonest)


def frequency(term: str, language: str) -> float:
    """Its share of all words in ordinary texts."""
    parts = term.split()
    rarity = max(_rarity(part, language) for part in parts) + NAME_RARITY * (len(parts) > 1)
    return 10 ** (-rarity / 100)


def is_everyday(term: str, posts: Sequence[Post]) -> bool:
    """A common word is no news, unless the posts write it as a name. Days and months never are."""
    language = Counter(post.language for post in posts).most_common(1)[0][0]
    if term in _calendar(language):
        return True
    if " " in term or _rarity(term, language) >= EVERYDAY_RARITY:
        return False
    in_a_sentence = re.compile(rf"[a-z,] {re.escape(term.capitalize())}\b")
    as_a_name = sum(bool(in_a_sentence.search(post.text)) for post in posts)
    return language in CAPITALISES_NOUNS or as_a_name <= len(posts) / 2


def _term(spelling: str) -> str:
    return words.fold(spelling.lower().replace("-", " "))


def _spellings(post: Post) -> set[str]:
    stop_words = words.stop_words(post.language)
    tags = (re.findall(_WORD, words.normal(tag)) for tag in post.tags)
    found = {" ".join(tag) for tag in tags if 0 < len(tag) <= LONGEST_TAG}
    for run in _RUN.findall(_NO_WORDS.sub("\n", words.normal(f"{post.title}\n{post.text}"))):
        parts = run.split()
        found.update(parts, _names(parts, stop_words))
    telling = (spelling for spelling in found if SHORTEST_WORD <= len(spelling) <= words.LONGEST_WORD)
    return {spelling for spelling in telling if not spelling[0].isdigit() and spelling.lower() not in stop_words}


def _names(run: list[str], stop_words: frozenset[str]) -> Iterator[str]:
    """All stretches of two or three capitalised words."""
    name: list[str] = []
    for word in run:
        if word[0].isupper() and word.lower() not in stop_words:
            name = [*name, word][-LONGEST_NAME:]
            yield from (" ".join(name[start:]) for start in range(len(name) - 1))
        else:
            name = []


def _rarity(word: str, language: str) -> int:
    return dictionary.rarity(word, _with_word_list(language))


@cache
def _with_word_list(language: str) -> str:
    """English stands in for a language whose common words are not known."""
    from wordfreq import available_languages

    return language if language == "no" or language in available_languages("small") else "en"


@cache
def _calendar(language: str) -> frozenset[str]:
    locale = Locale.parse(_with_word_list(language).replace("sh", "hr"))
    names = (locale.days["format"], locale.months["format"])
    return frozenset(_term(name).strip(".") for kind in names for width in kind.values() for name in width.values())

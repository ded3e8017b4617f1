"""Suggestions straight from the live index. Each of them finds something, under the same filters."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search import request
from kuhcrawl.search.barred import barred, is_allowed
from kuhcrawl.search.engines.engine import EngineQuery
from kuhcrawl.search.scope import Searcher
from kuhcrawl.search.text import stems, terms, words
from kuhcrawl.store import Store, reaching_mongo

MAX_SUGGESTIONS, MAX_COMPLETIONS, MAX_FRESH = 8, 2, 3
MAX_LETTERS, MAX_WORDS = 200, 8
_RETRIEVED = ("id", "title", "topics", "tags", "analyser", "muted")
# What a query would read as an operator: a minus before a word, quotes, and the colon of `site:`.
_OPERATOR = re.compile(rf"(?<![^\s{request.QUOTES}])-+(?=[^\s\d])|[{request.QUOTES}]|(?<=site):", re.IGNORECASE)


def suggest(
    store: Store,
    prefix: str,
    lang: str | None = None,
    age: int | None = None,
    site: str | None = None,
    signed_in: bool = False,
) -> list[str]:
    """Titles that have the typed words, the newest arrivals among them, and completions of the last word."""
    chosen = request.filters(request.Query(lang=lang, age=age, site=site), store.config)
    typed = words.split(prefix)[-MAX_WORDS:] if len(prefix) <= MAX_LETTERS else []
    if not typed:
        return []
    plain = tuple(map(words.plain, typed))
    query = EngineQuery(plain, "prefix", ("typed",), limit=MAX_SUGGESTIONS + 4, retrieve=_RETRIEVED)
    with reaching_mongo():
        filters = list(chain(*chosen.values()))
        scope = Searcher.public(store, signed_in, filters).narrowed(filters)
        best, newest = scope.ask([query, replace(query, sort=("arrived",), limit=MAX_FRESH + 1)])
        phrases = tuple(barred(store))
    good = _titles(best.documents, plain, phrases)
    new = _titles(newest.documents, plain, phrases)
    completions = _completions(best.documents + newest.documents, typed, phrases)
    first = chain(islice(good, 2), islice(new, MAX_FRESH), islice(completions, MAX_COMPLETIONS))
    distinct: dict[str, str] = {}
    for text in chain(first, good, new, completions):  # Only so many are checked as are needed.
        distinct.setdefault(text.casefold(), text)
        if len(distinct) == MAX_SUGGESTIONS:
            break
    return list(distinct.values())


def _titles(found: list[SearchDocument], plain: tuple[str, ...], phrases: tuple[str, ...]) -> Iterator[str]:
    """The engine also answers with near spellings, and with documents whose keywords fit. Those are left out."""
    for document in found:
        title = " ".join(_OPERATOR.sub(" ", document["title"]).split())
        present = set(map(words.plain, words.split(title)))
        fits = present.issuperset(plain[:-1]) and any(word.startswith(plain[-1]) for word in present)
        if fits and _finds(title, document) and is_allowed(title, document["analyser"], phrases):
            yield title


def _completions(found: list[SearchDocument], typed: list[str], phrases: tuple[str, ...]) -> Iterator[str]:
    """The typed words with the last one completed. The commonest completion comes first."""
    start = words.plain(typed[-1])
    users: dict[str, list[SearchDocument]] = defaultdict(list)
    for document in found:
        named = " ".join([document["title"], *document.get("topics", ()), *document.get("tags", ())])
        for word in words.WORD.findall(words.normal(named)):
            if words.plain(word.lower()).startswith(start):
                users[word].append(document)
    for word in sorted(users, key=lambda word: -len(users[word])):
        text = " ".join([*typed[:-1], word])
        for document in users[word]:
            is_excluded = stems.term(word.lower(), document["analyser"]) in document["muted"].split(";")
            if not is_excluded and _finds(text, document) and is_allowed(text, document["analyser"], phrases):
                yield text
                break


def _finds(text: str, document: SearchDocument) -> bool:
    """Whether a search for this text from a document's title or keywords has a word to find it by."""
    language = document["analyser"]
    wanted = set(terms.terms_of(text, language)).difference(document["muted"].split(";"))
    if words.stop_words(language).issuperset(words.split(text)):  # Stop words are indexed in titles only.
        wanted &= {stems.term(word, language) for word in words.split(document["title"])}
    return bool(wanted)

"""Suggestions straight from the live index. Each of them finds something, under the same filters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search import distress, request
from kuhcrawl.search.barred import barred, is_allowed
from kuhcrawl.search.conditions import Has
from kuhcrawl.search.plan import Selection, Spelt
from kuhcrawl.search.results import snippets
from kuhcrawl.search.searcher import Searcher
from kuhcrawl.search.text import definitions, stems, terms, words
from kuhcrawl.search.wording import QUOTES
from kuhcrawl.store import Store, reaching_mongo

MAX_SUGGESTIONS = 8
MAX_COMPLETIONS = 2  # So many come before the further titles.
MAX_FRESH = 3
MAX_LETTERS = 200
MAX_WORDS = 8
TEXTS = 3  # So many texts are read for completions, if titles give too few suggestions.
MAX_PLACES = 50  # And so many places in each.
MIN_LETTERS = 3  # Fewer are completed only from titles.
_BEGUN_NAME = re.compile(rf"{words.NAME.pattern}[.-]?")
_RETRIEVED = ("id", "title", "topics", "tags", "analyser", "muted")
# What a query would read as an operator: a minus before a word, quotes, and the colon of `site:` and the like.
_OPERATOR = re.compile(rf"(?<![^\s{QUOTES}])-+(?=[^\s\d])|[{QUOTES}]|(?i:(?<=site)|(?<=link)|(?<=title)|(?<=author)):")


def suggest(
    store: Store,
    prefix: str,
    lang: str | None = None,
    age: int | None = None,
    site: str | None = None,
    signed_in: bool = False,
    collection: str | None = None,
) -> list[str]:
    """Titles that have the typed words, the newest arrivals among them, and completions of the last word."""
    chosen = request.filters(request.Query(lang=lang, age=age, site=site, collection=collection), store.config)
    typed = words.split(prefix)[-MAX_WORDS:] if len(prefix) <= MAX_LETTERS else []
    if not typed:
        return []
    plain = tuple(map(words.plain, typed))
    query = Selection(spelt=Spelt(plain, ("typed",), "begun"), limit=MAX_SUGGESTIONS + 4, retrieve=_RETRIEVED)
    with reaching_mongo():
        if distress.notice(store, prefix):  # Nothing is to lead a child away from that search.
            return []
        filters = list(chain(*chosen.values()))
        searcher = Searcher.public(store, signed_in, filters).narrowed(filters)
        best, newest = searcher.select([query, replace(query, sort=("arrived",), limit=MAX_FRESH + 1)])
        phrases = tuple(barred(store))
        good = _titles(best.documents, plain, phrases)
        new = _titles(newest.documents, plain, phrases)
        completions = _completions(best.documents + newest.documents, typed, phrases)
        first = chain(islice(good, 2), islice(new, MAX_FRESH), islice(completions, MAX_COMPLETIONS))
        distinct: dict[str, str] = {}
        # Only so many are checked as are needed, and most often no text is read.
        for text in chain(first, good, new, completions, _from_texts(searcher, prefix, phrases)):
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


def _from_texts(searcher: Searcher, prefix: str, phrases: tuple[str, ...]) -> Iterator[str]:
    """The last word or name completed from headings and texts, where it follows the word before it."""
    *before, last = [name[0] for name in _BEGUN_NAME.finditer(words.normal(prefix).lower())][-MAX_WORDS:] or [""]
    if len(last) + sum(map(len, before)) < MIN_LETTERS:
        return
    previous = words.pattern(words.fold(before[-1])) + " +" if before else ""
    pattern = re.compile(rf"(?<![^\W_]){previous}(?={words.pattern(words.fold(last))})")
    documents = _with_words(searcher, before, last)
    stored = snippets.stored_texts(searcher.store, documents, with_sections=True)
    quotable = snippets.quotable_texts(searcher.store, documents, stored)

    counts: Counter[str] = Counter()
    for document in documents:
        text = words.normal(quotable[document["id"]].text[: snippets.MAX_TEXT]).lower()
        written = words.WORD if last.isalnum() else words.NAME
        places = (written.match(text, place.end()) for place in islice(pattern.finditer(text), MAX_PLACES))
        found = Counter(place[0] for place in places if place)
        if not (before or document.get("restricted")):
            sections = stored[document["id"]].sections
            defined = [name for section in sections for name in definitions.defined_by(section)]
            found.update({name: MAX_PLACES for name in defined if name.lower().startswith(last)})
        for word, count in found.items():
            suggestion, language = " ".join([*before, word]), document["analyser"]
            is_indexed = terms.weight(document, stems.term(words.joined(word.lower()), language))
            if is_indexed and word not in words.stop_words(language) and is_allowed(suggestion, language, phrases):
                counts[suggestion] += count
    yield from sorted(counts, key=lambda suggestion: (-counts[suggestion], len(suggestion)))


def _with_words(searcher: Searcher, before: list[str], last: str) -> list[SearchDocument]:
    """A few documents that have the words before the last one, above all those that are known to have its start."""
    languages = searcher.count_all(Selection(facets=("analyser",)))[0].facets["analyser"] if before else ()
    stop_words = frozenset().union(*map(words.stop_words, languages))
    having = tuple(
        Has(tuple({stems.term(words.joined(word), language) for language in languages}))
        for word in before
        if languages and word not in stop_words
    )
    begun = Spelt((words.plain(words.joined(last).strip("_") or last),), ("telling",), "begun")
    selections = [Selection(having, begun, limit=TEXTS), *([Selection(having, limit=TEXTS)] if having else ())]
    found = {document["id"]: document for answer in searcher.select(selections) for document in answer.documents}
    return list(found.values())


def _finds(text: str, document: SearchDocument) -> bool:
    """Whether a search for this text from a document's title or keywords has a word to find it by."""
    language = document["analyser"]
    wanted = set(terms.terms_of(text, language)).difference(document["muted"].split(";"))
    if words.stop_words(language).issuperset(words.split(text)):  # Stop words are indexed in titles only.
        wanted &= {stems.term(word, language) for word in words.split(document["title"])}
    return bool(wanted)

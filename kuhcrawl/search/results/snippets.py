"""The text of a result, which only MongoDB holds, and the passage of it that is shown."""

import re
from collections.abc import Iterable
from itertools import islice

from kuhcrawl import urls
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.policy.quoting import Quotable, quotable
from kuhcrawl.search.text import dictionary, stems, words
from kuhcrawl.store import Store, facts, pages
from kuhcrawl.store.facts import StoredText

LENGTH = 200
LEAD = 50  # So many letters may stand before the first match.
MAX_MARKS, MAX_TEXT = 60, 200_000
SHORTEST = 10  # A page that allows fewer letters gets no snippet.

Mark = tuple[int, int, str]  # The start and the end of a word in a text, and the query's term that it matches.


def texts(store: Store, hits: list[SearchDocument]) -> dict[str, str]:
    """By id, the description and the text, to match against. A listing has only its description."""
    stored = stored_texts(store, hits)
    return {hit["id"]: quotable(stored[hit["id"]].text, None, hit["description"]).text for hit in hits}


def quotable_texts(
    store: Store, hits: list[SearchDocument], stored: dict[str, StoredText] | None = None
) -> dict[str, Quotable]:
    """By id, as much of the description and the text as the page allows to be shown."""
    stored = stored or stored_texts(store, hits)
    restricted = [key_of(hit) for hit in hits if hit.get("restricted")]
    found = pages.find(store, restricted, ["restrictions"]) if restricted else {}
    quotables = {}
    for hit in hits:
        restrictions = found.get(key_of(hit), {}).get("restrictions") if hit.get("restricted") else None
        quotables[hit["id"]] = quotable(stored[hit["id"]].text, restrictions, hit["description"])
    return quotables


def stored_texts(store: Store, hits: list[SearchDocument], *, with_sections: bool = False) -> dict[str, StoredText]:
    keys = {hit["id"]: key_of(hit) for hit in hits if "text_in" in hit}
    collections = {keys[hit["id"]]: hit["text_in"] for hit in hits if "text_in" in hit}
    stored = facts.texts(store, collections, with_sections=with_sections)
    return {hit["id"]: stored.get(keys.get(hit["id"], ""), StoredText()) for hit in hits}


def key_of(hit: SearchDocument) -> str:
    return hit.get("key") or urls.key(hit["url"])


def beneath(title: str, text: str) -> str:
    """The text without a first line that only repeats the title."""
    heading, _, rest = text.strip().partition("\n")
    return rest.strip() if rest and heading.strip() in title else text.strip()


def snippet(
    text: str, typed: Iterable[str], language: str, length: int = LENGTH, max_chars: int | None = None
) -> tuple[str, list[list[int]]]:
    """The passage with the most words of the query, and where in it they are. `max_chars` is a strict limit."""
    if max_chars is not None:
        if max_chars < SHORTEST:
            return "", []
        length = min(length, max_chars - len("… "))
    lead = min(LEAD, max(3, length // 4))
    text = words.normal(text[:MAX_TEXT])
    found = marks(text, {stems.term(word, language): word for word in typed}, language)
    start = 0
    if found and len(text) > length:
        reach = [{term for at, _, term in found if 0 <= at - mark[0] < length - lead} for mark in found]
        start = _passage_start(text, found[reach.index(max(reach, key=len))][0], lead)
    end = start + length
    if end < len(text):
        end = max(text.rfind(" ", start, end - 3), end - lead)
    before = "… " if start and not text[:start].rstrip(" ").endswith((".", "!", "?", "\n")) else ""
    passage = before + re.sub(r"\s", " ", text[start:end]).rstrip() + ("…" if end < len(text) else "")
    shift = len(before) - start
    return passage, [[at + shift, to + shift] for at, to, _ in found if at >= start and to <= end]


def marks(text: str, wanted: dict[str, str], language: str) -> list[Mark]:
    """Where a normalised text has these terms, each given with a word of the query."""
    lower = text.replace("İ", "i").lower()  # That letter alone grows in lower case.
    found: dict[int, Mark] = {}
    for term, word in wanted.items():
        most = MAX_MARKS // len(wanted) + 10
        if words.is_unspaced(word):
            places = [(at.start(), at.end(), term) for at in islice(re.finditer(re.escape(word), lower), most)]
        else:
            places = _word_marks(lower, term, word, language, most) or _name_marks(lower, term, word, language, most)
        found |= {mark[0]: mark for mark in places}
    return sorted(found.values())


def _word_marks(lower: str, term: str, word: str, language: str, most: int) -> list[Mark]:
    """Stemming a whole text would be slow. So a pattern finds the words that start right, and those are stemmed."""
    starts = [term[: max(3, len(term) - 1)], *stems.irregular_forms(word, language)]
    patterns = dict.fromkeys([*map(words.pattern, starts), re.escape(word)])
    found = []
    for start in islice(re.finditer("|".join(patterns), lower), 4 * most):
        at = start.start()
        while at and start.start() - at < 30 and lower[at - 1].isalnum() and not words.is_unspaced(lower[at - 1]):
            at -= 1
        whole = words.WORD.match(lower, at)
        if whole and (stems.term(whole[0], language) == term or term in _part_terms(whole[0], language)):
            found.append((at, whole.end(), term))
            if len(found) == most:
                break
    return found


def _name_marks(lower: str, term: str, word: str, language: str, most: int) -> list[Mark]:
    """The names in several parts, such as Spider-Man, that have this term when they are joined."""
    found = []
    for start in islice(re.finditer(words.pattern(words.fold(word)[:5], between="[-‐.,'’_]*"), lower), most):
        name = words.NAME.match(lower, start.start())
        if name and stems.term(words.joined(name[0]), language) == term:
            found.append((name.start(), name.end(), term))
    return found


def _part_terms(word: str, language: str) -> list[str]:
    return [stems.term(part, language) for part in dictionary.parts(word, language)]


def _passage_start(text: str, mark: int, lead: int) -> int:
    """The start of the sentence if that is near, else of a word."""
    earliest = max(0, mark - lead)
    sentence = max(text.rfind(stop, earliest, mark) + len(stop) - 1 for stop in ("\n", ". ", "! ", "? "))
    if sentence > earliest:
        return sentence + 1
    return earliest and (text.find(" ", earliest, mark) + 1 or mark)

"""What editors have decided about a query: the results that are pinned to it, and whether it is barred."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from kuhcrawl import urls
from kuhcrawl.model import LANGUAGES
from kuhcrawl.model.catalogue import ListingRecord
from kuhcrawl.model.moderation import Pin
from kuhcrawl.model.pages import SHOWN
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search import barred, children, request
from kuhcrawl.search.audience import HELD_FOR, PRIVATE, Audience
from kuhcrawl.search.conditions import values_of
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.index.merge import identifier, merge
from kuhcrawl.search.plan import Match, Plan, Results, added, count_values
from kuhcrawl.search.planning import QueryPlanner
from kuhcrawl.search.results.snippets import key_of
from kuhcrawl.search.searcher import USUAL_LANGUAGES, Searcher
from kuhcrawl.search.sieve import Sieve
from kuhcrawl.search.text import stems, words
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.search.wording import Wording
from kuhcrawl.store import Store, dependents, results
from kuhcrawl.store import facts as stored_facts
from kuhcrawl.store.topics import expansions

_SHORTEST_BY_EAR = 5  # Too many shorter words sound alike.


def likely_languages(store: Store, lang: str | None, query_words: list[str]) -> list[str]:
    """The languages whose inflections count for a pin or a barred word. A word as it was written counts in any."""
    named = request.languages(store.config, lang) or [*USUAL_LANGUAGES, store.config.interface_language]
    candidates = dict.fromkeys([*words.languages_of(query_words), *named])
    return [language for language in candidates if language in LANGUAGES] or [words.OTHER]


def is_barred(store: Store, lang: str | None, typed: list[str], mended: list[str]) -> bool:
    """Whether a query has a barred word, as typed or with its spelling mended. Only a children's engine bars any."""
    if not store.config.child_safe or not typed:
        return False
    query_words = typed if mended == typed else [*typed, *mended]
    phrases, listed = tuple(barred.barred(store)), children.word_filter(store)
    return any(
        listed.bars(query_words, language) or not barred.is_allowed(" ".join(query_words), language, phrases)
        for language in likely_languages(store, lang, typed)
    )


def pins_for(store: Store, *spellings: list[str]) -> list[Pin]:
    """The pins whose words are all in a query, as typed or as mended. Those with a notice come first."""
    every = _load(store, results.pins_revision(store))
    if not every:
        return []
    typed = {word for spelling in spellings for word in spelling}
    sounds = {_sound(word) for word in typed if len(word) >= _SHORTEST_BY_EAR}
    languages = {language for pin in every for language in pin["languages"]}
    terms = {language: {stems.term(word, language) for word in typed} for language in languages}

    def is_asked(word: str, pin: Pin) -> bool:
        """A child who needs a notice may spell by ear, and no document may have the word to mend it by."""
        if pin["notice"] and _sound(word) in sounds:
            return True
        return any(stems.term(word, language) in terms[language] for language in pin["languages"])

    found = [pin for pin in every if all(is_asked(word, pin) for word in pin["words"])]
    return sorted(found, key=lambda pin: (not pin["notice"], -len(pin["words"])))


def notices(found: Sequence[Pin]) -> list[str]:
    """A notice is shown whatever the filters, and even if its page is gone, since it may be a helpline's."""
    return [text for text in dict.fromkeys(pin["notice"] for pin in found) if text]


def put_first(
    results: Results, plan: Plan | None, pinned: Sequence[Pin], searcher: Searcher, wording: Wording, lang: str | None
) -> None:
    """Move the pinned results to the front, or add them there. They too must pass the filters and the exclusions."""
    matches = {match.document["id"]: match for match in results.hits}
    sieve, first = searcher.sieve(), []
    for pin in {pin["key"]: pin for pin in pinned}.values():
        document = pinned_document(searcher.store, pin, lang)
        if not document:
            continue
        exclusions = QueryPlanner(wording, expansions(searcher.store), [document["analyser"]]).exclusions()
        if not sieve.sift([document], [*searcher.conditions, *exclusions]):
            continue
        # It takes the place of whichever copy of its text was found.
        copies = map(identifier, dependents.copies_of(searcher.store, key_of(document)))
        match = next((matches.pop(id) for id in (document["id"], *copies) if id in matches), None)
        if not (match or _is_counted(document, results, plan, sieve)):
            results.total += 1
            results.facets = added(results.facets, count_values([document], results.facets))
        first.append(replace(match or Match(document, score=0), document=document, relaxed=False, pinned=True))
    results.hits = [*first, *matches.values()]


def _is_counted(document: SearchDocument, results: Results, plan: Plan | None, sieve: Sieve) -> bool:
    """Whether the total counts a result that is not among the hits. A bare link is in no index."""
    is_further = results.total > len(results.hits) and "analysis" not in document
    return bool(plan and is_further and sieve.sift([document], plan.matching))


def indexed(store: Store, key: str) -> SearchDocument | None:
    """The search document of a key, or of the page that it has moved to, whether searchers may see it or not."""
    document = engine_of(store).document(live_index(store), identifier(key))
    for moved_to in () if document else dependents.moved_to(store, [key]):
        document = engine_of(store).document(live_index(store), identifier(moved_to))
    return document


def pinned_document(store: Store, pin: Pin, lang: str | None) -> SearchDocument | None:
    """A pin vouches for a page that only lacks approval, and chooses its page among the copies of a text."""
    document = indexed(store, pin["key"])
    if not document:
        return _bare_link(store, pin, lang) if pin["title"] else None
    audience = Audience.of(store.config)
    if pin["title"] and not audience.admits(document) and replace(audience, approved_only=False).admits(document):
        return _bare_link(store, pin, lang)
    return document | {"held": [str(label) for label in values_of(document, "held") if label in (*HELD_FOR, PRIVATE)]}


def _bare_link(store: Store, pin: Pin, lang: str | None) -> SearchDocument | None:
    """A page that was never crawled is shown as if the editors had listed it, in whichever language is searched."""
    link = ListingRecord(
        key=pin["key"], url=pin["url"], site=urls.site(pin["url"]), title=pin["title"] or "", source=""
    )
    link["language"] = (request.languages(store.config, lang) or pin["languages"])[0]
    [facts] = stored_facts.of_keys(store, [pin["key"]], [link])
    if facts.page and facts.page["state"] not in SHOWN:
        return None
    return merge(facts, Vocabulary(expansions(store)))


def _sound(word: str) -> str:
    return words.sound(words.plain(word))


@lru_cache(maxsize=1)
def _load(store: Store, revision: str | None) -> list[Pin]:
    return results.pins(store) if revision else []

"""Pins tie a result to a query, so that it comes first for every search that has the query's words."""

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import EditorError
from kuhcrawl.model import LANGUAGES
from kuhcrawl.model.moderation import Change, Pin, ResultRule, Undo
from kuhcrawl.search import editorial
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.index import indexer
from kuhcrawl.search.text import words
from kuhcrawl.store import Store, facts, results

MAX_QUERY, MAX_NOTICE, MAX_TITLE = 200, 300, 300


def pin(store: Store, page: ResultRule, queries: list[str], notice: str = "", title: str = "") -> Change:
    """A page that is not in the results, such as a helpline's, is shown as a link with `title` or with its address."""
    notice, title = " ".join(notice.split()), " ".join(title.split())
    if len(notice) > MAX_NOTICE or len(title) > MAX_TITLE:
        raise EditorError("One of the texts is longer than %(most)s characters. Shorten it.", most=MAX_NOTICE)
    indexer.catch_up(store)
    key, audience = page["_id"], Audience.of(store.config, signed_in=True)
    indexed = editorial.indexed(store, key)
    is_result = bool(indexed and audience.admits(indexed))
    if title and is_result:
        raise EditorError(
            "This page is a result and has a title. Correct the result to give it another.",
            "`kuhcrawl result edit` does that.",
        )
    link_title = None if is_result else title or (indexed and indexed["title"]) or urls.host(page["url"])
    added = {}
    for query in map(_normal, queries or [""]):
        query_words, languages = _analysed(store, query, indexed["analyser"] if indexed else None)
        added[query] = Pin(
            query=query,
            words=query.split() if notice else query_words,  # "Not safe" must not warn all who ask what is safe.
            languages=languages,
            url=page["url"],
            key=key,
            title=link_title,
            notice=notice or None,
            pinned_at=now(),
        )
    shown = editorial.pinned_document(store, next(iter(added.values())), None)
    if not (shown and audience.admits(shown)):
        raise EditorError(
            "This page is kept out of the results, so it cannot be pinned. Check the page to see why.",
            f"`kuhcrawl explain {page['url']}` does that.",
        )
    before = results.pins_of_key(store, key)
    results.replace_pins(store, key, [*(old for old in before if old["query"] not in added), *added.values()])
    fields = {"queries": list(added)} | ({"notice": notice} if notice else {})
    return Change("result_pinned", key, fields=fields, undo=_undo(key, before))


def unpin(store: Store, page: ResultRule | None, queries: list[str]) -> list[Change]:
    """Remove the pins of a page, those of some queries, or those that have both. There is a change for each page."""
    wanted = {_normal(query) for query in queries}
    candidates = results.pins_of_key(store, *facts.keys_of(store, page["_id"])) if page else results.pins(store)
    going = [pin for pin in candidates if not wanted or pin["query"] in wanted]
    if not going or wanted - {pin["query"] for pin in going}:
        raise EditorError("There is no such pin.", "`kuhcrawl result list` shows them all.")
    changes = []
    for key in dict.fromkeys(pin["key"] for pin in going):
        before = results.pins_of_key(store, key)
        results.replace_pins(store, key, [pin for pin in before if pin not in going])
        removed = [pin["query"] for pin in before if pin in going]
        changes.append(Change("result_unpinned", key, fields={"queries": removed}, undo=_undo(key, before)))
    return changes


def _normal(query: str) -> str:
    normal = " ".join(words.split(query))
    if not 0 < len(normal) <= MAX_QUERY:
        raise EditorError("Give a word, or a phrase of up to %(most)s letters.", most=MAX_QUERY)
    return normal


def _analysed(store: Store, query: str, page_language: str | None) -> tuple[list[str], list[str]]:
    """The words that a search must have, and the languages that they may be in.

    Stop words are left out only where the language is certain, since the English "war" is a stop word in German.
    """
    query_words = query.split()
    certain = words.languages_of(query_words)[:1]
    if not certain and page_language in LANGUAGES:
        certain = [page_language]
    content = [word for word in query_words if not any(word in words.stop_words(language) for language in certain)]
    languages = dict.fromkeys([*certain, *editorial.likely_languages(store, None, query_words)])
    return content or query_words, list(languages)


def _undo(key: str, before: list[Pin]) -> Undo:
    return Undo(step="pins", arguments={"key": key, "pins": before})

"""Pins tie a result to a query, so that it comes first for every search that has the query's words."""

import math
from collections.abc import Iterable
from itertools import product

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import EditorError
from kuhcrawl.extract.listing import split
from kuhcrawl.model import LANGUAGES
from kuhcrawl.model.moderation import Change, Pin, ResultRule, Undo
from kuhcrawl.model.search import Answer
from kuhcrawl.search import editorial, wording
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.index import indexer
from kuhcrawl.search.text import words
from kuhcrawl.store import Store, facts, results

MAX_QUERY, MAX_NOTICE, MAX_TITLE = 200, 300, 300
MAX_CHOICES = 100  # The wordings that the ORs of one search may stand for.


def pin(
    store: Store, page: ResultRule, queries: list[str], notice: str | None = None, title: str | None = None
) -> Change:
    """A page that is not in the results, such as a helpline's, is shown as a link with `title` or with its address.

    Without a notice or a title, a wording keeps its own, and a new one gets that of the page's other pins.
    """
    notice, title = (text and " ".join(text.split()) for text in (notice, title))
    if len(notice or "") > MAX_NOTICE or len(title or "") > MAX_TITLE:
        raise EditorError("One of the texts is longer than %(most)s characters. Shorten it.", most=MAX_NOTICE)
    wanted = _wordings(queries)
    indexer.catch_up(store)
    key, audience = page["_id"], Audience.of(store.config, signed_in=True)
    indexed, before = editorial.indexed(store, key), results.pins_of_key(store, key)
    is_result = bool(indexed and audience.admits(indexed))
    if title and is_result:
        raise EditorError(
            "This page is a result and has a title. Correct the result to give it another.",
            "`kuhcrawl result edit` does that.",
        )
    if not (indexed or before):
        _check_link(store, page, is_described=bool(notice or title))
    usual_title = None if is_result else (indexed and indexed["title"]) or urls.host(page["url"])
    added = {}
    for query in wanted:
        query_words, languages = _analysed(store, query, indexed["analyser"] if indexed else None)
        model = _nearest(before, query, wanted, languages[0])
        own_notice = model["notice"] if model and notice is None else notice
        added[query] = Pin(
            query=query,
            words=query.split() if own_notice else query_words,  # "Not safe" must not warn all who ask what is safe.
            languages=languages,
            url=page["url"],
            key=key,
            title=(model["title"] if model and title is None else title) or usual_title,
            notice=own_notice or None,
            pinned_at=model["pinned_at"] if model and model["query"] == query else now(),
        )
    shown = editorial.pinned_document(store, next(iter(added.values())), None)
    if not (shown and audience.admits(shown)):
        raise EditorError(
            "This page is kept out of the results, so it cannot be pinned. Check the page to see why.",
            f"`kuhcrawl explain {page['url']}` does that.",
        )
    if all(new in before for new in added.values()):
        return Change("unchanged", key)
    results.replace_pins(store, key, [*(old for old in before if old["query"] not in added), *added.values()])
    notices = list(dict.fromkeys(new["notice"] for new in added.values() if new["notice"]))
    fields = {"queries": wanted} | ({"notice": notices} if notices else {})
    return Change("result_pinned", key, fields=fields, undo=_undo(key, before))


def unpin(store: Store, page: ResultRule | None, queries: list[str]) -> list[Change]:
    """Remove the pins of a page, those of some queries, or those that have both. There is a change for each page."""
    wanted = set(_wordings(queries) if queries else ())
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


def groups(store: Store, page: ResultRule) -> list[list[Pin]]:
    """The pins of a page. Those with the same notice and title are together."""
    by_texts: dict[tuple[str | None, str | None], list[Pin]] = {}
    for found in results.pins_of_key(store, page["_id"]):
        by_texts.setdefault((found["notice"], found["title"]), []).append(found)
    return list(by_texts.values())


def sharing_texts(store: Store, page: ResultRule, query: str) -> list[Pin]:
    for group in groups(store, page):
        if any(found["query"] == query for found in group):
            return group
    raise EditorError("There is no such pin.", "`kuhcrawl result list` shows them all.")


def wordings_behind(store: Store, query: str, answer: Answer) -> dict[str, list[str]]:
    """For the URL of each pinned hit, the wordings of the pins that have put it there."""
    found = editorial.pins_for(store, wording.read(query).words, wording.read(answer["searched_for"]).words)
    pinned = [hit["url"] for hit in answer["hits"] if hit["pinned"]]
    keys = {url: facts.keys_of(store, urls.key(url, keep_fragment=True)) for url in pinned}
    return {url: [pin["query"] for pin in found if pin["key"] in keys[url]] for url in pinned}


def _wordings(typed: Iterable[str]) -> list[str]:
    """Commas and line ends part them. Each is read as a search is: only what it looks for counts, and OR gives two."""
    found = []
    for text in split("\n".join(typed)) or [""]:
        wanted = wording.read(text).wanted
        choices = [[piece.text if piece.operator in ("", "title") else "" for piece in choice] for choice in wanted]
        is_few = math.prod(map(len, choices)) <= MAX_CHOICES
        found += [" ".join(words.split(" ".join(chosen))) for chosen in product(*choices)] if is_few else [""]
    if not all(0 < len(query) <= MAX_QUERY for query in found):
        raise EditorError("Give a word, or a phrase of up to %(most)s letters.", most=MAX_QUERY)
    return list(dict.fromkeys(found))


def _nearest(pins: list[Pin], query: str, named: list[str], language: str) -> Pin | None:
    """The pin whose texts a wording takes: its own, one in its language, one named with it, or else the latest."""

    def nearness(other: Pin) -> tuple[object, ...]:
        return other["query"] == query, other["languages"][0] == language, other["query"] in named, other["pinned_at"]

    return max(pins, key=nearness, default=None)


def _check_link(store: Store, page: ResultRule, *, is_described: bool) -> None:
    """An address that is no result may be mistyped, and its link would then come first and lead nowhere."""
    known = facts.about(store, page["_id"])
    if known["link"] and known["link"].get("status") in (404, 410):
        raise EditorError("There is no page at this address: its server says so. Check the spelling.")
    if not (is_described or known["page"] or known["entries"] or known["listings"]):
        raise EditorError(
            "No result has this address. Check the spelling. To pin a page that is not crawled, give its link a title.",
            "--title does that.",
        )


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

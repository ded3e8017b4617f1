"""From the matches on one page to the hits that the API shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from kuhcrawl.model.search import Hit, HitSection
from kuhcrawl.policy.quoting import Quotable, first_words
from kuhcrawl.search import pictures
from kuhcrawl.search.plan import Match
from kuhcrawl.search.results import sections, snippets
from kuhcrawl.search.text import words
from kuhcrawl.store import Store
from kuhcrawl.store.facts import StoredText

_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Excerpt:
    """The part of a result's text that matched, as far as it may be quoted."""

    text: str
    max_chars: int | None = None
    section: HitSection | None = None


def hits_of(store: Store, matches: Sequence[Match]) -> list[Hit]:
    pictured = pictures.choose(store, [match.document for match in matches])
    excerpts = zip(matches, excerpts_of(store, matches), strict=True)
    return [_hit(store, match, excerpt, match.document["id"] in pictured) for match, excerpt in excerpts]


def excerpts_of(store: Store, matches: Sequence[Match]) -> list[Excerpt]:
    documents = [match.document for match in matches]
    stored = snippets.stored_texts(store, documents, with_sections=True)
    allowed = snippets.quotable_texts(store, documents, stored)
    return [_excerpt(match, stored[match.document["id"]], allowed[match.document["id"]]) for match in matches]


def _excerpt(match: Match, stored: StoredText, allowed: Quotable) -> Excerpt:
    number = None
    if allowed.text.endswith(stored.text):  # Otherwise parts of the text must not be shown, and the offsets are off.
        if match.passage_at:
            around = [part for part in stored.sections if part["offset"] <= match.passage_at]
            link = sections.link(match.document["url"], around[-1]) if len(around) > 1 else None
            return Excerpt(stored.text[match.passage_at :], allowed.max_chars, link)
        number = sections.best(match.document, stored.text, stored.sections, match.found)
    if number is None:
        return Excerpt(allowed.text, allowed.max_chars)
    link = sections.link(match.document["url"], stored.sections[number])
    return Excerpt(sections.text_of(stored.text, stored.sections, number), allowed.max_chars, link)


def _hit(store: Store, match: Match, excerpt: Excerpt, has_picture: bool) -> Hit:
    document = match.document
    if document.get("corrected"):  # These are the editors' own words.
        text, max_chars = document["description"], None
    else:
        text, max_chars = snippets.beneath(document["title"], excerpt.text), excerpt.max_chars
    snippet, highlights = snippets.snippet(text, found_words(match), document["analyser"], max_chars=max_chars)
    return {
        "url": document["url"],
        "title": document["title"] or first_words(Quotable(text, max_chars)) or document["url"],
        "snippet": snippet,
        "highlights": highlights,
        "section": excerpt.section,
        "picture": pictures.address(document["url"]) if has_picture else None,
        "relaxed": match.relaxed,
        "by_meaning": match.by_meaning,
        "pinned": match.pinned,
        "site": document["site"],
        "language": document.get("language"),
        "date": _iso(document.get("date")),
        "first_seen": _iso(document.get("arrived")),
        "author": document.get("author"),
        "topics": document.get("topics", []),
        "source": document.get("partner"),
        "format": document.get("format", "html"),
        "type": document.get("type", []),
        "mediatype": document.get("mediatype", []),
        "fields": {name: value for name, value in document.get("fields", {}).items() if name in store.config.fields},
        "places": [{"lat": lat, "lon": lon, "name": name} for lat, lon, name in document.get("places", ())],
    }


def _iso(seconds: int | None) -> str | None:
    return None if seconds is None else (_EPOCH + timedelta(seconds=seconds)).isoformat()


def found_words(match: Match) -> list[str]:
    found = [word for variant in match.found for word in variant.words]
    return [word for word in found if word not in words.stop_words(match.document["analyser"])] or found

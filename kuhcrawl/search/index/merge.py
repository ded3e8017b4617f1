"""One search document per key, merged field by field: listing, then BK tags, then entry, then page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import orjson
from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.extract.listing import split
from kuhcrawl.model.catalogue import ListingRecord
from kuhcrawl.model.feeds import EntryRecord
from kuhcrawl.model.moderation import Ruling
from kuhcrawl.model.search import Description, SearchDocument
from kuhcrawl.policy.quoting import limits_quoting
from kuhcrawl.search import ranking
from kuhcrawl.search.audience import PRIVATE
from kuhcrawl.search.children import WordFilter
from kuhcrawl.search.conditions import labels
from kuhcrawl.search.filters import site_labels
from kuhcrawl.search.index import marks, names, partner_entries
from kuhcrawl.search.results import timeline
from kuhcrawl.search.standing import Fact, Standing, standing
from kuhcrawl.search.text import terms, words
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.store.facts import Facts

MAX_TAGS = 12  # A page or an entry keeps so many. Editors review a listing's keywords, but nobody reviews these.
MAX_TITLE, MAX_DESCRIPTION, MAX_FIELD_VALUES = 300, 600, 50


@dataclass
class _Ranked:
    """The facts that count for a key, each list with the best first."""

    listings: list[ListingRecord]
    chosen: list[ListingRecord]  # Those of the best source. Another's words must not mix with its exclusions.
    crawled: list[Fact]

    def first(self, *fields: str) -> Any:
        return _first([*self.chosen, *self.crawled], *fields)


def identifier(key: str) -> str:
    return xxh3_64_hexdigest(key.encode())


def merge(
    facts: Facts, vocabulary: Vocabulary, own_fields: Sequence[str] = (), listed: WordFilter | None = None
) -> SearchDocument | None:
    """None if the key is not to be found."""
    found = standing(facts, listed or WordFilter())
    if found.out or _is_spare_copy(facts, found):
        return None
    ranked = _rank(facts, found)
    described, listings = _describe_whole(facts, found, ranked, vocabulary, own_fields), ranked.listings
    content = _listed_content(described, ranked, vocabulary) if listings else _crawled_content(described, ranked)
    content.keywords += [value for values in described.get("field", {}).values() for value in values]
    if "text_in" in described:
        content.names = names.names_of(facts, found, described["url"], content.language)
        described["inlinks"] = names.inlinks(facts, found)
    else:  # A page must not be lost by being listed, so its own title still finds it.
        content.names = [((fact.get("title") or "")[:MAX_TITLE], names.OWN_LINK) for fact in ranked.crawled]
        if (listed_title := (ranked.first("title") or "")[:MAX_TITLE]) != described["title"]:  # Nor by a correction.
            content.names.insert(0, (listed_title, names.OWN_LINK))
    page = facts.page if "text_in" in described and facts.page in ranked.crawled else None
    content.headings = names.headings_of(page)
    content.marks = marks.marks_of(described, page, _entries(facts, found) if "text_in" in described else [])
    if listings:  # Without a language, every choice of one would hide the listing.
        described.setdefault("language", content.language)
    described["prior"] = round(500 * ranking.standing(described, facts.linked_by))
    return {**described, **terms.fields(content)}


def describe(facts: Facts, found: Standing, vocabulary: Vocabulary, own_fields: Sequence[str]) -> Description:
    """The fields that are shown and filtered by."""
    return _describe_whole(facts, found, _rank(facts, found), vocabulary, own_fields)


def _describe_whole(
    facts: Facts, found: Standing, ranked: _Ranked, vocabulary: Vocabulary, own_fields: Sequence[str]
) -> Description:
    described = _describe(facts, ranked, vocabulary)
    _add_standing(described, facts, found)
    _apply_ruling(described, facts.ruling, vocabulary)
    if facts.page and "private_page" not in described:
        _add_own_fields(described, facts.page.get("fields") or {}, own_fields)
    return described


def _rank(facts: Facts, found: Standing) -> _Ranked:
    listings = sorted([*facts.listings, *partner_entries.as_listings(facts, _entries(facts, found))], key=_precedence)
    chosen = [listing for listing in listings if listing["source"] == listings[0]["source"]]
    return _Ranked(listings, chosen, list(found.crawled))


def _entries(facts: Facts, found: Standing) -> list[EntryRecord]:
    return [entry for entry in facts.entries if entry in found.crawled]


def _is_spare_copy(facts: Facts, found: Standing) -> bool:
    """A duplicate gets a document only once `dependents` has found a search that would show it."""
    page = facts.page
    is_copy = page and page["state"] == "duplicate" and page in found.crawled and not facts.listings
    return bool(page and is_copy and "copies" not in page)


def _add_standing(described: Description, facts: Facts, found: Standing) -> None:
    """These are the fields by which an `Audience` filters."""
    copies = facts.page.get("copies") if facts.page and facts.page in found.crawled else None
    held = [found.held, PRIVATE if found.private else None, *(copies["yields"] if copies else ())]
    described["approved"] = found.approved
    described["age"] = max(described["age"], found.min_age)
    if facts.collections:
        described["collection"] = labels(facts.collections)
    if counted := copies["collections"] if copies else facts.collections:
        described["collections"] = labels(counted)
    if copies and "period" in copies:
        described["best_since"], described["best_until"] = copies["period"]
    if any(held):
        described["held"] = list(filter(None, held))
    if found.words:
        described["held_for"] = list(found.words)
    if found.has_private_text and not found.private:
        described["private_page"] = True


def _describe(facts: Facts, ranked: _Ranked, vocabulary: Vocabulary) -> Description:
    listings, chosen, crawled = ranked.listings, ranked.chosen, ranked.crawled
    url = ranked.first("url")
    site = ranked.first("site") or urls.site(url)
    entries = [fact for fact in crawled if _is_entry(fact)]
    date = ranked.first("date", "published") or _first(entries, "first_seen")
    arrived = min((fact["first_seen"] for fact in (*listings, *crawled) if fact.get("first_seen")), default=date)
    topics = _all(listings, "topics") if listings else _all(crawled, "tags", "keywords")[:MAX_TAGS]
    description = _first(chosen, "description") or ranked.first("summary", "description") or ""
    places = [[*reversed(place["point"]["coordinates"]), place.get("name")] for place in ranked.first("places") or ()]
    described: dict[Any, object] = {
        "id": identifier(facts.key),
        "key": None if facts.key == urls.key(url) else facts.key,
        "url": url,
        "site": site,
        "sites": [site, *filter(None, [urls.sites.platform(site)])],
        "hosts": site_labels(url),
        "title": (ranked.first("title") or "")[:MAX_TITLE],
        "description": description[:MAX_DESCRIPTION],
        "restricted": True if not facts.listings and limits_quoting((facts.page or {}).get("restrictions")) else None,
        "text_in": None if facts.listings else "entries" if _is_entry(_longest(crawled)) else "pages",
        "author": _extra(chosen, "author") or ranked.first("author"),
        "language": ranked.first("language"),
        "date": date and int(date.timestamp()),
        **(timeline.numbers(date) if date else {}),
        "arrived": arrived and int(arrived.timestamp()),
        "appeared": int(appeared.timestamp()) if (appeared := date or arrived) else None,
        "topics": topics,
        "tags": labels(_all(listings, "keywords"))[:MAX_TAGS],
        "topic": labels(vocabulary.with_ancestors(topics)),
        "category": _first(crawled, "category"),
        "format": facts.page["format"] if facts.page else "html",
        "type": labels(split(_extra(listings, "type")))[:MAX_TAGS],
        "mediatype": labels(split(_extra(listings, "mediatype")))[:MAX_TAGS],
        "partner": _first(chosen, "source"),
        "source": labels(listing["source"] for listing in listings),
        "country": ranked.first("country"),
        "age": ranked.first("audience") or 0,
        "value": (chosen[0].get("value") or 0) if chosen else None,
        "demoted": True if chosen and chosen[0]["demoted"] else None,
        "places": places,
        "placed": 1 if places else None,
        "lat": [place[0] for place in places],
        "lon": [place[1] for place in places],
    }
    return cast(Description, {name: value for name, value in described.items() if value is not None and value != []})


def _apply_ruling(described: Description, ruling: Ruling, vocabulary: Vocabulary) -> None:
    """The editors' corrections take the place of what pages, feeds and partners say."""
    edits = ruling.get("edits", {})
    described["title"] = edits.get("title", described["title"])
    described["age"] = edits.get("age", described["age"])
    if "description" in edits:
        described["description"] = edits["description"]
        described["corrected"] = True
    if "topics" in edits:
        described["topics"] = edits["topics"]
        described["topic"] = labels(vocabulary.with_ancestors(edits["topics"]))
    if "boost" in ruling:
        described["boost"] = ruling["boost"]


def _add_own_fields(described: Description, stored: Mapping[str, object], own: Sequence[str]) -> None:
    for name in own:
        if stored.get(name) is None:
            continue
        shown = orjson.loads(orjson.dumps(stored[name], default=str))  # A date becomes its ISO 8601 text.
        values = shown if isinstance(shown, list) else [shown]
        texts = [value if isinstance(value, str) else orjson.dumps(value).decode() for value in values]
        described.setdefault("fields", {})[name] = shown
        described.setdefault("field", {})[name] = labels(texts[:MAX_FIELD_VALUES])


def _listed_content(described: Description, ranked: _Ranked, vocabulary: Vocabulary) -> terms.Content:
    """A listing is found by the partner's words and by what is broader, and never by the text of its page."""
    title, description = described["title"], _first(ranked.chosen, "description") or ""
    if described.get("corrected"):
        description = f"{described['description']} {description}"
    keywords = _all(ranked.listings, "keywords") + described.get("topics", [])
    language = words.analyser(described.get("language"), f"{title} {description}", "de")
    excluded = frozenset(term for text in _all(ranked.chosen, "exclusions") for term in terms.terms_of(text, language))
    present = [term for text in (title, description, *keywords) for term in terms.terms_of(text, language)]
    implied = vocabulary.implied(present, excluded, language)
    body = f"{description} {described.get('author', '')}"
    if "text_in" in described:  # It is only an entry with partner fields, and those add to its text.
        body = _crawled_content(described, ranked).body
    return terms.Content(language, title, keywords, body, sorted(implied), excluded)


def _crawled_content(described: Description, ranked: _Ranked) -> terms.Content:
    title, text = described["title"], _longest(ranked.crawled).get("text") or ""
    parts = [fact.get("title") for fact in ranked.crawled if fact.get("title") != title]
    parts.append(described.get("author"))
    description = ranked.first("summary", "description") or ""
    if description[:200] not in text:
        parts.append(description)
    if described.get("corrected"):
        parts.append(described["description"])
    body = " ".join(filter(None, [*parts, text]))
    language = words.analyser(described.get("language"), f"{title} {body[:500]}")
    return terms.Content(language, title, list(described.get("topics", ())), body)


def _precedence(listing: ListingRecord) -> tuple[bool, bool, int, str]:
    is_self_described = listing.get("origin") in ("tags", partner_entries.ORIGIN)
    return listing["demoted"], is_self_described, -(listing.get("value") or 0), listing["source"]


def _is_entry(fact: Fact) -> bool:
    return "key" in fact


def _longest(crawled: list[Fact]) -> Fact:
    return max(crawled, key=lambda fact: len(fact.get("text") or ""))


def _first(facts: Sequence[Fact], *fields: str) -> Any:
    """The first value that one of these facts has under one of these names."""
    return next((fact[name] for fact in facts for name in fields if fact.get(name)), None)


def _all(facts: Sequence[Fact], *fields: str) -> list[str]:
    """The texts in these lists of these facts. Of those that differ only in case, the first is kept."""
    distinct: dict[str, str] = {}
    for fact in facts:
        for name in fields:
            for text in fact.get(name) or ():
                distinct.setdefault(text.casefold(), text)
    return list(distinct.values())


def _extra(listings: list[ListingRecord], name: str) -> str:
    """A BK tag, or a partner's column, that is no field of a listing."""
    for listing in listings:
        for column, text in (listing.get("extra") or {}).items():
            if column.lower() == name and text:
                return text
    return ""

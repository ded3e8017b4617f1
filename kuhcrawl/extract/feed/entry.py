"""What kuhcrawl reads from a feed, whatever its format."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from selectolax.lexbor import LexborHTMLParser

from kuhcrawl import urls
from kuhcrawl.extract.clean import clean, distinct
from kuhcrawl.extract.dates import parse_date
from kuhcrawl.model.extracted import Place

MAX_ENTRIES = 5000
MAX_TEXT = 100_000
MAX_PICTURES = 2
MAX_LINKS = 100
Item = TypeVar("Item")
_BLOCK = re.compile(r"<(?=/?(?:p|div|br|li|h\d|t[dhr]|blockquote|pre|figcaption|d[dt]|hr)\b)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")


@dataclass(slots=True)
class Entry:
    """All texts are plain. `url` keeps its fragment."""

    url: str | None = None
    guid: str | None = None
    title: str = ""
    summary: str = ""
    text: str = ""
    author: str | None = None
    tags: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)  # The URLs that its text links to.
    language: str | None = None
    published: datetime | None = None
    updated: datetime | None = None
    places: list[Place] = field(default_factory=list)
    enclosure: str | None = None
    pictures: list[str] = field(default_factory=list)  # The URLs of its images, the best first.
    partner: dict[str, str] = field(default_factory=dict)  # Raw texts by names such as "bk:topics" or "dc:subject".
    fingerprint: str = ""  # Of the item as it stands in the feed.
    min_age: int | None = None  # The minimum age that the item or its feed states; 18 if it is for adults.


@dataclass(slots=True)
class Feed:
    format: str  # rss, rdf, atom or json
    encoding: str
    title: str = ""
    home: str | None = None
    self_url: str | None = None
    hub: str | None = None
    author: str | None = None
    language: str | None = None
    generator: str = ""
    published: datetime | None = None
    updated: datetime | None = None
    entries: list[Entry] = field(default_factory=list)  # Without those that the reader was told it knows.
    fingerprints: list[str] = field(default_factory=list)  # Of all items, in the feed's order.


def plain(text: str, limit: int = 1000, *, markup: bool = False) -> str:
    """One line of text, out of HTML if `markup`."""
    text = _CONTROL.sub("", text[: limit * 5 + 20_000])
    if markup and ("<" in text or "&" in text):
        tree = _parse(_BLOCK.sub(" <", text))
        tree.strip_tags(["script", "style"])
        text = tree.body.text() if tree.body else ""
    return clean(text)[:limit]


def links_in(markup: str, base: str) -> list[str]:
    """Where the HTML of an item links to. As on a page, a link that its author disowns does not count."""
    if "href" not in markup.lower():
        return []
    anchors = _parse(_CONTROL.sub("", markup[: 5 * MAX_TEXT])).css(
        "a[href]:not([rel~=nofollow], [rel~=sponsored], [rel~=ugc], [href^='#'], [href=''])"
    )
    found = (urls.resolve(anchor.attrs.get("href") or "", base or None) for anchor in anchors[:MAX_LINKS])
    return list(dict.fromkeys(filter(None, found)))


def _parse(markup: str) -> LexborHTMLParser:
    """The parser's time grows with the square of the nesting, so the number of tags is limited."""
    return LexborHTMLParser("<".join(markup.split("<", 10_001)[:10_001]))


def newest(items: list[Item], date_of: Callable[[Item], str]) -> list[Item]:
    """The items that are read, in the feed's order. Where dates do not tell, the newest may be at either end."""
    if len(items) <= MAX_ENTRIES:
        return items

    def newness(place: int) -> tuple[float, int]:
        date = parse_date(date_of(items[place]))
        return date.timestamp() if date else 0, max(place, len(items) - 1 - place)

    return [items[place] for place in sorted(sorted(range(len(items)), key=newness)[-MAX_ENTRIES:])]


def distinct_tags(tags: Iterable[str]) -> list[str]:
    return distinct(plain(tag, 100, markup=True) for tag in tags)[:50]


def language_code(label: str | None) -> str | None:
    """ISO 639-1 out of a tag such as "de-AT"."""
    found = re.match(r"\s*([a-z]{2})(?![a-z])", (label or "").lower())
    return {"nb": "no", "nn": "no"}.get(found[1], found[1]) if found else None

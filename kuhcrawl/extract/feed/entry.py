"""What kuhcrawl reads from a feed, whatever its format."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from selectolax.lexbor import LexborHTMLParser

from kuhcrawl.extract.clean import clean, distinct
from kuhcrawl.model.extracted import Place

MAX_ENTRIES = 5000
MAX_TEXT = 100_000
MAX_PICTURES = 2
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
        # The parser's time grows with the square of the nesting.
        tree = LexborHTMLParser("<".join(_BLOCK.sub(" <", text).split("<", 10_001)[:10_001]))
        tree.strip_tags(["script", "style"])
        text = tree.body.text() if tree.body else ""
    return clean(text)[:limit]


def distinct_tags(tags: Iterable[str]) -> list[str]:
    return distinct(plain(tag, 100, markup=True) for tag in tags)[:50]


def language_code(label: str | None) -> str | None:
    """ISO 639-1 out of a tag such as "de-AT"."""
    found = re.match(r"\s*([a-z]{2})(?![a-z])", (label or "").lower())
    return {"nb": "no", "nn": "no"}.get(found[1], found[1]) if found else None

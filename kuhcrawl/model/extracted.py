"""What kuhcrawl reads from a page."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypedDict

from kuhcrawl.model import Document


@dataclass(frozen=True, slots=True)
class Place:
    lat: float
    lon: float
    name: str | None = None

    def document(self) -> Document:
        return {"name": self.name, "point": {"type": "Point", "coordinates": [self.lon, self.lat]}}


@dataclass(frozen=True, slots=True)
class FeedLink:
    """A feed that a page announces, in a `<link>` or a plain `<a>`."""

    url: str
    title: str = ""
    folders: tuple[tuple[str, ...], ...] = ()  # The paths of the folders in which an OPML file has it.


# A postal address, by hCard's names for its parts: street-address, locality, region, postal-code and country-name.
Address = dict[str, str]


class Card(TypedDict, total=False):
    """An hCard. What the page does not give is left out."""

    name: str
    org: str
    url: str
    tel: str
    email: str
    addresses: list[Address]


class Section(TypedDict):
    """A part of a page's text: it starts at a heading, a defined term or a PDF's page, and runs to the next one."""

    title: str  # Empty for a PDF's page that belongs to no chapter.
    anchor: str | None  # The fragment that leads there, without the "#": "os.path.join" or "page=3".
    offset: int  # Where it starts in `text`, in characters.


class Restrictions(TypedDict, total=False):
    """The limits that a page's robots directives set on how it is shown. `policy.quoting` applies them."""

    max_snippet: int  # In characters; 0 stands for nosnippet.
    quotable_text: str  # The text without what is marked with data-nosnippet.
    noarchive: bool  # No copy of the page may be given out.
    noimageindex: bool
    max_image_preview: str  # "none" or "standard".
    unavailable_after: datetime


@dataclass(slots=True)
class Page:
    """All URLs in it are absolute, as `urls.resolve` returns them."""

    # What it says
    title: str = ""
    description: str = ""
    text: str = ""
    sections: list[Section] = field(default_factory=list)  # In the order of the text.
    cut: bool = False  # It is longer than a limit allows, so `text` lacks its end.
    language: str | None = None
    author: str | None = None
    published: datetime | None = None
    keywords: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)  # rel=tag and article:tag; they are among the keywords too.
    pictures: list[str] = field(default_factory=list)  # Images that may stand for the page, the best first.

    # Its structured data
    places: list[Place] = field(default_factory=list)
    bk: Document = field(default_factory=dict)  # Listing fields; empty unless the page has a bk.* tag.
    microdata: list[Document] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    addresses: list[Address] = field(default_factory=list)  # All of them, in a card or not.

    # Where it leads
    links: list[str] = field(default_factory=list)  # Each once; with frames and meta refresh, without rel=nofollow.
    cited: list[str] = field(default_factory=list)  # The links to other hosts in the sentences of its main text.
    link_texts: dict[str, str] = field(default_factory=dict)  # For a URL in `links`, what the page calls it.
    feeds: list[FeedLink] = field(default_factory=list)
    declared_feeds: list[str] = field(default_factory=list)  # The URLs of those that a `link` element names.
    profiles: list[str] = field(default_factory=list)  # rel=me and sameAs, nofollow or not.
    canonical: str | None = None
    refresh: str | None = None  # Where a meta refresh leads.

    # Whether it may be shown
    noindex: bool = False
    nofollow: bool = False
    restrictions: Restrictions = field(default_factory=Restrictions)
    min_age: int | None = None  # The minimum age that the page or its headers state; 18 if it is for adults.
    spam: str | None = None  # The rule that the page breaks.
    wall: str | None = None  # What the site has shown in place of the page: one of `policy.reasons.WALLS`.

    # How it was read
    format: str = "html"  # Or that of a document: pdf, docx, odt, pptx or txt.
    encoding: str = "utf-8"
    content_hash: str | None = None  # None without text.
    marks: list[int] | None = None  # The fingerprints by which its duplicates are found; if None, storing takes them.
    html: Any = field(default=None, repr=False, compare=False)  # The `ParsedPage`, until the page is stored.

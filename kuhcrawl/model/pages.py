"""The records of `pages` and `bodies`. Most queries ask for only some fields, so the fields of a page are optional."""

from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

from kuhcrawl.model import Document
from kuhcrawl.model.extracted import Address, Card, Restrictions, Section

PageState = Literal["live", "duplicate", "gone", "noindex", "spam", "wall"]
SHOWN = ("live", "duplicate")  # The states of the pages that searches can find.


class Point(TypedDict):
    """A point in GeoJSON."""

    type: Literal["Point"]
    coordinates: list[float]  # Longitude and latitude, in this order.


class PlaceRecord(TypedDict):
    name: str | None
    point: Point


class Copies(TypedDict):
    """How a page stands among the copies of its text. A duplicate that no search would show has none."""

    original: str  # The key that names its group.
    yields: list[str]  # The searches that show a better copy instead, as `search.audience.better_copy` labels them.
    collections: list[str]  # Those in which the text is found.
    period: NotRequired[list[int]]  # A search for dates between these two, in seconds, finds no better copy.


class FormerSubject(TypedDict):
    """What a trusted page was, kept while it shows another subject, an error page or a wall."""

    url: str
    title: str
    description: str
    text: str  # Its start.
    language: str | None
    links: list[str]
    changed_at: NotRequired[datetime]  # Since when it has another subject, for which it is held back from children.
    folder: NotRequired[str]  # All keys that start like this are held with it.


class PageRecord(TypedDict, total=False):
    _id: str  # The key of the URL.
    url: str
    site: str
    state: PageState
    reason: str | None  # Why the page is gone, spam or a wall: a key of `policy.reasons`.
    private: bool  # It was fetched with a login.
    moved_to: str | None  # The key to which it redirects for good.
    former_subject: FormerSubject | None
    accepted_subject: FormerSubject  # The same once an editor has accepted the change, kept for an undo.
    dirty: Any  # The token of a change that has not reached the index.

    # What was read from the page. `extracted.Page` describes these fields.
    title: str
    description: str
    text: str
    language: str | None
    author: str | None
    published: datetime | None
    keywords: list[str]
    tags: list[str]
    canonical: str | None
    places: list[PlaceRecord]
    bk: Document
    microdata: list[Document]
    cards: list[Card]
    addresses: list[Address]
    profiles: list[str]
    feeds: list[str]
    encoding: str
    format: str
    sections: list[Section]
    cut: bool
    pictures: list[str]
    content_hash: str | None
    noindex: bool
    min_age: int | None
    spam: str | None
    wall: str | None
    links: list[str]
    cited: list[str]
    restrictions: Restrictions
    body_hash: str  # Of the body and the headers that it was read with.
    extractor: int  # The version of the code that read the page.
    digest: str  # A hash of all that searchers can notice.
    fields: Document  # The operator's own values.

    # The page's place among its duplicates. `ingest.duplicates` describes these fields.
    marks: list[int] | None
    original: str | None
    duplicate_of: str | None
    joined: int | None
    skip_dedupe: bool | None  # The page was stored with the dedupe step switched off.

    # What the indexer notes. `search.index.dependents` describes these fields.
    limits: list[str]
    copies: Copies | None

    # When it was seen, and when to look again.
    first_seen: datetime
    fetched_at: datetime  # When its body last came.
    changed_at: datetime  # When its text last changed.
    lost_at: datetime  # When it last left the results.
    visited_at: datetime  # When it was last asked for, whatever the answer.
    checked_at: datetime  # When the server last sent it or said that it is unchanged.
    next_visit: datetime
    interval_seconds: int
    retry_seconds: int | None  # The last wait of a page that is out of the results, or that did not answer.
    misses: int | None  # How many visits in a row were answered with 404.
    etag: str | None
    modified: str | None  # The Last-Modified header.
    lastmod: str  # What its sitemap said, in ISO 8601.


class BodyRecord(TypedDict):
    """A page as it was served. In MongoDB the body is compressed, and the headers are a list of pairs."""

    _id: str
    url: str
    status: int
    headers: dict[str, str]
    fetched_at: datetime
    body: bytes

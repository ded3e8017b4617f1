"""The records of `links` and `yields`."""

from datetime import datetime
from typing import Literal, TypedDict


class LinkText(TypedDict):
    """What a page calls a URL."""

    site: str
    page: str  # The key of that page.
    text: str


class LinkRecord(TypedDict, total=False):
    """A known URL. Most queries ask for only some fields, so all are optional."""

    _id: str  # The key of the URL.
    url: str
    site: str
    state: Literal["new", "fetched", "refused"]
    score: float
    found_on: str | None  # The page that first linked to it.
    found_at: datetime
    linked_from: list[str]  # Other sites that link to it.
    texts: list[str]  # What the pages of its own site call it.
    later_texts: list[LinkText]  # Those of `texts` that are not from the page that it was found on.
    foreign_texts: list[LinkText]
    inlinks: int  # At least so many pages of its own site link to it: 4, 16, 64 or 256. It is missing below that.
    chain: int  # See `policy.traps`.
    visited_at: datetime
    status: int
    reason: str  # Why it was refused, or why the last visit failed: a key of `policy.reasons`.
    redirect: str
    listed_in: str  # The key of the sitemap in which a round has last found it.
    lastmod: str | None  # What that sitemap says, in ISO 8601.
    in_yields: bool  # Discovery has counted its visit.
    free: bool  # It was reached by a redirect, and so does not count against its site's threshold.


class YieldRecord(TypedDict):
    """What the URLs of one shape have brought so far. `policy.score.shapes` names the shapes."""

    _id: str
    fetched: int
    fresh: int  # Pages with a text of their own.
    feeds: int  # Pages that named a new feed.

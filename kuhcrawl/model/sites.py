"""The records of `sites`."""

from datetime import datetime
from typing import Literal, TypedDict


class Alias(TypedDict):
    host: str
    of: str  # The host that is crawled in its place.


class ProfileRecord(TypedDict):
    """Where else a site's publisher is."""

    url: str
    key: str
    feed: str | None
    links_back: bool  # The profile's page names the site.


class ProfilePage(TypedDict):
    """What the page of a profile said."""

    names: list[str]  # The sites that it links to.
    feed: str | None


class SiteRules(TypedDict, total=False):
    """What operators have decided about a scope. `False` makes an exception from a wider scope's `True`."""

    blocked: bool
    approved: bool
    threshold: int
    delay: float
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    preference: float
    render: bool  # Its pages are read after their scripts have run.
    public: bool  # What is fetched with its login is shown to everybody.


class SiteRecord(SiteRules, total=False):
    """One publisher, or a narrower scope that has rules. Most queries ask for only some fields, so all are optional."""

    _id: str
    within: str  # Only for a narrower scope: its site.
    changed_at: datetime  # When its rules or aliases last changed.
    aliases: list[Alias]
    mirrors: list[str]  # Those of the aliases that a crawl has learnt, and that are on other sites.
    profiles: list[ProfileRecord]
    track: Literal["slow", "realtime"]
    pinged_until: datetime
    pages: int
    linked_by: int  # How many other sites link to it.

    # Kept for discovery.
    promise: float  # The site's priority: the score of its best unvisited link, as last seen.
    fetched: int
    spent: int  # The number that is compared with a run's threshold.
    passed_by: str  # The last run for which it had no link.

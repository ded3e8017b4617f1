"""The records of `bad_answers`. `ingest.outages` says what they are for."""

from datetime import datetime
from typing import NotRequired, TypedDict

from kuhcrawl.model.pages import PageRecord


class BadAnswer(TypedDict):
    """The last answer for a stored page, if it was not the page."""

    _id: str  # The page's key.
    url: str
    site: str
    reason: str  # A key of `policy.reasons`.
    signatures: list[str]  # That of the answer and, for a redirect, that of the page on which it ends.
    since: datetime
    seen_at: datetime
    run_started: datetime  # The start of the run that first met it.
    doubtful: NotRequired[bool]  # It is believed only once other pages of the site have answered well.
    kept: bool  # The stored page stays as it is.
    copy: PageRecord | None  # If it does not, the page as it was before.


class Outage(TypedDict):
    """The pages of one site that are kept for one reason."""

    site: str
    reason: str
    pages: int
    since: datetime
    example: str  # The URL of one of them.

"""The records of `coverages` and `sitemaps`."""

from datetime import datetime
from typing import Literal, NotRequired, TypedDict

ProblemCode = Literal[
    "blocked", "seed", "feed", "redirect", "moved", "out_of_order", "threshold", "no_pages", "one_page"
]

MAX_COLLECTION_CHARS = 60


class CoverageProblem(TypedDict):
    """What keeps a coverage from being complete and fresh. `policy.coverage` has the sentence for each code."""

    code: ProblemCode
    url: NotRequired[str]
    reason: NotRequired[str]  # A key of `policy.reasons`.


class OpenRound(TypedDict):
    run: str
    started_at: datetime
    step: int  # How many steps it has planned.
    is_whole: bool  # If not, it only fetches the links that wait, and does not count as a round.
    pages_before: NotRequired[int]


class RoundResult(TypedDict):
    added: int
    changed: int
    removed: int


class Survey(TypedDict):
    """What a coverage holds."""

    pages: int  # Those that searches can find, with their duplicates.
    waiting: int  # Known addresses that it reaches, and that were not fetched yet.
    problem: CoverageProblem | None


class CoverageRecord(TypedDict, total=False):
    """A scope that the operator wants searchable. A change names only some fields, so all are optional."""

    _id: str  # The scope's name.
    site: str
    added_at: datetime
    from_run: bool  # A drill or a sitemap run has recorded it, and nobody has added it as a site.
    approves: bool  # Adding it has approved its scope, so removing it takes that back.
    renders: bool  # The same for the rule `render`.

    # What it reaches
    seeds: list[str]
    sitemaps: list[str]  # The seeds of sitemap runs. Without other seeds, it reaches only what these list.
    threshold: int | None  # The most pages that it stores.
    include: list[str]
    exclude: list[str]
    tlds: list[str]
    epochs: int | None
    skip_dated: bool
    collection: str | None

    # Its rounds
    every_seconds: int
    next_round: datetime | None  # None while it is stopped.
    stopped_feeds: list[str]  # The keys of the feeds that stopping it has left off, and that go on with it.
    batch: str  # Names the coverages that were added or refreshed together, for the crawl that does their rounds.
    round: OpenRound
    last_round: datetime
    last_result: RoundResult
    survey: Survey  # As the last round has left it.


class SitemapRecord(TypedDict):
    """What a round has last heard from a sitemap."""

    _id: str  # Its key.
    site: str  # The site whose pages were taken from it.
    asked_at: datetime
    error: str | None  # A key of `policy.reasons`.
    etag: str | None
    modified: str | None

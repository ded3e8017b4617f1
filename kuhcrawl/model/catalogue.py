"""The stored records of partners' sources, their deliveries and listings, and of the topics.

Most fields are not marked as required, because queries often ask for a few fields only, and a change names only what
it sets.
"""

from datetime import datetime
from typing import Literal, TypedDict

from kuhcrawl.model import Document

# The fields of a listing that a partner delivers.
CONTENT = (
    "title", "url", "description", "keywords", "exclusions", "topics", "value", "date", "language", "country", "source",
    "audience", "extra",
)  # fmt: skip
NO_FILE = "(removed)"  # The file of a delivery that removes its table.

DeliveryState = Literal["receiving", "waiting", "publishing", "published", "superseded", "discarded", "unchanged"]
ListingState = Literal["live", "dead", "gone"]  # A listing is dead while its URL is, and gone once it is withdrawn.


class ListingRecord(TypedDict, total=False):
    """A document of `listings`, or a row of a delivery that is to become one."""

    # What the partner says.
    title: str
    url: str
    description: str
    keywords: list[str]
    exclusions: list[str]
    topics: list[str]
    value: int | None
    date: datetime | None
    language: str | None
    country: str | None
    source: str
    audience: int | None  # The minimum age.
    extra: dict[str, str]  # The columns and elements that kuhcrawl does not know.

    # Where it is filed.
    _id: str  # A hash of source, table and key.
    table: str
    origin: str  # How it was delivered: file, rss or tags.
    key: str
    site: str
    state: ListingState
    first_seen: datetime

    # The check that its URL still answers.
    check_at: datetime
    misses: int  # It is 1 if the last check got a 404 or a 410.
    dead_since: datetime | None

    demoted: bool  # This is its source's field. It is added when the listing is read for the index.


ListingChange = tuple[ListingRecord | None, ListingRecord | None]  # A listing before and after a delivery.


class SourceRecord(TypedDict, total=False):
    """A document of `sources`: the agreement with a partner."""

    _id: str  # The name.
    added_at: datetime
    approved: bool
    demoted: bool
    auto_publish: bool
    max_value: int
    sites: list[str]  # The sites whose BK meta tags are the source's.
    icon: bytes | None
    offered_icon: bytes | None  # An icon that its file names, and that waits for the next approval.

    url: str | None  # The file that is fetched.
    next_visit: datetime
    fetched_at: datetime
    digest: str | None  # A hash of the file as it was last delivered.
    last_error: str | None  # Why the last fetch failed, in English.
    last_problem: "Problem | None"  # The same as data, which the console puts into the editor's language.
    unreviewed: "DeliveryRecord | None"  # Its latest delivery, if that has problems and did not wait for review.


class SourceSecrets(TypedDict, total=False):
    """A document of the private `sources`."""

    code: str
    user: str
    password: str


class Problem(TypedDict):
    """What is wrong with a partner's file, and where. `extract/catalogue/problems.toml` has the words for each code."""

    code: str
    severity: str  # fatal, damage, error or warning
    kind: str  # What the place is in: a table, xml or a page.
    sheet: str | None
    row: int | None
    column: str | None
    values: dict[str, str]  # These fill the gaps in the wording.


class DeliveryRecord(TypedDict, total=False):
    """A document of `deliveries`. Its rows are in `delivery_rows`, and what it has changed is in `delivery_changes`."""

    _id: str
    source: str
    table: str
    origin: str
    file: str
    state: DeliveryState
    replaces: bool  # It takes the place of its table, where others add to it.
    damaged: bool  # It may be incomplete.
    problems: list[Problem]
    problem_counts: dict[str, int]  # By code. Only so many problems of each code are kept.
    displaced: list[str]  # The files that were waiting for the same table, and were discarded for it.
    received_at: datetime
    published_at: datetime
    former_file: str | None  # The file of the delivery that was published before it.
    version: str | None  # Of a restore: the delivery as which it leaves the table.
    former_version: str | None  # The same for the table as it was before.


class ListedPage(TypedDict, total=False):
    """A document of `listed_pages`: a page that a source's link list names, while a run fetches the list's pages."""

    run: str
    source: str
    key: str
    url: str
    is_sitemap: bool
    outcome: Literal["read", "sitemap", "gone", "closed", "failed"]  # It is missing until the page has answered.
    tags: Document  # The values of the page's meta tags, by the name of the listing field.


class TopicsRecord(TypedDict, total=False):
    """A document of `topics`. Terms may hold any character, so they are stored as pairs and not as field names."""

    _id: str
    parents: list[tuple[str, str | None]]  # Each topic, with the topic above it.
    broader: list[tuple[str, list[str]]]  # Each word, with its broader terms.
    synonyms: list[tuple[list[str], str]]  # Each group of words with one meaning, with its language or with "".
    version: str

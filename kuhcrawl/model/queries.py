"""The counts of searches. They hold days, and nothing about who asked: a time could be matched with a proxy's log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

# It found nothing; it found only relaxed matches; its results are seldom clicked; it was asked at all.
QueryKind = Literal["empty", "relaxed", "unclicked", "frequent"]


class Clicks(TypedDict, total=False):
    shown: int  # The searches that showed results on the site or in its box, where a click can be counted.
    clicked: int  # Those of them that led to a click.
    ranks: dict[str, int]  # How often that first click was at each rank.


class QueryCount(Clicks):
    _id: str  # The query, in lower case.
    count: int
    day: datetime  # When it was last asked.
    days: NotRequired[dict[str, int]]  # The count of each day, by its ISO date.
    filters: NotRequired[dict[str, Any]]  # The language and the age with which it last went wrong.
    mended: NotRequired[bool]  # It is worked out for the editors' lists, and not stored.


class SearchDay(Clicks, total=False):
    """A record of `search_days`. It also counts the searches whose words are not stored."""

    _id: str  # The ISO date.
    searches: int
    found: int


@dataclass(frozen=True)
class Outcome:
    """What became of one search."""

    has_found: bool
    can_be_clicked: bool
    went_wrong: Literal["empty", "relaxed"] | None
    filters: dict[str, Any]

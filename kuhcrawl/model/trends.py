"""What is rising: the posts that it is worked out from, the records of `trends`, and the answer of the API."""

from dataclasses import dataclass
from datetime import datetime

from typing_extensions import TypedDict  # pydantic needs this one on Python 3.11.


@dataclass(frozen=True, slots=True)
class Post:
    key: str
    site: str
    language: str
    title: str
    text: str
    tags: list[str]
    links: dict[str, str]  # The URLs on other sites that its main text links to, by their keys.


class Trend(TypedDict):
    text: str  # A word, a name, a tag or a URL.
    sites: int
    posts: list[str]  # The keys of some of its posts, each from another site.
    languages: list[str]  # Those whose stemmers read its posts.


class TrendLists(TypedDict):
    language: str  # It is empty for all languages together.
    words: list[Trend]
    links: list[Trend]


class TrendsRecord(TypedDict):
    _id: str  # Names the period and the audience.
    at: datetime
    posts: int  # So many were read.
    has_private_posts: bool
    lists: list[TrendLists]


class RisingWord(TypedDict):
    text: str
    sites: int
    query: str  # The search that finds its posts.


class RisingLink(TypedDict):
    url: str
    title: str
    sites: int
    query: str


class Trending(TypedDict):
    words: list[RisingWord]
    links: list[RisingLink]
    days: int
    since: str  # The day on which the period begins.
    languages: list[str]  # Those in which something rises.

"""The unit of work (a task) and its outcome (a visit)."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Protocol

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.extracted import Page

TaskKind = Literal["page", "feed", "sitemap", "partner", "picture", "age_file"]

# With these errors the page was fetched and is not stored. As in any Scrapy project, its links are still followed.
WITHHELD = ("dropped", "pipeline_error", "spider_error")
_ABOUT_STORED_PAGE = ("body_hash", "lastmod", "unlinked")  # These notes of a task hold for its key alone.


@dataclass(slots=True)
class Task:
    """One URL that a run wants fetched. A run holds one task per key."""

    url: str
    kind: TaskKind = "page"  # The pipelines read only pages.
    epoch: int = 0
    priority: float = 0  # On one server, higher goes first.
    urgent: bool = False  # Goes before the tasks of other runs on its server, every second turn at most.
    seed: bool = False
    etag: str | None = None
    modified: str | None = None
    data: Document = field(default_factory=dict)  # The spider's own notes: JSON values, and never a secret.

    # Kept by the frontier.
    key: str = ""  # Of `url`.
    origin: str = ""  # The URL first asked for, once a redirect has changed `url`.
    permanent: bool = True  # Every redirect so far was a 301 or a 308.
    hops: int = 0
    tries: int = 0
    crashes: int = 0

    @property
    def is_extra(self) -> bool:
        """No spider has asked for it or gets to save it, and it counts against no limit and no threshold."""
        return self.kind in ("picture", "age_file")

    def redirected(self, url: str, status: int) -> "Task":
        permanent = self.permanent and status in (301, 308)
        target = replace(
            self, url=url, key=urls.key(url), origin=self.origin or self.url, permanent=permanent, hops=self.hops + 1
        )
        if self.kind == "page" and target.key != self.key:  # Else a page that moves would seem to be stored already.
            target.etag = target.modified = None
            target.data = {name: note for name, note in self.data.items() if name not in _ABOUT_STORED_PAGE}
        return target


@dataclass(slots=True)
class Link:
    """A URL that a page leads to."""

    url: str
    key: str
    site: str
    found_on: str | None = None
    vote: str | None = None  # The other site whose link this is, if it counts for the link score.
    chain: int = 0  # See policy/traps.py.
    refusal: str | None = None
    is_new: bool = False  # The collection `links` did not have it. Storing the link sets this.
    text: str = ""  # What the page calls it, if that counts.


class Response(Protocol):
    """A Scrapy response. This module must not import Scrapy, since the web process uses it."""

    status: int
    headers: Any
    request: Any

    @property
    def url(self) -> str: ...
    @property
    def body(self) -> bytes: ...


def headers_of(response: Response) -> dict[str, str]:
    """A response's headers as a visit has them. Cookies are left out, since headers are stored."""
    headers = {}
    for raw_name, values in response.headers.items():
        name = raw_name.decode("latin-1").lower()
        separator = b", *: " if name == "x-robots-tag" else b", "  # Each of its lines starts out for all robots.
        if name != "set-cookie":
            headers[name] = separator.join(values).decode(errors="replace")
    return headers


def has_login(response: Response) -> bool:
    """Whether a spider or a middleware has given the request a login of its own."""
    return response.request is not None and "Authorization" in response.request.headers


@dataclass(slots=True)
class Visit:
    """One fetch, or the refusal of one: the item that has a page stored and indexed."""

    task: Task

    # The answer
    status: int = 0  # 0 when no answer came.
    headers: dict[str, str] = field(default_factory=dict)  # Lower-case names; repeated headers joined by ", ".
    body: bytes = b""
    error: str | None = None  # One word: why nothing was fetched, or why the answer is of no use.
    asked: bool = False  # A request was made.
    fetched_at: datetime = field(default_factory=now)

    # What the frontier does next
    lease: str = ""  # What to acknowledge. A direct fetch has none.
    private: bool = False  # It was fetched with a login, so only those who are logged in may see it.
    redirect: str | None = None  # Where a redirect leads; the frontier follows it.
    retry: bool = False  # The frontier will try again, so this is not yet the outcome.

    # What the pipelines have read
    page: Page | None = None
    parsed: Any = None  # What a spider has read from a body that is not a page.
    fields: Document = field(default_factory=dict)  # The operator's own values, which are stored as `pages.fields`.
    same_body: bool = False  # The body is the stored one, and so was not read.

    # What storing has found
    state: str | None = None  # A `PageState`, or "kept" if the stored page stays as it was.
    changed: bool = False  # The page was stored before, with another text.
    lost_links: set[str] = field(default_factory=set)  # The URLs that the stored page had, and this one lacks.
    gained_links: set[str] = field(default_factory=set)
    replayed: bool = False  # This run has stored a visit to the page before, as happens after a crash.
    links: list[Link] = field(default_factory=list)  # Those that may be followed and that this worker had not met.

    @classmethod
    def from_response(cls, response: Response) -> "Visit":
        """What a plain `scrapy.Spider` yields for a page."""
        url = urls.parse_typed(response.url)
        depth = response.request.meta.get("depth", 0) if response.request else 0
        task = Task(url, epoch=depth, key=urls.key(url))
        return cls(task, response.status, headers_of(response), response.body, asked=True, private=has_login(response))

    @property
    def url(self) -> str:
        return self.task.url

    @property
    def key(self) -> str:
        return self.task.key

    @property
    def ok(self) -> bool:
        return self.error is None and 200 <= self.status < 300

    @property
    def unchanged(self) -> bool:
        return self.status == 304 or self.same_body

    @property
    def has_moved(self) -> bool:
        """The answer is a permanent redirect, or a page of which nothing but a refresh is left."""
        return self.redirect is not None and self.status in (200, 301, 308)

    @property
    def final(self) -> bool:
        """Nothing more will be fetched for this task."""
        return self.redirect is None and not self.retry

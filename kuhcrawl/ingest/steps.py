"""The steps that read a page. In a crawl each is a pipeline; `reextract` and `inspect` call `read_with_all`."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module

from xxhash import xxh3_128

from kuhcrawl.config import Config
from kuhcrawl.errors import Refused
from kuhcrawl.extract import age_labels, directives
from kuhcrawl.extract.document import format_of
from kuhcrawl.extract.page import add_bk, add_microdata, add_places, read_html
from kuhcrawl.extract.page.links import refresh_target
from kuhcrawl.extract.page.nosnippet import quotable_text
from kuhcrawl.extract.page.parsed import ParsedPage
from kuhcrawl.extract.page.shell import is_shell
from kuhcrawl.extract.page.walls import find_wall
from kuhcrawl.ingest import profiles
from kuhcrawl.ingest.documents import read_document
from kuhcrawl.model.extracted import Page
from kuhcrawl.policy import duplicate, quoting
from kuhcrawl.store import Store
from kuhcrawl.visit import Visit

Step = Callable[[Page], None]


def read(visit: Visit, config: Config, store: Store | None = None, *, with_items: bool = True) -> Page:
    """The page step: read the body, and apply what the headers say. Raises `Refused` if the body is no page.

    With a `store`, a document that has no title takes the text of the link to it.
    """
    content_type = visit.headers.get("content-type", "")
    refresh = refresh_target(visit.headers.get("refresh", ""), visit.url)
    if format_name := format_of(visit.body, content_type):
        page = read_document(visit, format_name, store)
    elif content_type and "html" not in content_type.lower() and b"<html" not in visit.body[:2048].lower():
        raise Refused("not_html", "it is neither a web page nor a document that can be read")
    elif not (refresh or visit.body.strip()):
        raise Refused("empty")
    else:
        page = read_html(visit.body, visit.url, content_type, with_items=with_items)

    page.marks = []  # Without the dedupe step, the page is compared with no other.
    _apply_directives(page, visit)
    if isinstance(page.html, ParsedPage):
        shell = "needs_rendering" if is_shell(page, visit.body) else None
        page.wall = find_wall(page, page.html) or shell or page.wall
    page.title = page.title or quoting.first_words(quoting.quotable(page.text, page.restrictions))
    page.refresh = refresh or page.refresh
    page.min_age = age_labels.strictest([page.min_age, age_labels.of_headers(visit.headers)])
    profiles.prepare(visit.url, page, skip_lone=config.skip_lone_profiles)
    return page


def _apply_directives(page: Page, visit: Visit) -> None:
    html = page.html if isinstance(page.html, ParsedPage) else None
    meta_tags = html.meta.robots() if html else []
    found = directives.parse([*meta_tags, visit.headers.get("x-robots-tag", "")])
    page.noindex |= "noindex" in found
    page.nofollow |= "nofollow" in found
    page.restrictions = directives.restrictions(found)
    if html and (text := quotable_text(page, html, visit.url)) != page.text:
        page.restrictions["quotable_text"] = text
    if not quoting.allows_picture(page.restrictions):
        page.pictures = []


def body_hash(visit: Visit) -> str:
    """A hash of all that `read` looks at. While it stays the same, so does the page."""
    headers = [visit.headers.get(name) for name in ("content-type", "refresh", "x-robots-tag")]
    digest = xxh3_128(visit.body)
    digest.update(repr([*headers, age_labels.of_headers(visit.headers)]).encode())
    return digest.hexdigest()


def add_marks(page: Page) -> None:
    """The dedupe step: take the fingerprints of the text. Only pages that have them are compared when stored."""
    page.marks = duplicate.marks(page.title, page.text, page.content_hash)


# The steps after the page step, by the pipeline that runs each in a crawl.
OPTIONAL_STEPS: dict[str, Step] = {
    "pipelines.microdata.MicrodataPipeline": add_microdata,
    "pipelines.geo.GeoPipeline": add_places,
    "pipelines.bk.BkPipeline": add_bk,
    "pipelines.dedupe.DedupePipeline": add_marks,
}


def read_with_all(visit: Visit, config: Config, store: Store | None = None) -> Page:
    """Read a body outside a crawl, with the steps that the project's ITEM_PIPELINES has switched on."""
    further = _steps_of_project(os.environ.get("SCRAPY_SETTINGS_MODULE", "kuhcrawl.settings"))
    page = read(visit, config, store, with_items=add_microdata in further)
    for step in further:
        step(page)
    page.html = None
    return page


@cache
def _steps_of_project(settings_module: str) -> list[Step]:
    return enabled_steps(getattr(import_module(settings_module), "ITEM_PIPELINES", {}))


def enabled_steps(pipelines: Mapping[str, int | None]) -> list[Step]:
    enabled = {name for name, order in pipelines.items() if order is not None}
    return [step for name, step in OPTIONAL_STEPS.items() if name in enabled]

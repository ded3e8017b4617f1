"""The standard crawl: a source's URL is a page of links or a sitemap, and the listed pages' meta tags are its delivery.

The pages are read for their tags only. They are not stored, so nothing of them is found before the review.
"""

import re
from collections.abc import Iterable
from itertools import islice

from kuhcrawl import urls
from kuhcrawl.catalogue import intake, tags
from kuhcrawl.errors import Refused
from kuhcrawl.extract import xml
from kuhcrawl.extract.catalogue.problems import Spot, Unusable
from kuhcrawl.extract.catalogue.rows import Catalogue
from kuhcrawl.extract.page.bk import read_bk
from kuhcrawl.extract.page.parsed import ParsedPage
from kuhcrawl.extract.sitemap import SitemapItem, is_sitemap, read_sitemap
from kuhcrawl.ingest import steps
from kuhcrawl.model import Document
from kuhcrawl.model.catalogue import ListedPage, SourceRecord
from kuhcrawl.model.extracted import Page
from kuhcrawl.store import Store, listings, sources
from kuhcrawl.urls import rules
from kuhcrawl.visit import Task, Visit

MAX_PAGES = 50_000
MAX_NESTING = 3  # So many sitemap indexes may lie between a source's URL and a page.

_FILE_NAME = re.compile(r"\.(xml|rss|rdf|csv|tsv|xls[xm]?|ods)($|\?)", re.IGNORECASE)
_CLOSED = ("robots", "blocked", "excluded", "private_address", "own_site", "not_html", "redirect_known")


def is_link_list(visit: Visit) -> bool:
    """HTML at the address of a file is a table in disguise or an error page, and is not taken for a list."""
    if is_sitemap(visit.body):
        return True
    is_html = xml.head(visit.body).startswith("<") and "html" in visit.headers.get("content-type", "html").lower()
    is_file = xml.root_name(visit.body) in ("index", "rss", "rdf", "channel", "workbook")
    return is_html and not is_file and not _FILE_NAME.search(visit.task.origin or visit.url)


def begin(store: Store, visit: Visit) -> list[Task]:
    """The tasks for the pages that a source's list names. Raises Unusable."""
    tasks = _note_links(store, visit)
    if not tasks:
        raise Unusable("no_links")
    return tasks


def record(store: Store, visit: Visit) -> list[Task]:
    """Keep the answer of a listed page until the delivery is made. A listed sitemap gives further tasks."""
    tasks: list[Task] = []
    answer: ListedPage = {"outcome": "failed"}
    try:
        if visit.ok and is_sitemap(visit.body) and visit.task.epoch <= MAX_NESTING:
            tasks, answer = _note_links(store, visit), {"outcome": "sitemap"}
        elif visit.ok:
            page = steps.read(visit, store.config)
            answer = {"outcome": "closed"} if page.noindex else {"outcome": "read", "tags": _tags(page)}
        elif visit.status in (404, 410):
            answer = {"outcome": "gone"}
        elif visit.error in _CLOSED:
            answer = {"outcome": "closed"}
    except Refused as refusal:
        answer = {"outcome": "closed" if refusal.reason in _CLOSED else "failed"}
    except Unusable:
        answer = {"outcome": "failed", "is_sitemap": True}
    sources.set_listed_answer(store, visit.task.data["run"], urls.key(visit.task.origin or visit.url), answer)
    return tasks


def catalogue(store: Store, source: SourceRecord, run: str) -> Catalogue:
    """The delivery that a run's answers make. An outage removes nothing: such a page keeps its published listing."""
    result = Catalogue(intake.agreement(store, source), format="links")
    published = {old["key"]: old for old in listings.published(store, source["_id"], intake.TABLES["file"])}
    for page in sorted(sources.listed_pages(store, run, source["_id"]), key=lambda page: page["key"]):
        # A page that the run had fetched for another source before this list named it has no answer of its own.
        answer = page if "outcome" in page else sources.listed_answer(store, run, page["key"]) or page
        outcome, spot = answer.get("outcome", "failed"), Spot(page["url"], kind="page")
        if outcome == "sitemap":
            continue
        if page["is_sitemap"]:
            result.problems.append(spot.problem("sitemap_failed"))
        elif outcome == "read":
            result.add(spot, tags.cells(page["url"], answer["tags"]))
        elif outcome == "failed" and page["key"] in published:
            result.listings.append(published[page["key"]])
            result.problems.append(spot.problem("page_kept"))
        else:
            result.problems.append(spot.problem(f"page_{outcome}"))
    if not result.listings:
        result.problems.insert(0, Spot().problem("no_pages"))
    return result


def _note_links(store: Store, visit: Visit) -> list[Task]:
    source, run = visit.task.data["source"], visit.task.data.get("run", "")
    try:
        items = list(islice(_links(store, visit), MAX_PAGES + 1))
    except Refused as refusal:
        raise Unusable("too_many_links" if refusal.reason == "large_sitemap" else "no_links", limit=MAX_PAGES) from None
    if len(items) + sources.count_listed_pages(store, run, source) * bool(visit.task.epoch) > MAX_PAGES:
        raise Unusable("too_many_links", limit=MAX_PAGES)
    itself = (visit.key, urls.key(visit.task.origin or visit.url))
    pages: list[ListedPage] = []
    for url, _, is_nested in items:
        if (key := urls.key(url)) not in itself and (is_nested or not rules.refusal(url)):
            pages.append({"run": run, "source": source, "key": key, "url": url, "is_sitemap": is_nested})
    sources.add_listed_pages(store, pages)
    data = {"source": source, "run": run, "listed": True}
    return [Task(page["url"], "partner", epoch=visit.task.epoch + 1, data=data) for page in pages]


def _links(store: Store, visit: Visit) -> Iterable[SitemapItem]:
    if is_sitemap(visit.body):
        return read_sitemap(visit.body, visit.url)
    page = steps.read(visit, store.config)
    return () if page.nofollow else map(SitemapItem, page.links)


def _tags(page: Page) -> Document:
    """The plain tags, and the `bk.` tags that override them. A document such as a PDF is listed by its title."""
    found: Document = {"title": page.title, "language": page.language or ""}
    if isinstance(page.html, ParsedPage):
        meta, title = page.html.meta, page.html.title_tag or page.title
        found |= {"title": title, "description": meta.first("description")}
        found |= {name: meta.all(name) for name in ("keywords", "topics")}
        found |= read_bk(meta, title)
    return found

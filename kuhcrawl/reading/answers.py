"""What the tools of the MCP server answer. Each answer has a `next`, which tells a model how to go on."""

import re
from collections import Counter

from typing_extensions import TypedDict

from kuhcrawl import urls
from kuhcrawl.errors import BadInput
from kuhcrawl.model.search import Answer, Hit
from kuhcrawl.reading import texts
from kuhcrawl.search import query as queries
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.query import Query
from kuhcrawl.store import Store, coverages

PASSAGE_CHARS = 800
MAX_SECTIONS = 80
MAX_SITES = 100

_ANY_AGE = 150  # A search without words needs a filter, and this one admits every result.
_FENCE = re.compile(r"(?m)^[ >]*`{3,}")


class Passage(TypedDict):
    title: str
    section: str | None
    url: str
    passage: str
    date: str | None


class Found(TypedDict):
    total: int
    hits: list[Passage]
    next: str


class Excerpt(TypedDict):
    url: str
    title: str
    fetched_at: str
    part: int
    parts: int
    markdown: str
    sections: dict[str, str]  # The title for each "#anchor".
    next: str


class Site(TypedDict):
    site: str
    collection: str | None
    pages: int
    updated_at: str | None


class Covered(TypedDict):
    sites: list[Site]
    collections: dict[str, int]  # The number of pages in each, also of those that feeds fill.
    next: str


def search(store: Store, audience: Audience, query: Query) -> Found:
    answer = queries.search(store, query)
    hits = [_passage(store, audience, hit) for hit in answer["hits"]]
    return Found(total=answer["total"], hits=hits, next=" ".join(_advice(answer, query)))


def part_of(page: texts.PageText, number: int, size: int) -> Excerpt:
    parts = split(page["markdown"], size)
    if number > len(parts):
        raise BadInput(
            f"In parts of {size} characters this text has only {len(parts)}. Ask for part 1 to {len(parts)}."
        )
    is_long_page = len(parts) > 1 and number == 1 and urls.without_anchor(page["url"]) == page["url"]
    listed = page["sections"][:MAX_SECTIONS] if is_long_page else []
    advice = "This is the end of the text."
    if number < len(parts):
        advice = f"The text goes on. Call `read` with the same url and size, and part={number + 1}."
    if is_long_page and len(page["sections"]) > MAX_SECTIONS:
        advice += f" Only {MAX_SECTIONS} of its {len(page['sections'])} sections are listed. `search` finds the others."
    return Excerpt(
        url=page["url"],
        title=page["title"],
        fetched_at=page["fetched_at"].isoformat(timespec="seconds"),
        part=number,
        parts=len(parts),
        markdown=parts[number - 1],
        sections={"#" + section["url"].rpartition("#")[2]: section["title"] for section in listed},
        next=advice,
    )


def split(markdown: str, size: int) -> list[str]:
    """Parts that join to the whole. Where it can, each ends with a paragraph, and not within a block of code."""
    parts = []
    start = 0
    is_in_code = False
    while len(markdown) - start > size:
        window = markdown[start : start + size]
        fences = [fence.start() for fence in _FENCE.finditer(window)]
        ends_in_code = is_in_code != (len(fences) % 2 == 1)
        before_code = fences[-1] if fences and ends_in_code else 0
        ends = (before_code, *(window.rfind(gap) + len(gap) for gap in ("\n\n", "\n", " ")))
        end = next((end for end in ends if end > size / 4), size)
        parts.append(window[:end])
        is_in_code ^= sum(fence < end for fence in fences) % 2 == 1
        start += end
    return [*parts, markdown[start:]]


def covered(store: Store, audience: Audience, containing: str) -> Covered:
    """The counts come from searches, so a site is named only to those who may see something of it."""

    def browse(site: str | None) -> Answer:
        return queries.search(store, Query(site=site, age=_ANY_AGE, size=1, signed_in=audience.signed_in))

    found = []
    in_coverages: Counter[str] = Counter()
    for coverage in coverages.listed(store, containing, limit=MAX_SITES):
        if pages := browse(coverage["_id"])["total"]:
            in_coverages[coverage["site"]] += pages
            updated = coverage["last_round"].isoformat(timespec="seconds") if "last_round" in coverage else None
            found.append(Site(site=coverage["_id"], collection=coverage["collection"], pages=pages, updated_at=updated))
    facets = browse(None)["facets"]
    collections = {name: pages for name, pages in facets["collection"].items() if containing.lower() in name.lower()}
    for site, pages in facets["site"].items():
        if pages > in_coverages[site] and containing.lower() in site:
            found.append(Site(site=site, collection=None, pages=pages, updated_at=None))
    advice = "Pass a site or a collection to `search`. The list has only the first and the largest sites: "
    advice += "`containing` looks for others, and `search` covers all."
    if not (found or collections):
        advice = "No such site can be searched here."
    return Covered(sites=found[:MAX_SITES], collections=collections, next=advice)


def _passage(store: Store, audience: Audience, hit: Hit) -> Passage:
    """The start of the section, and the words that matched if they come later. Without the right, only those."""
    url = hit["section"]["url"] if hit["section"] else hit["url"]
    has_own_address = not hit["section"] or url != hit["url"]
    may_read = texts.are_open(store.config, audience.signed_in) and has_own_address
    start = texts.passage(store, audience, url, PASSAGE_CHARS) if may_read else ""
    is_in_start = "".join(hit["snippet"].strip("… ").split())[:60] in "".join(start.split())
    return Passage(
        title=hit["title"],
        section=hit["section"]["title"] if hit["section"] else None,
        url=url,
        passage=start if is_in_start else f"{start}\n\n{hit['snippet']}".strip(),
        date=hit["date"],
    )


def _advice(answer: Answer, query: Query) -> list[str]:
    advice = list(answer["notices"])
    if answer["searched_for"] != query.q:
        advice.append(f"These are the results for {answer['searched_for']!r}.")
    if answer["only_relaxed"]:
        advice.append("No page has all of the words, so check that a hit is about your subject.")
    if answer["total"] and not answer["hits"]:
        return [*advice, f"There are no further hits. The last page is page={answer['pages']}."]
    if not answer["hits"]:
        return [
            *advice,
            "No hits. Try fewer or other words, leave out the filters, or call `sites` for what is covered.",
        ]
    if not answer["total_is_exact"]:
        advice.append("The total is a lower bound.")
    advice.append("Call `read` with a hit's url for its whole text.")
    if answer["page"] < answer["pages"]:
        advice.append(f"For more hits, repeat the search with page={answer['page'] + 1}.")
    return advice

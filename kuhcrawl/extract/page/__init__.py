"""Reads a web page."""

import re
from typing import cast

from selectolax.lexbor import LexborNode

from kuhcrawl import urls
from kuhcrawl.extract import age_labels, directives
from kuhcrawl.extract.clean import distinct, keywords
from kuhcrawl.extract.language import detect_language
from kuhcrawl.extract.page import content, links, structured
from kuhcrawl.extract.page.bk import read_bk
from kuhcrawl.extract.page.blocks import MAX_BLOCKS, Block, Layout
from kuhcrawl.extract.page.byline import read_author
from kuhcrawl.extract.page.geo import read_places
from kuhcrawl.extract.page.parsed import ParsedPage
from kuhcrawl.extract.page.pictures import read_pictures
from kuhcrawl.extract.page.published import read_published
from kuhcrawl.extract.page.roles import CONCEALED, HIDDEN
from kuhcrawl.extract.page.sections import MAX_TEXT_CHARS, text_and_sections
from kuhcrawl.extract.page.structured import kind, texts
from kuhcrawl.extract.page.title import read_title
from kuhcrawl.model import Document
from kuhcrawl.model.extracted import Page
from kuhcrawl.policy.duplicate import content_hash
from kuhcrawl.policy.placeholders import placeholder
from kuhcrawl.policy.spam import Evidence, broken_rule

VERSION = 3  # Raise it when a change should reach stored pages: `kuhcrawl reextract` then reads them again.

_SUBJECT = re.compile(r"Article|Posting|Report|Recipe|Review$|HowTo$|Page$")
_AGE_PROPERTIES = re.compile(rb"isFamilyFriendly|contentRating|requiredMinAge")
_NO_PROSE = frozenset(("pre", "td", "th", "dt", "h2", "h3", "h4", "h5", "h6"))  # These repeat words by nature.
_STORED = (
    "title", "description", "text", "language", "author", "published", "keywords", "tags", "canonical", "bk",
    "microdata", "cards", "addresses", "profiles", "encoding", "content_hash", "noindex", "spam", "wall",
    "min_age", "format", "sections", "cut", "pictures",
)  # fmt: skip


def read_page(body: bytes, url: str, content_type: str = "") -> Page:
    """Read a web page with all steps at once. Raises `Refused` for a body that is no page."""
    page = read_html(body, url, content_type)
    add_microdata(page)
    add_places(page)
    add_bk(page)
    page.html = None
    return page


def read_html(body: bytes, url: str, content_type: str = "", *, with_items: bool = True) -> Page:
    """The first step: title, text, links and the like. It leaves the parsed page in `html` for the other steps.

    `with_items` lets the items of the microdata step name the page's title, author, date and picture.
    """
    html = ParsedPage(body, url, content_type)
    tree, meta = html.tree, html.meta
    root = cast(LexborNode, tree.root)
    robots = directives.parse(meta.robots())
    page = Page(encoding=html.encoding, noindex="noindex" in robots, nofollow="nofollow" in robots, html=html)
    links.read_links(page, tree, meta, html.base)

    things = list(structured.things(html.items)) if with_items else []
    # These items describe the page itself. An article knows more than the web page around it, so it comes first.
    subjects = [item for item in things if _SUBJECT.search(kind(item))]
    subjects.sort(key=lambda item: "Page" in kind(item))

    layout = Layout(tree.body or root)
    titles = [
        meta.first("og:title"),
        *_values(subjects, "headline")[:1],
        html.title_tag,
        meta.first("twitter:title", "dc.title"),
    ]
    page.title, headline = read_title(titles, layout.blocks, meta.all("og:site_name", "application-name"), url)
    is_article = meta.first("og:type") == "article" or any("Page" not in kind(item) for item in subjects)
    main = content.main_blocks(layout, headline, is_article)
    html.content = content.MainContent(layout, main, is_article)
    page.text, page.sections = text_and_sections(main)
    page.cut = len(page.text) >= MAX_TEXT_CHARS or len(layout.blocks) >= MAX_BLOCKS
    enclosing = content.enclosing_element(layout, main)
    page.pictures = read_pictures(meta, subjects, enclosing, html.base)
    page.cited = links.cited(page, enclosing or root, main, url)
    page.content_hash = content_hash(page.title, page.text)
    declared = root.attrs.get("lang") or meta.first("content-language", "og:locale", "language", "dc.language")
    page.language = detect_language(page.text or page.title, declared)

    around = content.byline_blocks(layout, main)
    page.author = read_author(html, subjects, things, around)
    page.published = read_published(html, subjects, url, around)
    descriptions = meta.all("description", "og:description", "twitter:description", "dc.description")
    page.description = next(iter(descriptions + _values(subjects, "description")), "")[:1000]
    page.tags = keywords(page.tags + meta.all("article:tag"))
    page.keywords = keywords(meta.all("keywords", "news_keywords") + _values(subjects, "keywords") + page.tags)
    page.min_age = age_labels.of_page(meta.raw, things or structured.things(html.items_if_named(_AGE_PROPERTIES)))
    same_as = (urls.resolve(link) for item in things for link in texts(item.get("sameAs")))
    page.profiles = distinct([*page.profiles, *filter(None, same_as)])[:100]
    evidence = _evidence(layout, main)
    page.wall = placeholder(page, evidence.statements)
    page.spam = broken_rule(page, url, evidence)
    return page


def add_microdata(page: Page) -> None:
    """Fill in the structured data: JSON-LD and microdata items, hCards and postal addresses."""
    if isinstance(page.html, ParsedPage):
        page.microdata = page.html.items
        page.cards, page.addresses = page.html.cards_and_addresses


def add_places(page: Page) -> None:
    """Fill in the places that the page gives coordinates for."""
    if isinstance(page.html, ParsedPage):
        page.places = read_places(page.html)


def add_bk(page: Page) -> None:
    """Fill in the listing that a partner's page describes in its BK meta tags."""
    if isinstance(page.html, ParsedPage):
        page.bk = read_bk(page.html.meta, page.html.title_tag)


def page_fields(page: Page) -> Document:
    """The fields of `pages` that come from the page itself."""
    lists = {"places": [place.document() for place in page.places], "feeds": [feed.url for feed in page.feeds]}
    return {name: getattr(page, name) for name in _STORED} | lists


def _values(items: list[Document], name: str) -> list[str]:
    """A property of the first item that has it."""
    return next(filter(None, (texts(item.get(name)) for item in items)), [])


def _evidence(layout: Layout, main: list[Block]) -> Evidence:
    """How the page shows its text, for the spam rules."""
    invisible = layout.hidden_in_sentences[-50:]
    hidden_boxes = [box for box in layout.boxes if box.role >= HIDDEN]
    for box in hidden_boxes[-50:]:
        blocks = layout.blocks[box.start : min(box.end, box.start + 200)]
        lines = [" ".join(block.text[:10_000].split()) for block in blocks]
        invisible.append((box.role, "\n".join(lines)))
    unlinked = [block for block in main if block.linked < block.size / 2]
    return Evidence(
        statements=[block.text for block in unlinked],
        paragraphs=[block.text for block in unlinked if block.tag not in _NO_PROSE],
        hidden=[text for role, text in invisible if role == HIDDEN],
        concealed=[text for role, text in invisible if role == CONCEALED],
        linked=" ".join([block.text for block in layout.blocks if block.linked >= block.size / 2]),
    )

"""Reads a web page."""

import re

from kuhcrawl import urls
from kuhcrawl.extract import byline, content, links, markup, structured
from kuhcrawl.extract.bk import read_bk
from kuhcrawl.extract.blocks import read_layout
from kuhcrawl.extract.cards import read_cards
from kuhcrawl.extract.clean import clean, distinct
from kuhcrawl.extract.geo import read_places
from kuhcrawl.extract.head import Meta
from kuhcrawl.extract.language import detect_language
from kuhcrawl.extract.structured import kind, texts
from kuhcrawl.extract.title import choose_title
from kuhcrawl.model import Document, Page
from kuhcrawl.policy.duplicate import content_hash

VERSION = 1  # Raise it when a change should reach stored pages: `kuhcrawl reextract` then reads them again.
MAX_KEYWORDS = 50

_SUBJECT = re.compile(r"Article|Posting|Report|Recipe|Review$|HowTo$|Page$")
_STORED = (
    "title", "description", "text", "language", "author", "published", "keywords", "tags", "canonical", "bk",
    "microdata", "cards", "addresses", "profiles", "encoding", "content_hash", "noindex", "spam",
)  # fmt: skip


def read_page(body: bytes, url: str, content_type: str = "") -> Page:
    """Raises `Refused` for a body that is no page."""
    tree, encoding = markup.parse(body, content_type)
    root = tree.tags("html")[0]
    meta, base = Meta(tree), links.base_of(tree, url)
    robots = meta.robots()
    page = Page(encoding=encoding, noindex="noindex" in robots, nofollow="nofollow" in robots)
    page.microdata = structured.read_items(tree, base)
    tree.strip_tags(["script", "style", "svg"], recursive=True)

    links.read_links(page, tree, meta, base)
    page.places = read_places(tree, meta, page.microdata)
    page.cards, page.addresses = read_cards(tree, base)
    layout = read_layout(tree.body or root)
    page.text = content.join(content.main_blocks(layout))

    things = list(structured.things(page.microdata))
    # The items that describe the page itself; an article knows more than the web page around it.
    subjects = sorted((item for item in things if _SUBJECT.search(kind(item))), key=lambda item: "Page" in kind(item))
    plain_title = markup.text_of(tree.css_first("title"), 500)
    headings = [clean(block.text[:500]) for tag in ("h1", "h2") for block in layout.blocks[:500] if block.tag == tag]
    titles = [
        meta.first("og:title"),
        *_values(subjects, "headline"),
        plain_title,
        meta.first("twitter:title", "dc.title"),
    ]
    page.title = choose_title(titles, headings[:10], meta.all("og:site_name", "application-name"), url)[:500]
    descriptions = meta.all("description", "og:description", "twitter:description", "dc.description")
    page.description = next(iter(descriptions + _values(subjects, "description")), "")[:1000]
    page.author = byline.read_author(meta, subjects)
    page.published = byline.read_published(meta, subjects)
    page.tags = _keywords(page.tags + meta.all("article:tag"))
    page.keywords = _keywords(meta.all("keywords", "news_keywords") + _values(subjects, "keywords") + page.tags)
    same_as = (urls.resolve(link) for item in things for link in texts(item.get("sameAs")))
    page.profiles = distinct([*page.profiles, *filter(None, same_as)])[:100]
    page.bk = read_bk(meta, plain_title)

    declared = root.attrs.get("lang") or meta.first("content-language", "og:locale", "language", "dc.language")
    page.language = detect_language(page.text or page.title, declared)
    page.content_hash = content_hash(page.title, page.text)
    return page


def page_fields(page: Page) -> Document:
    """The fields of `pages` that come from the page itself."""
    lists = {"places": [place.document() for place in page.places], "feeds": [feed.url for feed in page.feeds]}
    return {name: getattr(page, name) for name in _STORED} | lists


def _values(items: list[Document], name: str) -> list[str]:
    """A property of the first item that has it."""
    return next(filter(None, (texts(item.get(name)) for item in items)), [])


def _keywords(lists: list[str]) -> list[str]:
    words = (word.strip() for text in lists for word in re.split("[,;]", text))
    return distinct(word for word in words if len(word) <= 100)[:MAX_KEYWORDS]

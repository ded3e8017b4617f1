"""Where a page points: links to follow and their texts, feeds, profiles, tags and its canonical address."""

import re
from functools import lru_cache
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kuhcrawl import urls
from kuhcrawl.extract.clean import clean
from kuhcrawl.extract.page.blocks import Block
from kuhcrawl.extract.page.head import Meta
from kuhcrawl.extract.page.markup import text_of
from kuhcrawl.model.extracted import FeedLink, Page

MAX_LINKS = 50_000
MAX_FEEDS = 200
MAX_CITED = 100
MAX_LINK_TEXTS = 2000
MAX_LINK_TEXT_CHARS = 200
_MAX_HREF_CHARS = 4000

_FEED_TYPE = re.compile(r"(?:rss|atom|rdf)\+xml|feed\+json|/(?:x-)?(?:rss|atom)$")
_VAGUE_TYPES = ("application/json", "application/xml", "text/xml", "")
_FEED_URL = re.compile(
    r"//feeds2?\.feedburner\.com/[^~]|\.(?:rss2?|atom)(?:\?|$)|[?&](?:feed|format|type)=(?:rss|atom)"
    r"|/(?:feed|rss2?|atom)(?:/|\.(?:xml|json|php|rdf))?$|(?:rss|feed|atom)[^/?]*\.xml$|/feeds/(?:posts|comments)/default"
)
_FEED_WORDS = re.compile(r"\brss\b|\b(?:atom|json|news|web)[ -]?feed\b|^\W*(?:atom(?: 1\.0)?|feed(?: abonnieren)?)\W*$")
# Such a link explains or lists feeds, or it leads to an article on atoms.
_ABOUT_FEEDS = re.compile(r"\?$|^(?:what|was|about|über|how|wie)\b|reader|hilfe|help|info|feeds|widget")
_ARTICLE_URL = re.compile(r"/wiki/|\.html?$|/atome?/?$|rss[-_]?feeds", re.IGNORECASE)
_REFRESH = re.compile(r"""[\d.]*\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)
# Most links are already spelled as a browser would, and need no URL parser.
_SEGMENT = r"(?!%2)[\w~,+=&%-][\w~,+=&%.-]*+"
_PLAIN = re.compile(
    rf"(?:(?P<origin>https?://(?:(?!xn--)[a-z0-9-]+\.)+[a-z]+)?/|(?P<relative>)(?={_SEGMENT}))"
    rf"(?:{_SEGMENT}(?:/|(?=\?)|\Z))*+(?:\?[\w~,+=&%./:;-]+)?",
    re.ASCII,
)
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")


def base_of(base_tags: list[LexborNode], url: str) -> str:
    hrefs = (node.attrs.get("href") for node in base_tags)
    return urls.resolve(next(filter(None, hrefs), ""), url) or url


def read_links(page: Page, tree: LexborHTMLParser, meta: Meta, base: str) -> None:
    """Fill in `links`, `link_texts`, `feeds`, `profiles`, `tags`, `canonical` and `refresh`."""
    reader = _LinkReader(page, base)
    frames = []
    for node in tree.css("a, area, link, frame, iframe"):
        tag = node.tag
        if tag == "link":
            reader.read_link_tag(node)
        elif tag in ("a", "area"):
            reader.read_anchor(node)
        else:
            frames.append(node.attrs.get("src"))
    page.refresh = refresh_target(meta.first("refresh"), base)
    for address in (*frames[:100], page.refresh):
        if url := reader.resolve(address):
            reader.links.setdefault(url, "")
    page.links = list(reader.links)
    page.link_texts = {url: text for url, text in reader.links.items() if text}
    page.feeds = [FeedLink(url, title) for url, title in reader.feeds.items()][:MAX_FEEDS]


def cited(page: Page, enclosing: LexborNode, main: list[Block], url: str) -> list[str]:
    """The links to other hosts that stand in a sentence of the main text, and so in no menu or list of links."""
    sentences = " ".join([block.text for block in main if 0 < block.linked < 0.8 * block.size])
    if not sentences or page.nofollow:
        return []
    own, found = urls.origin(url) + "/", []
    for node in enclosing.css('a[href*="//"]')[: 3 * MAX_CITED]:
        href = node.attrs.get("href") or ""
        if not href.startswith(own) and (text := node.text().strip()) and text in sentences:
            found.append(_resolve(href.strip()[:_MAX_HREF_CHARS], own))
    return [link for link in dict.fromkeys(found) if link in page.link_texts][:MAX_CITED]


def refresh_target(value: str, base: str) -> str | None:
    """Where a meta refresh, or the header of that name, leads."""
    match = _REFRESH.match(value)
    return urls.resolve(match[1].strip(), base) if match else None


class _LinkReader:
    def __init__(self, page: Page, base: str) -> None:
        self.links: dict[str, str] = {}  # Each URL to follow, with its texts.
        self.feeds: dict[str, str] = {}  # Each feed's URL, with its title.
        self._page = page
        self._base = base
        self._origin = urls.origin(base)
        self._folder = urls.resolve(".", base) or base

    def resolve(self, href: str | None) -> str | None:
        """The URL that a browser would open. An empty address, or a place in this page, is no link."""
        if not href or href[0] == "#" or len(href) > _MAX_HREF_CHARS:
            return None
        if href[0] == "/" and _PLAIN.fullmatch(href):  # Most links are of this kind.
            return self._origin + href
        href = href.strip()
        address, _, fragment = href.partition("#")
        if not address:
            return None
        if not fragment.startswith(("/", "!")) and not address[-1].isspace():
            href = address  # Links to many places in one page are then resolved only once.
        if not href.isascii() and "?" in href and not self._page.encoding.startswith("utf"):
            href = _with_query_in(self._page.encoding, href)
        if href.startswith(("https://", "http://", "/")):
            return _resolve(href, self._origin + "/")
        # A bare query, or a scheme without a host, depends on more of the base than its folder.
        return _resolve(href, self._base if href[0] == "?" or ":" in href.partition("?")[0] else self._folder)

    def read_anchor(self, node: LexborNode) -> None:
        attributes = node.attributes
        url = self.resolve(attributes.get("href"))
        if not url or len(self.links) >= MAX_LINKS:
            return
        if (rel := attributes.get("rel")) and not self._read_rel(node, url, rel):
            return
        written = _written_text(node, attributes) if len(self.links) < MAX_LINK_TEXTS else ""
        text, offers_feed = _describe(written[:1000])
        known = self.links.setdefault(url, text)
        if text not in known and len(known) + len(text) < MAX_LINK_TEXT_CHARS - 3:
            self.links[url] = f"{known} | {text}" if known else text
        if _is_feed_link(url, attributes.get("type"), offers_feed):
            self.feeds.setdefault(url, text)

    def read_link_tag(self, node: LexborNode) -> None:
        attributes = node.attributes
        rel = (attributes.get("rel") or "").lower().split()
        if {"alternate", "feed", "canonical", "me", "next"}.isdisjoint(rel):
            return
        if not (url := self.resolve(attributes.get("href"))):
            return
        media_type = (attributes.get("type") or "").lower().partition(";")[0].strip()
        may_be_feed = media_type in _VAGUE_TYPES and ("feed" in rel or _FEED_URL.search(url))
        if "canonical" in rel:
            self._page.canonical = self._page.canonical or url
        elif "me" in rel:
            self._page.profiles.append(url)
        elif _FEED_TYPE.search(media_type) or may_be_feed:
            self.feeds.setdefault(url, clean(attributes.get("title") or "")[:200])
            self._page.declared_feeds.append(url)
        elif "next" in rel or attributes.get("hreflang"):
            self.links.setdefault(url, "")

    def _read_rel(self, node: LexborNode, url: str, rel: str) -> bool:
        """Note what the link says about the page, and say whether it may be followed."""
        relations = rel.lower().replace(",", " ").split()
        if "me" in relations:
            self._page.profiles.append(url)
        if "tag" in relations and len(self._page.tags) < 200:
            self._page.tags.append(text_of(node, 100).lstrip("#"))
        return {"nofollow", "ugc", "sponsored"}.isdisjoint(relations)


@lru_cache(maxsize=4000)  # The pages of a site repeat the links of its menus.
def _resolve(href: str, base: str) -> str | None:
    if plain := _PLAIN.fullmatch(href):
        if plain["relative"] is not None:  # Then `base` is the page's folder.
            return base + href
        return href if plain["origin"] else urls.origin(base) + href
    return urls.resolve(href.removeprefix("feed:"), base)


def _with_query_in(encoding: str, href: str) -> str:
    """Browsers send a query in the charset of the page, though the path always in UTF-8 (WHATWG URL, "query state")."""
    path, _, query = href.partition("?")
    encoded = _BEYOND_ASCII.sub(lambda char: quote(char[0].encode(encoding, "xmlcharrefreplace")), query)
    return f"{path}?{encoded}"


def _written_text(node: LexborNode, attributes: dict[str, str | None]) -> str:
    text = node.text()
    if not text or text.isspace():
        image = node.css_first("img[alt]") if node.first_child else None
        alt = image.attrs.get("alt") if image else attributes.get("alt")
        text = alt or attributes.get("aria-label") or attributes.get("title") or ""
    elif len(text) > 6 and (last := node.last_child) is not None and not last.is_text_node and last.prev is not None:
        text = node.text(separator=" ")  # A teaser's heading and summary are elements with no space between them.
    return text


@lru_cache(maxsize=10_000)
def _describe(written: str) -> tuple[str, bool]:
    """A link's text as it is stored, and whether its words offer a feed."""
    text = clean(written)[:MAX_LINK_TEXT_CHARS]
    words = text.lower()
    if len(words) > 40 or not ("rss" in words or "feed" in words or "atom" in words):
        return text, False
    return text, bool(_FEED_WORDS.search(words)) and not _ABOUT_FEEDS.search(words)


def _is_feed_link(url: str, media_type: str | None, words_offer_feed: bool) -> bool:
    """A plain link offers a feed by its type, by its address, or by its words."""
    if media_type and _FEED_TYPE.search(media_type.lower()):
        return True
    if ("feed" in url or "rss" in url or "atom" in url) and _FEED_URL.search(url):
        return True
    return words_offer_feed and not _ARTICLE_URL.search(url)

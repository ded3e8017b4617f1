"""Who wrote a page."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from kuhcrawl.extract.clean import clean, distinct
from kuhcrawl.extract.page.blocks import Block
from kuhcrawl.extract.page.markup import text_of
from kuhcrawl.extract.page.parsed import ParsedPage
from kuhcrawl.extract.page.structured import texts
from kuhcrawl.model import Document

_NAMES = ("author", "bk.autor", "bk.author", "article:author", "dc.creator", "dcterms.creator", "byl", "parsely-author")
_BY = (
    r"(?:(?:written|posted|geschrieben|verfasst|skrevet|ein beitrag) )?"
    r"(?:(?:by|von|af|av|door|par|por) |(?:text|autor(?:in)?|author|автор): ?)"
)
_BYLINE = re.compile(
    rf"(?:^|[\d|·•,] ?)(?i:{_BY})((?:[A-ZÀ-ÞА-Я][\w.'’-]+ ){{1,3}}[A-ZÀ-ÞА-Я][\w'’-]+)(?: ?[|·•,(–-]| am | on | \d|$)"
)
_TAIL = re.compile(r"\s*[|·•(].*|\s+(?:[-–—/]|am|on|at)\s.*|[\s,]+\d.*|\s+\S+@\S+|\s\w+:.*|[\s,:]+$")
_NO_NAMES = ("admin", "administrator", "author", "autor", "by", "von", "unknown", "follow")
# Elements that are marked as naming the author, from the surest mark to the vaguest.
_MARKED = (
    "[rel~=author], [itemprop~=author], .p-author, .author .fn, .byline .fn, .author.fn",
    '[class*="author-name" i], [class*="author__name" i], [class*="authorname" i], .author, .autor, .byline',
    '[class*="author" i], [class*="autor" i], [class*="byline" i]',
)


def read_author(html: ParsedPage, subjects: list[Document], things: list[Document], around: list[Block]) -> str | None:
    """Several authors are joined by "; ". The site's own name stands in only if no person is named."""
    site = html.meta.first("og:site_name").casefold()
    fallback = None
    for written in _candidates(html, subjects, things, around):
        if names := "; ".join(distinct(map(_name, written[:10]))):
            if names.casefold() != site:
                return names
            fallback = names
    return fallback


def _candidates(
    html: ParsedPage, subjects: list[Document], things: list[Document], around: list[Block]
) -> Iterator[list[str]]:
    by_id = {item["@id"]: item for item in things if isinstance(item.get("@id"), str) and "name" in item}
    for item in subjects:
        authors = item.get("author") or item.get("creator") or []
        authors = authors if isinstance(authors, list) else [authors]
        # An author may be only a reference to a person who is described elsewhere in the page.
        people = [by_id.get(str(each.get("@id")), each) if isinstance(each, dict) else each for each in authors]
        yield texts(people)
    yield from (html.meta.all(name) for name in _NAMES)
    marked = html.tree.css(_MARKED[-1] + ", [rel~=author], [itemprop~=author]")[:30]
    for selector in _MARKED:  # Whatever these match is, or is in, a marked element.
        matches = {node.mem_id: node for outer in marked for node in outer.css(selector)}
        for node in list(matches.values())[:3]:
            if not _is_in_comment(node):
                yield [node.attrs.get("content") or text_of(node.css_first(".fn, .p-name") or node, 200)]
    for block in around:
        if block.size < 120 and block.tag not in ("h1", "h2") and (match := _BYLINE.search(clean(block.text))):
            yield [match[1]]


def _is_in_comment(node: LexborNode) -> bool:
    lineage = [node, node.parent, node.parent and node.parent.parent]
    elements = [each for each in lineage if each and each.is_element_node]
    return any("comment" in (element.attrs.get("class") or "") for element in elements)


def _name(written: str) -> str:
    """The name without a "By" before it and a date or an address after it. Empty if what is left is no name."""
    labelled = re.match(rf"{_BY}|.*\bby ", written[:200], re.IGNORECASE)
    name = _TAIL.sub("", written[labelled.end() if labelled else 0 : 200])
    if "//" in name or len(name) > 80 or len(name.split()) > 8 or not re.search(r"[^\W\d_]{2}", name):
        return ""
    return "" if name.casefold() in _NO_NAMES else name

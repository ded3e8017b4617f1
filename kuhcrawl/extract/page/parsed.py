"""A web page after its one parse, which all reading steps share."""

import re
from collections import defaultdict
from functools import cached_property

from selectolax.lexbor import LexborNode

from kuhcrawl.extract.page import links, markup, structured
from kuhcrawl.extract.page.cards import read_cards
from kuhcrawl.extract.page.content import MainContent
from kuhcrawl.extract.page.head import Meta
from kuhcrawl.extract.page.roles import inline_styles
from kuhcrawl.model import Document
from kuhcrawl.model.extracted import Address, Card


class ParsedPage:
    """`tree` is selectolax's tree of the page, without its scripts, styles and drawings."""

    content: MainContent  # `read_html` sets it.

    def __init__(self, body: bytes, url: str, content_type: str) -> None:
        self.tree, self.encoding = markup.parse(body, content_type)
        # Each search goes through the whole tree, so one search finds all of these.
        found = self.tree.css("meta, base, title, script, style, svg")
        by_tag = defaultdict(list)
        for node in found:
            by_tag[node.tag].append(node)
        self.meta = Meta(by_tag["meta"])
        self.base = links.base_of(by_tag["base"], url)
        self._json_ld = structured.json_ld_sources(by_tag["script"])
        inline_styles(self.tree, by_tag["style"])
        page_titles = (node for node in by_tag["title"] if not _is_in_drawing(node))
        self.title_tag = markup.text_of(next(page_titles, None), 500)
        for node in reversed(found):  # Inner elements go before those around them.
            if node.tag in ("script", "style", "svg"):
                node.decompose()

    @cached_property
    def items(self) -> list[Document]:
        """The items in JSON-LD and microdata. extruct runs only if a step asks for them."""
        return structured.storable([*structured.json_ld(self._json_ld), *structured.microdata(self.tree, self.base)])

    def items_if_named(self, properties: re.Pattern[bytes]) -> list[Document]:
        """For a step that wants only rare properties, and so need not have every page's items extracted."""
        return self.items if "items" in vars(self) or properties.search(self.tree.raw_html) else []

    @cached_property
    def cards_and_addresses(self) -> tuple[list[Card], list[Address]]:
        return read_cards(self.tree, self.base)


def _is_in_drawing(node: LexborNode) -> bool:
    parent = node.parent
    while parent is not None and parent.tag != "svg":
        parent = parent.parent
    return parent is not None

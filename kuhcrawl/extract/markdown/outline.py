"""Which blocks of a page go into its Markdown, and which of them make up each section."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from kuhcrawl.extract.page.blocks import HEADINGS, Block
from kuhcrawl.extract.page.content import MainContent
from kuhcrawl.extract.page.sections import MAX_SECTIONS, anchor_of, starts_section, title_of

_PARAGRAPHS = HEADINGS | {"p", "dt", "li", "td", "th", "pre"}


@dataclass(frozen=True)
class MarkdownSection:
    title: str
    anchor: str
    start: int  # The number of its heading among the outline's blocks.
    is_named: bool  # The anchor is the page's own, and not made from the title.


class Outline:
    def __init__(self, content: MainContent) -> None:
        self._layout = content.layout
        self.blocks = _shown_blocks(content)
        starts = [number for number, block in enumerate(self.blocks) if starts_section(block)][:MAX_SECTIONS]
        titles = [title_of(self.blocks[start]) for start in starts]
        own = [anchor_of(self.blocks[start].node) for start in starts]
        anchors = complete_anchors(zip(titles, own, strict=True))
        self.sections = [
            MarkdownSection(*section) for section in zip(titles, anchors, starts, map(bool, own), strict=True)
        ]

    def section_at(self, anchor: str) -> list[Block] | None:
        """The section with this anchor, or the one in which an element with this name stands, with its subsections."""
        section = next((section for section in self.sections if section.anchor == anchor), None)
        if section:
            return self.blocks[section.start : self._end(section)]
        number = self._block_at(anchor)
        if number is None:
            return None
        for section in reversed(self.sections):
            if section.start <= number < (end := self._end(section)):
                return self.blocks[section.start : end]
        return self.blocks

    def _end(self, section: MarkdownSection) -> int:
        """A heading without an anchor, such as the "Note" of a box, does not end a section that has one."""
        heading = self.blocks[section.start]
        if heading.tag == "dt":  # Django's manual leaves the `<dd>` empty, and goes on in plain paragraphs.
            following = (later.start for later in self.sections if later.start > section.start + 1)
            return self._end_of_definition(section.start) or next(following, len(self.blocks))
        for later in self.sections:
            tag = self.blocks[later.start].tag
            is_peer = tag in HEADINGS and tag <= heading.tag and (later.is_named or not section.is_named)
            if later.start > section.start and is_peer:
                opens_page = (self.blocks[later.start - 1].node.id or "").startswith(("page=", "slide="))
                return later.start - 1 if opens_page else later.start
        return len(self.blocks)

    def _end_of_definition(self, start: int) -> int | None:
        """Several terms may share the `<dd>` that follows them."""
        node: LexborNode | None = self.blocks[start].node
        while node is not None and node.tag != "dd":
            node = node.next
        box = next((box for box in self._layout.boxes if node is not None and box.node.mem_id == node.mem_id), None)
        inside = set(self._layout.blocks[box.start : box.end] if box else ())
        return max((number + 1 for number, block in enumerate(self.blocks) if block in inside), default=None)

    def _block_at(self, name: str) -> int | None:
        """The number of the block in which the named element stands, or else of the first one in it or after it."""
        numbers = {block.node.mem_id: number for number, block in reversed(list(enumerate(self.blocks)))}
        nodes = self._layout.body.traverse()
        target = next((node for node in nodes if node.is_element_node and _has_name(node, name)), None)
        around = target
        while around is not None and not (around.mem_id in numbers and around.tag in _PARAGRAPHS):
            around = around.parent
        candidates = [around, target, *nodes]
        return next((numbers[node.mem_id] for node in candidates if node and node.mem_id in numbers), None)


def complete_anchors(sections: Iterable[tuple[str, str | None]]) -> list[str]:
    """An anchor for each title and anchor. A missing one is made from the title, so that any section can be read.

    >>> complete_anchors([("Fees", "costs"), ("Opening hours", None), ("Opening hours", None)])
    ['costs', 'opening-hours', 'opening-hours-2']
    """
    seen: Counter[str] = Counter()
    anchors = []
    for title, own in sections:
        anchor = own or "-".join(re.findall(r"\w+", title.lower()))[:80] or "section"
        seen[anchor] += 1
        anchors.append(anchor if seen[anchor] == 1 else f"{anchor}-{seen[anchor]}")
    return anchors


def _shown_blocks(content: MainContent) -> list[Block]:
    """The main text, and what it leaves out in between: captions and, unless it is an article, lists of links."""
    blocks, main = content.layout.blocks, set(content.blocks)
    numbers = [number for number, block in enumerate(blocks) if block in main]
    between = blocks[numbers[0] : numbers[-1] + 1] if numbers else []
    return [
        block
        for block in between
        if block in main or block.tag == "figcaption" or not (block.role or content.is_article)
    ]


def _has_name(node: LexborNode, name: str) -> bool:
    return node.id == name or (node.tag == "a" and node.attrs.get("name") == name)

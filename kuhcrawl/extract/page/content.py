"""Picks the main text from the blocks of a page: the element with the most prose and the least else."""

from itertools import accumulate
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from kuhcrawl.extract.page.blocks import Block, Box, Layout
from kuhcrawl.extract.page.roles import ASIDE, COMMENTS, CONTENT, HIDDEN, PLAIN

_LITTLE = 150  # With less prose than this, a page is an index or a stub, and all that it says counts.


class MainContent(NamedTuple):
    layout: Layout
    blocks: list[Block]  # Those that `main_blocks` chose.
    is_article: bool


def main_blocks(layout: Layout, headline: int | None, is_article: bool) -> list[Block]:
    """`headline` is the number of the block that shows the title. Sets the `role` of each block that is set aside.

    Around an article, lists of links and boxes advertise other articles. On any other page they may be its point.
    """
    blocks = layout.blocks
    prose = _set_aside(layout)
    if prose[-1] < _LITTLE:
        plain = [block for block in blocks if block.role in (PLAIN, COMMENTS)]
        return plain or [block for block in blocks if block.role < HIDDEN] or blocks
    box = _best_box(layout, prose)
    with_notes = not is_article and box.tag != "body"
    chosen = [block for block in blocks[box.start : box.end] if _is_text(block) or (with_notes and _is_note(block))]
    size = sum(block.size for block in chosen)
    if not is_article and (index := _index(layout, headline, box, size)):
        return index
    while chosen and chosen[-1].tag in ("h2", "h3", "h4", "h5", "h6"):  # Their lists of links were dropped.
        chosen.pop()
    return _lead(blocks, box, headline) + chosen


def enclosing_element(layout: Layout, main: list[Block]) -> LexborNode | None:
    """The smallest element that holds all of the main text and more than one paragraph."""
    if not main:
        return None
    start, end = _span(layout, main)
    return next((box.node for box in layout.boxes if box.start <= start and end < box.end and box.tag != "p"), None)


def _set_aside(layout: Layout) -> list[int]:
    """Give the blocks in menus and the like their role, unless those hold most of the page.

    Returns the running total of the prose that is left, block by block.
    """
    blocks = layout.blocks
    weights = [0, *accumulate(0 if block.role else _prose(block) + 0.05 * block.size for block in blocks)]
    marked = len(blocks)  # The start of the earliest box that is set aside so far.
    for box in reversed(layout.boxes):
        if box.role >= ASIDE and (box.start < marked or box.role >= HIDDEN):
            share = (weights[box.end] - weights[box.start]) / (weights[-1] or 1)
            if share <= 0.5:
                marked = min(marked, box.start)
                for block in blocks[box.start : box.end]:
                    block.role = max(block.role, box.role)
    return [0, *accumulate(0 if block.role else _prose(block) for block in blocks)]


def _best_box(layout: Layout, prose: list[int]) -> Box:
    totals = [0.0, *accumulate(map(_worth, layout.blocks))]
    best = max(layout.boxes, key=lambda box: totals[box.end] - totals[box.start])
    # The publisher's own word for the content counts, if most of the prose is there.
    least = 0.6 * (prose[best.end] - prose[best.start])
    for box in layout.boxes:
        if (box.role == CONTENT or box.tag == "article") and prose[box.end] - prose[box.start] > least:
            return box if best.start <= box.start and box.end <= best.end else best
    return best


def _lead(blocks: list[Block], box: Box, headline: int | None) -> list[Block]:
    """The headline and the prose after it, where the chosen element leaves them out."""
    if headline is None or box.start <= headline < box.end:
        return []
    following = blocks[headline + 1 : box.start if headline < box.start else None][:20]
    return [blocks[headline], *(block for block in following if _is_text(block) and _is_sentence(block))]


def _index(layout: Layout, headline: int | None, best: Box, size: int) -> list[Block]:
    """All of the page's own part, if links are much of it."""
    start = min(best.start, len(layout.blocks) if headline is None else headline)
    around = (box for box in layout.boxes if box.start <= start and best.end <= box.end)
    declared = next((box for box in around if box.role == CONTENT), None)
    region = layout.blocks[declared.start : declared.end] if declared else layout.blocks[start:]
    own = [block for block in region if not block.role]
    linked = sum(block.size for block in own if not _is_text(block))
    return own if linked > size * (0.2 if declared else 1) else []


def _is_note(block: Block) -> bool:
    """A box of real sentences beside the text, such as "Did you know?"."""
    return block.role == ASIDE and block.size > 100 + 2 * block.linked and block.text.rstrip().endswith(".")


def _is_text(block: Block) -> bool:
    return not block.role and (block.is_data or block.linked < 0.8 * block.size)


def _is_sentence(block: Block) -> bool:
    return block.size > 80 or (block.size > 10 and block.text.rstrip().endswith((".", "!", "?")))


def _prose(block: Block) -> int:
    """How many of its characters count as prose. Links count against it, and a short block has none."""
    size = block.size - 2 * block.linked - 30
    return size if size > 0 else 0


def _worth(block: Block) -> float:
    """What the block adds to the claim of an element to be the main text."""
    if block.role:
        return -5
    if block.linked > block.size / 2:
        return 0 if block.is_data else -0.5 * block.size - 10
    return _prose(block) or (2 if block.tag in ("li", "td", "dd", "dt", "pre", "p") else -2)


def byline_blocks(layout: Layout, main: list[Block]) -> list[Block]:
    """The blocks in which an author or a date may stand, the likeliest first."""
    if not main:
        return []
    start, end = _span(layout, main)
    opening = layout.blocks[start : start + 8]
    above = layout.blocks[max(0, start - 4) : start]
    closing = layout.blocks[max(start + 8, end - 2) : end + 6]
    return [block for block in (*opening, *reversed(above), *closing) if block.role < COMMENTS]


def _span(layout: Layout, main: list[Block]) -> tuple[int, int]:
    """The numbers of the first and the last block of the main text."""
    return layout.blocks.index(main[0]), layout.blocks.index(main[-1])

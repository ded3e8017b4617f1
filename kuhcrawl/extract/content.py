"""Picks the main text from the blocks of a page: the element with the most prose and the least else."""

from itertools import accumulate

from kuhcrawl.extract.blocks import Block, Box, Layout, Role
from kuhcrawl.extract.clean import clean

MAX_TEXT_CHARS = 500_000
_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_LITTLE = 200  # With less prose than this, a page is an index or a stub, and all that it says counts.


def main_blocks(layout: Layout) -> list[Block]:
    """Also sets the `role` of each block that is set aside."""
    blocks = layout.blocks
    _set_aside(layout)
    totals = [0.0, *accumulate(map(_worth, blocks))]
    best = max(layout.boxes, key=lambda box: totals[box.end] - totals[box.start])
    chosen = [block for block in blocks[best.start : best.end] if not block.role and block.linked < 0.8 * block.size]
    if sum(map(_prose, chosen)) < _LITTLE:
        visible = [block for block in blocks if block.role < Role.HIDDEN]
        return [block for block in visible if not block.role] or visible or blocks
    return chosen


def join(blocks: list[Block]) -> str:
    """One line for each paragraph."""
    lines, size = [], 0
    for block in blocks:
        lines += [clean(line) for line in block.text[:MAX_TEXT_CHARS].split("\u2028")]
        if (size := size + block.size) > MAX_TEXT_CHARS:
            break
    return "\n".join(filter(None, lines))[:MAX_TEXT_CHARS]


def _prose(block: Block) -> int:
    return max(0, block.size - 2 * block.linked - 30)


def _worth(block: Block) -> float:
    if block.role:
        return -0.1 * min(block.size, 100)
    if block.linked > block.size / 2:
        return -0.5 * block.size - 10
    return _prose(block) or -2


def _set_aside(layout: Layout) -> None:
    blocks = layout.blocks
    for box in layout.boxes:
        if box.role is Role.COMMENTS and not any(block.tag == "h1" for block in blocks[box.start : box.end]):
            _mark(blocks, box)
    prose = [0, *accumulate(0 if block.role else _prose(block) for block in blocks)]
    for box in layout.boxes:
        if box.role >= Role.CLUTTER and prose[box.end] - prose[box.start] <= 0.5 * prose[-1]:
            _mark(blocks, box)


def _mark(blocks: list[Block], box: Box) -> None:
    for block in blocks[box.start : box.end]:
        block.role = max(block.role, box.role)

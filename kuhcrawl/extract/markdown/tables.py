"""Writes a table of data as a plain grid, because Markdown has no merged cells."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode

LINE_END = "\0"  # Stands at the edges of a paragraph in a cell.
MAX_GROWTH = 20  # A grid may have so many times the cells of its table. Otherwise each row becomes a paragraph.

_LINE_ENDS = re.compile(rf"\s*{LINE_END}[\s{LINE_END}]*")


def simple_table(table: LexborNode, content_of: Callable[[LexborNode], str]) -> str:
    """A merged cell stands in its first row and column, and leaves the others empty."""
    rows = [[node for node in row.iter() if node.tag in ("td", "th")] for row in table.css("tr")]
    texts = [[_LINE_ENDS.sub("<br>", content_of(cell).strip(f" {LINE_END}")) for cell in row] for row in rows]
    grid = _grid(rows, texts, max_width=MAX_GROWTH * sum(map(len, rows)) // len(rows))
    if grid is None:
        return "".join(f"<p>{' '.join(row)}</p>" for row in texts)
    width = max(map(len, grid))
    filled = (row + [""] * (width - len(row)) for row in grid if any(row))
    return "<table>" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in filled) + "</table>"


def _grid(rows: list[list[LexborNode]], texts: list[list[str]], max_width: int) -> list[list[str]] | None:
    grid = []
    taken_until: dict[int, int] = {}  # For a column, the first row that no cell above reaches into.
    widest = max(map(len, rows))
    for number, row in enumerate(rows):
        line: list[str] = []
        for cell, text in zip(row, texts[number], strict=True):
            while taken_until.get(len(line), 0) > number:
                line.append("")
            columns = min(_span(cell, "colspan"), widest)  # Authors write colspan=100 for "all columns".
            taken_until |= dict.fromkeys(range(len(line), len(line) + columns), number + _span(cell, "rowspan"))
            line += [text, *[""] * (columns - 1)]
            if len(line) > max_width:
                return None
        grid.append(line)
    return grid


def _span(cell: LexborNode, attribute: str) -> int:
    value = (cell.attrs.get(attribute) or "").strip()
    return max(1, int(value)) if value.isdecimal() and len(value) < 6 else 1

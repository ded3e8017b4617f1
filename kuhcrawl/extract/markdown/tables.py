"""Writes a table of data as a plain grid, because Markdown has no merged cells."""

import re
from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborNode

LINE_END = "\0"  # Stands at the edges of a paragraph in a cell.
MAX_COLUMNS = 200  # Merged cells take no more room than this.

_LINE_ENDS = re.compile(rf"\s*{LINE_END}[\s{LINE_END}]*")


def simple_table(table: LexborNode, content_of: Callable[[LexborNode], str]) -> str:
    """A merged cell stands in its first row and column, and leaves the others empty."""
    rows = [row for row in _rows(table, content_of) if any(row)]
    if not rows:
        return ""
    width = max(map(len, rows))
    rows[0] += [""] * (width - len(rows[0]))  # The first row is the head, and no other may be longer.
    return "<table>" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows) + "</table>"


def _rows(table: LexborNode, content_of: Callable[[LexborNode], str]) -> Iterator[list[str]]:
    taken_until: dict[int, int] = {}  # For a column, the first row that no cell above reaches into.
    for number, row in enumerate(table.css("tr")):
        cells: list[str] = []
        for cell in (node for node in row.iter() if node.tag in ("td", "th")):
            while taken_until.get(len(cells), 0) > number:
                cells.append("")
            columns = max(1, min(_span(cell, "colspan"), MAX_COLUMNS - len(cells)))
            taken_until |= dict.fromkeys(range(len(cells), len(cells) + columns), number + _span(cell, "rowspan"))
            cells.append(_LINE_ENDS.sub("<br>", content_of(cell).strip(f" {LINE_END}")))
            cells += [""] * (columns - 1)
        yield cells


def _span(cell: LexborNode, attribute: str) -> int:
    value = (cell.attrs.get(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 6 else 1

"""The headings of a PDF, which only the size and weight of their type tell from other lines."""

import ctypes
import re
from itertools import groupby, islice
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from kuhcrawl.extract.document.lines import join_hyphens
from kuhcrawl.extract.document.pdf_accents import GAP, char_index

if TYPE_CHECKING:
    from pypdfium2 import PdfTextPage

LETTER = re.compile(r"[^\W\d_]")
_MAX_LINES = 200  # Of one page.
# It has a word, ends no sentence, and is no entry in a table of contents.
_HEADING = re.compile(r"(?=.*[^\W\d_]{2})(?!.*\. ?\. ?\. ?\.).{2,150}(?<![.,])")
_DEEPEST_LEVEL = 4


class PrintedLine(NamedTuple):
    text: str
    height: float
    is_bold: bool


def measured_lines(text_page: "PdfTextPage", text: str) -> list[PrintedLine]:
    """The lines of a page that have a letter, each with the type of its first one."""
    lines = []
    for found in islice(re.finditer(r"[^\s][^\r\n]*", text), _MAX_LINES):
        if letter := LETTER.search(text, found.start(), found.end()):
            index = char_index(text_page, text, letter.start())
            _, bottom, _, top = text_page.get_charbox(index, loose=True)
            lines.append(PrintedLine(found[0].replace(GAP, ""), top - bottom, _is_bold(text_page, index)))
    return lines


def first_heading(lines: list[PrintedLine]) -> str:
    """The first lines in a page's largest type, if most of its text is smaller; or else a first line in bold."""
    if not lines:
        return ""
    largest = max(line.height for line in lines)
    runs = groupby(lines, key=lambda line: line.height >= 0.93 * largest)
    heading = next("\n".join(line.text for line in run) for is_large, run in runs if is_large)
    is_title_page = sum(len(line.text) for line in lines) < 150 and not heading.rstrip().endswith(".")
    if largest > 1.1 * _usual_height(lines) or is_title_page:
        return join_hyphens(heading)
    return lines[0].text if lines[0].is_bold else ""


def heading_levels(lines: list[PrintedLine]) -> dict[str, int]:
    """The short lines of a document that are in larger type than most, with 1 for the largest type."""
    if not lines:
        return {}
    usual = _usual_height(lines)
    large = [line for line in lines if line.height > (1.1 if line.is_bold else 1.25) * usual]
    headings = [line for line in large if _HEADING.fullmatch(line.text)]
    heights = sorted({round(line.height) for line in headings}, reverse=True)
    return {line.text: min(heights.index(round(line.height)) + 1, _DEEPEST_LEVEL) for line in headings}


def _usual_height(lines: list[PrintedLine]) -> float:
    return median(line.height for line in lines for _ in line.text)


def _is_bold(text_page: "PdfTextPage", index: int) -> bool:
    from pypdfium2 import raw

    font_name = ctypes.create_string_buffer(256)
    raw.FPDFText_GetFontInfo(text_page, index, font_name, len(font_name), None)
    return re.search(rb"(?i)bold|cmbx|sfbx", font_name.value) is not None  # The last two are TeX's bold fonts.

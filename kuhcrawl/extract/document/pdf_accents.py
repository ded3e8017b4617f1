"""Puts accents back on their letters. TeX and some other programs draw the two as separate glyphs."""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pypdfium2 import PdfTextPage

GAP = "\u200b"  # Stands where an accent was, so that the other characters keep their positions.

# For each accent that stands by itself, the mark that combines with a letter.
_COMBINING = {
    "`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "^": "\u0302", "˜": "\u0303", "~": "\u0303", "¯": "\u0304",
    "˘": "\u0306", "˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327",
    "˛": "\u0328",
}  # fmt: skip
_BELOW = "¸˛"
_ACCENT = re.compile(f"[{re.escape(''.join(_COMBINING))}]")
_CAPITAL = re.compile("[A-Z]")
_REACH = 200  # The raised accent of a capital may come as late as the end of its line.
_MAX_ACCENTS = 2000  # On one page.


class GlyphBox(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


def char_index(text_page: "PdfTextPage", text: str, position: int) -> int:
    """PDFium's number for a character of the page's text. It counts in UTF-16 units, and counts unseen characters."""
    from pypdfium2 import raw

    units = len(text[:position].encode("utf-16-le")) // 2
    return max(0, int(raw.FPDFText_GetCharIndexFromTextIndex(text_page, units)))


def join_accents(text_page: "PdfTextPage", text: str) -> str:
    """The page's text with each accent on the letter that it is drawn over. One that stands by itself stays."""
    positions = [found.start() for found in _ACCENT.finditer(text)][:_MAX_ACCENTS]
    if not positions:
        return text

    @cache
    def box(position: int) -> GlyphBox:
        return GlyphBox(*text_page.get_charbox(char_index(text_page, text, position)))

    characters = list(text)
    for position in positions:
        accent = text[position]
        capitals = _CAPITAL.finditer(text, max(0, position - _REACH), position + _REACH)
        neighbours = [near for near in (position + 1, position - 1) if 0 <= near < len(text)]
        for candidate in [*neighbours, *(capital.start() for capital in capitals)]:
            letter = unicodedata.normalize("NFC", characters[candidate].replace("ı", "i") + _COMBINING[accent])
            if len(letter) == 1 and letter.isalpha() and _sits_on(box(position), box(candidate), accent in _BELOW):
                characters[candidate] = letter
                characters[position] = GAP
                break
    return "".join(characters)


def _sits_on(accent: GlyphBox, letter: GlyphBox, is_below: bool) -> bool:
    across = (accent.left + accent.right) / 2
    middle = (accent.bottom + accent.top) / 2
    height = letter.top - letter.bottom
    distance = letter.bottom - middle if is_below else middle - letter.top
    slant = 0 if is_below else 0.15 * height  # Over a narrow or italic letter, the accent stands to the right.
    return letter.left <= across <= letter.right + slant and 0 < distance < 0.7 * height

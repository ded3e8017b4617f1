"""Text as it is stored: one line, composed, without control characters or the traces of a second encoding."""

import re
import unicodedata
from collections.abc import Iterable

import ftfy

MAX_KEYWORDS = 50

# The start of a UTF-8 sequence and its next byte, as they look when read as windows-1252 or Latin-1.
_DOUBLE_ENCODED = re.compile("[Â-ÅÎ-Ñâð][\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘’‚“”„†‡•…‰‹›€™]")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\uf8ff]"
)
_EMPTY_LINES = re.compile(r"\A\s*\n")


def clean(text: str) -> str:
    """
    >>> clean(" BlÃ¥bÃ¦r\\x07 und\\n GrÃ¼ÃŸe ")
    'Blåbær und Grüße'
    """
    if not text.isascii():
        if _DOUBLE_ENCODED.search(text):
            text = ftfy.fix_encoding(text)
        text = unicodedata.normalize("NFC", text)
    text = text.strip()
    if text.isprintable() and "  " not in text:  # Most texts need no more.
        return text
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(without_invisible(text).split())


def clean_code(text: str) -> str:
    """Like `clean`, but lines and indents stay. Only empty lines at the start, and white space at the end, go."""
    if not text.isascii():
        if _DOUBLE_ENCODED.search(text):
            text = ftfy.fix_encoding(text)
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return _EMPTY_LINES.sub("", without_invisible(text), count=1).rstrip()


def without_invisible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def distinct(texts: Iterable[str]) -> list[str]:
    """Each text once, whatever its letter case, as it was first written."""
    found: dict[str, str] = {}
    for text in filter(None, texts):
        found.setdefault(text.casefold(), text)
    return list(found.values())


def keywords(lists: Iterable[str]) -> list[str]:
    """The keywords in texts that separate them by commas or semicolons."""
    words = (word.strip() for text in lists for word in re.split("[,;]", text))
    return distinct(word for word in words if len(word) <= 100)[:MAX_KEYWORDS]

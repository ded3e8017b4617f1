"""Plain text."""

import re

from kuhcrawl import charset
from kuhcrawl.extract.document import MAX_TEXT_CHARS, Contents, Part
from kuhcrawl.extract.document.lines import join_lines

_VAGUE_TYPES = ("", "application/octet-stream", "binary/octet-stream", "application/x-download")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_MARKUP = re.compile(r"<html|<!doctype|</(?:p|a|div|title|h1)>|<(?:p|br|body)[ >]", re.IGNORECASE)
_HEADING = re.compile(r"\s*#* *([^\n]{2,120}?)(?<![.,:;\s]) *\n(?: *\n|[=-]{3,} *\n)")


def recognises(body: bytes, content_type: str) -> bool:
    """Text has no signature. It is what is neither binary, markup nor data, unless it has another media type."""
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type != "text/plain" and media_type not in _VAGUE_TYPES:
        return False
    start = charset.decode(body[:2048], content_type)[0].lstrip()
    if not start or start.startswith(("<", "{", '["', "[{", "%!PS")):
        return False
    return not (_CONTROLS.search(start) or _MARKUP.search(start))


def read(body: bytes, content_type: str) -> Contents:
    text, encoding = charset.decode(body, content_type)
    is_cut = len(text) > MAX_TEXT_CHARS
    text = "\n".join(text[:MAX_TEXT_CHARS].splitlines())
    heading = _HEADING.match(text)
    paragraphs = re.split(r"\n[ \t]*\n", text)
    parts = [Part(join_lines(paragraph.split("\n"))) for paragraph in paragraphs]
    return Contents(parts, heading=heading[1] if heading else "", encoding=encoding, cut=is_cut)

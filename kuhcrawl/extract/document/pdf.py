"""PDF, through PDFium. Each page is a section, which a link can open with `#page=N`."""

import ctypes
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from kuhcrawl.errors import Refused
from kuhcrawl.extract.dates import parse_date
from kuhcrawl.extract.document import MAX_TEXT_CHARS, Contents, Part
from kuhcrawl.extract.document.lines import join_lines
from kuhcrawl.extract.document.pdf_accents import GAP, join_accents
from kuhcrawl.extract.document.pdf_headings import LETTER, PrintedLine, first_heading, heading_levels, measured_lines

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument, PdfPage

MAX_PAGES = 2000  # Later ones are not read.
_MAX_BOOKMARKS = 10_000

# Viewers accept some stray output of a script before the signature.
_SIGNATURE = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-|.{0,1000}?%PDF-\d\.\d\s*[\r\n](?:%|\s*\d+ \d+ obj)", re.DOTALL)
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)(?:([+-]\d\d)'?(\d\d))?)?")


def recognises(body: bytes, content_type: str) -> bool:
    return b"%PDF-" in body[:1024] and _SIGNATURE.match(body) is not None


def read(body: bytes, content_type: str, with_headings: bool = False) -> Contents:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise Refused("encrypted") from None
        raise
    with closing(document):
        contents = _properties(document)
        pages = _read_pages(document, contents, with_headings)
        chapters = _chapters(document)
    if not any(map(LETTER.search, pages)):
        raise Refused("scanned")
    chapter = ""
    for index, lines in enumerate(_without_running_heads(pages)):
        starting = chapters.get(index, [chapter])
        contents.parts.append(Part(join_lines(lines, contents.headings), starting[0], f"page={index + 1}"))
        chapter = starting[-1]
    return contents


def read_with_headings(body: bytes, content_type: str) -> Contents:
    """Finding all headings means measuring every line, which a crawl does not need."""
    return read(body, content_type, with_headings=True)


def _properties(document: "PdfDocument") -> Contents:
    from pypdfium2 import raw

    def get(name: bytes) -> str:
        return _string(partial(raw.FPDF_GetMetaText, document, name))

    return Contents(
        [],
        title=get(b"Title"),
        author=get(b"Author"),
        published=_date(get(b"CreationDate") or get(b"ModDate")),
        description=get(b"Subject"),
        keywords=get(b"Keywords"),
    )


def _string(fill: Callable[[object, int], int]) -> str:
    """A string that PDFium writes into a buffer. pypdfium2's own getters fail on half of a surrogate pair."""
    buffer = ctypes.create_string_buffer(fill(None, 0))
    fill(buffer, len(buffer))
    return buffer.raw.decode("utf-16-le", errors="ignore").rstrip("\0")


def _read_pages(document: "PdfDocument", contents: Contents, with_headings: bool) -> list[str]:
    """The text of each page. The links and the headings go into `contents`."""
    import pypdfium2

    pages: list[str] = []
    lines: list[PrintedLine] = []
    size = 0
    for index in range(min(len(document), MAX_PAGES)):
        try:
            with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
                text = join_accents(text_page, text_page.get_text_range())
                contents.links += _links(document, page)
                if size == 0 or with_headings:
                    lines += measured_lines(text_page, text)
                if size == 0:
                    contents.heading = first_heading(lines)
        except pypdfium2.PdfiumError:  # A damaged page costs only itself, unless there is no other.
            if size == 0 and index == len(document) - 1:
                raise
            text = ""
        pages.append(text.replace(GAP, ""))
        size += len(text.strip())
        if size > MAX_TEXT_CHARS:
            break
    contents.cut = len(pages) < len(document)
    if with_headings:
        contents.headings = heading_levels(lines)
    return pages


def _links(document: "PdfDocument", page: "PdfPage") -> Iterator[str]:
    from pypdfium2 import raw

    position, link, address = ctypes.c_int(0), raw.FPDF_LINK(), ctypes.create_string_buffer(2048)
    while raw.FPDFLink_Enumerate(page.raw, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and 1 < raw.FPDFAction_GetURIPath(document.raw, action, address, len(address)) <= len(address):
            yield address.value.decode(errors="replace")


def _chapters(document: "PdfDocument") -> dict[int, list[str]]:
    """The titles of the bookmarks that lead to each page, by the page's index."""
    from pypdfium2 import raw

    chapters: dict[int, list[str]] = {}
    for bookmark in islice(document.get_toc(), _MAX_BOOKMARKS):
        destination = bookmark.get_dest()
        if destination and (index := destination.get_index()) is not None:
            chapters.setdefault(index, []).append(_string(partial(raw.FPDFBookmark_GetTitle, bookmark)))
    return chapters


def _without_running_heads(pages: list[str]) -> list[list[str]]:
    """The lines of each page. A first or last line that most pages repeat, but for its numbers, stays only once."""
    all_lines = [page.splitlines() for page in pages]
    for edge in (0, -1):
        long_pages = [lines for lines in all_lines if len(lines) > 3]
        patterns = [re.sub(r"\d+", "0", lines[edge]) for lines in long_pages]
        counts = Counter(patterns)
        for lines, pattern in zip(long_pages[1:], patterns[1:], strict=True):
            if counts[pattern] > max(3, len(pages) / 2):
                del lines[edge]
    return all_lines


def _date(text: str) -> datetime | None:
    """A date as PDF writes it: D:20210403100000+02'00'."""
    found = _DATE.match(text)
    if not found:
        return parse_date(text)
    year, month, day, hour, minute, second, zone_hours, zone_minutes = found.groups("00")
    return parse_date(f"{year}-{month}-{day}T{hour}:{minute}:{second}{int(zone_hours):+03}:{zone_minutes}")

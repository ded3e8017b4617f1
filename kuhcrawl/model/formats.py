"""The table of readers: the file formats that are read as pages, beside HTML.

To add a format, write a module with the two functions below and give it a line in the table. The crawl then fetches
such files, and it reads them as `inspect` and `reextract` do.

    def recognises(body: bytes, content_type: str) -> bool
    def read(body: bytes, content_type: str) -> kuhcrawl.extract.document.Contents

If finding the headings is costly, a third function `read_with_headings` can do that only when Markdown is asked for.
"""

from typing import NamedTuple


class Reader(NamedTuple):
    module: str
    ending: str  # Links with this ending are followed.
    media_type: str  # Answers of this type are downloaded.


_OFFICE = "application/vnd.openxmlformats-officedocument"

# The key is a page's `format`. The first reader that recognises a body reads it, so plain text comes last.
READERS = {
    "pdf": Reader("kuhcrawl.extract.document.pdf", ".pdf", "application/pdf"),
    "docx": Reader("kuhcrawl.extract.document.docx", ".docx", f"{_OFFICE}.wordprocessingml.document"),
    "pptx": Reader("kuhcrawl.extract.document.pptx", ".pptx", f"{_OFFICE}.presentationml.presentation"),
    "odt": Reader("kuhcrawl.extract.document.odt", ".odt", "application/vnd.oasis.opendocument.text"),
    "txt": Reader("kuhcrawl.extract.document.txt", ".txt", "text/plain"),
}


def has_reader_for_ending(ending: str) -> bool:
    return any(reader.ending == ending.lower() for reader in READERS.values())


def has_reader_for_type(content_type: str) -> bool:
    return any(content_type.lower().startswith(reader.media_type) for reader in READERS.values())

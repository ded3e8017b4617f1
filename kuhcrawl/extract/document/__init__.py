"""Reads documents, such as PDF and office files, as pages. `model/formats.py` has the table of their readers."""

from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from typing import NamedTuple

from kuhcrawl.model.formats import READERS

MAX_TEXT_CHARS = 2_000_000  # What follows them is not read.


class Part(NamedTuple):
    """Some text of a document, with a line for each paragraph. A part with a title or an anchor starts a section."""

    text: str
    title: str = ""
    anchor: str | None = None
    level: int = 2  # Of its title, from 1 to 6 as in HTML.
    slide: int = 0  # Its number, if it is one. Unlike a page of a PDF, no link can open it.


@dataclass
class Contents:
    """What a reader finds in a file. It need not clean any of it, and all but `parts` may be left out."""

    parts: list[Part]
    title: str = ""  # As the file's properties give it.
    heading: str = ""  # The first one, if the parts' titles do not tell it.
    author: str = ""
    published: datetime | None = None
    description: str = ""
    keywords: str = ""  # Separated by commas.
    language: str = ""
    links: list[str] = field(default_factory=list)
    encoding: str = "utf-8"
    cut: bool = False  # The reader has stopped before the end.
    headings: dict[str, int] = field(default_factory=dict)  # Lines within the parts that are headings, with levels.


def format_of(body: bytes, content_type: str = "") -> str | None:
    """The format of a document, by its bytes; None for anything else. A reader loads its library only to read."""
    for name, reader in READERS.items():
        if import_module(reader.module).recognises(body, content_type):
            return name
    return None

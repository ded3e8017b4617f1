"""Writes a document as HTML, from which its Markdown and its sections are made as those of a web page are."""

from collections.abc import Iterator
from html import escape
from itertools import groupby

from selectolax.lexbor import LexborHTMLParser

from kuhcrawl.extract.document import Contents, Part
from kuhcrawl.extract.document.page import lines_of, tidy
from kuhcrawl.extract.page.blocks import Layout
from kuhcrawl.extract.page.content import MainContent


def content_of(contents: Contents) -> MainContent:
    headings = {tidy(text): level for text, level in contents.headings.items()}
    body = LexborHTMLParser("".join(_part(part, headings) for part in contents.parts)).body
    assert body is not None
    layout = Layout(body)
    return MainContent(layout, layout.blocks, is_article=False)


def _part(part: Part, headings: dict[str, int]) -> str:
    """A page is written as a defined term, so that its section ends with it and those of headings run on."""
    levels = dict.fromkeys(lines_of(part.title), min(max(part.level, 1), 6)) | headings
    paragraphs = "".join(_paragraphs(lines_of(part.text), levels))
    anchor = f"slide={part.slide}" if part.slide else part.anchor
    if not (anchor and paragraphs):
        return paragraphs
    name = anchor.replace("=", " ").capitalize()
    return f'<dl><dt id="{escape(anchor)}">{escape(name)}</dt><dd>{paragraphs}</dd></dl>'


def _paragraphs(lines: list[str], levels: dict[str, int]) -> Iterator[str]:
    for level, run in groupby(lines, key=levels.get):
        if level:  # A long heading has several lines.
            yield f"<h{level}>{escape(' '.join(run))}</h{level}>"
        else:
            yield from (f"<p>{escape(line)}</p>" for line in run)

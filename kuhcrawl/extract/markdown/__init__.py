"""A page's main content as CommonMark with tables.

`outline.py` chooses the blocks, `simplify.py` writes them as plain HTML, and html-to-markdown converts that.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from kuhcrawl.extract.markdown.outline import Outline
from kuhcrawl.extract.markdown.simplify import ESCAPE, simple_html
from kuhcrawl.extract.page.content import MainContent


class Heading(NamedTuple):
    title: str
    anchor: str


@dataclass(frozen=True)
class Markdown:
    text: str
    headings: list[Heading]  # Those of the whole page, also if the text is one section.
    has_anchor: bool = True  # False if a section was asked for that the page does not have. The text is then empty.


def to_markdown(content: MainContent, base: str, anchor: str = "") -> Markdown:
    """All of the content, or the section to which `anchor` leads. Links are resolved against `base`."""
    outline = Outline(content)
    headings = [Heading(section.title, section.anchor) for section in outline.sections]
    blocks = outline.section_at(anchor) if anchor else outline.blocks
    if blocks is None:
        return Markdown("", headings, has_anchor=False)
    return Markdown(_convert(simple_html(content.layout, blocks, base)), headings)


def _convert(html: str) -> str:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    options = ConversionOptions(
        bullets="-",
        autolinks=False,
        compact_tables=True,
        br_in_tables=True,
        extract_metadata=False,
        preprocessing=PreprocessingOptions(enabled=False),
    )
    markdown = (convert(html, options).content or "").strip("\n")
    return re.sub(rf"(\\?){ESCAPE}", r"\1\1\\", markdown)

"""The main text of a page, and the sections that its headings and defined terms divide it into."""

from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from kuhcrawl.extract.clean import clean, clean_code
from kuhcrawl.extract.page.blocks import HEADINGS, LINE_BREAK, Block
from kuhcrawl.extract.page.elements import previous_element
from kuhcrawl.model.extracted import Section

MAX_TEXT_CHARS = 500_000
MAX_SECTIONS = 2000
MAX_TITLE_CHARS = 200
_MAX_WRAPPERS = 3  # DocBook puts so many elements between a section and its heading.


def text_and_sections(blocks: list[Block]) -> tuple[str, list[Section]]:
    """The text has one line for each paragraph. Code keeps its lines and indents."""
    paragraphs: list[str] = []
    sections: list[Section] = []
    offset = 0
    for block in blocks:
        text = _paragraph(block)
        if not text:
            continue
        if starts_section(block):
            sections.append({"title": title_of(block), "anchor": anchor_of(block.node), "offset": offset})
        paragraphs.append(text)
        offset += len(text) + 1
        if offset >= MAX_TEXT_CHARS:
            break
    return "\n".join(paragraphs)[:MAX_TEXT_CHARS], sections[:MAX_SECTIONS]


def starts_section(block: Block) -> bool:
    return block.tag in HEADINGS or (block.tag == "dt" and bool(block.node.id))


def title_of(heading: Block) -> str:
    return _paragraph(heading)[:MAX_TITLE_CHARS].replace("\n", " ").rstrip(" #")


def _paragraph(block: Block) -> str:
    text = block.text[:MAX_TEXT_CHARS]
    if block.tag == "pre":
        return clean_code(text)
    if LINE_BREAK in text:
        lines = map(clean, text.split(LINE_BREAK))
        return "\n".join(filter(None, lines)).removesuffix("¶")
    return clean(text).removesuffix("¶")


def anchor_of(heading: LexborNode) -> str | None:
    """The name under which a link can lead to a heading. It stands on it, in it, just before it, or on its section."""
    name = heading.id or _name_inside(heading) or _name_before(heading) or _permalink(heading)
    return name if name and len(name) <= MAX_TITLE_CHARS else None


def _name_inside(heading: LexborNode) -> str | None:
    named = heading.css_first("[id], a[name]")
    return (named.id or named.attrs.get("name")) if named else None


def _name_before(heading: LexborNode) -> str | None:
    """The id of the element that the heading opens, or else the name of an empty element before the heading."""
    target = None
    before = previous_element(heading)
    while before is not None and before.tag in ("a", "span") and not before.text().strip():
        target = target or before.id or before.attrs.get("name")
        before = previous_element(before)
    if before is not None or heading.parent is None:
        return target
    section = heading.parent
    for _ in range(_MAX_WRAPPERS):
        is_wrapper = section.tag == "header" or previous_element(section) is None
        if section.id or target or not is_wrapper or section.parent is None or section.tag == "body":
            break
        section = section.parent
    return (section.id if section.tag != "body" else None) or target


def _permalink(heading: LexborNode) -> str | None:
    link = heading.css_first('a[href^="#"]')
    return unquote((link.attrs.get("href") or "")[1:]) if link else None

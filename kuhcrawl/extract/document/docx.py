"""Word's DOCX, through python-docx."""

import re
from collections.abc import Iterator
from typing import Any

from kuhcrawl.extract.document import Contents, Part, office

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_HEADING_STYLE = re.compile(
    r"title$|heading (\d)", re.IGNORECASE
)  # Word stores these names in English in any language.


def recognises(body: bytes, content_type: str) -> bool:
    return office.main_folder(body) == "word" or office.is_encrypted(body)


def read(body: bytes, content_type: str) -> Contents:
    import docx
    from docx.oxml import parse_xml

    document = docx.Document(office.checked_file(body))
    styles = {style.style_id: _HEADING_STYLE.match(style.name or "") for style in document.styles}
    levels = {style_id: int(heading[1] or 1) for style_id, heading in styles.items() if heading}
    roots = [document.element.body]
    for relation in document.part.rels.values():
        if relation.reltype.endswith(("/footnotes", "/endnotes")):
            roots.append(parse_xml(relation.target_part.blob))

    parts: list[Part] = []
    for paragraph in (paragraph for root in roots for paragraph in _paragraphs(root)):
        runs = _runs(paragraph)
        text = "".join(run.text for run in runs)
        if text.strip():
            is_heading = paragraph.style in levels or (not parts and _looks_like_a_title(runs, text))
            parts.append(Part(text, text if is_heading else "", level=levels.get(paragraph.style, 1)))
    contents = office.with_properties(parts, document.part.package)
    contents.links = office.linked_addresses(document.part)
    return contents


def _paragraphs(root: Any) -> Iterator[Any]:
    """All paragraphs in order, also in tables, forms and text boxes. Word saves each text box twice."""
    for paragraph in root.iter(f"{_W}p"):
        if next(paragraph.iterancestors(_FALLBACK), None) is None:
            yield paragraph


def _runs(paragraph: Any) -> list[Any]:
    """The pieces of a paragraph, also those in links and tracked insertions, but not those of a text box in it."""
    return [run for run in paragraph.iter(f"{_W}r") if next(run.iterancestors(f"{_W}p")) is paragraph]


def _looks_like_a_title(runs: list[Any], text: str) -> bool:
    """Many authors use no styles, and just make the first line bold or larger."""
    first = next(run for run in runs if run.text.strip())
    stands_out = first.find(f"{_W}rPr/{_W}b") is not None or first.find(f"{_W}rPr/{_W}sz") is not None
    return stands_out and len(text) < 120 and not text.rstrip().endswith((".", ",", ":"))

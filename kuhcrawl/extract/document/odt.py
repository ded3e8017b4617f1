"""OpenDocument text, as LibreOffice writes it, through odfdo."""

from collections.abc import Iterator
from typing import Any

from kuhcrawl.errors import Refused
from kuhcrawl.extract.document import Contents, Part, office

_MEDIA_TYPE = b"application/vnd.oasis.opendocument.text"
_NOT_IN_THE_TEXT = "ancestor::office:annotation or ancestor::text:tracked-changes"
_NOT_IN_THE_SENTENCE = ("text:note", "office:annotation", "draw:frame", "draw:custom-shape", "draw:g")
_SPACES = {"text:s": " ", "text:tab": " ", "text:line-break": "\n"}


def recognises(body: bytes, content_type: str) -> bool:
    """The archive starts with an unpacked file that names its type."""
    return body.startswith(b"PK\x03\x04") and _MEDIA_TYPE in body[:200]


def read(body: bytes, content_type: str) -> Contents:
    import odfdo

    file = office.checked_file(body)
    manifest = odfdo.Container(file).get_part("META-INF/manifest.xml")
    if isinstance(manifest, bytes) and b"encryption-data" in manifest:
        raise Refused("encrypted")
    document = odfdo.Document(file)
    parts = []
    for paragraph in document.body.get_elements(f"(.//text:h | .//text:p)[not({_NOT_IN_THE_TEXT})]"):
        text = "".join(_pieces(paragraph))
        is_heading = paragraph.tag == "text:h" or paragraph.get_attribute("text:style-name") == "Title"
        level = paragraph.get_attribute_integer("text:outline-level") or 1
        parts.append(Part(text, text if is_heading else "", level=level))
    meta = document.meta
    return Contents(
        parts,
        title=meta.title or "",
        author=meta.initial_creator or meta.creator or "",
        published=meta.creation_date or meta.date,
        description=meta.description or meta.subject or "",
        keywords=",".join(keyword.text or "" for keyword in meta.get_elements("//meta:keyword")),
        language=meta.language or "",
        links=[str(link.get_attribute("xlink:href")) for link in document.body.get_elements(".//text:a")],
    )


def _pieces(element: Any) -> Iterator[str]:
    """The text of a paragraph without its footnotes and frames, whose own paragraphs follow it."""
    yield element.text or ""
    for child in element.children:
        if child.tag in _SPACES:
            yield _SPACES[child.tag]
        elif child.tag not in _NOT_IN_THE_SENTENCE:
            yield from _pieces(child)
        yield child.tail or ""

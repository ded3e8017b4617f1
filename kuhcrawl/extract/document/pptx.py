"""PowerPoint's PPTX, through python-pptx. Each slide is a section. Notes and hidden slides are left out."""

from collections.abc import Iterable, Iterator
from typing import Any

from kuhcrawl.extract.document import Contents, Part, office


def recognises(body: bytes, content_type: str) -> bool:
    return office.main_folder(body) == "ppt"


def read(body: bytes, content_type: str) -> Contents:
    import pptx

    presentation = pptx.Presentation(office.checked_file(body))
    contents = office.with_properties([], presentation.part.package)
    for number, slide in enumerate(presentation.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            continue
        title_shape = slide.shapes.title
        title = title_shape.text_frame.text if title_shape is not None else ""
        others = _texts(shape for shape in slide.shapes if shape != title_shape)
        contents.parts.append(Part("\n".join([title, *others]), title, slide=number))
        contents.links += office.linked_addresses(slide.part)
    if contents.parts and not contents.parts[0].title:  # The title is then in a plain text box.
        contents.heading = contents.parts[0].text.strip().partition("\n")[0]
    return contents


def _texts(shapes: Iterable[Any]) -> Iterator[str]:
    """The text of shapes from top to bottom, with that of tables and groups."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if shape.has_text_frame:
            yield shape.text_frame.text.replace("\v", "\n")
        elif getattr(shape, "has_table", False):
            yield from (cell.text for cell in shape.table.iter_cells())
        elif hasattr(shape, "shapes"):
            yield from _texts(shape.shapes)

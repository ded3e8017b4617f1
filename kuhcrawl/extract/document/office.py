"""What the readers of DOCX, PPTX and ODT share. Each of these is a ZIP archive of XML files."""

import io
import re
import zipfile
from typing import Any

from kuhcrawl.errors import Refused
from kuhcrawl.extract.document import Contents, Part

MAX_UNPACKED_BYTES = 256 * 1024 * 1024

_FIRST_FOLDER = re.compile(rb"PK\x03\x04.{26}(word|ppt|xl)/", re.DOTALL)  # The header of a file in an archive.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def main_folder(body: bytes) -> str | None:
    """`word`, `ppt` or `xl`: the folder in which a file of Microsoft Office keeps its content."""
    found = body.startswith(b"PK\x03\x04") and _FIRST_FOLDER.search(body)
    return found[1].decode() if found else None


def is_encrypted(body: bytes) -> bool:
    """Microsoft Office wraps a file that has a password in its older container format."""
    return body.startswith(_COMPOUND_FILE) and "EncryptedPackage".encode("utf-16-le") in body


def checked_file(body: bytes) -> io.BytesIO:
    """The body as a file for a library to open, unless it is encrypted or would unpack to too much."""
    if is_encrypted(body):
        raise Refused("encrypted")
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Refused("document_too_large")
    return io.BytesIO(body)


def with_properties(parts: list[Part], package: Any) -> Contents:
    """python-docx and python-pptx give a package's properties in one form. Both make them up if there are none."""
    if not any(part.content_type.endswith(".core-properties+xml") for part in package.iter_parts()):
        return Contents(parts)
    properties = package.core_properties
    return Contents(
        parts,
        title=properties.title,
        author=properties.author,
        published=properties.created or properties.modified,
        description=properties.subject,
        keywords=properties.keywords,
        language=properties.language,
    )


def linked_addresses(part: Any) -> list[str]:
    """Where the hyperlinks in one XML file of a DOCX or PPTX lead."""
    return [relation.target_ref for relation in part.rels.values() if relation.reltype.endswith("/hyperlink")]

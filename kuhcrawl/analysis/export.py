"""Writes documents as JSONL, CSV, OPML or WARC, one at a time."""

import csv
import gzip
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from datetime import datetime
from http.client import responses
from itertools import islice
from typing import BinaryIO, cast

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from kuhcrawl import __version__
from kuhcrawl.extract.feed.opml import write_opml
from kuhcrawl.extract.warc import PRIVATE_HEADER
from kuhcrawl.model import Document
from kuhcrawl.model.feeds import FeedRecord
from kuhcrawl.store import Store, bodies, reports
from kuhcrawl.terminal import plain, to_json

# The columns of a CSV file, unless others are asked for.
COLUMNS = {
    "pages": "url site state title description language author published keywords places feeds fetched_at text",
    "feeds": "url site state title category found_on encoding next_poll",
    "entries": "url site state feeds title summary author tags language published first_seen",
    "listings": "url source state title description topics keywords exclusions value date language country extra",
    "sites": "_id track pages linked_by blocked approved profiles",
    "links": "url site state score found_on",
    "sources": "_id approved demoted sites",
    "runs": "_id spider arguments state started_at finished_at counts",
}
MAX_CELL = 32_767  # What Excel holds, in UTF-16 units.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")
_FORMULA_AFTER_BREAK = re.compile(r'(?<=[;\t\n])(?="*[=+\-@])')  # For a spreadsheet that splits at `;` or tabs.


def write(
    store: Store, collection: str, match: Document, fields: list[str], kind: str, file: BinaryIO, *, compress: bool
) -> None:
    if kind == "warc":
        _write_warc(store, reports.documents(store, collection, match, ["_id", "private"]), file, compress)
        return
    if kind == "opml":
        feeds = reports.documents(store, collection, {"state": {"$nin": ["gone", "not_a_feed"]}} | match, [])
        lines = write_opml(cast("Iterator[FeedRecord]", feeds))
    elif kind == "csv":
        columns = fields or COLUMNS[collection].split()
        lines = _csv_lines(reports.documents(store, collection, match, columns), columns)
    else:
        lines = (f"{to_json(document)}\n" for document in reports.documents(store, collection, match, fields))
    with gzip.open(file, "wb", compresslevel=3) if compress else nullcontext(file) as stream:
        for line in lines:
            stream.write(line.encode())


def _csv_lines(documents: Iterable[Document], columns: list[str]) -> Iterator[str]:
    yield "\ufeff" + _csv_line(columns)  # Without this mark Excel reads the file in the system's own charset.
    for document in documents:
        yield _csv_line([_field(document, column) for column in columns])


def _csv_line(values: Iterable[object]) -> str:
    csv.writer(line := io.StringIO()).writerow(map(cell, values))
    return line.getvalue()


def cell(value: object) -> str:
    """A value as text that no spreadsheet takes for a formula."""
    if value is None or value in ([], {}):
        return ""
    if isinstance(value, int | float | datetime):
        return to_json(value).strip('"')
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    text = _FORMULA_AFTER_BREAK.sub("'", plain(to_json(value) if isinstance(value, list | dict) else value))
    text = f"'{text}" if _FORMULA.match(text) else text
    return text.encode("utf-16-le")[: 2 * MAX_CELL].decode("utf-16-le", "ignore")


def _write_warc(store: Store, pages: Iterator[Document], file: BinaryIO, compress: bool) -> None:
    """A response record for each of the pages whose body is kept."""
    writer = WARCWriter(file, gzip=compress)  # Record by record, so that readers can seek.
    writer.write_record(writer.create_warcinfo_record("kuhcrawl", {"software": f"kuhcrawl/{__version__}"}))
    while is_private := {page["_id"]: page.get("private") for page in islice(pages, 200)}:
        for stored in bodies.read_all(store, is_private):
            body, status = stored["body"], stored["status"]
            headers = [(name, " ".join(value.split())) for name, value in stored["headers"].items()]
            head = StatusAndHeaders(
                f"{status} {responses.get(status, 'OK')}", [*headers, ("content-length", str(len(body)))], "HTTP/1.1"
            )
            fields = {"WARC-Date": f"{stored['fetched_at']:%Y-%m-%dT%H:%M:%SZ}"}
            if is_private[stored["_id"]]:
                fields[PRIVATE_HEADER] = "1"
            writer.write_record(
                writer.create_warc_record(
                    stored["url"], "response", io.BytesIO(body), len(body), http_headers=head, warc_headers_dict=fields
                )
            )


def _field(value: object, path: str) -> object:
    """Follow a dotted name as MongoDB does: through each item of a list."""
    if isinstance(value, list) and path:
        return [found for item in value if (found := _field(item, path)) is not None]
    name, _, rest = path.partition(".")
    return value if not path else _field(value.get(name), rest) if isinstance(value, dict) else None

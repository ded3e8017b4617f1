"""Writes documents as JSONL, CSV, OPML, Markdown or WARC, one at a time."""

import csv
import gzip
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from http.client import responses
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO, cast

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from kuhcrawl import __version__
from kuhcrawl.extract.feed.opml import write_opml
from kuhcrawl.extract.warc import PRIVATE_HEADER
from kuhcrawl.model import Document
from kuhcrawl.model.feeds import ENDED, FeedRecord
from kuhcrawl.store import Store, bodies, reports
from kuhcrawl.store.changes import KEY_FIELD
from kuhcrawl.terminal import plain, say, to_json

if TYPE_CHECKING:
    from kuhcrawl.search.request import Query

# The columns of a CSV file, unless others are asked for.
COLUMNS = {
    "pages": "url site state title description language author published keywords places feeds fetched_at text",
    "feeds": "url site state title category found_on encoding next_poll",
    "entries": "url site state feeds title summary author tags language published first_seen",
    "listings": "url source state title description topics keywords exclusions value date language country extra",
    "sites": "_id track pages linked_by blocked approved profiles",
    "links": "url site state score found_on",
    "site_links": "from to",
    "sources": "_id approved demoted sites",
    "runs": "_id spider arguments state started_at finished_at counts",
}
_BATCH = 200
MAX_CELL = 32_767  # What Excel holds, in UTF-16 units.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")
_FORMULA_AFTER_BREAK = re.compile(r'(?<=[;\t\n])(?="*[=+\-@])')  # For a spreadsheet that splits at `;` or tabs.


@dataclass(frozen=True)
class Choice:
    """Which documents are written."""

    collection: str
    match: Document = field(default_factory=dict)
    query: "Query | None" = None  # Only the results of this search.

    def documents(self, store: Store, fields: list[str]) -> Iterator[Document]:
        if self.query is None:
            yield from reports.documents(store, self.collection, self.match, fields)
            return
        from kuhcrawl.search.everything import all_keys

        keys = all_keys(store, self.query)
        while some := list(islice(keys, _BATCH)):
            match = self.match | {KEY_FIELD[self.collection]: {"$in": some}}
            yield from reports.documents(store, self.collection, match, fields)


def write(store: Store, choice: Choice, fields: list[str], kind: str, file: BinaryIO, *, compress: bool) -> None:
    if kind == "warc":
        _write_warc(store, choice.documents(store, ["_id", "private"]), file, compress)
        return
    if kind == "opml":
        working = replace(choice, match={"state": {"$nin": ENDED}} | choice.match)
        lines = write_opml(cast("Iterator[FeedRecord]", working.documents(store, [])))
    elif kind == "markdown":
        lines = _markdown(store, choice.documents(store, ["url"]))
    elif kind == "csv":
        columns = fields or COLUMNS[choice.collection].split()
        lines = _csv_lines(choice.documents(store, columns), columns)
    else:
        lines = (f"{to_json(document)}\n" for document in choice.documents(store, fields))
    with gzip.open(file, "wb", compresslevel=3) if compress else nullcontext(file) as stream:
        for line in lines:
            stream.write(line.encode())


def _markdown(store: Store, pages: Iterable[Document]) -> Iterator[str]:
    """Each page has a head in YAML, as static site generators and loaders of documents expect it."""
    from kuhcrawl.reading import texts
    from kuhcrawl.search.audience import Audience

    audience = Audience.of(store.config, signed_in=True)
    left_out = 0
    for stored in pages:
        try:
            page = texts.read(store, audience, stored["url"], follow_moves=False)
        except texts.NotShown:
            left_out += 1
            continue
        head = {"url": page["url"], "title": page["title"], "fetched_at": page["fetched_at"]}
        lines = "".join(f"{name}: {to_json(value)}\n" for name, value in head.items())
        yield f"---\n{lines}---\n\n{plain(page['markdown'])}\n\n"
    if left_out:
        say(f"Pages left out because they are no results or allow no copy of their text: {left_out:,}.")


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
    while is_private := {page["_id"]: page.get("private") for page in islice(pages, _BATCH)}:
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

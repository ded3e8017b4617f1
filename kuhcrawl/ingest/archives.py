"""From the records of web archives to visits, as if each page had been fetched when it was captured."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from warcio.bufferedreaders import ChunkedDataReader
from warcio.statusandheaders import StatusAndHeadersParser, StatusAndHeadersParserException
from xxhash import xxh3_64_intdigest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput, Refused
from kuhcrawl.extract.dates import parse_date
from kuhcrawl.extract.warc import PRIVATE_HEADER, Record, read_records
from kuhcrawl.model.formats import has_reader_for_type
from kuhcrawl.net.client import joined_headers
from kuhcrawl.net.compression import unpack
from kuhcrawl.store import Store, links, pages
from kuhcrawl.visit import Task, Visit

_ENDINGS = (".warc", ".warc.gz")
_MOVED = (301, 308)
_MISSING = (404, 410)
_HEAD_BYTES = 256 * 1024  # The room that a record has beside its body.


@dataclass(frozen=True)
class Share:
    """One worker's part of the records. It has all captures of a page, so an older one never overtakes a newer one."""

    number: int
    of: int

    def has(self, key: str) -> bool:
        return xxh3_64_intdigest(key.encode()) % self.of == self.number


def find_files(path: Path) -> list[Path]:
    """The file itself, or the archives in a folder and below it."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.name.lower().endswith(_ENDINGS) and file.is_file())
        if not files:
            raise BadInput(f"The folder {path} has no file that ends in .warc or .warc.gz. Name a file itself.")
        return files
    if not path.is_file():
        raise BadInput(f"There is no file or folder {path}. Check the path.")
    return [path]


def read_file(path: Path, max_bytes: int, skip: int, share: Share) -> Iterator[Visit | str | None]:
    """For each record after the first `skip`: its visit, why it gives none, or None if it is no capture of `share`."""
    asked_with_login = None
    is_archive = False
    try:
        with path.open("rb") as file:
            for number, record in enumerate(read_records(file, max_bytes + _HEAD_BYTES)):
                is_archive |= bool(record.headers)
                address = record.headers.get("warc-target-uri")
                if record.headers.get("warc-type") == "request":
                    asked_with_login = address if b"\nauthorization:" in record.block.lower() else None
                if number >= skip:
                    yield _outcome(record, max_bytes, share, private=address == asked_with_login)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    if not is_archive:
        raise BadInput(f"{path} has no WARC record. Give a .warc or .warc.gz file, and unpack a .wacz or .zst first.")


def newest(store: Store, visits: Iterable[Visit]) -> list[Visit]:
    """The last capture of each page, unless something later is known of it."""
    latest = {visit.key: visit for visit in sorted(visits, key=lambda visit: visit.fetched_at)}
    known: list[tuple[str, datetime | None]] = []
    for key, page in pages.find(store, latest, ["state", "fetched_at", "checked_at", "visited_at"]).items():
        known += [(key, page["fetched_at"]), (key, page.get("checked_at"))]
        known += [(key, page.get("visited_at"))] if page["state"] == "gone" else []
    for key, link in links.find(store, latest, ["status", "visited_at"]).items():
        known += [(key, link.get("visited_at"))] if link.get("status") in (*_MOVED, *_MISSING) else []
    outdated = {key for key, moment in known if moment and moment > latest[key].fetched_at}
    return [visit for key, visit in latest.items() if key not in outdated]


def _outcome(record: Record, max_bytes: int, share: Share, private: bool) -> Visit | str | None:
    if record.problem == "damaged":
        return record.problem if share.number == 0 else None
    kind = record.headers.get("warc-type")
    url = urls.resolve(record.headers.get("warc-target-uri", "").strip("<>"))
    if kind not in ("response", "resource") or not url or not share.has(urls.key(url)):
        return None
    date = parse_date(record.headers.get("warc-date", ""))
    if record.problem or not date:
        return record.problem or "damaged"
    visit = Visit(Task(url, key=urls.key(url)), asked=True, fetched_at=min(date, now()))
    visit.private = private or PRIVATE_HEADER.lower() in record.headers
    if kind == "resource":
        visit.status, visit.body = 200, record.block
        visit.headers = {"content-type": record.headers.get("content-type", "")}
        return visit if _is_page(visit) else "not_a_page"
    try:
        return _read_answer(visit, record, max_bytes)
    except (StatusAndHeadersParserException, EOFError, ValueError, Refused):
        return "damaged"


def _read_answer(visit: Visit, record: Record, max_bytes: int) -> Visit | str:
    stream = io.BytesIO(record.block)
    head = StatusAndHeadersParser(["HTTP/"], verify=False).parse(stream)
    visit.status = int(head.get_statuscode())
    visit.headers = joined_headers((name.encode(), value.encode()) for name, value in head.headers)
    if visit.status in _MOVED:
        visit.redirect = urls.resolve(visit.headers.get("location", ""), visit.url)
        return visit if visit.redirect and urls.key(visit.redirect) != visit.key else "not_a_page"
    if visit.status in _MISSING:
        return visit
    if visit.status != 200 or not _is_page(visit):
        return "not_a_page"
    is_chunked = "chunked" in visit.headers.get("transfer-encoding", "").lower()
    body = (ChunkedDataReader(stream) if is_chunked else stream).read()
    is_whole = "warc-truncated" not in record.headers
    visit.body = unpack(body, visit.headers.get("content-encoding", ""), max_bytes + 1, whole=is_whole)
    return visit if len(visit.body) <= max_bytes else "too_large"


def _is_page(visit: Visit) -> bool:
    """An archive also has the pictures, scripts and robots.txt that its crawler fetched."""
    media_type = visit.headers.get("content-type", "").lower()
    may_be_read = not media_type or "html" in media_type or "octet-stream" in media_type
    return (may_be_read or has_reader_for_type(media_type)) and not visit.url.endswith("/robots.txt")

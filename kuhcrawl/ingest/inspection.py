"""Tells from its content what a file is, and reads it as a crawl would. This is the work of `kuhcrawl inspect`."""

import zlib
from pathlib import PurePath
from urllib.parse import quote

from kuhcrawl.config import Config
from kuhcrawl.errors import Refused
from kuhcrawl.extract.catalogue import catalogue_fields, is_catalogue, read_catalogue
from kuhcrawl.extract.document import format_of
from kuhcrawl.extract.feed import feed_fields, is_feed, read_feed
from kuhcrawl.extract.page import page_fields
from kuhcrawl.extract.sitemap import is_sitemap, read_sitemap
from kuhcrawl.ingest import steps
from kuhcrawl.ingest.markdown import read_markdown
from kuhcrawl.model import Document
from kuhcrawl.visit import Task, Visit

UNKNOWN_BASE = "http://localhost/"
MAX_UNPACKED_BYTES = 64 * 1024 * 1024


def read_anything(
    body: bytes, name: str, url: str | None, headers: dict[str, str], language: str, config: Config
) -> Document:
    """`kind`, and the fields of that kind. A partner's RSS is a catalogue, and has a feed's fields too."""
    content_type = headers.get("content-type", "")
    body, name = _unpack(body), name.removesuffix(".gz")
    if "content-type" not in headers:  # A file on disk: its name may have to serve as its title.
        headers = headers | {"content-disposition": f'attachment; filename="{quote(PurePath(name).name)}"'}
    if not body.strip():
        raise Refused("empty", "The file is empty.")
    # A catalogue or a sitemap may be plain text too, and an encrypted workbook looks like any encrypted office file.
    if format_of(body, content_type) not in (None, "txt") and not name.lower().endswith((".xlsx", ".xlsm")):
        return _read_page(body, url, headers, config)
    feed = feed_fields(read_feed(body, url or UNKNOWN_BASE, content_type)) if is_feed(body) else {}
    if is_catalogue(body, name):
        return {"kind": "catalogue"} | feed | catalogue_fields(read_catalogue(body, name, url, language))
    if feed:
        return {"kind": "feed"} | feed
    if is_sitemap(body):
        items = list(read_sitemap(body, url or UNKNOWN_BASE))
        listed = {kind: [item.url for item in items if item.is_sitemap == kind] for kind in (False, True)}
        return {"kind": "sitemap", "urls": listed[False], "sitemaps": listed[True]}
    return _read_page(body, url, headers, config)


def _read_page(body: bytes, url: str | None, headers: dict[str, str], config: Config) -> Document:
    visit = Visit(Task(url or UNKNOWN_BASE), 200, headers, body)
    page = steps.read_with_all(visit, config)
    markdown = read_markdown(visit, steps.read(visit, config)).text
    return (
        {"kind": "page", "url": url}
        | page_fields(page)
        | {"nofollow": page.nofollow, "restrictions": page.restrictions, "links": page.links, "markdown": markdown}
    )


def _unpack(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        unpacked = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, MAX_UNPACKED_BYTES + 1)
    except zlib.error:
        raise Refused("bad_encoding", "The gzip file is damaged. Save it again.") from None
    if len(unpacked) > MAX_UNPACKED_BYTES:
        raise Refused("too_large", f"Unpacked, the file is larger than {MAX_UNPACKED_BYTES // 2**20} MB. Split it.")
    return unpacked

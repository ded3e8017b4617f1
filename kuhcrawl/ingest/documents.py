"""Reads a PDF, an office file or another document as a page."""

from contextlib import suppress

from kuhcrawl import urls
from kuhcrawl.errors import Unreachable
from kuhcrawl.extract.document import Contents, titles
from kuhcrawl.extract.document.page import make_page
from kuhcrawl.ingest.reader_process import ReaderProcess
from kuhcrawl.model.extracted import Page
from kuhcrawl.model.formats import READERS
from kuhcrawl.store import Store, links, reaching_mongo
from kuhcrawl.visit import Visit

_process = ReaderProcess()


def read_document(visit: Visit, format_name: str, store: Store | None) -> Page:
    """This waits for another process, so it must not run on the event loop. Raises `Refused`."""
    contents = contents_of(visit, format_name)
    title = titles.own_title(contents)
    if not title and store:
        with suppress(Unreachable), reaching_mongo():
            title = titles.title_from_links(_link_texts(store, visit))
    title = title or titles.title_from_file_name(visit.url, visit.headers.get("content-disposition", ""))
    return make_page(contents, format_name, title, visit.url)


def contents_of(visit: Visit, format_name: str, with_headings: bool = False) -> Contents:
    return _process.read(READERS[format_name].module, visit.body, visit.headers.get("content-type", ""), with_headings)


def _link_texts(store: Store, visit: Visit) -> list[str]:
    """What the pages of the document's own site call it, or call the address that redirected to it."""
    keys = {urls.key(visit.url), urls.key(visit.task.origin or visit.url)}
    stored = links.own_texts(store, keys)
    return [text for texts in stored.values() for joined in texts for text in joined.split(" | ")]

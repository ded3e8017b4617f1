"""Reads a body as Markdown. This happens only when somebody asks, so a crawl pays nothing for it."""

from kuhcrawl import charset
from kuhcrawl.extract.clean import clean_code
from kuhcrawl.extract.markdown import Markdown, documents, to_markdown
from kuhcrawl.extract.page.nosnippet import without_marked
from kuhcrawl.extract.page.parsed import ParsedPage
from kuhcrawl.ingest.documents import contents_of
from kuhcrawl.model.extracted import Page
from kuhcrawl.visit import Visit


def read_markdown(visit: Visit, page: Page, anchor: str = "") -> Markdown:
    """`page` is what `steps.read` has made of the visit. What it marks with `data-nosnippet` is left out."""
    if page.format == "txt":  # Its own lines and indents say more than any that could be guessed.
        text = charset.decode(visit.body, visit.headers.get("content-type", ""))[0]
        return Markdown("" if anchor else clean_code("\n".join(text.splitlines())), [], has_anchor=not anchor)
    if not isinstance(page.html, ParsedPage):
        return to_markdown(documents.content_of(contents_of(visit, page.format, with_headings=True)), visit.url, anchor)
    if page.restrictions.get("quotable_text") == "":
        return Markdown("", [])
    html = without_marked(page.html, visit.url).html if "quotable_text" in page.restrictions else page.html
    return to_markdown(html.content, html.base, anchor)

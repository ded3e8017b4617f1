"""The part of a page's text that is not marked with `data-nosnippet`."""

from kuhcrawl.extract.clean import clean
from kuhcrawl.extract.page import read_html
from kuhcrawl.extract.page.parsed import ParsedPage
from kuhcrawl.model.extracted import Page

_MARKED = "body [data-nosnippet]:not([data-nosnippet] *)"
_MAX_PROBES = 500


def quotable_text(page: Page, html: ParsedPage, url: str) -> str:
    """The page is read once more without the marked elements, unless they lie outside its text, as banners do."""
    if not html.tree.css_first("[data-nosnippet]"):
        return page.text
    if html.tree.css_first("html[data-nosnippet], body[data-nosnippet]"):
        return ""
    pieces = [piece for node in html.tree.css(_MARKED) for piece in node.text(separator="\n").split("\n")]
    probes = {clean(piece)[:40] for piece in pieces} - {""}
    if len(probes) <= _MAX_PROBES and not any(probe in page.text for probe in probes):
        return page.text
    return without_marked(html, url).text


def without_marked(html: ParsedPage, url: str) -> Page:
    tree = html.tree.clone()
    for node in tree.css(_MARKED):
        node.decompose()
    return read_html((tree.html or "").encode(), url, "text/html; charset=utf-8")

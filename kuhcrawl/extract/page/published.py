"""When a page was published."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from kuhcrawl.clock import now
from kuhcrawl.extract.dates import parse_date
from kuhcrawl.extract.page.blocks import Block
from kuhcrawl.extract.page.parsed import ParsedPage
from kuhcrawl.extract.page.structured import texts
from kuhcrawl.model import Document

_PUBLISHED = re.compile(
    r"publi\w*[-_.]?(?:time|date|at)|pub[-_]?date|date\W?(?:published|created|issued)|dc\w*\.(?:created|issued)"
)
_PLAIN = ("date", "dc.date", "dcterms.date", "sailthru.date", "bk.date", "created")
_MODIFIED = ("article:modified_time", "og:updated_time", "last-modified", "dcterms.modified", "dc.date.modified")
_MARKED = "[itemprop=datePublished], [pubdate], .published, .dt-published"
_IN_SCRIPT = re.compile(rb'"datePublished"\s*:\s*"([^"]{8,40})"')
_IN_URL = re.compile(r"(?<!\d)((?:19|20)\d\d)([/_-]?)([01]\d)\2([0-3]\d)(?!\d)")
_IN_TEXT = re.compile(
    r"(?<![\d.])(?:\d{4}-\d\d-\d\d|\d\d?(?:\. ?\d\d?\. ?|/\d\d?/|-\d\d?-)(?:19|20)\d\d|\d\d\.\d\d\.\d\d(?!\.\d)"
    r"|\d\d?(?:\.|st|nd|rd|th|er)? ?(?:de |of )?[^\W\d]{3,10}\.?,? (?:de )?\d{4}"
    r"|\b[^\W\d]{3,10}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})(?!\d)"
)
_DATELINE = re.compile(
    r"(?i)publi|posted|written|updated|öffentlich|geschrieben|erstellt|aktualisiert|eintrag|beitrag|\d:\d\d"
)
_SLASHED = re.compile(r"^(\d\d?)/(\d\d?)/(?=\d{4}$)")
_LOCAL_MIDNIGHT = re.compile(r"T00:00(?::00(?:\.0+)?)?[+-].*")  # A day without a time, which UTC must not shift.


def read_published(html: ParsedPage, subjects: list[Document], url: str, around: list[Block]) -> datetime | None:
    """`around` are the blocks in which a byline may stand, the likeliest first."""
    latest = now() + timedelta(days=2)
    root = html.tree.root
    american = root is not None and (root.attrs.get("lang") or "").lower() == "en-us"
    for written in _candidates(html, subjects, url, around):
        written = _SLASHED.sub(r"\2/\1/", written) if american else written
        moment = parse_date(_LOCAL_MIDNIGHT.sub("", written))
        if moment and moment.year > 1970 and moment <= latest:
            return moment
    return None


def _candidates(html: ParsedPage, subjects: list[Document], url: str, around: list[Block]) -> Iterator[str]:
    tree, meta = html.tree, html.meta
    yield from meta.all("article:published_time")
    yield from (text for item in subjects for text in texts(item.get("datePublished") or item.get("dateCreated")))
    yield from meta.all(*filter(_PUBLISHED.search, meta.raw), *_PLAIN)
    yield from (match[1].decode(errors="ignore") for match in _IN_SCRIPT.finditer(tree.raw_html))
    for node in tree.css(_MARKED)[:2]:
        given = node.attributes
        yield given.get("datetime") or given.get("content") or given.get("title") or node.text()
    if match := _IN_URL.search(url):
        yield "-".join(match.group(1, 3, 4))
    yield from (date for block in around for date in _dateline(block))
    yield from (node.attrs.get("datetime") or node.text() for node in tree.tags("time")[:2])
    yield from meta.all(*_MODIFIED)
    yield from (text for item in subjects for text in texts(item.get("dateModified")))
    for node in tree.css('[class*="date" i], [class*="datum" i], [class*="-time" i]')[:5]:
        yield from _IN_TEXT.findall(" ".join(node.text()[:300].split()))


def _dateline(block: Block) -> list[str]:
    """The dates in a block that dates the page. A sentence with a date in it mostly tells of an event."""
    line = " ".join(block.text[:600].split())
    if not re.search(r"\d\d", line):
        return []
    is_label = block.size < 200 and not (line.endswith(".") and line.count(" ") > 8)
    if is_label or (block.size < 400 and _DATELINE.search(line)):
        return _IN_TEXT.findall(line)
    return [opening[0]] if (opening := _IN_TEXT.match(line)) and line[0].isdigit() else []

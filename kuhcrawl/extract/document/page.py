"""Makes a page of what a reader has found in a document."""

import re
from datetime import UTC, datetime, timedelta

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import Refused
from kuhcrawl.extract.clean import clean, keywords
from kuhcrawl.extract.document import MAX_TEXT_CHARS, Contents, Part
from kuhcrawl.extract.document.lines import join_hyphens
from kuhcrawl.extract.language import detect_language
from kuhcrawl.model.extracted import Page, Section
from kuhcrawl.policy.duplicate import content_hash
from kuhcrawl.policy.placeholders import placeholder
from kuhcrawl.policy.spam import Evidence, broken_rule

MAX_SECTIONS = 2000
MAX_LINKS = 5000

_ADDRESS_IN_TEXT = re.compile(r"""https?://[^\s<>"“”]{3,2000}(?<![.,;:!?)\]'’»])""")
_PLACEHOLDER = re.compile(
    r"admin(?:istrator)?|user|benutzer|owner|unknown|unspecified|anonymous|autor|author|python-docx"
    r"|(?:microsoft|ms) office[ -]\w+",
    re.IGNORECASE,
)
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬆ": "st"}
_LIGATURE = re.compile(f"[{''.join(_LIGATURES)}]")


def make_page(contents: Contents, format_name: str, title: str, url: str) -> Page:
    """Raises `Refused("empty")` for a document without text."""
    page = Page(tidy(title), format=format_name, encoding=contents.encoding)
    page.text, page.sections = _text_and_sections(contents.parts)
    page.cut = contents.cut or len(page.text) >= MAX_TEXT_CHARS
    if not page.text:
        raise Refused("empty", "the document has no text")
    page.content_hash = content_hash(page.title, page.text)
    page.language = detect_language(page.text, contents.language)
    page.author = _given(contents.author)[:200] or None
    page.description = _given(contents.description)[:1000]
    page.published = _plausible(contents.published)
    page.keywords = keywords([clean(contents.keywords)])

    addresses = list(dict.fromkeys([*contents.links, *_ADDRESS_IN_TEXT.findall(page.text)]))[:MAX_LINKS]
    links = (urls.resolve(address, url) for address in addresses if address.partition("#")[0].strip())
    page.links = list(dict.fromkeys(filter(None, links)))

    lines = page.text[:50_000].split("\n")
    sentences = [line for line in lines if line.endswith((".", "!", "?"))]  # Tables repeat words by nature.
    page.wall = placeholder(page, lines)
    page.spam = broken_rule(page, url, Evidence(lines, sentences, hidden=[], concealed=[], linked=""))
    return page


def _text_and_sections(parts: list[Part]) -> tuple[str, list[Section]]:
    texts: list[str] = []
    sections: list[Section] = []
    offset = 0
    for part in parts:
        text = "\n".join(lines_of(part.text))
        if not text:
            continue
        if part.title or part.anchor:
            sections.append({"title": tidy(part.title)[:200], "anchor": part.anchor, "offset": offset})
        texts.append(text)
        offset += len(text) + 1
        if offset >= MAX_TEXT_CHARS:
            break
    return "\n".join(texts)[:MAX_TEXT_CHARS], sections[:MAX_SECTIONS]


def lines_of(text: str) -> list[str]:
    return list(filter(None, map(tidy, join_hyphens(text[:MAX_TEXT_CHARS]).split("\n"))))


def tidy(line: str) -> str:
    return clean(_LIGATURE.sub(lambda found: _LIGATURES[found[0]], line))


def _given(text: str) -> str:
    """A property of the file, unless it is what a program fills in when nobody does."""
    text = clean(text)
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _plausible(moment: datetime | None) -> datetime | None:
    """The moment in UTC, unless the clock that gave it was clearly wrong."""
    if moment is None or moment.year <= 1980:
        return None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return moment.astimezone(UTC).replace(microsecond=0) if moment <= now() + timedelta(days=2) else None

"""The whole text of a result, as far as its standing and its own directives allow. Each door to texts comes here."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote, unquote

from typing_extensions import TypedDict

from kuhcrawl import urls
from kuhcrawl.config import Config
from kuhcrawl.errors import KuhcrawlError, Refused
from kuhcrawl.extract.markdown import Heading, Markdown
from kuhcrawl.extract.markdown.outline import complete_anchors
from kuhcrawl.model.extracted import Restrictions
from kuhcrawl.model.search import HitSection
from kuhcrawl.policy import quoting
from kuhcrawl.search import standing
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.results import sections
from kuhcrawl.store import Store, bodies, pages
from kuhcrawl.visit import Task, Visit

_MAX_MOVES = 5
_ANCHORS_NAMED = 30


class NotShown(KuhcrawlError):
    """There is no such text, or it may not be given out."""


class NoSuchPage(NotShown):
    """It does not tell a page that is unknown from one that is kept from this audience."""


class PageText(TypedDict):
    """A page, or one section of it, as Markdown."""

    url: str
    title: str
    markdown: str
    sections: list[HitSection]  # Those of the whole page. Each URL can be read by itself.
    fetched_at: datetime


@dataclass(frozen=True)
class _Stored:
    key: str
    fact: standing.Fact  # The page, or else the entry that stands for it.
    restrictions: Restrictions
    fetched_at: datetime


def are_open(config: Config, signed_in: bool) -> bool:
    """Whether a caller may have whole texts at all."""
    return signed_in or config.open_text


def read(store: Store, audience: Audience, address: str, *, follow_moves: bool = True) -> PageText:
    """The page at an address, or with `#anchor` one section of it. Raises `NotShown`."""
    stored, anchor = _find(store, audience, address, _MAX_MOVES if follow_moves else 0)
    url = stored.fact["url"]
    markdown, restrictions = _from_body(store, stored, anchor) or (_from_text(stored, anchor), stored.restrictions)
    if not quoting.allows_copy(restrictions):
        raise NotShown(f"{url} asks that no copy of its text be given out. Read it at its own address.")
    limit = restrictions.get("max_snippet")
    if limit and anchor:  # Section by section, all of it could be read.
        raise NotShown(f"{url} allows only its first {limit} characters to be shown. Ask for it without the #anchor.")
    if not markdown.has_anchor:
        known = ", ".join(f"#{heading.anchor}" for heading in markdown.headings[:_ANCHORS_NAMED]) or "none"
        raise NotShown(f"{url} has no section #{anchor[:200]}. Leave the anchor out, or take one of these: {known}.")
    return PageText(
        url=_section_url(url, anchor) if anchor else url,
        title=stored.fact.get("title") or quoting.first_words(quoting.quotable(stored.fact["text"], restrictions)),
        markdown=quoting.shortened(markdown.text, limit) if limit else markdown.text,
        sections=[{"title": title, "url": _section_url(url, name)} for title, name in markdown.headings if not limit],
        fetched_at=stored.fetched_at,
    )


def passage(store: Store, audience: Audience, address: str, length: int) -> str:
    """The start of a section in plain text, which is much quicker than `read`. Empty if it may not be shown whole."""
    with suppress(NotShown):
        stored, anchor = _find(store, audience, address)
        if quoting.allows_copy(stored.restrictions) and "max_snippet" not in stored.restrictions:
            return quoting.shortened(_from_text(stored, anchor).text, length)
    return ""


def _find(store: Store, audience: Audience, address: str, moves: int = 0) -> tuple[_Stored, str]:
    """What is stored, and the anchor in it. A fragment may also be part of a key, as that of a microblog's entry is."""
    url = urls.parse_typed(address)
    fragment = address.strip().partition("#")[2]
    anchor = fragment.partition("#")[2] if "#" in url else fragment  # `url` has kept a route.
    if anchor and (entry := _stored(store, audience, urls.key(f"{url}#{anchor}", keep_fragment=True))):
        return entry, ""
    key: str | None = urls.key(url)
    for _ in range(1 + moves):
        if key and (stored := _stored(store, audience, key)):
            return stored, unquote(anchor.partition(":~:")[0])
        key = pages.find(store, [key], ["moved_to"]).get(key, {}).get("moved_to") if key else None
    raise NoSuchPage(f"No text of {url} is stored that may be shown.")


def _stored(store: Store, audience: Audience, key: str) -> _Stored | None:
    facts = standing.of_keys(store, [key])[key].crawled if standing.may_see(store, audience, key) else ()
    if not facts:
        return None
    page = pages.find(store, [key], ["restrictions", "fetched_at"]).get(key, {})
    with_text = [fact for fact in facts if fact.get("text")] or facts
    fact = max(with_text, key=lambda fact: (_is_page(fact), len(fact.get("text") or "")))
    fetched_at = page["fetched_at"] if _is_page(fact) else fact["first_seen"]
    return _Stored(key, {"text": "", **fact}, page.get("restrictions", {}), fetched_at)


def _is_page(fact: standing.Fact) -> bool:
    """An entry has no format."""
    return "format" in fact


def _from_body(store: Store, stored: _Stored, anchor: str) -> tuple[Markdown, Restrictions] | None:
    """The directives are read anew too, since an older extractor may not have known all of them."""
    from kuhcrawl.ingest import steps  # The readers take long to load, and most processes never ask for a text.
    from kuhcrawl.ingest.markdown import read_markdown

    for body in bodies.read_all(store, [stored.key] if _is_page(stored.fact) else []):
        visit = Visit(Task(body["url"], key=stored.key), body["status"], body["headers"], body["body"])
        with suppress(Refused):
            page = steps.read(visit, store.config)
            return read_markdown(visit, page, anchor), stored.restrictions | page.restrictions
    return None


def _from_text(stored: _Stored, anchor: str) -> Markdown:
    """An entry has no body, and that of a page may have been pruned."""
    text = quoting.quotable(stored.fact["text"], stored.restrictions).text
    parts = stored.fact.get("sections", []) if text == stored.fact["text"] else []  # Otherwise the offsets are off.
    anchors = complete_anchors((part["title"], part["anchor"]) for part in parts)
    headings = [Heading(part["title"] or name, name) for part, name in zip(parts, anchors, strict=True)]
    if anchor in anchors:
        return Markdown(sections.text_of(text, parts, anchors.index(anchor)).rstrip(), headings)
    return Markdown("" if anchor else text, headings, has_anchor=not anchor)


def _section_url(url: str, anchor: str) -> str:
    return f"{url}#{quote(anchor, safe='=/:@!$&+,;')}"

"""Stores what pages call the pages that they link to, and how many of a site's pages link to each.

A new link is inserted with its first text, so most pages cost no further write and are indexed only once. The further
texts and the counts are gathered over many pages, so that a menu's link is written once, and not for each of them.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

from kuhcrawl import urls
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.model.links import LinkText
from kuhcrawl.store import Store, links
from kuhcrawl.store.links import News
from kuhcrawl.visit import Link, Visit

MAX_LETTERS = 120
MAX_REMEMBERED = 50_000
MAX_GATHERED = 20_000
STORED_COUNTS = (4, 16, 64, 256)  # A page is indexed again only when its count reaches one of these.
_SAYS_NOTHING = re.compile(
    r"\W*(?:(?:click |read |learn |see )?(?:here|more|this|link)|next|previous|prev|back|continue(?: reading)?|home"
    r"|hier(?: klicken)?|mehr(?: lesen| erfahren)?|weiter(?:lesen)?|zurück|\d*|https?://.*)\W*",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Linked:
    """What one worker has seen of the links from one site to one URL."""

    key: str
    is_own: bool
    pages: int = 0
    texts: list[str] = field(default_factory=list)


@lru_cache(maxsize=4000)
def telling(text: str) -> str:
    """The link's texts without those such as "next" or "click here"."""
    kept = [part for part in text.split(" | ") if not _SAYS_NOTHING.fullmatch(part)]
    return " | ".join(kept)[:MAX_LETTERS]


class LinkTexts:
    def __init__(self, store: Store, rulebook: Rulebook) -> None:
        self._store, self._rulebook = store, rulebook
        self._linked: defaultdict[str, dict[str, _Linked]] = defaultdict(dict)  # By the linking site, and then by URL.
        self._remembered = 0
        self._news: defaultdict[str, News] = defaultdict(News)

    def take(self, visits: Sequence[Visit], added: Sequence[Link], workers: int) -> None:
        """Call it once the visits' links are stored. Those that were new among `added` have their first text."""
        if self._remembered > MAX_REMEMBERED:
            self._forget()
        added_by_url = {(link.url, link.found_on): link for link in added}
        for visit in visits:
            if visit.page and visit.state == "live" and not visit.page.nofollow:
                self._read(visit, visit.page.link_texts, added_by_url, _counts_to_store(workers))
        # What is known of these pages is stored now, or each would be indexed once more for it.
        self._write(list(self._news) if len(self._news) > MAX_GATHERED else [visit.key for visit in visits])

    def flush(self) -> None:
        """Store what has been gathered."""
        self._write(list(self._news))

    def _write(self, keys: list[str]) -> None:
        news = {key: self._news[key] for key in keys if key in self._news}
        links.add_texts(self._store, news)
        for key in news:
            del self._news[key]

    def _forget(self) -> None:
        """The menus are kept, unless they alone take half of the room."""
        menus = {
            site: {url: linked for url, linked in known.items() if linked.pages > 1}
            for site, known in self._linked.items()
        }
        self._remembered = sum(map(len, menus.values()))
        self._linked.clear()
        if self._remembered > MAX_REMEMBERED // 2:
            self._remembered = 0
        else:
            self._linked.update((site, known) for site, known in menus.items() if known)

    def _read(
        self, visit: Visit, texts: dict[str, str], added: dict[tuple[str, str | None], Link], counts: dict[int, int]
    ) -> None:
        page_url, page_key, site = visit.url, visit.key, urls.site(visit.url)
        known, news = self._linked[site], self._news
        for url, text in texts.items():
            linked, link = known.get(url), None
            if linked is None:
                link = added.get((url, page_url))
                key = link.key if link else urls.key(self._rulebook.fold(url))
                linked = known[url] = _Linked(key, is_own=urls.site(url) == site)
                self._remembered += 1
            linked.pages += 1
            if linked.is_own and linked.pages in counts:
                news[linked.key].inlinks = max(news[linked.key].inlinks, counts[linked.pages])
            if text in linked.texts or len(linked.texts) >= (links.MAX_OWN_TEXTS if linked.is_own else 1):
                continue
            kept = telling(text)
            if linked.key == page_key or not (kept or linked.is_own):
                continue
            linked.texts.append(text)
            if not kept or (link and link.is_new):
                continue
            told = news[linked.key].texts if linked.is_own else news[linked.key].foreign_texts
            told.append(LinkText(site=site, page=page_key, text=kept))


@cache
def _counts_to_store(workers: int) -> dict[int, int]:
    """From the pages that one worker has seen to the count of all, since each sees only its part of a site."""
    return {max(STORED_COUNTS[0], math.ceil(count / workers)): count for count in STORED_COUNTS}

"""Chooses which links of a batch of visits may be followed: folds aliases, applies the URL rules, and stores them."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from xxhash import xxh3_64_intdigest

from kuhcrawl import urls
from kuhcrawl.cache import Recent, Seen
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest import links
from kuhcrawl.ingest.link_texts import LinkTexts, telling
from kuhcrawl.policy import traps
from kuhcrawl.store import Store
from kuhcrawl.urls import rules
from kuhcrawl.visit import Link, Visit

# A server that answers every path with the same bytes has no end of copies, so only the first ones lead anywhere.
COPIES_ALLOWED = 2


class LinkFilter:
    """Most links stand on many pages of a site, so a worker remembers those it has stored and skips them."""

    def __init__(self, store: Store, rulebook: Rulebook) -> None:
        self._store, self._rulebook = store, rulebook
        self.seen = Seen()
        self.texts = LinkTexts(store, rulebook)
        self._pending: set[tuple[str, str]] = set()
        self._copies: Recent[tuple[str, int], tuple[str, ...]] = Recent(2000)

    def take(self, visits: Sequence[Visit], run_started: datetime, counts: Counter[str], workers: int) -> None:
        """Set each visit's `links`."""
        self._pending = set()
        unseen = [self._unseen(visit) for visit in visits]
        self._rulebook.load(url for found in unseen for url in found)
        judged = [self._judge(visit, found) for visit, found in zip(visits, unseen, strict=True)]
        links.add(self._store, [link for found in judged for link in found if link.refusal != "too_long"])
        self.texts.take(visits, [link for found in judged for link in found], workers)
        for visit, found in zip(visits, judged, strict=True):
            if visit.replayed:
                links.repair_replayed(self._store, found, run_started)
            visit.links = []
            for link in found:
                if reason := link.refusal or self._rulebook.refusal(link.url):
                    counts[f"counts.refused/{reason}"] += 1
                else:
                    visit.links.append(link)
            if new := sum(link.is_new for link in found):
                counts["counts.links"] += new
                counts[f"epochs.{visit.task.epoch}.links"] += new

    def commit(self) -> None:
        """Remember the last batch's links. Call it once all that followed from them is stored."""
        self.seen.update(self._pending)

    def _unseen(self, visit: Visit) -> list[str]:
        if visit.page is None:
            return [visit.redirect] if visit.redirect else []
        if visit.state in ("kept", "gone"):  # What came is not the page, and its links are not the page's.
            return []
        site, seen, pending = urls.site(visit.url), self.seen, self._pending
        found = [
            url
            for url in (() if visit.page.nofollow else visit.page.links)
            if (site, url) not in seen and (site, url) not in pending
        ]
        pending.update((site, url) for url in found)
        return found

    def _judge(self, visit: Visit, found: list[str]) -> list[Link]:
        site, stale = urls.site(visit.url), visit.state in ("duplicate", "spam", "wall")
        feeds = {feed.url for feed in visit.page.feeds} if visit.page else set()
        catch_all = visit.page is not None and self._is_catch_all(site, visit)
        chain_so_far = visit.task.data.get("chain", 0)
        texts = visit.page.link_texts if visit.page and visit.state == "live" else {}
        judged = []
        for spelling in found:
            url = self._rulebook.fold(spelling)
            if self._rulebook.logins.is_foreign(url, visit.url):
                continue  # It is not even stored, or discovery would fetch it later.
            chain, trap = traps.step(visit.url, url, chain_so_far, stale=stale, this_year=visit.fetched_at.year)
            target = urls.site(url)
            trap = trap or ("path_trap" if catch_all and target == site else None)
            refusal = rules.refusal(url) or trap or ("feed" if spelling in feeds else None)
            vote = site if target != site and visit.state == "live" else None
            text = telling(texts.get(spelling, ""))
            judged.append(Link(url, urls.key(url), target, visit.url, vote, chain, refusal, text=text))
        return judged

    def _is_catch_all(self, site: str, visit: Visit) -> bool:
        body = (site, xxh3_64_intdigest(visit.body))
        keys = self._copies.get(body) or ()
        if visit.key not in keys and len(keys) < COPIES_ALLOWED:
            keys = self._copies[body] = (*keys, visit.key)
        return visit.key not in keys

"""The posts of a period, and those of the weeks before. No older entry is read."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from kuhcrawl import urls
from kuhcrawl.model.feeds import EntryRecord
from kuhcrawl.model.trends import Post
from kuhcrawl.search import children
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.standing import standing
from kuhcrawl.search.text import words
from kuhcrawl.store import Store, facts, trends

WEEKS_BEFORE = timedelta(weeks=4)
MAX_POSTS = 20_000  # Of the period, and of the weeks before. Beyond that a sample is read.
MAX_OF_A_SITE = 200
MAX_CHARS = 5000
COPIED_CHARS = 200  # A post is a copy if so much of it, and also the share below, are sentences of earlier posts.
COPIED_SHARE = 0.8
STAMPED_POSTS = 5
_BATCH = 500


class PeriodPosts:
    def __init__(self, store: Store, audience: Audience, start: datetime) -> None:
        self._store, self._audience = store, audience
        dated = trends.entries_since(store, start - WEEKS_BEFORE)
        stamped = _sites_with_false_dates(dated)
        dated = [entry for entry in dated if not (entry["site"] in stamped and entry.get("backlog"))]
        self._recent = _sample([entry for entry in dated if _date(entry) >= start])
        self._earlier = _sample([entry for entry in dated if _date(entry) < start])
        self.size = len(dated)
        self.has_private_posts = False

    def recent(self) -> list[Post]:
        """Those that the audience may see, each text once."""
        found, listed, copies = [], children.word_filter(self._store), _Copies()
        for some in _batches(self._recent):
            for known in facts.for_standing(self._store, list(dict.fromkeys(entry["key"] for entry in some))):
                judged = standing(known, listed)
                entry = next((entry for entry in known.entries if entry in judged.crawled), None)
                if not (entry and judged.is_shown_to(self._audience) and judged.is_in_language_of(self._audience)):
                    continue
                page = known.page if known.page and known.page in judged.crawled else {}
                if not copies.repeats(entry, page.get("original") or known.key):
                    self.has_private_posts |= judged.private
                    found.append(_post(entry, page.get("cited", [])))
        return found

    def earlier(self) -> Iterator[Post]:
        """They can only keep something from rising, so they are not judged."""
        for some in _batches(self._earlier):
            yield from (_post(entry, cited) for entry, cited in trends.texts(self._store, some))


class _Copies:
    """A press release that ten sites repeat is one voice, whatever titles and footers they give it."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def repeats(self, entry: EntryRecord, original: str) -> bool:
        text = entry["text"][:MAX_CHARS]
        sentences = text.split(". ")
        copied = sum(len(sentence) + 2 for sentence in sentences if hash(sentence) in self._seen)
        is_copy = hash(original) in self._seen or copied >= max(COPIED_CHARS, COPIED_SHARE * len(text))
        is_copy |= "content_hash" in entry and hash(text) in self._seen
        self._seen.update(map(hash, [original, text, *sentences]))
        return is_copy


def _post(entry: EntryRecord, cited: list[str]) -> Post:
    """`cited` comes from its page, as many feeds carry only a teaser without links."""
    links = [*entry.get("links", ()), *cited, *filter(None, [entry.get("link")])]
    outward = {urls.key(url): urls.without_anchor(url) for url in links if urls.site(url) != entry["site"]}
    text = entry["text"][:MAX_CHARS]
    language = entry.get("language") or words.analyser(None, f"{entry['title']} {text[:500]}")
    return Post(entry["key"], entry["site"], language, entry["title"], text, entry.get("tags", []), outward)


def _date(entry: EntryRecord) -> datetime:
    return entry.get("published") or entry["first_seen"]


def _sites_with_false_dates(entries: list[EntryRecord]) -> set[str]:
    """Some feeds stamp all their items with the time at which they were built."""
    dates = defaultdict(list)
    for entry in entries:
        if entry.get("backlog"):
            dates[entry["site"]].append(_date(entry))
    many = {site: found for site, found in dates.items() if len(found) >= STAMPED_POSTS}
    return {site for site, found in many.items() if max(found) - min(found) < timedelta(minutes=1)}


def _sample(entries: list[EntryRecord]) -> list[EntryRecord]:
    """The oldest first. No site crowds out the others."""
    random.Random(0).shuffle(entries)
    taken, chosen = Counter[str](), []
    for entry in entries:
        taken[entry["site"]] += 1
        if taken[entry["site"]] <= MAX_OF_A_SITE:
            chosen.append(entry)
    return sorted(chosen[:MAX_POSTS], key=_date)


def _batches(entries: list[EntryRecord]) -> Iterator[list[EntryRecord]]:
    return (entries[start : start + _BATCH] for start in range(0, len(entries), _BATCH))

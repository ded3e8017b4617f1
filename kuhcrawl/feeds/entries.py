"""Matches what a feed holds with the stored entries: each is new, known, edited, moved or a duplicate."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.extract.feed.entry import Feed
from kuhcrawl.feeds import items
from kuhcrawl.ingest import pages
from kuhcrawl.model.feeds import EntryRecord, FeedRecord
from kuhcrawl.store import Store, entries
from kuhcrawl.visit import Visit


@dataclass
class Saved:
    """What saving a feed's entries has brought."""

    items: dict[str, str]  # The entry's `_id` by the item's fingerprint, for all that the feed now holds.
    oldest: datetime | None = None
    news: list[datetime] = field(default_factory=list)  # When each entry that is new to this feed was published.
    inserted: int = 0
    updated: int = 0
    pages: list[str] = field(default_factory=list)  # These are to be fetched, as they are not yet stored or edited.
    shared: bool = False  # Another feed carries some of the same entries.


def save(store: Store, feed: FeedRecord, content: Feed) -> Saved:
    """Store the entries that were read from a feed."""
    before = feed.get("items", {})
    saved = Saved({fingerprint: before[fingerprint] for fingerprint in content.fingerprints if fingerprint in before})
    unchanged = list(saved.items.values())
    read = items.as_records(feed, content, unchanged)
    keys = list({new["key"] for new in read.values()})
    stored = entries.find(store, keys, ids=[*keys, *before.values()])
    _apply_known_redirects(read.values(), stored)

    by_key = {old["_id"]: old for old in stored} | {old["key"]: old for old in stored}
    still_there = {*unchanged, *(by_key[key]["_id"] for key in keys if key in by_key)}
    departed = [old for old in stored if old["_id"] not in still_there]
    unknown = {new["key"]: new for new in read.values() if new["key"] not in by_key}
    corrected = _corrections(list(unknown.values()), departed, stored)
    originals = entries.with_content(store, [new["content_hash"] for new in read.values() if "content_hash" in new])

    writes = entries.Writes()
    articles: dict[str, EntryRecord] = {}  # For each key, the entry that stands for it.
    edited: set[str] = set()
    for fingerprint, new in read.items():
        key = new["key"]
        if key not in articles:
            old = by_key.get(key) or corrected.get(key)
            articles[key] = _article(old, new, originals)
            if old is None:
                writes.insert(_first_version(new, feed, articles[key]))
                saved.inserted += 1
            elif (key == old["key"] or key in corrected) and _may_rewrite(feed, old, new):
                _rewrite(writes, old, new)
                edited.add(key)
            _join(writes, articles[key], feed, saved)
        saved.items[fingerprint] = articles[key]["_id"]
    # The old pages go first, or the page at the new address would be taken for their duplicate.
    left = [old["key"] for key, old in corrected.items() if urls.without_anchor(key) != old["key"]]
    pages.remove(store, left, "moved")
    writes.send(store)

    dates = {entry["_id"]: entry["published"] for entry in (*stored, *articles.values())}
    held_dates = [dates.get(entry_id) for entry_id in saved.items.values()]
    saved.oldest = min(filter(None, held_dates), default=None)
    saved.updated = len(edited)
    saved.pages = _pages_to_fetch(store, read.values(), articles, edited)
    return saved


def follow_redirects(store: Store, visits: Iterable[Visit]) -> None:
    """An entry whose link redirects joins the page that it leads to, unless that is a front page or a login."""
    arrived = {urls.key(visit.task.origin): visit for visit in visits if visit.task.origin}
    left = [key for key, visit in arrived.items() if key != visit.key]
    writes = entries.Writes()
    for old in entries.find(store, left):
        visit = arrived[old["key"]]
        has_its_title = visit.page and old["title"] and old["title"] in visit.page.title
        is_front_page = not visit.key.partition("/")[2]
        if has_its_title or (visit.task.permanent and not is_front_page):
            writes.update(old, _relocated(old, visit.url) | {"linked_key": old.get("linked_key", old["key"])})
    writes.send(store)


def _apply_known_redirects(read: Iterable[EntryRecord], stored: list[EntryRecord]) -> None:
    targets = {old["linked_key"]: old["url"] for old in stored if "linked_key" in old}
    for new in read:
        if new["key"] in targets:
            new.update(_relocated(new, targets[new["key"]]))


def _relocated(entry: EntryRecord, url: str) -> EntryRecord:
    """The fields of an entry that moves. A feed does not come to speak for another site by way of a redirect."""
    feed_site, site = entry.get("via") or entry["site"], urls.site(url)
    foreign = site != feed_site
    return {"key": urls.key(url), "url": url, "site": site, "foreign": foreign, "via": feed_site if foreign else None}


def _corrections(
    unknown: list[EntryRecord], departed: list[EntryRecord], stored: list[EntryRecord]
) -> dict[str, EntryRecord]:
    """For each new key that is only a new address, the entry that left the feed as it came."""
    found = {}
    for name in ("guid", "text_hash"):
        # A value that more than these two entries have proves nothing: it is one guid for all, or boilerplate.
        uses = Counter(entry.get(name) for entry in (*stored, *unknown))
        gone = {old.get(name): old for old in departed if old.get(name) and uses[old.get(name)] == 2}
        for new in unknown:
            old = gone.get(new.get(name))
            if old and old["site"] == new["site"] and not new["foreign"] and _is_same_article(old, new):
                found[new["key"]] = old
    return found


def _is_same_article(old: EntryRecord, new: EntryRecord) -> bool:
    same_date = old["published"] == new["published"]
    if new["length"] and old["text_hash"] == new["text_hash"]:
        return same_date or new["length"] >= items.TELLING_LENGTH
    return old["title"] == new["title"] or (same_date and new["published"] is not None)


def _article(old: EntryRecord | None, new: EntryRecord, originals: dict[str, EntryRecord]) -> EntryRecord:
    """The entry that stands for an item: its own, or an earlier one with the same title and text."""
    if "content_hash" not in new or (old and old["state"] == "live"):
        return old or new
    return originals.setdefault(new["content_hash"], old or new)


def _first_version(new: EntryRecord, feed: FeedRecord, article: EntryRecord) -> EntryRecord:
    entry = new | {"state": "live", "first_seen": now(), "feeds": [feed["url"]]}
    return entry if article is new else entry | {"state": "duplicate", "duplicate_of": article["url"]}


def _may_rewrite(feed: FeedRecord, old: EntryRecord, new: EntryRecord) -> bool:
    """A site's own feed beats any other. A feed that comes second wins only with more text, or once it edits."""
    if old["foreign"] != new["foreign"] or old.get("via") != new.get("via"):
        return not new["foreign"]
    differs = (old["digest"], old["key"]) != (new["digest"], new["key"])
    edits = feed["url"] in old["feeds"] and feed["state"] != "duplicate"  # A duplicate feed may carry mere teasers.
    return differs and (edits or new["length"] > old["length"])


def _rewrite(writes: entries.Writes, old: EntryRecord, new: EntryRecord) -> None:
    fields = new | {"published": new["published"] or old["published"]}
    if old["text_hash"] != new["text_hash"]:
        fields |= {"state": "live", "duplicate_of": None}
    lost = [name for name in ("via", "content_hash") if name not in new]
    # Another worker may have let the site's own feed take over since the entry was read.
    writes.update(old, fields, unset=lost, only_if_foreign=new["foreign"])


def _join(writes: entries.Writes, article: EntryRecord, feed: FeedRecord, saved: Saved) -> None:
    """Note that this feed carries the article."""
    carriers = article.get("feeds", ())
    saved.shared |= any(url != feed["url"] for url in carriers)
    if feed["url"] not in carriers:
        saved.news.append(article["published"] or now())
        writes.add_feed(article, feed["url"])


def _pages_to_fetch(
    store: Store, read: Iterable[EntryRecord], articles: dict[str, EntryRecord], edited: set[str]
) -> list[str]:
    """A copy on another site is fetched too, since pages know better which of the two is the original."""
    wanted = {}
    for new in read:
        key, article = new["key"], articles[new["key"]]
        if new["has_page"] and (key in edited or article["key"] == key or article["site"] != new["site"]):
            wanted[key] = new["url"]
    stored = entries.stored_pages(store, list(wanted))
    return [url for key, url in wanted.items() if key in edited or key not in stored]

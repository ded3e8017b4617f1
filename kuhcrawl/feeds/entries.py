"""Matches what a feed holds with the stored entries: each is new, known, edited, moved or a duplicate."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.extract.feed.entry import MAX_TEXT, Feed
from kuhcrawl.feeds import items, triage
from kuhcrawl.ingest import pages
from kuhcrawl.model.feeds import EntryRecord, FeedRecord
from kuhcrawl.policy.feeds import speaks_for
from kuhcrawl.store import Store, dependents, entries, feeds
from kuhcrawl.visit import Visit


@dataclass
class Saved:
    """What saving a feed's entries has brought."""

    items: dict[str, str]  # The entry's `_id` by the item's fingerprint, for all that the feed now holds.
    oldest: datetime | None = None
    news: list[datetime] = field(default_factory=list)  # When each entry that is new to this feed was published.
    inserted: int = 0
    updated: int = 0
    cut: int = 0  # So many of those that were read are longer than the limit.
    pages: list[str] = field(default_factory=list)  # These are to be fetched, as they are not yet stored or edited.
    shared: bool = False  # Another feed carries some of the same entries.


def save(store: Store, feed: FeedRecord, content: Feed) -> Saved:
    """Store the entries that were read from a feed."""
    before = feed.get("items", {})
    saved = Saved({fingerprint: before[fingerprint] for fingerprint in content.fingerprints if fingerprint in before})
    unchanged = list(saved.items.values())
    read = items.as_records(feed, content, unchanged)
    unwanted = triage.outside_coverage(store, feed, [new["url"] for new in read.values()])
    read = {fingerprint: new for fingerprint, new in read.items() if new["url"] not in unwanted}
    keys = list({new["key"] for new in read.values()})
    stored = entries.find(store, keys, ids=[*keys, *before.values()])
    _apply_known_redirects(read.values(), stored)

    by_key = {old["_id"]: old for old in stored} | {old["key"]: old for old in stored}
    still_there = {*unchanged, *(by_key[key]["_id"] for key in keys if key in by_key)}
    departed = [old for old in stored if old["_id"] not in still_there]
    unknown = {new["key"]: new for new in read.values() if new["key"] not in by_key}
    corrected = _corrections(list(unknown.values()), departed, stored)
    alike = entries.with_content(store, [new["content_hash"] for new in read.values() if "content_hash" in new])
    originals = {old["content_hash"]: old for old in alike if old.get("private", False) == feed.get("private", False)}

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
    moves = {old["key"]: key for key, old in corrected.items() if urls.without_anchor(key) != old["key"]}
    pages.remove(store, moves, "moved")
    dependents.record_moves(store, moves)
    writes.send(store)
    saved.shared |= _join_repeats(store, [new.get("linked_key", new["key"]) for new in read.values()])

    dates = {entry["_id"]: entry["published"] for entry in (*stored, *articles.values())}
    held_dates = [dates.get(entry_id) for entry_id in saved.items.values()]
    saved.oldest = min(filter(None, held_dates), default=None)
    saved.updated = len(edited)
    saved.cut = sum(new["length"] >= MAX_TEXT for new in read.values())
    saved.pages = _pages_to_fetch(store, read.values(), articles, edited)
    return saved


def follow_redirects(store: Store, visits: Iterable[Visit]) -> None:
    """An entry whose link redirects joins the page that it leads to, unless that is a front page or a login.

    A feed does not come to speak for another site by way of a redirect.
    """
    arrived = {urls.key(visit.task.origin): visit for visit in visits if visit.task.origin}
    left = [key for key, visit in arrived.items() if key != visit.key]
    writes = entries.Writes()
    for old in entries.linking_to(store, left):
        visit = arrived[old["linked_key"] if old["foreign"] else old["key"]]
        has_its_title = visit.page and old["title"] and old["title"] in visit.page.title
        is_front_page = not visit.key.partition("/")[2]
        carriers = feeds.find(store, map(urls.key, old["feeds"][:1]), {"items": 0}).values()
        if not any(speaks_for(feed, visit.url) for feed in carriers):
            if has_its_title and not old["foreign"]:
                writes.update(old, {"key": old["key"], "state": "duplicate", "duplicate_of": visit.url})
        elif has_its_title or (visit.task.permanent and not is_front_page):
            _relocate(writes, old, visit.url)
    writes.send(store)


def adopt(store: Store, feed: FeedRecord) -> None:
    """A further site has declared the feed as its own, so the entries that link to it move there."""
    writes = entries.Writes()
    for old in entries.find(store, [], ids=list(feed.get("items", {}).values())):
        if old["foreign"] and old["feeds"][0] == feed["url"] and speaks_for(feed, old["link"]):
            _relocate(writes, old, old["link"])
    writes.send(store)


def _relocate(writes: entries.Writes, old: EntryRecord, url: str) -> None:
    fields = items.at(url) | {"foreign": False, "linked_key": old.get("linked_key", old["key"])}
    if old["foreign"]:
        fields |= EntryRecord(state="live", duplicate_of=None)
    writes.update(old, fields, unset=[name for name in ("link", "part_of") if name not in fields])


def _apply_known_redirects(read: Iterable[EntryRecord], stored: list[EntryRecord]) -> None:
    moved = (old for old in stored if "linked_key" in old and not old["foreign"] and old["has_page"])
    targets = {old["linked_key"]: old["url"] for old in moved}
    for new in read:
        if url := targets.get(new.get("linked_key", new["key"])):
            for name in ("link", "part_of", "state", "duplicate_of"):
                new.pop(name, None)  # type: ignore[misc]
            new.update(items.at(url) | {"foreign": False})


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
            if old and old["site"] == new["site"] and old["foreign"] == new["foreign"] and _is_same_article(old, new):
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
    entry = EntryRecord(state="live", first_seen=now(), feeds=[feed["url"]], backlog="items" not in feed) | new
    return entry if article is new else entry | {"state": "duplicate", "duplicate_of": article["url"]}


def _may_rewrite(feed: FeedRecord, old: EntryRecord, new: EntryRecord) -> bool:
    """A feed that comes second wins only with more text, or once it edits. Public and private ones never mix."""
    if old.get("private", False) != new["private"]:
        return old["feeds"] == [feed["url"]]
    differs = (old["digest"], old["key"]) != (new["digest"], new["key"])
    edits = feed["url"] in old["feeds"] and feed["state"] != "duplicate"  # A duplicate feed may carry mere teasers.
    return differs and (edits or new["length"] > old["length"])


def _rewrite(writes: entries.Writes, old: EntryRecord, new: EntryRecord) -> None:
    fields = new | {"published": new["published"] or old["published"]}
    if old["text_hash"] != new["text_hash"]:
        fields = EntryRecord(state="live", duplicate_of=None) | fields
    writes.update(old, fields, unset=[name for name in ("content_hash", "link", "part_of") if name not in new])


def _join(writes: entries.Writes, article: EntryRecord, feed: FeedRecord, saved: Saved) -> None:
    """Note that this feed carries the article."""
    carriers = article.get("feeds", ())
    saved.shared |= any(url != feed["url"] for url in carriers)
    if feed["url"] not in carriers:
        saved.news.append(article["published"] or now())
        writes.add_feed(article, feed["url"], reindex=bool(carriers and feed.get("folders")))


def _join_repeats(store: Store, keys: list[str]) -> bool:
    """An aggregator's item that only repeats the entry that it links to is no result. Returns whether there was one."""
    found = [entry for entry in entries.linking_to(store, keys) if entry["state"] == "live"]
    articles = {entry["key"]: entry for entry in found if not entry["foreign"]}
    writes = entries.Writes()
    repeats = [old for old in found if old["foreign"] and _repeats(old, articles.get(old["linked_key"], {}))]
    for old in repeats:
        article = articles[old["linked_key"]]
        writes.update(old, {"key": old["key"], "state": "duplicate", "duplicate_of": article["url"]})
        writes.add_feed(article, old["feeds"][0], reindex=True)
    writes.send(store)
    return bool(repeats)


def _repeats(item: EntryRecord, article: EntryRecord) -> bool:
    is_same = all(item[name] == article.get(name) for name in ("title", "text_hash"))
    return is_same and item.get("private", False) == article.get("private", False)


def _pages_to_fetch(
    store: Store, read: Iterable[EntryRecord], articles: dict[str, EntryRecord], edited: set[str]
) -> list[str]:
    """A copy on another site is fetched too, since pages know better which of the two is the original."""
    wanted = {}
    for new in read:
        key, article = new["key"], articles[new["key"]]
        if new["has_page"] and (key in edited or article["key"] == key or article["site"] != new["site"]):
            wanted[new["linked_key"] if new["foreign"] else key] = new.get("link", new["url"])
    stored = dependents.stored_pages(store, wanted)
    return [url for key, url in wanted.items() if key in edited or key not in stored]

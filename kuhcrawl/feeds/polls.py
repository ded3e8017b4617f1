"""What the answer to a poll does to its feed. The feed is written after its entries, so a crash loses none."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from email.message import Message
from typing import cast

from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import Refused
from kuhcrawl.extract.feed import read_feed
from kuhcrawl.extract.feed.entry import Feed
from kuhcrawl.feeds import duplicates, entries, tracks
from kuhcrawl.model.feeds import FeedRecord, FeedState
from kuhcrawl.policy import polling
from kuhcrawl.policy.feeds import category, speaks_for
from kuhcrawl.store import Store, changes, feeds, pings
from kuhcrawl.store.entries import make_public, rename_feed
from kuhcrawl.visit import Visit

HISTORY = 10  # A feed remembers when so many of its latest entries came.
_HEADER_LINK = re.compile(r'<([^<>]{1,2000})>((?:"(?:[^"\\]|\\.)*+"|[^",])*+)')  # A URL and its parameters (RFC 8288).


@dataclass
class Outcome:
    """What a batch of polls has brought."""

    counts: Counter[str] = field(default_factory=Counter)
    pages: list[tuple[str, Visit]] = field(default_factory=list)  # Each is to be fetched, and comes with its poll.
    with_news: set[str] = field(default_factory=set)  # The `key` of each visit that brought or changed an entry.
    to_compare: set[str] = field(default_factory=set)  # Feeds that may have begun or ceased to repeat another.


def record(store: Store, visits: Sequence[Visit]) -> Outcome:
    """Store these polls. A task's `data["poll"]` tells it from the other polls of its feed."""
    outcome = Outcome()
    updates: dict[str, FeedRecord] = {}
    changed_sites: set[str] = set()
    stopped_working: list[str] = []
    pinged_pages: list[str] = []
    keys = [asked_key(visit) for visit in visits]
    known = feeds.find(store, keys)
    pinged = pings.waiting_among(store, keys)
    for key, visit in zip(keys, visits, strict=True):
        if (feed := known.get(key)) is None or feed["state"] == "removed":
            continue
        if (last := feed.get("last_read")) and last["poll"] == visit.task.data["poll"]:
            # This very poll was saved by a worker that died before it could queue the pages.
            outcome.pages += ((url, visit) for url in last["pages"])
        feed, change = _read_answer(store, feed, visit, outcome)
        if feed.get("private") and not visit.private and change["state"] in ("live", "duplicate") and not visit.error:
            change["private"] = False
            make_public(store, feed | change)
        after = feed | change | {"polled_at": visit.fetched_at}
        after |= polling.schedule(after, now())
        updates.setdefault(feed["_id"], {}).update(_difference(feed, after))
        if key in pinged:  # The poll before this one may have read the ping's posts already.
            pinged_pages += _last_pages(feed) + _last_pages(after)
        if (after["fresh"], after["site"]) != (feed["fresh"], feed["site"]):
            changed_sites |= {feed["site"], after["site"]}
        if feed["state"] == "live" and after["state"] != "live":
            stopped_working.append(feed["url"])
    changes.hurry(store, [urls.key(url) for url in pinged_pages])
    feeds.update(store, updates)
    feeds.revive_duplicates(store, stopped_working)
    changed_sites |= duplicates.compare(store, outcome.to_compare)
    tracks.reassign(store, changed_sites)
    return outcome


def record_push(store: Store, feed: FeedRecord, body: bytes, content_type: str) -> list[str]:
    """Store the entries that a hub delivers, and return their pages. Raises Refused if they are no feed."""
    saved = entries.save(store, feed, read_feed(body, feed["url"], content_type))
    changes.hurry(store, list(map(urls.key, saved.pages)))
    if change := _history(feed, saved):
        change["fresh"] = polling.is_fresh(feed | change, now())
        feeds.update(store, {feed["_id"]: change})
        tracks.reassign(store, [feed["site"]])
    return saved.pages


def asked_key(visit: Visit) -> str:
    """The key that was asked for, before any redirect."""
    return urls.key(visit.task.origin) if visit.task.origin else visit.key


def _last_pages(feed: FeedRecord) -> list[str]:
    last = feed.get("last_read")
    return last["pages"] if last else []


def _difference(before: FeedRecord, after: FeedRecord) -> FeedRecord:
    return cast("FeedRecord", {name: value for name, value in after.items() if before.get(name) != value})


def _read_answer(store: Store, feed: FeedRecord, visit: Visit, outcome: Outcome) -> tuple[FeedRecord, FeedRecord]:
    """The feed, which may have moved, and the changes to it."""
    working: FeedRecord = {"state": "duplicate" if feed.get("duplicate_of") else "live", "failures": 0, "error": None}
    unchanged = working | {"quiet_polls": feed["quiet_polls"] + 1, "not_modified": 0}
    if visit.error == "redirect_known":  # The run polls the target by itself.
        _move(store, feed, visit)
        return feed, working | {"state": "duplicate", "duplicate_of": visit.url}
    if visit.status == 304 and feed.get("body_hash"):
        outcome.counts["feeds/not_modified"] += 1
        return _move(store, feed, visit), unchanged | {"not_modified": feed.get("not_modified", 0) + 1}
    if visit.error == "robots":
        return feed, _failure(feed, "forbidden", visit, outcome)
    if not visit.ok:
        return feed, _failure(feed, "gone" if visit.status == 410 else "failing", visit, outcome)
    if (body_hash := xxh3_64_hexdigest(visit.body)) == feed.get("body_hash"):
        outcome.counts["feeds/unchanged"] += 1
        return _move(store, feed, visit), unchanged | polling.validators(visit.headers, feed, False, now())
    try:
        content = _read_new_items(feed, visit)
    except Refused as refusal:
        if refusal.reason == "large_feed":
            return feed, _failure(feed, "failing", visit, outcome) | {"error": refusal.reason}
        return feed, _failure(feed, "not_a_feed", visit, outcome) | {"etag": None, "modified": None, "body_hash": None}
    moved = _move(store, feed, visit)
    if moved.get("items") != feed.get("items"):  # It has joined a feed that knows other items.
        content = _read_new_items(moved, visit)
    return moved, unchanged | {"body_hash": body_hash} | _save_content(store, moved, content, visit, outcome)


def _read_new_items(feed: FeedRecord, visit: Visit) -> Feed:
    return read_feed(visit.body, visit.url, visit.headers.get("content-type", ""), known=feed.get("items", ()))


def _failure(feed: FeedRecord, state: FeedState, visit: Visit, outcome: Outcome) -> FeedRecord:
    outcome.counts[f"feeds/{state}"] += 1
    error = state if state == "not_a_feed" else visit.error or f"http_{visit.status}"
    return {"state": state, "error": error, "failures": feed["failures"] + 1}


def _save_content(store: Store, feed: FeedRecord, content: Feed, visit: Visit, outcome: Outcome) -> FeedRecord:
    change = _description(feed, content, visit) | _hub(feed, content, visit)
    change["private"] = visit.private
    saved = entries.save(store, feed | change, content)
    outcome.counts.update({"feeds/read": 1, "entries/new": saved.inserted, "entries/updated": saved.updated})
    outcome.counts += Counter(cut=saved.cut)
    outcome.pages += ((url, visit) for url in saved.pages)
    if saved.news or saved.updated:
        outcome.with_news.add(visit.key)
    if saved.shared or feed.get("duplicate_of"):
        outcome.to_compare.add(feed["_id"])
    change |= polling.validators(visit.headers, feed, bool(saved.news), now())
    change["last_read"] = {"poll": visit.task.data["poll"], "pages": saved.pages}
    return change | _history(feed, saved) | {"items": saved.items, "oldest": saved.oldest}


def _history(feed: FeedRecord, saved: entries.Saved) -> FeedRecord:
    """What turns up between two polls is news now, whatever date it bears."""
    times = [max(at, feed["polled_at"]) for at in saved.news] if "items" in feed else saved.news
    if not times:
        return {}
    return {"quiet_polls": 0, "history": sorted([*feed["history"], *times])[-HISTORY:]}


def _description(feed: FeedRecord, content: Feed, visit: Visit) -> FeedRecord:
    """What the feed says of itself."""
    change: FeedRecord = {
        "title": content.title or feed["title"],
        "format": content.format,
        "encoding": content.encoding,
        "language": content.language,
        "home": content.home,
        "generator": content.generator,
        "served_from": visit.url,
    }
    if content.entries or "items" not in feed:
        links = [entry.url for entry in content.entries if entry.url]
        change["category"] = category(feed["url"], change["title"], content.generator, links)
    if content.home and speaks_for(feed | change, content.home):
        change["site"] = urls.site(content.home)  # A feed service hosts it for the site that announces it.
    return change


def _hub(feed: FeedRecord, content: Feed, visit: Visit) -> FeedRecord:
    """The WebSub fields, if they have changed. The `Link` header goes before the feed's own links."""
    header = _header_links(visit)
    hub = header.get("hub") or content.hub
    topic = (header.get("self") or content.self_url or feed["url"]) if hub else None
    if (hub, topic) == (feed.get("hub"), feed.get("topic")):
        return {}
    return {"hub": hub, "topic": topic, "subscribe_at": now() if hub else None}


def _header_links(visit: Visit) -> dict[str, str | None]:
    """The first link of each relation in the `Link` header."""
    links: dict[str, str | None] = {}
    for url, parameters in _HEADER_LINK.findall(visit.headers.get("link", "")[:20_000]):
        parsed = Message()
        parsed["link"] = f"url{parameters}"
        for relation in str(parsed.get_param("rel", "", header="link")).strip("'").lower().split():
            links.setdefault(relation, urls.resolve(url, visit.url))
    return links


def _move(store: Store, feed: FeedRecord, visit: Visit) -> FeedRecord:
    """After permanent redirects the feed goes by its new URL, and joins any feed that is already there."""
    if not (visit.task.origin and visit.task.permanent) or visit.url == feed["url"]:
        return feed
    rename_feed(store, feed, visit.url)
    feeds.rename_original(store, feed["url"], visit.url)
    if visit.key == feed["_id"]:
        feeds.update(store, {visit.key: {"url": visit.url}})
        return feed | {"url": visit.url}
    moved = feed | {"_id": visit.key, "url": visit.url, "site": urls.site(visit.url), "hub": None, "body_hash": None}
    feeds.insert(store, [moved])
    heir = duplicates.merge(store, feed, into=visit.key)
    tracks.reassign(store, {feed["site"], moved["site"]})
    return heir or moved

"""Turns the items of a feed into the entries that would be stored for them: their addresses, hashes and languages."""

from collections import Counter

from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.extract.feed.entry import Entry, Feed
from kuhcrawl.extract.language import detect_language
from kuhcrawl.model.feeds import EntryRecord, FeedRecord
from kuhcrawl.policy.feed_secrets import gives_away
from kuhcrawl.policy.feeds import is_comment

MAX_URL = 2000
TELLING_LENGTH = 100  # From this many characters on, two equal texts are no coincidence.


def as_records(feed: FeedRecord, content: Feed, unchanged: list[str]) -> dict[str, EntryRecord]:
    """The entries by their items' fingerprints. `unchanged` are the `_id`s of those that were not read again."""
    distinct = {(entry.url, entry.title) for entry in content.entries if entry.url}
    items_per_page = Counter([*(urls.key(url) for url, _ in distinct), *map(urls.without_anchor, unchanged)])
    records = {}
    for entry in content.entries:
        url = _address(entry, feed, content, items_per_page)
        if feed.get("secret") and any(gives_away(feed[name], url) for name in ("url", "served_from")):
            url = f"{urls.origin(feed['url'])}/#{url.partition('#')[2] or _hash(url)}"
        if len(url) <= MAX_URL and (entry.url or entry.title or entry.text):
            records[entry.fingerprint] = _record(entry, url, feed)
    return records


def _address(entry: Entry, feed: FeedRecord, content: Feed, items_per_page: Counter[str]) -> str:
    """An entry has an anchor only where it is a part of its page, so that it never merges with the whole."""
    url = entry.url or entry.enclosure or content.home or feed["url"]
    page, key = urls.without_anchor(url), urls.key(url)
    is_part = feed["category"] == "comments" or not (entry.url or entry.enclosure)
    is_episode = bool(entry.enclosure and content.home and key == urls.key(content.home))
    shares_page = bool(entry.url) and (items_per_page[key] > 1 or is_episode)
    has_anchor = entry.url and len(url) > len(page) + 1
    if has_anchor and (is_part or shares_page or is_comment(url)):
        return url
    if is_part:
        return f"{page}#{_hash(entry.guid or entry.title or entry.text)}"
    if shares_page:  # Feeds that give all items one link often give them one guid too, so the title counts as well.
        return f"{page}#{_hash(f'{entry.guid} {entry.title}')}"
    return page


def _record(entry: Entry, url: str, feed: FeedRecord) -> EntryRecord:
    record: EntryRecord = {
        "title": entry.title,
        "summary": entry.summary,
        "text": entry.text,
        "author": entry.author,
        "tags": entry.tags,
        "language": entry.language,
        "published": entry.published,
        "partner": entry.partner,
        "places": [place.document() for place in entry.places],
    }
    key, site, feed_site = urls.key(url, keep_fragment=True), urls.site(url), urls.site(feed["served_from"])
    record |= {
        "digest": _hash(repr(record) + str(entry.min_age or "") + "".join(entry.pictures)),
        "min_age": entry.min_age,
        "pictures": [picture for picture in entry.pictures if len(picture) <= MAX_URL],
        "_id": key,
        "key": key,
        "url": url,
        "site": site,
        "guid": entry.guid,
        "category": feed["category"],
        "foreign": site != feed_site,  # A feed speaks only for the site that serves it.
        "has_page": bool(entry.url) and urls.without_anchor(url) == url,
        "private": feed.get("private", False),
        "length": len(entry.text),
        "text_hash": _hash(entry.text),
        "language": _language(entry),
        "published": entry.published and min(entry.published, now()),  # A date in the future would stay on top.
    }
    if record["foreign"]:
        record["via"] = feed_site
    if len(entry.text) >= TELLING_LENGTH:
        record["content_hash"] = _hash(f"{entry.title}\n{entry.text}".casefold())
    return record


def _language(entry: Entry) -> str | None:
    """Many feeds declare their software's default language, so a text that is long enough speaks for itself."""
    if entry.language and len(entry.text) < 200:
        return entry.language
    return detect_language(f"{entry.title} {entry.text[:1000]}", entry.language)


def _hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())

"""Turns the items of a feed into the entries that would be stored for them: their addresses, hashes and languages."""

from collections import Counter

from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.extract.feed.entry import Entry, Feed
from kuhcrawl.extract.language import detect_language
from kuhcrawl.model.feeds import EntryRecord, FeedRecord
from kuhcrawl.policy.feed_secrets import gives_away
from kuhcrawl.policy.feeds import home_of, is_comment, page_of_part, speaks_for

MAX_URL = 2000
TELLING_LENGTH = 100  # From this many characters on, two equal texts are no coincidence.


def as_records(feed: FeedRecord, content: Feed, unchanged: list[str]) -> dict[str, EntryRecord]:
    """The entries by their items' fingerprints. `unchanged` are the `_id`s of those that were not read again."""
    feed = feed | {"home": content.home}
    distinct = {(entry.url, entry.title) for entry in content.entries if entry.url}
    items_per_page = Counter([*(urls.key(url) for url, _ in distinct), *map(urls.without_anchor, unchanged)])
    guids = Counter(entry.guid for entry in content.entries)
    records = {}
    for entry in content.entries:
        link = _address(entry, feed, items_per_page)
        url = link if speaks_for(feed, link) else _own_address(entry, feed, guids)
        if feed.get("secret") and any(gives_away(feed[name], url) for name in ("url", "served_from")):
            link = url = f"{urls.origin(feed['url'])}/#{url.partition('#')[2] or _hash(url)}"
        if max(len(url), len(link)) <= MAX_URL and (entry.url or entry.title or entry.text):
            records[entry.fingerprint] = _record(entry, feed, is_own=link == url) | _place(entry, feed, url, link)
    return records


def at(url: str) -> EntryRecord:
    """The fields of an entry that follow from its address."""
    fields = EntryRecord(key=urls.key(url, keep_fragment=True), url=url, site=urls.site(url))
    if page := page_of_part(url):
        fields["part_of"] = page
    return fields


def _place(entry: Entry, feed: FeedRecord, url: str, link: str) -> EntryRecord:
    """Where an item is a result. `link` is the address that it would have if the feed spoke for that site."""
    fields = at(url) | EntryRecord(foreign=link != url, has_page=bool(entry.url) and urls.without_anchor(link) == link)
    fields["_id"] = fields["key"]
    if not entry.url:
        fields["part_of"] = urls.key(home_of(feed))
    if fields["foreign"]:
        fields |= EntryRecord(link=link, linked_key=urls.key(link))
        # A feed service that no page has vouched for has nothing of its own to show: the page will.
        if fields["has_page"] and urls.site(link) == urls.site(feed.get("home") or url):
            fields |= EntryRecord(state="duplicate", duplicate_of=link)
    return fields


def _own_address(entry: Entry, feed: FeedRecord, guids: Counter[str | None]) -> str:
    """An item about another site is a result of the feed's own: under its permalink, or as a part of the home page."""
    home, guid = home_of(feed), entry.guid if guids[entry.guid] == 1 else None
    permalink = urls.resolve(guid or "", keep_fragment=True)
    if permalink and speaks_for(feed, permalink) and urls.key(permalink, keep_fragment=True) != urls.key(home):
        return permalink
    return f"{home}#{_hash(f'{entry.url or entry.enclosure} {guid or entry.title}')}"


def _address(entry: Entry, feed: FeedRecord, items_per_page: Counter[str]) -> str:
    """An entry has an anchor only where it is a part of its page, so that it never merges with the whole."""
    url = entry.url or entry.enclosure or home_of(feed)
    page, key = urls.without_anchor(url), urls.key(url)
    is_part = feed["category"] == "comments" or not (entry.url or entry.enclosure)
    is_episode = bool(entry.enclosure and (home := feed.get("home")) and key == urls.key(home))
    shares_page = bool(entry.url) and (items_per_page[key] > 1 or is_episode)
    has_anchor = entry.url and len(url) > len(page) + 1
    if has_anchor and (is_part or shares_page or is_comment(url)):
        return url
    if is_part:
        return f"{page}#{_hash(entry.guid or entry.title or entry.text)}"
    if shares_page:  # Feeds that give all items one link often give them one guid too, so the title counts as well.
        return f"{page}#{_hash(f'{entry.guid} {entry.title}')}"
    return page


def _record(entry: Entry, feed: FeedRecord, is_own: bool) -> EntryRecord:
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
    record |= {
        "digest": _hash(repr(record) + str(entry.min_age or "") + "".join([*entry.pictures, *entry.links])),
        "min_age": entry.min_age,
        "pictures": [picture for picture in entry.pictures if len(picture) <= MAX_URL],
        "links": [link for link in entry.links if len(link) <= MAX_URL],
        "guid": entry.guid,
        "category": feed["category"],
        "private": feed.get("private", False),
        "length": len(entry.text),
        "text_hash": _hash(entry.text),
        "language": _language(entry),
        "published": entry.published and min(entry.published, now()),  # A date in the future would stay on top.
    }
    if is_own and len(entry.text) >= TELLING_LENGTH:
        record["content_hash"] = _hash(f"{entry.title}\n{entry.text}".casefold())
    return record


def _language(entry: Entry) -> str | None:
    """Many feeds declare their software's default language, so a text that is long enough speaks for itself."""
    if entry.language and len(entry.text) < 200:
        return entry.language
    return detect_language(f"{entry.title} {entry.text[:1000]}", entry.language)


def _hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())

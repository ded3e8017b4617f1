"""JSON Feed 1.0 and 1.1, which feedparser does not read. A value of the wrong type counts as missing."""

import json
from collections.abc import Container
from typing import Any

from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.errors import Refused
from kuhcrawl.extract.dates import parse_date
from kuhcrawl.extract.feed.entry import MAX_TEXT, Entry, Feed, distinct_tags, language_code, links_in, newest, plain
from kuhcrawl.model import Document


def read_json_feed(text: str, encoding: str, url: str, known: Container[str]) -> Feed:
    try:
        root = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        root = None
    if not isinstance(root, dict) or "jsonfeed.org" not in _text(root, "version"):
        raise Refused("not_a_feed", "This is not a JSON Feed.")
    feed = Feed("json", encoding, plain(_text(root, "title")), author=_author(root))
    feed.home, feed.self_url = _link(root, "home_page_url", url), _link(root, "feed_url", url)
    feed.language = language_code(_text(root, "language"))
    hubs = (hub for hub in _list(root, "hubs", dict) if _text(hub, "type").lower() == "websub")
    feed.hub = _link(next(hubs, {}), "url", url)
    for item in newest(_list(root, "items", dict), lambda item: _text(item, "date_published")):
        feed.fingerprints.append(fingerprint := xxh3_64_hexdigest(ascii(item).encode()))
        if fingerprint not in known:
            feed.entries.append(_entry(item, feed, url, fingerprint))
    return feed


def _entry(item: Document, feed: Feed, base: str, fingerprint: str) -> Entry:
    text = plain(_text(item, "content_html"), MAX_TEXT, markup=True) or plain(_text(item, "content_text"), MAX_TEXT)
    summary, guid = plain(_text(item, "summary")), plain(_text(item, "id"))
    updated = parse_date(_text(item, "date_modified"))
    return Entry(
        url=_link(item, "url", base) or _link(item, "external_url", base) or urls.resolve(guid, keep_fragment=True),
        guid=guid or None,
        title=plain(_text(item, "title")),
        summary=summary or text[:1000],
        text=text or summary,
        author=_author(item) or feed.author,
        tags=distinct_tags(_list(item, "tags", str)),
        links=links_in(_text(item, "content_html"), _link(item, "url", base) or base),
        language=language_code(_text(item, "language")) or feed.language,
        published=parse_date(_text(item, "date_published")) or updated,
        updated=updated,
        enclosure=_link(next(iter(_list(item, "attachments", dict)), {}), "url", base),
        pictures=[url for name in ("image", "banner_image") if (url := _link(item, name, base))],
        fingerprint=fingerprint,
    )


def _author(owner: Document) -> str | None:
    people = _list(owner, "authors", dict) or _list(owner, "author", dict)
    return (
        plain(", ".join(filter(None, (_text(person, "name") for person in people))) or _text(owner, "author")) or None
    )


def _link(owner: Document, name: str, base: str) -> str | None:
    reference = plain(_text(owner, name), 8000)
    return urls.resolve(reference, base or None, keep_fragment=True) if reference else None


def _text(owner: Document, name: str) -> str:
    return str(value) if isinstance(value := owner.get(name), str | int) else ""


def _list(owner: Document, name: str, kind: type) -> list[Any]:
    value = owner.get(name)
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, kind)]

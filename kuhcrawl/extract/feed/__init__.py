"""RSS and Atom. lxml mends the document and reads places and partner fields; feedparser reads the rest."""

import io
import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import feedparser
from lxml import etree
from w3lib.encoding import resolve_encoding
from xxhash import xxh3_64_hexdigest

from kuhcrawl import charset, urls
from kuhcrawl.errors import Refused
from kuhcrawl.extract import age_labels, xml
from kuhcrawl.extract.dates import parse_date
from kuhcrawl.extract.feed.entry import (
    MAX_PICTURES,
    MAX_TEXT,
    Entry,
    Feed,
    distinct_tags,
    language_code,
    links_in,
    newest,
    plain,
)
from kuhcrawl.extract.feed.jsonfeed import read_json_feed
from kuhcrawl.extract.feed.pruning import prune
from kuhcrawl.extract.page.geo import make_place
from kuhcrawl.model import Document
from kuhcrawl.model.extracted import Place

MAX_ELEMENTS = 250_000

_FORMATS = {"rss": "rss", "channel": "rss", "rdf": "rdf", "feed": "atom"}
_PARTNER_NAMESPACES = {"www.blinde-kuh.de/schnittstellen.html": "bk", "purl.org/dc/elements/1.1/": "dc"}
_GEO = ("point", "where", "lat", "long", "lon", "latitude", "longitude", "line", "polygon", "box", "featurename")
_DATES = ("pubdate", "published", "issued", "date", "updated", "modified")
_IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif)(?:\?|$)", re.IGNORECASE)
_MAIL_AND_NAME = re.compile(r"\S+@\S+ \((.+)\)|(.+?) [(<]\S+@\S+[)>]")


def is_feed(body: bytes) -> bool:
    """By content alone, since the MIME type cannot be trusted."""
    if (head := xml.head(body)).startswith("{"):
        return "jsonfeed.org" in head or b"jsonfeed.org" in body[-1000:]
    root = xml.root_name_in(head)
    return root in _FORMATS and (root != "rdf" or re.search(r"<(\w+:)?(channel|item)\b", head) is not None)


def read_feed(body: bytes, url: str, content_type: str = "", known: Container[str] = ()) -> Feed:
    """Items whose fingerprint is in `known` are not read again. Raises Refused: not_a_feed or large_feed."""
    if not is_feed(body):
        raise Refused("not_a_feed", "This is not a feed: neither RSS, Atom nor JSON Feed.")
    text, codec = charset.decode(body, content_type)
    encoding = _encoding_label(codec, content_type, text)
    if text.lstrip().startswith("{"):
        return read_json_feed(text, encoding, url, known)
    if xml.has_more_elements(text, MAX_ELEMENTS):
        raise Refused("large_feed", f"This feed has more than {MAX_ELEMENTS:,} elements. Let it hold fewer entries.")
    root = xml.parse(text)
    feed, items = Feed(_FORMATS.get(xml.name(root), "rss"), encoding), []
    channels = [root, *(child for child in root if xml.name(child) == "channel")]
    feed_age = age_labels.strictest(map(age_labels.of_feed_element, channels))
    held = _items(root)
    wanted = set(newest(held, _written_date))
    for item in held:
        if item in wanted:
            # The feed's age label is a part of each fingerprint, so that a new label reaches the known items too.
            source = etree.tostring(item, encoding="utf-8", with_tail=False)
            fingerprint = xxh3_64_hexdigest(source, seed=feed_age or 0)
            feed.fingerprints.append(fingerprint)
        if item not in wanted or fingerprint in known:
            item.getparent().remove(item)
        else:
            items.append(Entry(fingerprint=fingerprint, places=_take_places(item), partner=_partner_fields(item)))
            items[-1].min_age = age_labels.strictest([feed_age, age_labels.of_feed_element(item)])
            prune(item)
            etree.SubElement(item, "kuhcrawlposition").text = str(len(items) - 1)
    for channel in channels:
        prune(channel)
    parsed = _run_feedparser(root, url)
    _read_head(feed, parsed.feed, url)
    for found in parsed.entries:
        if (position := found.get("kuhcrawlposition", "")).isdecimal() and int(position) < len(items):
            feed.entries.append(_read_entry(items[int(position)], found, feed, url))
    return feed


def feed_fields(feed: Feed) -> Document:
    """What `inspect` prints."""
    fields = asdict(feed)
    del fields["fingerprints"]
    for entry, shown in zip(feed.entries, fields["entries"], strict=True):
        shown["places"] = [place.document() for place in entry.places]
        del shown["fingerprint"]
    return fields


def _items(root: xml.Element) -> list[xml.Element]:
    parents = [root, *(child for child in root if xml.name(child) in ("channel", "items"))]
    return [child for parent in parents for child in parent if xml.name(child) in ("item", "entry")]


def _written_date(item: xml.Element) -> str:
    dates = {xml.name(child): child.text for child in item[:100] if xml.name(child) in _DATES}
    return next(filter(None, map(dates.get, _DATES)), "")


def _run_feedparser(root: xml.Element, url: str) -> Any:
    document = etree.tostring(root, encoding="utf-8")
    # With a base URL, feedparser joins it anew at every element.
    headers = {"content-type": "application/xml; charset=utf-8", "content-location": url * (b"xml:base" in document)}
    try:
        stream = io.BytesIO(document)  # Bytes would be opened as a file or a URL if they looked like one.
        return feedparser.parse(stream, response_headers=headers, sanitize_html=False, resolve_relative_uris=False)
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError, OverflowError) as error:
        raise Refused("not_a_feed", f"This feed is too damaged to read ({error!r}).") from None


def _read_head(feed: Feed, head: Any, base: str) -> None:
    links = {link.get("rel"): _resolve(link.get("href"), base) for link in reversed(head.get("links", ()))}
    feed.title = _text(head.get("title_detail"), feed)
    feed.home, feed.self_url, feed.hub = _resolve(head.get("link"), base), links.get("self"), links.get("hub")
    feed.author, feed.language = _author(head), language_code(head.get("language"))
    feed.published, feed.updated = _date(head, "published"), _date(head, "updated")
    feed.generator = plain(head.get("generator", ""))


def _read_entry(entry: Entry, item: Any, feed: Feed, base: str) -> Entry:
    contents = item.get("content", ())
    entry.text = max((_text(content, feed, MAX_TEXT) for content in contents), key=len, default="")
    summary = _text(item.get("summary_detail"), feed, MAX_TEXT)
    entry.summary, entry.text = (summary or entry.text)[:1000], max(entry.text, summary, key=len)
    entry.title = _text(item.get("title_detail"), feed)
    entry.guid = plain(item.get("id") or item.get("dc_identifier", "")) or None
    link = item.get("feedburner_origlink") or item.get("link") or ""
    # feedparser takes any guid for a link, even a mere number.
    entry.url = _resolve(link, base) if "/" in link or item.get("links") else None
    parts = filter(None, [*contents, item.get("summary_detail")])
    markup = max((part.get("value", "") for part in parts if "html" in part.get("type", "")), key=len, default="")
    entry.links = links_in(markup, entry.url or base)
    entry.enclosure = next((_resolve(found.get("href"), base) for found in item.get("enclosures", ())), None)
    entry.pictures = _pictures(item, base)
    entry.author = _author(item) or (feed.author if feed.format == "atom" else None)  # RFC 4287, 4.2.1
    entry.tags = distinct_tags(tag.get("label") or tag.get("term") or "" for tag in item.get("tags", ()))
    labels = (item.get("language"), *(part.get("language") for part in (*contents, item.get("title_detail", {}))))
    entry.language = next(filter(None, map(language_code, labels)), feed.language)
    entry.updated = _date(item, "updated")
    entry.published = _date(item, "published") or _date(item, "created") or entry.updated
    return entry


def _pictures(item: Any, base: str) -> list[str]:
    """The images of Media RSS, of enclosures and of podcasts. Thumbnails go last, as many are too small."""
    media = [*item.get("media_content", ()), *item.get("enclosures", ())]
    images = [*filter(_is_image, media), item.get("image", {}), *item.get("media_thumbnail", ())]
    references = [image.get("url") or image.get("href") for image in images if isinstance(image, dict)]
    found = (_resolve(reference, base) for reference in references)
    return list(dict.fromkeys(filter(None, found)))[:MAX_PICTURES]


def _is_image(media: Any) -> bool:
    """WordPress lists the author's avatar among an entry's media."""
    url = media.get("url") or media.get("href") or ""
    kind = media.get("medium") or media.get("type")
    is_image = kind.startswith("image") if kind else bool(_IMAGE_FILE.search(url))
    return is_image and "/avatar/" not in url


def _text(detail: Any, feed: Feed, limit: int = 1000) -> str:
    if not detail or not re.search("text|html", kind := detail.get("type", "")):
        return ""
    value = detail.get("value", "")
    # RSS does not say whether a title is HTML, and publishers escape entities twice.
    markup = "html" in kind and ("<" in value or limit == MAX_TEXT)
    is_literal = feed.format == "atom" and "html" not in kind
    return plain(value if markup or is_literal else xml.unescape(value), limit, markup=markup)


def _author(owner: Any) -> str | None:
    written = plain(xml.unescape(owner.get("author") or ""), 300)
    found = _MAIL_AND_NAME.fullmatch(written)
    return (found[1] or found[2]) if found else written or None


def _date(item: Any, name: str) -> datetime | None:
    written, parsed = dict.get(item, name, ""), dict.get(item, f"{name}_parsed")
    if moment := parse_date(written):
        return moment
    # feedparser knows the rare forms of ISO 8601, but also makes a date of "31.02.2020".
    if parsed and re.fullmatch(r"[\d-]{4,7}|\d{4}-0\d\d-\d\dT.*", written):
        with suppress(ValueError):
            return datetime(*parsed[:6]).replace(tzinfo=UTC)  # noqa: DTZ001
    return None


def _resolve(reference: str | None, base: str) -> str | None:
    reference = (reference or "").strip()
    return urls.resolve(reference, base or None, keep_fragment=True) if reference else None


def _partner_fields(item: xml.Element) -> dict[str, str]:
    """Repeated elements become lines of one text."""
    fields: dict[str, str] = {}
    for child in item:
        if prefix := child.prefix:
            prefix = _PARTNER_NAMESPACES.get(child.nsmap[prefix].partition("://")[2], prefix.lower())
        if prefix in ("bk", "crawl", "dc") and len(fields) < 100 and (text := xml.text_of(child)):
            name = f"{prefix}:{xml.name(child)}".replace(".", "_")
            fields[name] = f"{fields.get(name, '')}\n{text}".strip()[:10_000]
    return fields


def _take_places(item: xml.Element) -> list[Place]:
    """GeoRSS Simple, GML and W3C points. They leave the item, since feedparser fails on odd ones."""
    elements = [child for child in item if child.prefix and xml.name(child) in _GEO]
    numbers, label = [], ""
    for element in islice((inner for outer in elements for inner in outer.iter()), 300):
        name, text = xml.name(element), (element.text or "").strip()
        if name in ("point", "pos") and text:
            numbers.append(re.split(r",?\s+", text) if re.search(r"\s", text) else text.split(","))
        elif name in ("lat", "latitude"):
            others = (other for other in element.getparent()[:200] if xml.name(other) in ("long", "lon", "longitude"))
            numbers.append([text, next((other.text or "" for other in others), "")])
        elif name == "featurename":
            label = plain(text)
    for element in elements:
        item.remove(element)
    places = filter(None, (make_place(pair[0], pair[1], label) for pair in numbers if len(pair) > 1))
    return list(dict.fromkeys(places))


def _encoding_label(codec: str, content_type: str, text: str) -> str:
    """The encoding under the name that the publisher gave it, such as iso-8859-1, or else under its usual name."""
    for label in re.findall(r"""(?:charset|encoding)=["']?([\w-]+)""", f"{content_type} {text[:200]}".lower()):
        if resolve_encoding(label) == codec and not codec.startswith("utf"):
            return str(label)
    return codec.replace("cp125", "windows-125").replace("-16-", "-16").replace("_", "-")

"""OPML, in which feed readers exchange their lists of feeds."""

import re
from collections.abc import Iterable, Iterator
from xml.sax.saxutils import quoteattr

from kuhcrawl import charset, urls
from kuhcrawl.errors import BadInput, Refused
from kuhcrawl.extract import xml
from kuhcrawl.extract.clean import clean
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.model.feeds import FeedRecord


def read_opml(body: bytes) -> tuple[list[FeedLink], list[str]]:
    """The feeds in all folders, each once, and a sentence for each unusable address. Raises Refused("not_opml")."""
    if xml.root_name(body) != "opml":
        raise Refused("not_opml", "This is not an OPML file. Export the subscriptions from the feed reader as OPML.")
    links: dict[str, FeedLink] = {}
    problems = []
    for outline in xml.parse(charset.decode(body)[0]).iter():
        given = {name.lower(): value.strip() for name, value in outline.items()}
        written = given.get("xmlurl") or (given.get("type", "").lower() in ("rss", "atom") and given.get("url"))
        if written:
            try:
                url = urls.parse_typed(re.sub(r"^feed:(//)?", "", written))
            except BadInput as error:
                problems.append(str(error))
                continue
            links.setdefault(urls.key(url), FeedLink(url, clean(given.get("title") or given.get("text", ""))[:200]))
    return list(links.values()), problems


def write_opml(feeds: Iterable[FeedRecord]) -> Iterator[str]:
    """The lines of an OPML file with these feeds."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<opml version="2.0">\n  <head><title>kuhcrawl feeds</title></head>\n  <body>\n'
    for feed in feeds:
        title = feed.get("title") or feed["url"]
        values = {"type": "rss", "text": title, "title": title, "xmlUrl": feed["url"], "htmlUrl": feed.get("home")}
        values["category"] = feed.get("category")
        attributes = (f"{name}={quoteattr(xml.legal(value))}" for name, value in values.items() if value)
        yield f"    <outline {' '.join(attributes)}/>\n"
    yield "  </body>\n</opml>\n"

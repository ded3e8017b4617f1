"""OPML, in which feed readers exchange their lists of feeds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from xml.sax.saxutils import quoteattr

from kuhcrawl import charset, urls
from kuhcrawl.errors import BadInput, Refused
from kuhcrawl.extract import xml
from kuhcrawl.extract.clean import clean
from kuhcrawl.model.coverages import MAX_COLLECTION_CHARS
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.model.feeds import FeedRecord

MAX_FOLDERS = 20  # A feed is in so many folders at most, and they are nested so deep at most.


def read_opml(body: bytes) -> tuple[list[FeedLink], list[str]]:
    """The feeds in all folders, each once, and a sentence for each unusable address. Raises Refused("not_opml")."""
    if xml.root_name(body) != "opml":
        raise Refused("not_opml", "This is not an OPML file. Export the subscriptions from the feed reader as OPML.")
    links: dict[str, FeedLink] = {}
    problems = []
    for outline in xml.parse(charset.decode(body)[0]).iter():
        if written := _address(outline):
            try:
                url = urls.parse_typed(re.sub(r"^feed:(//)?", "", written))
            except BadInput as error:
                problems.append(str(error))
                continue
            link = links.setdefault(urls.key(url), FeedLink(url, _title(outline)[:200]))
            if (path := _path(outline)) and path not in link.folders:
                links[urls.key(url)] = replace(link, folders=(*link.folders, path)[:MAX_FOLDERS])
    return list(links.values()), problems


def _attributes(outline: xml.Element) -> dict[str, str]:
    return {name.lower(): value.strip() for name, value in outline.items()}


def _address(outline: xml.Element) -> str:
    given = _attributes(outline)
    is_feed = given.get("type", "").lower() in ("rss", "atom")
    return given.get("xmlurl") or (given.get("url", "") if is_feed else "")


def _title(outline: xml.Element) -> str:
    given = _attributes(outline)
    return clean(given.get("title") or given.get("text", ""))


def _path(outline: xml.Element) -> tuple[str, ...]:
    """The names of the folders around a feed, the outermost first."""
    folders = [parent for parent in outline.iterancestors() if xml.name(parent) == "outline" and not _address(parent)]
    names = (_title(folder)[:MAX_COLLECTION_CHARS].strip() for folder in reversed(folders))
    return tuple(filter(None, names))[:MAX_FOLDERS]


def write_opml(feeds: Iterable[FeedRecord]) -> Iterator[str]:
    """The lines of an OPML file with these feeds, each in its folders."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<opml version="2.0">\n  <head><title>kuhcrawl feeds</title></head>\n  <body>\n'
    filed = []
    for feed in feeds:
        if folders := feed.get("folders"):
            filed += [(path, _outline(feed)) for path in folders]
        else:
            yield f"    {_outline(feed)}"
    yield from _nested(filed, "    ")
    yield "  </body>\n</opml>\n"


def _nested(filed: list[tuple[list[str], str]], indent: str) -> Iterator[str]:
    """`filed` has the line of each feed, with the path that is still to be gone down."""
    folders = defaultdict(list)
    for path, line in filed:
        if path:
            folders[path[0]].append((path[1:], line))
        else:
            yield indent + line
    for name, inside in sorted(folders.items()):
        quoted = quoteattr(xml.legal(name))
        yield f"{indent}<outline text={quoted} title={quoted}>\n"
        yield from _nested(inside, f"{indent}  ")
        yield f"{indent}</outline>\n"


def _outline(feed: FeedRecord) -> str:
    title = feed.get("title") or feed["url"]
    values = {"type": "rss", "text": title, "title": title, "xmlUrl": feed["url"], "htmlUrl": feed.get("home")}
    values["category"] = feed.get("category")
    attributes = (f"{name}={quoteattr(xml.legal(value))}" for name, value in values.items() if value)
    return f"<outline {' '.join(attributes)}/>\n"

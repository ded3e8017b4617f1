"""A personal feed has its password in its address. Neither that address nor a part of it may be shown."""

import re

from kuhcrawl import urls

_NAMED = re.compile(r"[?&][\w-]*(?:key|token|auth|secret|pass|pwd|sig)[\w-]*=([^&]*)", re.IGNORECASE)
_RANDOM = re.compile(r"(?<![a-z0-9])(?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{16,}", re.IGNORECASE)
_USUAL = re.compile(
    r"\b(?:feeds?|rss2?|atom|rdf|xml|json|php|html|index|default|all|latest|blogs?|news|posts?|articles?|podcasts?"
    r"|comments?|category|tags?|format|type|alt)\b|[\W_]"
)
_TOO_SHORT_FOR_A_SECRET = re.compile(r"[a-z]{0,7}\d?|\d{0,4}")
_SHORTEST_TOKEN = 4


def may_hold_secret(url: str) -> bool:
    """Nothing tells a password from a name, so only an address that is little more than the usual words is safe.

    >>> may_hold_secret("https://example.org/blog/de/feed.xml"), may_hold_secret("https://example.org/opensesame/feed")
    (False, True)
    """
    path = _path(url)
    return bool(_NAMED.search(path)) or not _TOO_SHORT_FOR_A_SECRET.fullmatch(_USUAL.sub("", path))


def gives_away(feed_url: str, url: str) -> bool:
    """Whether `url` is the feed's own address, or repeats a token that is in it."""
    tokens = _NAMED.findall(feed_url) + _RANDOM.findall(_path(feed_url))
    return urls.key(url) == urls.key(feed_url) or any(len(each) >= _SHORTEST_TOKEN and each in url for each in tokens)


def _path(url: str) -> str:
    return url[len(urls.origin(url)) :]

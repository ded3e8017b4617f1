"""What a page allows search engines to do with it, by its robots meta tags and its X-Robots-Tag header.

Where directives disagree, the strictest holds.
"""

import re
from collections.abc import Iterable, Iterator

from kuhcrawl.config import PRODUCT_TOKEN
from kuhcrawl.extract.dates import parse_date
from kuhcrawl.model.extracted import Restrictions

_PREVIEW_SIZES = ("none", "standard", "large")
_NAMES = (
    r"no(?:index|follow|snippet|imageindex|archive|cache|translate)|none|all|index|follow"
    r"|max-(?:snippet|image-preview|video-preview)|unavailable[_-]after"
)
# A date may have commas and spaces in it, so it runs up to the next directive or the next robot's name.
_TOKEN = re.compile(
    rf"unavailable[_-]after\s*:\s*(?P<date>.{{0,100}}?)(?=[,;\s]+(?:{_NAMES})\b|[,;]\s*[a-z*][\w-]*\s*:|;|$)"
    r"|(?P<limit>max-[\w-]+)\s*[:=]\s*(?P<value>[\w-]*)"
    r"|(?P<word>[\w*-]++)(?P<colon>\s*:)?"
)


def parse(lines: Iterable[str]) -> dict[str, list[str]]:
    """The directives that address kuhcrawl, with their values. Each line is one meta tag or one header line.

    >>> parse(["otherbot: nofollow", "noindex; max-snippet: 20"])
    {'noindex': [''], 'max-snippet': ['20']}
    """
    found: dict[str, list[str]] = {}
    for line in lines:
        for name, value in _for_us(line[:10_000].lower()):
            found.setdefault(name, []).append(value)
    return found


def restrictions(directives: dict[str, list[str]]) -> Restrictions:
    """The limits on how a page is shown. What is not limited is left out."""
    found = Restrictions()
    lengths = [int(value[:9]) for value in directives.get("max-snippet", ()) if value.isdecimal()]
    if "nosnippet" in directives:
        found["max_snippet"] = 0
    elif lengths:
        found["max_snippet"] = min(lengths)
    if "noarchive" in directives or "nocache" in directives:
        found["noarchive"] = True
    if "noimageindex" in directives:
        found["noimageindex"] = True
    sizes = [size for size in _PREVIEW_SIZES if size in directives.get("max-image-preview", ())]
    if sizes and sizes[0] != "large":
        found["max_image_preview"] = sizes[0]
    dates = [date for value in directives.get("unavailable_after", ()) if (date := parse_date(value))]
    if dates:
        found["unavailable_after"] = min(dates)
    return found


def header_directives(value: str) -> set[str]:
    """The names of the directives in an X-Robots-Tag header that address kuhcrawl."""
    return set(parse([value]))


def _for_us(line: str) -> Iterator[tuple[str, str]]:
    """A robot's name, as in `otherbot: noindex`, holds up to the next name or the end of the line."""
    for_us = True
    for token in _TOKEN.finditer(line):
        if token["colon"] and not re.fullmatch(_NAMES, token["word"]):
            for_us = token["word"] in (PRODUCT_TOKEN, "*", "robots")
        elif not for_us:
            continue
        elif token["date"] is not None:
            yield "unavailable_after", token["date"]
        elif token["limit"]:
            yield token["limit"], token["value"]
        elif token["word"] == "none":
            yield from (("noindex", ""), ("nofollow", ""))
        else:
            yield token["word"], ""

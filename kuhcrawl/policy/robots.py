"""What a site owner allows: robots.txt (RFC 9309, with Google's extensions) and the X-Robots-Tag header."""

import math
import re

from protego import Protego

from kuhcrawl.config import PRODUCT_TOKEN

MAX_ROBOTS_BYTES = 512 * 1024  # RFC 9309, 2.5: at least 500 KiB must be read.

_BOM = re.compile(rb"\A\xef(?:\xbb\xbf?)?")  # Google also skips one that is cut short.
_AGENT_LINE = re.compile(r"(?im)^[ \t]*user[- ]?agent(?:[ \t]*:[ \t]*|[ \t]+)([a-z_-]+|\*(?=\s|#|$))?.*$")


class Robots:
    """The rules of one robots.txt for one agent."""

    def __init__(self, body: bytes, agent: str = PRODUCT_TOKEN) -> None:
        def rename(line: re.Match[str]) -> str:
            """Protego matches names by substring; RFC 9309, 2.2.1 compares whole product tokens."""
            token = (line[1] or "").lower()
            return "User-agent: " + ("*" if token == "*" else "us" if token == agent.lower() else "them")

        body = _BOM.sub(b"", body[:MAX_ROBOTS_BYTES])
        text = body.decode("utf-16" if body[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")
        self._rules = Protego.parse(_AGENT_LINE.sub(rename, text.replace("\r", "\n")))

    def allows(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, "us"))

    @property
    def delay_seconds(self) -> float:
        delay = self._rules.crawl_delay("us") or 0
        return float(delay) if math.isfinite(delay) and delay > 0 else 0.0

    @property
    def sitemaps(self) -> list[str]:
        return list(self._rules.sitemaps)


def header_directives(value: str) -> set[str]:
    """The directives of X-Robots-Tag that address us. `googlebot: noindex` holds until the next name.

    >>> sorted(header_directives("nofollow, otherbot: noindex"))
    ['nofollow']
    """
    found: set[str] = set()
    for_us = True
    for part in value.lower().split(","):
        name, colon, rest = (piece.strip() for piece in part.partition(":"))
        if colon and re.fullmatch(r"[\w*-]+", name) and not name.startswith(("max-", "unavailable_after")):
            for_us, name = name in (PRODUCT_TOKEN, "*"), rest
        if for_us:
            found.update(("noindex", "nofollow") if name == "none" else name.split())
    return found

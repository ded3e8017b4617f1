"""Which URLs are worth a request. Each rule answers with a reason, one word that is counted and explained."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

from ada_url import idna_to_ascii

from kuhcrawl.model.formats import has_reader_for_ending
from kuhcrawl.urls import sites
from kuhcrawl.urls.keys import host, origin

MAX_URL_LENGTH = 2048
MAX_SEGMENTS = 16
MAX_PARAMETERS = 12
_NOT_HTML = re.compile(
    r"\.(?:7z|aac|apk|avi|avif|bin|bmp|bz2|css|csv|deb|dmg|docx?|eps|epub|exe|flac|flv|gif|gz|ico|ics|iso|jar|jpe?g"
    r"|m4[av]|mkv|mov|mp[34]|mpe?g|msi|od[pst]|og[agv]|opus|pdf|png|pptx?|ps|psd|rar|rpm|rtf|svg|swf|tar|tgz|tiff?"
    r"|ttf|wav|web[mp]|wm[av]|woff2?|xlsx?|xz|zip)$",
    re.IGNORECASE,
)
_ACTION = re.compile(
    r"/wp-(?:login\.php|admin/|json/)|/xmlrpc\.php|/cdn-cgi/|[?&](?:replytocom|add[-_]to[-_]cart|share)="
    r"|[?&](?:action|do)=(?:edit|delete|log(?:in|out))\b",
    re.IGNORECASE,
)
_YEAR_SEGMENT = re.compile(r"/(?:19|20)\d\d(?:/|$)")


def refusal(url: str) -> str | None:
    """Why no spider would fetch this link as a page."""
    if len(url) > MAX_URL_LENGTH:
        return "too_long"
    path, _, query = url[len(origin(url)) :].partition("?")
    if (ending := _NOT_HTML.search(path)) and not has_reader_for_ending(ending[0]):
        return "file_type"
    if _ACTION.search(url):
        return "action"
    if query.count("&") >= MAX_PARAMETERS or (path.count("/") > 2 and _loops(path)):
        return "path_trap"
    return social_refusal(url)


def social_refusal(url: str) -> str | None:
    """On a social platform only a profile's home and its feed are fetched."""
    if not sites.is_social(url) or sites.is_profile_feed(url):
        return None
    profile = sites.profile(url)
    return None if profile and profile.is_home else "not_a_profile"


def is_dated(url: str) -> bool:
    return _YEAR_SEGMENT.search(url.partition("?")[0]) is not None


def matches(patterns: Iterable[str], url: str) -> bool:
    """A pattern matches anywhere in the URL, in any letter case. As in robots.txt, `*` is anything and `$` the end."""
    return any(_matches(pattern, url) for pattern in patterns)


@dataclass(frozen=True)
class Patterns:
    """The part of the web that an operator wants."""

    tlds: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def refusal(self, url: str) -> str | None:
        if self.tlds and not host(url).rstrip(".").endswith(_endings(self.tlds)):
            return "out_of_scope"
        if matches(self.exclude, url) or (self.include and not matches(self.include, url)):
            return "excluded"
        return None


def _loops(path: str) -> bool:
    """Relative links on a server that answers every path make the same segments come round again."""
    segments = [segment for segment in path.split("/") if segment]
    if len(segments) > MAX_SEGMENTS:
        return True
    if len(set(segments)) > len(segments) - 2:
        return False
    return any(n >= (3 if len(name) > 2 and not name.isdigit() else 6) for name, n in Counter(segments).items())


def _matches(pattern: str, url: str) -> bool:
    text, position = unquote(url).lower() + "\n", 0
    for piece in unquote(pattern[:-1] + "\n" if pattern.endswith("$") else pattern).lower().split("*"):
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


@lru_cache
def _endings(tlds: tuple[str, ...]) -> tuple[str, ...]:
    return tuple("." + idna_to_ascii(tld.lstrip("*.")).decode() for tld in tlds)

"""Which publisher a URL belongs to, and what may be fetched on a social platform."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from publicsuffixlist import PSLFILE, PublicSuffixList

from kuhcrawl.urls.keys import bare, host, origin, parse_typed

_PLATFORMS = tomllib.loads(files("kuhcrawl.urls").joinpath("platforms.toml").read_text("utf-8"))
_BLOGS = frozenset(_PLATFORMS["blogs"])
_SOCIAL: dict[str, dict[str, Any]] = {name: rule for rule in _PLATFORMS["social"] for name in rule["hosts"]}


@dataclass(frozen=True)
class Profile:
    site: str
    is_home: bool  # The URL is the profile's home, not something below it.
    feed: str | None


def site(url: str) -> str:
    """The publisher: a registrable domain, a blog on a platform, or a social profile.

    >>> site("https://news.example.co.uk/a"), site("https://anna.wordpress.com/"), site("https://youtube.com/@Anna")
    ('example.co.uk', 'anna.wordpress.com', 'youtube.com/@anna')
    """
    name = _domain(url.split("/", 3)[2])
    return found.site if name in _SOCIAL and (found := profile(url)) else name


def parse_site(text: str) -> str:
    """The site that a person means by a domain or a URL."""
    return site(parse_typed(text))


def platform(site_name: str) -> str | None:
    """The blog or social platform that hosts a site."""
    name = site_name.partition("/")[0]
    if name in _SOCIAL:
        return name
    parent = name.partition(".")[2]
    return parent if parent in _BLOGS else None


def is_social(url: str) -> bool:
    return _domain(url.split("/", 3)[2]) in _SOCIAL


def is_profile_feed(url: str) -> bool:
    rule = _SOCIAL.get(_domain(url.split("/", 3)[2]), {})
    return "feed" in rule and re.match(rule["feed"], url[len(origin(url)) :]) is not None


def profile(url: str) -> Profile | None:
    """The social profile that a URL belongs to."""
    rule = _SOCIAL.get(_domain(url.split("/", 3)[2]))
    path = url[len(origin(url)) :].partition("?")[0].replace("/%40", "/@")
    match = rule and re.match(rule["profile"] + "(?=/|$)", path)
    if not rule or not match or match[1].lower() in rule.get("not", ()):
        return None
    name = match[1] if "cased" in rule and re.match(rule["cased"], match[1]) else match[1].lower()
    feeds = (found.expand(feed) for pattern, feed in rule.get("feed_of", ()) if (found := re.match(pattern, path)))
    feed = next(feeds, None)
    return Profile(f"{rule['hosts'][0]}/{name}", path[match.end() :] in ("", "/"), feed and origin(url) + feed)


@cache
def _suffix_rules() -> list[str]:
    return Path(PSLFILE).read_text("utf-8").splitlines()


@lru_cache(maxsize=2000)
def _suffixes(ending: str) -> PublicSuffixList:
    """The rules that end like this. To take in all of them would add 0.1 s to every command."""
    return PublicSuffixList([rule for rule in _suffix_rules() if rule.endswith(ending)], accept_encoded_idn=not ending)


@lru_cache(maxsize=20_000)
def _domain(authority: str) -> str:
    name = bare(host(f"http://{authority}/"))
    if not name or name[-1] == "]" or name.replace(".", "").isdigit():
        return name
    ending = "" if "xn--" in name.lower() else name.lower().rpartition(".")[2]  # The rules are not in Punycode.
    domain: str = _suffixes(ending).privatesuffix(name) or name
    if domain in _BLOGS and name != domain:
        return f"{name.removesuffix('.' + domain).rpartition('.')[2]}.{domain}"
    return domain

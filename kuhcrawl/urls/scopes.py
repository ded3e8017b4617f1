"""What an address stands for when a person blocks, approves or adds it, and whose rules hold for a key.

A scope's name is its `_id` in `sites` and in `coverages`. Like a site, a scope takes in every scheme and port.
"""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Literal, Self, cast

from kuhcrawl.model.sites import SiteRules
from kuhcrawl.urls import keys, sites

Kind = Literal["site", "platform", "hosts", "host", "folder"]

# Any other last segment is read as a folder, such as `/kids` or `/3.11`. That errs towards the narrower scope.
_FILE = re.compile(r"[^/]*\.(?:[sx]?html?|php\d?|aspx?|jsp|cfm|cgi|pdf|txt|md|xml|rss|atom|gz)$", re.IGNORECASE)
# The front page of a wiki stands for the wiki, as `index.html` does for its folder.
_WIKI_FRONT = re.compile(r"(?<![^/])(?:[^/]+(?::|%3A))?(?:Main_Page|Hauptseite|FrontPage|WebHome)$")


@dataclass(frozen=True, order=True)
class Scope:
    """A site with all its hosts, a host with those under it, one host (`www.`), or a folder on one host."""

    name: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """The scope that a person means by a domain or a URL. A file stands for its folder.

        >>> [Scope.parse(text).name for text in ("https://zoo.example/", "www.zoo.example", "zoo.example/kids/a.html")]
        ['zoo.example', 'www.zoo.example', 'zoo.example/kids/']
        """
        url = keys.parse_typed(text)
        if profile := sites.profile(url):
            return cls(profile.site)
        host, path = _split(keys.key(url))
        last = _WIKI_FRONT if _WIKI_FRONT.search(path) else _FILE
        if folder := "/".join(_segments(last.sub("", path))):
            return cls(f"{host}/{folder}/")
        is_one_host = path or keys.host(url).rstrip(".") != host
        return cls(f"www.{host}" if is_one_host else host)

    @property
    def site(self) -> str:
        return sites.site(f"http://{self.name}/")

    @property
    def kind(self) -> Kind:
        if self.name.endswith("/"):
            return "folder"
        if self.name != self.site:
            return "host" if self.name.startswith("www.") else "hosts"
        return "platform" if self.name in (sites.platform(self.name), sites.platform(f"a.{self.name}")) else "site"

    def holds(self, key: str) -> bool:
        """Whether a key, or the scope of this name, lies inside."""
        return self.name in around(key)


def around(key: str) -> list[str]:
    """The names of all scopes that hold a key, from the narrowest to the widest. A scope's name will do for a key.

    >>> around("kids.zoo.example:8080/lions/cubs.html?page=2")[1:]
    ['kids.zoo.example/lions/', 'www.kids.zoo.example', 'kids.zoo.example', 'zoo.example']
    """
    host, path = _split(key)
    site = sites.site(f"http://{host}/{path}")
    if "/" in site:  # A social profile is not divided further.
        return owners(site)
    segments = _segments(path)
    names = [f"{host}/{'/'.join(segments[:depth])}/" for depth in range(len(segments), 0, -1)]
    if "/" in key or key.startswith("www."):
        names.append(f"www.{host}")
    while host.endswith(f".{site}"):
        names.append(host)
        host = host.partition(".")[2]
    return [*names, *owners(site)]


def owners(key: str) -> list[str]:
    """The site of a key and any platform that hosts it. Each scope around the key is one of them, or `within` one."""
    site = sites.site(f"http://{key}/")
    platform = sites.platform(site)
    return [site, platform] if platform and platform != site else [site]


def narrowest(names: Container[str], key: str) -> str | None:
    """The narrowest of these scopes that holds the key."""
    return next((name for name in around(key) if name in names), None)


@dataclass(frozen=True)
class Rules:
    """The stored rules of some scopes, by name. For each rule, the narrowest scope that has it decides."""

    by_scope: Mapping[str, SiteRules]

    def at(self, key: str) -> SiteRules:
        """The rules that hold for a key, or for the scope of this name."""
        found: dict[str, object] = {}
        for name in reversed(around(key)) if self.by_scope else ():
            found |= self.by_scope.get(name, {})
        return cast(SiteRules, found)

    def scope_of(self, rule: str, key: str) -> str | None:
        """The name of the scope that decides this rule for the key."""
        return narrowest({name for name, rules in self.by_scope.items() if rule in rules}, key)


def _split(key: str) -> tuple[str, str]:
    """The host without `www.` and port, and the path without its first slash."""
    authority, _, rest = key.partition("/")
    return keys.bare(keys.host(f"http://{authority}/")), rest.partition("?")[0].partition("#")[0]


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment]

"""URLs, their keys, their sites and their scopes. No I/O."""

from kuhcrawl.urls.keys import host, key, origin, parse_typed, resolve, without_anchor
from kuhcrawl.urls.scopes import Scope
from kuhcrawl.urls.sites import parse_site, site

__all__ = ["Scope", "host", "key", "origin", "parse_site", "parse_typed", "resolve", "site", "without_anchor"]

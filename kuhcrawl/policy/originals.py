"""Which of the copies of one text is the best to show."""

import re
from collections.abc import Sequence

from kuhcrawl import urls
from kuhcrawl.model.pages import PageRecord

# A folder such as `/pt-br/`, a host such as `de.example.org`, an ending such as `.html.fr`, or `?lang=de`.
_LANGUAGE = re.compile(
    r"(?:^(?=[^./]+\.[^/]+\.)|/(?=[^/]+/)|\.html\.|[?&](?:lang|language|hl)=)([a-z]{2})(?:[-_][a-z]{2,4})?(?=[./&]|$)",
    re.IGNORECASE,
)
_VERSION = re.compile(r"/(?:v|version-?)?(\d{1,2}|\d+(?:\.(?:\d+|x))+|stable|current|latest|dev|devel|nightly)(?=/)")
_NAMED_VERSIONS = {"stable": 3, "current": 3, "latest": 2, "dev": 0, "devel": 0, "nightly": 0}  # Numbers have 1.


def best_first(members: Sequence[PageRecord]) -> list[PageRecord]:
    """The canonical one, then the one in its own language's folder, the newest version, and the shorter address.

    That order holds within a site. The site that had the text first goes before all others, unless it names one of
    their pages as canonical. Otherwise a stranger could take a result by copying it to a short address.
    """
    members = sorted(members, key=lambda page: (page.get("joined") or 0, page["_id"]))
    sites = list(dict.fromkeys(page["site"] for page in members))
    named = {(page["site"], urls.key(canonical)) for page in members if (canonical := page.get("canonical"))}
    versions = {page["_id"]: _version(page["_id"]) for page in members}
    newest_first = sorted(set(filter(None, versions.values())), reverse=True)

    def rank(page: PageRecord) -> tuple[bool, int, bool, int, int, int]:
        key, site = page["_id"], page["site"]
        version = versions[key]
        is_given_away = site != sites[0] and (sites[0], key) in named
        behind = newest_first.index(version) if version else 0
        return not is_given_away, sites.index(site), (site, key) not in named, _misfit(page), behind, len(key)

    return sorted(members, key=rank)


def _misfit(page: PageRecord) -> int:
    """0 if the address names the language of the text, 1 if it names none, and 2 if it names another."""
    named = [code.lower() for code in _LANGUAGE.findall(page["_id"])]
    if page.get("language") in named:
        return 0
    return 2 if named and page.get("language") else 1


def _version(key: str) -> tuple[int, ...] | None:
    """
    >>> _version("docs.example/3.9/tutorial/") < _version("docs.example/3.11/") < _version("docs.example/stable/")
    True
    """
    found = _VERSION.search(key)
    if not found:
        return None
    return _NAMED_VERSIONS.get(found[1], 1), *map(int, re.findall(r"\d+", found[1]))

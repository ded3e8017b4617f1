"""Endless sequences of URLs. A link's `chain` counts the steps in a row that led to more of the same."""

import re
from collections import Counter
from collections.abc import Mapping

from kuhcrawl.urls import origin

MAX_CHAIN = 12
FUTURE_YEARS = 2

_DIGITS = re.compile(r"\d+")
_VALUE = re.compile(r"=[^&]*")
_YEAR = re.compile(r"(?<![\da-z%])((?:19|2[01])\d\d)(?:[01]\d(?:[0-3]\d)?)?(?![\da-z])", re.IGNORECASE)
_SLUG = re.compile(r"[a-z]{2,}[-_][a-z]{2,}|/(?!(?:index|day|week|month|year|page)\b)[a-z]{4,}", re.IGNORECASE)


def step(source: str, target: str, chain: int, *, stale: bool, this_year: int) -> tuple[int, str | None]:
    """The chain of a link from `source` to `target`, and the reason to refuse it. `stale`: the source was a copy."""
    if origin(source) != origin(target):
        return 0, None
    here = _calendar(source)
    there = here and _calendar(target)
    if here and there and here[0] == there[0] and abs(here[1] - there[1]) <= 1:
        endless = chain >= MAX_CHAIN or (chain >= 2 and there[1] > this_year + FUTURE_YEARS)
        return chain + 1, "calendar_trap" if endless else None
    if stale and _DIGITS.sub("0", source) == _DIGITS.sub("0", target):
        return chain + 1, "repeating_trap" if chain >= MAX_CHAIN else None
    return 0, None


def query_shape(key: str) -> str:
    """The key without the values of its parameters."""
    return _VALUE.sub("", key) if "?" in key else key


def repeating_shapes(states: Mapping[str, str]) -> set[str]:
    """The shapes under which a site keeps serving the same page. `states` are those of its pages, by key."""
    pages = Counter((query_shape(key), state) for key, state in states.items() if "?" in key)
    copies = {shape: n for (shape, state), n in pages.items() if state == "duplicate"}
    return {shape for shape, n in copies.items() if n >= MAX_CHAIN * max(1, pages[shape, "live"])}


def _calendar(url: str) -> tuple[str, int] | None:
    """What stands before the year, and the year, in a URL that names a date and no article."""
    path = url[len(origin(url)) :]
    year = _YEAR.search(path)
    if not year or ("?" not in path[: year.start()] and _SLUG.search(path[year.end() :].partition("?")[0])):
        return None
    return _DIGITS.sub("0", path[: year.start()].partition("?")[0]), int(year[1])

"""Who is looking, and so what may be shown. Every door asks an `Audience`, and tests for nothing itself."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

from xxhash import xxh3_64_hexdigest

from kuhcrawl.config import Config
from kuhcrawl.search.conditions import Between, Condition, Near, NoneOf, OneOf, all_of, any_of
from kuhcrawl.search.request import open_languages

# The limits: each keeps a result from some audiences.
UNAPPROVED = "unapproved"
HELD = "held"
PRIVATE = "private"

HELD_FOR = ("changed", "words", "label", "editor")  # The reasons for which a result can be held back from children.
UNFILTERED = ""  # It stands for the site or the collection of a search that names none.
EVER = 10**12  # In seconds, this lies before and after every date.


@dataclass(frozen=True)
class Audience:
    approved_only: bool = False
    children: bool = False
    signed_in: bool = False  # The command line, a session or a token. Only these see what was fetched with a login.
    languages: tuple[str, ...] = ()  # It is empty if all are open.

    @classmethod
    def of(cls, config: Config, signed_in: bool = False) -> Self:
        return cls(config.admission == "approved", config.child_safe, signed_in, tuple(open_languages(config)))

    @property
    def allowed_limits(self) -> frozenset[str]:
        allowed = {UNAPPROVED: not self.approved_only, HELD: not self.children, PRIVATE: self.signed_in}
        return frozenset(limit for limit in allowed if allowed[limit])

    def for_unreviewed(self) -> Self:
        """No word list can judge a picture or a site's profiles, so children see only those of approved sites."""
        return replace(self, approved_only=self.approved_only or self.children)

    def conditions(self) -> list[Condition]:
        """What it asks of a search document."""
        conditions: list[Condition] = []
        if self.approved_only:
            conditions.append(OneOf("approved", ("true",)))
        if self.children:
            conditions.append(NoneOf("held", HELD_FOR))
        if not self.signed_in:
            conditions.append(NoneOf("held", (PRIVATE,)))
        if self.languages:
            conditions.append(OneOf("language", self.languages))
        return conditions

    def admits(self, document: Mapping[str, object]) -> bool:
        return all(condition.admits(document) for condition in self.conditions())

    def best_copy(self, filters: Iterable[Condition]) -> Condition:
        """It leaves out each copy of a text for which a search with these filters can show a better one."""
        filters = list(filters)
        chosen = [condition for condition in filters if isinstance(condition, OneOf)]
        by_site = [condition.values for condition in chosen if condition.field == "hosts"]
        sites = max(by_site, key=_narrowness, default=(UNFILTERED,))
        collections = next((found.values for found in chosen if found.field == "collection"), (UNFILTERED,))
        allowed = sorted(self.allowed_limits)
        seen = [limits for size in range(len(allowed) + 1) for limits in combinations(allowed, size)]
        marks = [better_copy(limits, site, name) for limits in seen for site in sites for name in collections]
        is_best = NoneOf("held", tuple(marks))
        exceptions = tuple(label for condition in filters for label in _ahead_under(condition))
        return any_of([is_best, *([OneOf("held", exceptions)] if exceptions else ()), *_ahead_in_period(filters)])


def better_copy(limits: Iterable[str], site: str | int, collection: str) -> str:
    """The label of a copy that yields to one with these limits, in a search of this site and this collection."""
    return xxh3_64_hexdigest(" ".join([*sorted(limits), f"/{site}/", collection]).lower().encode())


def only_behind(site: str | int) -> str:
    """The label of a copy whose better ones are all on this site, so that a search without the site shows it."""
    return xxh3_64_hexdigest(f"-{site}".lower().encode())


def first_with(field: str, value: object) -> str:
    """The label of a copy that passes the filter for this value, while no better one does."""
    return xxh3_64_hexdigest(f"{field}={value}".lower().encode())


def _ahead_under(condition: Condition) -> list[str]:
    """The labels of the copies whose better ones all fail this filter."""
    match condition:
        case NoneOf("hosts", sites):
            return [only_behind(site) for site in sites]
        case OneOf(field, values) if field not in ("hosts", "collection"):
            return [first_with(field, value) for value in values]
        case Between("age", high=age):
            return [first_with("age", age)]
        case Between("lat") | Near():
            return [first_with("placed", 1)]
    return []


def _ahead_in_period(filters: list[Condition]) -> list[Condition]:
    """What is asked of a copy so that no better one has a date that these filters admit."""
    ends = [condition for condition in filters if isinstance(condition, Between) and condition.field == "date"]
    if not ends:
        return []
    since, until = max(-EVER, *(end.low for end in ends)), min(EVER, *(end.high for end in ends))
    return [all_of([Between("best_since", high=since), Between("best_until", low=until)])]


def _narrowness(sites: tuple[str, ...]) -> tuple[bool, int]:
    """The label of a path is a number, and that of a host is longer than its domain's."""
    return sites[0].isdigit(), len(sites[0])

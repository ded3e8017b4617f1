"""Conditions on a search document. An engine translates them, and each can also judge a document that is at hand."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from kuhcrawl.model.search import TermFields
from kuhcrawl.search.text import terms, words
from kuhcrawl.search.text.phrases import Phrase
from kuhcrawl.search.text.terms import Level

MAX_LABEL = 60
EARTH_RADIUS_KM = 6371
_UNQUOTABLE = re.compile(r'["\\\x00-\x1f\ud800-\udfff]')


@dataclass(frozen=True)
class OneOf:
    """The field has one of these values, in upper or lower case. The values are labels, or "true"."""

    field: str
    values: tuple[str, ...]

    def admits(self, document: Mapping[str, object]) -> bool:
        present = {str(value).lower() for value in values_of(document, self.field)}
        return any(value.lower() in present for value in self.values)


@dataclass(frozen=True)
class NoneOf:
    """The field is missing, or has none of these values."""

    field: str
    values: tuple[str, ...]

    def admits(self, document: Mapping[str, object]) -> bool:
        return not OneOf(self.field, self.values).admits(document)


@dataclass(frozen=True)
class Between:
    """The field has a number in this range, with both ends included."""

    field: str
    low: float = -math.inf
    high: float = math.inf

    def admits(self, document: Mapping[str, object]) -> bool:
        numbers = (value for value in values_of(document, self.field) if isinstance(value, int | float))
        return any(self.low <= number <= self.high for number in numbers)


@dataclass(frozen=True)
class Near:
    """One of the places lies within the radius."""

    lat: float
    lon: float
    radius_km: float

    def admits(self, document: Mapping[str, object]) -> bool:
        points = zip(values_of(document, "lat"), values_of(document, "lon"), strict=True)
        return any(self.distance_km(float(lat), float(lon)) <= self.radius_km for lat, lon in points)

    def distance_km(self, lat: float, lon: float) -> float:
        """The haversine formula."""
        lat1, lon1, lat2, lon2 = map(math.radians, (self.lat, self.lon, lat, lon))
        chord = math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
        return 2 * EARTH_RADIUS_KM * math.asin(min(1, math.sqrt(chord)))

    def box(self) -> list[Between]:
        """A box around the circle. It has no sides if it would cross the date line."""
        height = min(math.degrees(self.radius_km / EARTH_RADIUS_KM), 180)
        width = height / math.cos(math.radians(min(abs(self.lat) + height, 90)))
        box = [Between("lat", self.lat - height, self.lat + height)]
        if abs(self.lon) + width < 180:
            box.append(Between("lon", self.lon - width, self.lon + width))
        return box


@dataclass(frozen=True)
class AnyOf:
    """At least one of the conditions holds. There is at least one."""

    conditions: tuple["Condition", ...]

    def admits(self, document: Mapping[str, object]) -> bool:
        return any(condition.admits(document) for condition in self.conditions)


@dataclass(frozen=True)
class AllOf:
    """Each of the conditions holds. There is at least one."""

    conditions: tuple["Condition", ...]

    def admits(self, document: Mapping[str, object]) -> bool:
        return all(condition.admits(document) for condition in self.conditions)


@dataclass(frozen=True)
class Not:
    condition: "Condition"

    def admits(self, document: Mapping[str, object]) -> bool:
        return not self.condition.admits(document)


@dataclass(frozen=True)
class Has:
    """The document has one of these terms, at this level or a higher one."""

    terms: tuple[str, ...]
    least: Level = Level.MENTIONED

    def admits(self, document: Mapping[str, object]) -> bool:
        return any(terms.level(cast(TermFields, document), term) >= self.least for term in self.terms)


class TextNeeded(Exception):
    """A condition cannot judge this document without its text."""


@dataclass(frozen=True)
class Says:
    """The document has these words in this order. It is judged by its text, which a `Sieve` reads."""

    words: tuple[str, ...]

    @cached_property
    def phrase(self) -> Phrase:
        return Phrase(self.words)

    def admits(self, document: Mapping[str, Any]) -> bool:
        if not self.phrase.may_be_in(document["pairs"]):
            return False
        if "passages" not in document:
            raise TextNeeded
        return self.phrase.is_in(document["passages"])


Condition = OneOf | NoneOf | Between | Near | Has | Says | AnyOf | AllOf | Not


def all_of(conditions: Iterable[Condition]) -> Condition:
    distinct = tuple(dict.fromkeys(conditions))
    return distinct[0] if len(distinct) == 1 else AllOf(distinct)


def any_of(conditions: Iterable[Condition]) -> Condition:
    """Terms of the same level become one condition, which costs an engine less."""
    by_level: dict[Level, list[str]] = defaultdict(list)
    others = []
    for condition in conditions:
        if isinstance(condition, Has):
            by_level[condition.least] += condition.terms
        else:
            others.append(condition)
    joined = (*(Has(tuple(dict.fromkeys(found)), least) for least, found in by_level.items()), *others)
    return joined[0] if len(joined) == 1 else AnyOf(joined)


def leaves(condition: Condition) -> list[Condition]:
    """The simple conditions that a joined or negated one is made of."""
    match condition:
        case AnyOf(conditions) | AllOf(conditions):
            return [leaf for part in conditions for leaf in leaves(part)]
        case Not(negated):
            return leaves(negated)
    return [condition]


def label(text: str) -> str:
    """A value in the form in which it is indexed and filtered by: short, and free of all that would need an escape."""
    quotable = _UNQUOTABLE.sub(" ", words.normal(text))
    return " ".join(quotable.split())[:MAX_LABEL].strip()


def labels(texts: Iterable[str]) -> list[str]:
    """The distinct labels of these texts."""
    distinct: dict[str, str] = {}
    for found in filter(None, map(label, texts)):
        distinct.setdefault(found.lower(), found)
    return list(distinct.values())


def values_of(document: Mapping[str, object], field: str) -> list[str | float]:
    """The values of a field. A name such as `field.level` leads into a nested one."""
    name, _, nested = field.partition(".")
    found = document.get(name)
    if isinstance(found, dict):
        return values_of(found, nested)
    if isinstance(found, str | int | float):
        return [found]
    return found if isinstance(found, list) else []

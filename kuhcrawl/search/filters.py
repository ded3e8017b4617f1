"""The table of filters. The API's parameters, the options of `search`, the index's settings and the facets follow it.

A new filter is a row here, a field of `Query`, and a field that `index/merge.py` gives the search document.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from kuhcrawl import urls
from kuhcrawl.errors import BadInput
from kuhcrawl.extract.dates import parse_date
from kuhcrawl.model import LANGUAGES
from kuhcrawl.search.conditions import Between, Condition, Near, OneOf, label

CATEGORIES = ("feed", "blog", "comments")
OWN_FIELD = "field."  # The operator's field `level` is the parameter, the indexed field and the facet `field.level`.
MAX_AGE = 150
MAX_PATH_DEPTH = 8
MAX_VALUES = 20  # A filter that can be repeated takes so many values.
POSTS = "posts"  # This category stands for the entries of news feeds and blogs together.
_SAME_LANGUAGE = {"nb": "no", "nn": "no"}


@dataclass(frozen=True)
class Filter:
    name: str  # The field of `Query`, the parameter of the API and the option of `search`.
    field: str  # The field of the search document that it looks at.
    help: str
    facet: str | None = None  # Its name among the answer's counts.
    counted: str | None = None  # The field of the search document whose values are counted, if it is not `field`.
    type: type = str
    repeats: bool = False  # It can be given several times, and each value narrows the search further.
    read: Callable[[str, Any], Condition] | None = None  # Without it, the field must have the value as it is given.

    def condition(self, value: Any) -> Condition:
        return self.read(self.field, value) if self.read else OneOf(self.field, (label(str(value)),))


def language_code(name: str, what: str = "The language") -> str:
    code = re.split("[-_]", name.strip().lower())[0]
    if not re.fullmatch("[a-z]{2}", code):
        raise BadInput(f"{what} must be a code of two letters, not {name[:50]!r}. Stemmed are: {', '.join(LANGUAGES)}.")
    return _SAME_LANGUAGE.get(code, code)


def site_labels(url: str) -> list[str | int]:
    """All that the site filter may name to mean this URL: its site, its host, the domains above, and its folders."""
    host, *folders = _host_and_folders(url)
    names = host.split(".")
    domains = [".".join(names[start:]) for start in range(len(names))]
    depths = range(1, min(len(folders), MAX_PATH_DEPTH) + 1)
    paths = ["/".join([host, *folders[:depth]]) for depth in depths]
    site = urls.site(url)
    numbers = [_path_number(path) for path in (site, *paths) if "/" in path]
    return list(dict.fromkeys([*map(_site_label, [site, *domains]), *numbers]))


def site_label(text: str) -> str:
    """The one of `site_labels` that a person means by a host, with a path or without."""
    try:
        url = urls.parse_typed(text)
    except BadInput:
        return _site_label(text.strip().strip("."))  # It may be a top-level name, such as "de".
    profile = urls.sites.profile(url)
    if profile and profile.is_home:
        return _site_label(profile.site)
    parts = _host_and_folders(url)
    if len(parts) > MAX_PATH_DEPTH + 1:
        raise BadInput(f"The path of a site filter may have up to {MAX_PATH_DEPTH} parts. Shorten it.")
    return str(_path_number("/".join(parts))) if len(parts) > 1 else _site_label(parts[0])


def meets(text: str, scope: urls.Scope) -> bool:
    """Whether the site filter with this text takes in a part of the scope."""
    if site_label(text) in map(str, site_labels(f"http://{scope.name}/")):
        return True
    try:
        return scope.holds(urls.Scope.parse(text).name)
    except BadInput:
        return False


def own_filters(names: tuple[str, ...]) -> tuple[Filter, ...]:
    """A filter for each field that KUHCRAWL_FIELDS names."""
    return tuple(Filter(OWN_FIELD + name, OWN_FIELD + name, "", facet=OWN_FIELD + name) for name in names)


def _host_and_folders(url: str) -> list[str]:
    path = urls.key(url).partition("?")[0].partition("/")[2]
    return [urls.keys.bare(urls.host(url)), *filter(None, path.split("/"))]


def _site_label(name: str) -> str:
    """A name that is too long for a label is hashed, because two that start alike must not meet."""
    name = name.lower()
    return name if label(name) == name else xxh3_64_hexdigest(name.encode(errors="replace"))


def _path_number(path: str) -> int:
    """Nearly every page has a path of its own, and Meilisearch goes through all labels for each batch, but no numbers.

    It has 52 bits, which a float holds exactly.
    """
    return xxh3_64_intdigest(path.lower().encode(errors="replace")) >> 12


def _language(field: str, name: str) -> Condition:
    return OneOf(field, (language_code(name),))


def _site(field: str, text: str) -> Condition:
    return OneOf(field, (site_label(text),))


def _category(field: str, name: str) -> Condition:
    category = {"feeds": "feed", "blogs": "blog"}.get(name.lower(), name.lower())
    if category == POSTS:
        return OneOf(field, ("feed", "blog"))
    if category not in CATEGORIES:
        raise BadInput(f"{category[:50]!r} is not a category. Choose one of: {', '.join(CATEGORIES)}, {POSTS}.")
    return OneOf(field, (category,))


def _since(field: str, day: date | str) -> Condition:
    return Between(field, low=math.floor(moment_of(day, is_first=True).timestamp()))


def _until(field: str, day: date | str) -> Condition:
    return Between(field, high=math.floor(moment_of(day, is_first=False).timestamp()))


def moment_of(day: date | str, *, is_first: bool) -> datetime:
    """The first or the last second of a day, or of a whole year."""
    if isinstance(day, str):
        text = day.strip()
        moment = parse_date(f"{text}-{'01-01' if is_first else '12-31'}" if len(text) == 4 else text)
        if not moment:
            raise BadInput(f"{text[:50]!r} is not a date. Write it like 2024-12-31.")
        day = moment if ":" in text else moment.date()
    if isinstance(day, datetime):
        return day.astimezone(UTC)
    return datetime.combine(day, time.min if is_first else time(23, 59, 59), UTC)


def _age(field: str, age: int) -> Condition:
    if not 0 <= age <= MAX_AGE:
        raise BadInput(f"The age must be between 0 and {MAX_AGE}.")
    return Between(field, high=age)


def _has_place(field: str, wanted: bool) -> Condition:
    return Between(field, -90, 90)


def _near(field: str, given: tuple[tuple[float, float] | str, float]) -> Condition:
    point, radius_km = given
    try:
        lat, lon = map(float, re.split(r"[,;\s]+", point.strip()) if isinstance(point, str) else point)
    except ValueError:
        lat = lon = math.nan
    if not (abs(lat) <= 90 and abs(lon) <= 180 and 0 < radius_km < math.inf):
        raise BadInput("Give a place as latitude,longitude (like 52.52,13.40), and a radius above 0 km.")
    return Near(lat, lon, radius_km)


FILTERS = (
    Filter("collection", "collection", "A named group of sites.", facet="collection", counted="collections"),
    Filter("lang", "language", "A language, such as de.", facet="language", read=_language),
    Filter("topic", "topic", "A topic, which includes those below it. Repeat it to narrow.", "topic", repeats=True),
    Filter("site", "hosts", "A host, with a path or without.", facet="site", counted="sites", read=_site),
    Filter("category", "category", "feed, blog, posts (both of these) or comments.", "category", read=_category),
    Filter("format", "format", "A file format, such as html or pdf.", facet="format"),
    Filter("type", "type", "The kind of content that a partner names, such as a game.", facet="type"),
    Filter("mediatype", "mediatype", "The medium that a partner names, such as video.", facet="mediatype"),
    Filter("source", "source", "The name of a partner.", facet="source"),
    Filter("country", "country", "A country, such as AT.", facet="country"),
    Filter("since", "date", "The first day, such as 2024-12-31, or a year.", "year", counted="year", read=_since),
    Filter("until", "date", "The last day, or a year.", read=_until),
    Filter("age", "age", "The searcher's age. It leaves out what is meant for older ones.", "age", type=int, read=_age),
    Filter("has_place", "lat", "Only results with a place.", "has_place", "placed", type=bool, read=_has_place),
    Filter("near", "lon", "Latitude and longitude, such as 52.52,13.40.", read=_near),
)

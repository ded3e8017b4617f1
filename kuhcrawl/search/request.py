"""What a searcher asks for: a text, which `wording.py` reads, and the filters beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import date

from kuhcrawl.config import Config
from kuhcrawl.errors import BadInput
from kuhcrawl.search.conditions import Condition
from kuhcrawl.search.filters import FILTERS, MAX_VALUES, language_code, own_filters

PAGE_SIZE = 10
MAX_PAGE_SIZE = 50
MAX_RESULTS = 1000  # So many can be paged through.


@dataclass(frozen=True)
class Query:
    """`search/filters.py` says what each filter means."""

    q: str = ""
    _: KW_ONLY
    spellcheck: bool = True
    exact: bool = False  # Only full matches of the words as they were typed.
    like: str | None = None  # The URL of a result. Only pages that are like it are found.

    # Where a result comes from
    site: str | None = None
    collection: str | None = None
    source: str | None = None
    country: str | None = None

    # What it is
    lang: str | None = None
    topic: str | Sequence[str] | None = None
    category: str | None = None
    format: str | None = None
    type: str | None = None
    mediatype: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)  # The value that each of the operator's fields must have.

    # Its time and place
    since: date | str | None = None
    until: date | str | None = None
    has_place: bool = False
    near: tuple[float, float] | str | None = None  # Latitude and longitude.
    radius_km: float = 25

    # Who is looking
    age: int | None = None
    signed_in: bool = False  # The searcher may also see what was fetched with a login.
    preview: bool = False

    # What is shown
    sort: str | None = None  # It is "relevance" or "date".
    dates_undated: bool = False  # In the order by date, an undated result stands where it was first seen.
    page: int = 1
    size: int = PAGE_SIZE
    why: bool = False  # Each hit is to say why it ranks where it does.


def check(query: Query, config: Config) -> None:
    if query.sort not in (None, "", "relevance", "date"):
        raise BadInput(f"Cannot sort by {query.sort[:50]!r}. Choose relevance or date.")
    if query.like and not config.meaning:
        raise BadInput("Similar pages are found by meaning, which is switched off. Set KUHCRAWL_MEANING=1.")
    if query.page < 1:
        raise BadInput("Pages are counted from 1.")
    if not 1 <= query.size <= MAX_PAGE_SIZE:
        raise BadInput(f"The size of a page must be between 1 and {MAX_PAGE_SIZE}.")
    for name in query.fields.keys() - set(config.fields):
        known = ", ".join(config.fields) or "none"
        raise BadInput(f"Cannot filter by the field {name[:50]!r}. KUHCRAWL_FIELDS names these: {known}.")


def filters(query: Query, config: Config) -> dict[str, list[Condition]]:
    """The conditions that the searcher has chosen, by the name of their filter."""
    languages(config, query.lang)  # It refuses a language that is closed.
    given = [(row, getattr(query, row.name)) for row in FILTERS]
    given += zip(own_filters(tuple(query.fields)), query.fields.values(), strict=True)
    chosen = {}
    for row, value in given:
        if value is None or value is False or value in ("", [], ()):
            continue
        values = list(value) if row.repeats and not isinstance(value, str) else [value]
        if len(values) > MAX_VALUES:
            raise BadInput(f"Give up to {MAX_VALUES} values for {row.name}.")
        chosen[row.name] = [row.condition((one, query.radius_km) if row.name == "near" else one) for one in values]
    return chosen


def languages(config: Config, lang: str | None) -> list[str]:
    """The languages to search in. The list is empty for all."""
    allowed = open_languages(config)
    if not lang:
        return allowed
    code = language_code(lang)
    if allowed and code not in allowed:
        raise BadInput(f"The language {code!r} is not open to searchers. Choose one of: {', '.join(allowed)}.")
    return [code]


def open_languages(config: Config) -> list[str]:
    """Empty if all are open."""
    codes = [language_code(name, "KUHCRAWL_LANGUAGES") for name in config.languages if name.lower() != "all"]
    return codes if len(codes) == len(config.languages) else []

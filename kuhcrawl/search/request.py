"""What a searcher asks for: the query's text with its operators, and the filters beside it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from kuhcrawl.config import Config
from kuhcrawl.errors import BadInput
from kuhcrawl.search.conditions import Condition, NoneOf, OneOf
from kuhcrawl.search.filters import FILTERS, MAX_VALUES, language_code, own_filters, site_label
from kuhcrawl.search.text import words

PAGE_SIZE, MAX_PAGE_SIZE, MAX_RESULTS = 10, 50, 1000
MAX_LETTERS, MAX_WORDS = 2000, 32
SENTENCE_WORDS = 4
QUOTES = '"„“”«»'
_PIECE = re.compile(
    rf"(?P<minus>-?)(?:site:(?P<site>\s+[^\s.]+\.\S+|\S+)"  # After a space it must look like a host.
    rf"|[{QUOTES}](?P<quoted>[^{QUOTES}]*)[{QUOTES}]"
    rf"|(?P<bare>[^\s{QUOTES}]+))",
    re.IGNORECASE,
)
# These are hyphens, which exclude nothing: „Star Wars“-Film, and Schulbücher und -hefte.
_HYPHEN = re.compile(rf"(?<=\S[{QUOTES}])-|(?:(?<= und )|(?<= oder ))-(?=[a-zäöü])")
_ADDRESS_START = re.compile(r"^(?:https?://(?:www\.)?|www\.(?=.*\.))", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    """`search/filters.py` says what each filter means."""

    q: str = ""
    lang: str | None = None
    page: int = 1
    topic: str | Sequence[str] | None = None
    category: str | None = None
    source: str | None = None
    country: str | None = None
    since: date | str | None = None
    until: date | str | None = None
    age: int | None = None
    near: tuple[float, float] | str | None = None  # Latitude and longitude.
    radius_km: float = 25
    sort: str | None = None  # It is "relevance" or "date".
    preview: bool = False
    site: str | None = None
    format: str | None = None
    type: str | None = None
    mediatype: str | None = None
    has_place: bool = False
    fields: Mapping[str, str] = field(default_factory=dict)  # The value that each of the operator's fields must have.
    size: int = PAGE_SIZE
    spellcheck: bool = True
    why: bool = False  # Each hit is to say why it ranks where it does.
    signed_in: bool = False  # The searcher may also see what was fetched with a login.


@dataclass
class Wording:
    """The text of a query, taken apart."""

    words: list[str] = field(default_factory=list)
    names: dict[tuple[str, ...], str] = field(
        default_factory=dict
    )  # The parts of each name, such as Spider-Man, joined.
    phrases: list[list[str]] = field(default_factory=list)
    without: list[list[str]] = field(default_factory=list)  # The excluded words and phrases.
    sites: list[str] = field(default_factory=list)
    other_sites: list[str] = field(default_factory=list)
    is_question: bool = False

    @property
    def is_sentence(self) -> bool:
        """A name counts as one word, and a word in a script without spaces has about four pairs of signs."""
        count = sum(0.25 if words.is_unspaced(word) else 1 for word in self.words)
        return self.is_question or count - sum(len(parts) - 1 for parts in self.names) >= SENTENCE_WORDS

    def conditions(self) -> list[Condition]:
        found: list[Condition] = [OneOf("hosts", tuple(self.sites))] if self.sites else []
        return [*found, NoneOf("hosts", tuple(self.other_sites))] if self.other_sites else found


def read(text: str) -> Wording:
    if len(text) > MAX_LETTERS:
        raise BadInput(f"The query has {len(text)} characters. Shorten it to {MAX_LETTERS}.")
    wording = Wording(is_question=text.rstrip().endswith(("?", "？")))
    text = _HYPHEN.sub(" ", text.encode(errors="replace").decode())
    for minus, site, quoted, bare in _PIECE.findall(text):
        piece = quoted or _ADDRESS_START.sub("", bare)
        found = words.split(piece)[:MAX_WORDS]
        if site:
            (wording.other_sites if minus else wording.sites).append(site_label(site.strip().strip(QUOTES)))
        elif minus and found and not re.match(r"\d+\b|-", bare):  # -5 is a number, and --help an option.
            wording.without.append(found)
        else:
            wording.words += words.split_query(piece)
            wording.names |= {} if quoted else _names(piece)
            wording.phrases += [found] if quoted and found else []
    for pieces in (wording.words, wording.phrases, wording.without, wording.sites, wording.other_sites):
        del pieces[MAX_WORDS:]
    return wording


def _names(text: str) -> dict[tuple[str, ...], str]:
    found = words.NAME.findall(words.normal(text).lower())
    spelt = {tuple(words.split(name)): words.joined(name) for name in found}
    return {parts: name for parts, name in spelt.items() if parts != (name,)}


def check(query: Query, config: Config) -> None:
    if query.sort not in (None, "", "relevance", "date"):
        raise BadInput(f"Cannot sort by {query.sort[:50]!r}. Choose relevance or date.")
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

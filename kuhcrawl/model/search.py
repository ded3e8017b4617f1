"""The search document that the index holds, and the answer that a search gives."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict  # The API's description is made by pydantic, which needs this one on 3.11.


class Analysis(TypedDict):
    """What an engine may index beyond the fields of a document. It is not stored."""

    passages: list[str]  # The title, each keyword, and the text. No phrase reaches from one into the next.
    counts: dict[str, float]  # How often each term stands in the text.
    levels: dict[str, int]  # The level of every term.


class TermFields(TypedDict):
    """The fields of a search document by which it is found. `search/text/terms.py` writes and reads them."""

    analyser: str  # The language whose stemmer made the terms.
    terms: list[int]  # The number of each term with its level, in rising order.
    weights: str  # One letter for each term: how much it says about the document.
    forms: str  # One letter for each term: the inflection in which it stands.
    subject: str  # The terms of the title.
    muted: str  # The terms that a listing has but excludes. A semicolon follows each, as in the three below.
    typed: str  # The unstemmed words of title and keywords, for suggestions and spellings.
    telling: str  # Likewise, those of its headings and the rarer ones of its text.
    sounds: str  # How the words of the title sound, for spelling by ear.
    pairs: str  # Which words stand next to each other. `search/text/phrases.py` reads it.
    brevity: int  # The number of words in its text, negated, since a sort puts the highest first.
    title_brevity: int
    analysis: NotRequired[Analysis]


class Description(TypedDict):
    """The fields of a search document that are shown, filtered and sorted by. Empty ones are left out."""

    id: str  # A hash of the key.
    key: NotRequired[str]  # It is given only where it is not the key of `url`.
    url: str
    site: str
    sites: NotRequired[list[str]]  # The site, and the platform that hosts it.
    hosts: list[str | int]  # Each host, and the number of each path, that the site filter may name to mean this URL.
    collection: NotRequired[list[str]]  # The collections that it belongs to.
    collections: NotRequired[list[str]]  # Those in which it or a copy of it is found. These are counted.
    approved: bool
    title: str
    description: str
    restricted: NotRequired[bool]  # Its page limits what may be quoted from it.
    text_in: NotRequired[str]  # The collection that holds the full text. A listing has none.
    author: NotRequired[str]
    language: NotRequired[str]
    date: NotRequired[int]  # In seconds since 1970, like `arrived`.
    day: NotRequired[int]  # The periods that hold the date, as `search/results/timeline.py` numbers them.
    week: NotRequired[int]
    month: NotRequired[int]
    year: NotRequired[int]
    arrived: NotRequired[int]
    appeared: NotRequired[int]  # Its date, or else when it arrived.
    topics: NotRequired[list[str]]  # As they are shown.
    topic: NotRequired[list[str]]  # As they are filtered by, with their ancestors.
    tags: NotRequired[list[str]]  # A listing's keywords.
    category: NotRequired[str]
    format: NotRequired[str]
    type: NotRequired[list[str]]
    mediatype: NotRequired[list[str]]
    fields: NotRequired[dict[str, object]]  # The operator's own fields, as they are shown.
    field: NotRequired[dict[str, list[str]]]  # The same, as they are filtered by.
    partner: NotRequired[str]  # The source whose listing is shown.
    source: NotRequired[list[str]]  # Every source that lists it.
    country: NotRequired[str]
    age: int  # The minimum age, or 0.
    value: NotRequired[int]  # Every listing has one.
    demoted: NotRequired[bool]
    places: NotRequired[list[tuple[float, float, str | None]]]  # Latitude, longitude and name.
    placed: NotRequired[int]  # It is 1 if there are places, so that such results can be counted.
    lat: NotRequired[list[float]]
    lon: NotRequired[list[float]]
    boost: NotRequired[float]  # Editors have raised or lowered it by this factor.
    corrected: NotRequired[bool]  # Editors have written the description.
    held: NotRequired[list[str]]  # The labels for which some searches leave it out. `search.audience` reads them.
    best_since: NotRequired[int]  # No better copy of its text has a date from this one to the next.
    best_until: NotRequired[int]
    private_page: NotRequired[bool]  # Only its listing is public, so its page lends it no picture.
    held_for: NotRequired[list[str]]  # The listed words that it has.
    inlinks: NotRequired[int]  # About so many pages link to it.
    prior: NotRequired[int]  # How good a result it is, whatever the query.


class SearchDocument(Description, TermFields):
    """All that the index knows of one key."""


class IndexJob(TypedDict):
    """Keys that any indexer may write for the one writer of the index."""

    _id: str
    keys: list[str]
    indexes: list[str]
    fields: list[str]  # KUHCRAWL_FIELDS, as the writer has it.
    stamp: str  # It names the analysis that the writer uses.
    written: NotRequired[int]  # Once it is done, the number of keys that have a document.
    indexer: NotRequired[str]  # The process that has done it.


class HitPlace(TypedDict):
    lat: float
    lon: float
    name: str | None


class HitSection(TypedDict):
    title: str
    url: str


class Why(TypedDict):
    """Why a result ranks where it does. Its score is that of its text, multiplied by the factors."""

    score: float
    text: float
    factors: dict[str, float]  # Those of editors, partner, links and freshness that are not 1.
    in_title: list[str]  # The query's words, or their synonyms, that stand in its title or its keywords.
    in_text: list[str]


class Hit(TypedDict):
    """One result, as the API gives it."""

    url: str
    title: str
    snippet: str
    highlights: list[list[int]]  # The start and the end of each match in `snippet`.
    section: HitSection | None  # The part of a long page that matched.
    picture: str | None  # The path of a small picture on this site.
    relaxed: bool  # It lacks some of the query's words.
    by_meaning: bool  # It is near in meaning, and the words alone would not have found it.
    pinned: bool  # It comes first because it is the editors' choice for this query.
    why: NotRequired[Why]  # Only the console and `search --why` ask for it.
    site: str
    language: str | None
    date: str | None
    first_seen: str | None
    author: str | None
    topics: list[str]
    source: str | None
    format: str
    type: list[str]
    mediatype: list[str]
    fields: dict[str, object]
    places: list[HitPlace]


Facets = dict[str, dict[str, int]]  # For each filter, the number of results that each of its values gives.


Unit = Literal["day", "week", "month", "year"]


class Period(TypedDict):
    """The filters that narrow a search to one period, and the number of results that they give."""

    since: str
    until: str
    count: int


class Timeline(TypedDict):
    """The dated results over time, the earliest period first."""

    unit: Unit
    periods: list[Period]


class Quotation(TypedDict):
    """The sentence or two that answer a question, word for word, and the page that they are from."""

    text: str
    url: str


class Answer(TypedDict):
    """One page of results, as the API gives it."""

    total: int
    total_is_exact: bool  # If not, there are at least `total` results.
    hits: list[Hit]
    answer: Quotation | None
    by_words_alone: bool  # A model was to find or to reorder these results, but it was missing or busy.
    notices: list[str]  # What editors say to those who ask this. It belongs above the results.
    distress: bool  # The search is that of a child who needs help, and the first notice says where it is.
    barred: bool  # A children's engine does not search for these words, and shows only what is pinned to them.
    related: list[str]
    facets: Facets
    timeline: Timeline | None
    searched_for: str  # The query with its spelling mended, or else as it was typed.
    did_you_mean: str | None  # A better spelling, whether it was searched for or not.
    relaxed: bool  # Some results on this page lack some of the query's words.
    only_relaxed: bool  # There are results, and all of them do.
    page: int
    pages: int

"""What kuhcrawl needs of a search engine. No other module knows which engine it is, or any of its syntax.

kuhcrawl analyses words itself, so an engine only has to find whole terms, to filter, to sort and to count.
Every failure is raised as `Unreachable`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

from kuhcrawl.errors import Unreachable
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.conditions import Condition

MAX_QUERY_TERMS = 10
MAX_FACET_VALUES = 40

Wait = Callable[[], None]  # It returns once a write is searchable, and raises if the write has failed.


class IndexMissing(Unreachable):
    """The engine answers, but the index is not there, or is too old for what was asked."""

    def __init__(self) -> None:
        super().__init__("The search index is being built. Try again shortly, or run `kuhcrawl reindex`.")


@dataclass(frozen=True)
class Schema:
    """The fields of an index that are more than stored."""

    searchable: tuple[str, ...]  # The first counts most, and so does an early term in a field.
    filterable: tuple[str, ...]
    sortable: tuple[str, ...]


@dataclass(frozen=True)
class EngineQuery:
    """It asks for the documents that meet the conditions, and have each of the terms in one of the fields."""

    terms: tuple[str, ...] = ()
    last_term: Literal["whole", "prefix", "misspelt"] = "whole"  # A misspelt one may be one or two letters off.
    fields: tuple[str, ...] = ("head", "body")
    conditions: tuple[Condition, ...] = ()
    sort: tuple[str, ...] = ()  # The highest value comes first. Without any, the engine's own ranking decides.
    limit: int = 0
    facets: tuple[str, ...] = ()  # Those that an older index lacks are left out of the result.
    retrieve: tuple[str, ...] = ()  # The fields of each document, if not all are needed.


@dataclass
class EngineResult:
    total: int = 0
    documents: list[SearchDocument] = field(default_factory=list)
    facets: dict[str, Counter[str]] = field(default_factory=dict)  # The MAX_FACET_VALUES commonest values of each.


class Engine(Protocol):
    knows_distances: bool  # It applies `Near` exactly. Else it lets more through.
    takes_many_writers: bool  # Small batches from several indexers cost it no more than large ones from one.

    def version(self) -> str: ...

    def layout(self) -> str:
        """This changes whenever the engine's indexes have to be built anew."""

    def warnings(self, index: str) -> Iterable[str]:
        """What an operator should mend about this index, each as a sentence with its remedy."""

    def search(self, queries: Sequence[tuple[str, EngineQuery]]) -> list[EngineResult]:
        """Ask each query of its index, all in one round trip."""

    def document(self, index: str, identifier: str) -> SearchDocument | None: ...

    def count(self, index: str) -> int: ...

    def indexes(self, prefix: str) -> dict[str, datetime]:
        """The indexes whose names start like this, and when each last changed."""

    def create(self, index: str, schema: Schema, stamp: str) -> None:
        """Make sure that the index exists. Its stamp is one word, which moves with a swap."""

    def stamp(self, index: str) -> str | None:
        """None if the index is missing."""

    def write(self, index: str, documents: Sequence[bytes], removed: Sequence[str] = ()) -> Wait:
        """Start to remove documents by their ids, and to replace others, which are given as JSON."""

    def publish(self, shadow: str, live: str) -> None:
        """Let the shadow index answer under the live name from one moment to the next. The former one is dropped."""

    def drop(self, index: str) -> Wait: ...

    def tidy(self, index: str, before: datetime) -> None:
        """Forget what the engine has noted of the writes until then."""

"""What kuhcrawl needs of a search engine. No other module knows which engine it is, or any of its syntax.

kuhcrawl analyses words itself, so an engine only has to find whole terms, to filter, to sort and to count.
Every failure is raised as `Unreachable`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from kuhcrawl.errors import Unreachable
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.plan import Plan, Results, Selected, Selection
from kuhcrawl.search.sieve import Sieve

MAX_FACET_VALUES = 40

Wait = Callable[[], None]  # It returns once a write is searchable, and raises if the write has failed.


class IndexMissing(Unreachable):
    """The engine answers, but the index is not there, or is too old for what was asked."""

    def __init__(self) -> None:
        super().__init__("The search index is being built. Try again shortly, or run `kuhcrawl reindex`.")


@dataclass(frozen=True)
class Schema:
    """The fields of an index that are more than stored."""

    searchable: tuple[str, ...]  # By their spelling. An early word in a field counts most.
    filterable: tuple[str, ...]
    sortable: tuple[str, ...]


class Engine(Protocol):
    takes_many_writers: bool  # Small batches from several indexers cost it no more than large ones from one.

    def version(self) -> str:
        """It is empty if the server answers, but does not tell its version."""

    def layout(self) -> str:
        """This changes whenever the engine's indexes have to be built anew."""

    def warnings(self, index: str) -> Iterable[str]:
        """What an operator should mend about this index, each as a sentence with its remedy."""

    def find(self, index: str, plan: Plan, sieve: Sieve) -> Results:
        """Carry out a search. The sieve is there for the conditions that the engine cannot check by itself."""

    def select(self, index: str, selections: Sequence[Selection]) -> list[Selected]:
        """Answer side questions, such as those for suggestions and spellings, all in one request."""

    def encode(self, document: SearchDocument) -> bytes:
        """The JSON that `write` takes for a document."""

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

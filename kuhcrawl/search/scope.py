"""The documents that a searcher may see. Every query to the index goes through a scope."""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from cachetools import LRUCache

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.conditions import Condition
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.engines.engine import EngineQuery, EngineResult, IndexMissing
from kuhcrawl.search.index import fresh, preview
from kuhcrawl.search.index.fresh import Fresh
from kuhcrawl.store import Store, facts
from kuhcrawl.store import index as stored_index

# Counts over a whole index are kept until it changes. Those over a large one are kept for a while in any case.
LARGE_INDEX, LARGE_INDEX_SECONDS = 20_000, 30


@dataclass(frozen=True)
class _Counted:
    results: list[EngineResult]
    generation: object
    at: float


_counted: LRUCache[object, _Counted] = LRUCache(500)
_term_counts: LRUCache[object, Counter[str]] = LRUCache(10_000)
_counted_lock = threading.Lock()


@dataclass(frozen=True)
class Searcher:
    store: Store
    indexes: tuple[str, ...]
    conditions: tuple[Condition, ...]
    overruled: frozenset[str] = frozenset()  # The ids in the first index that a preview replaces.
    fresh: Fresh = field(default_factory=Fresh)
    audience: Audience = field(default_factory=Audience)

    @classmethod
    def public(cls, store: Store, signed_in: bool = False, narrowing: Iterable[Condition] = ()) -> "Searcher":
        """What this searcher may see. `narrowing` names the search's filters, which decide among copies of a text."""
        audience = Audience.of(store.config, signed_in)
        conditions = (*audience.conditions(), audience.best_copy(narrowing))
        return cls(store, (live_index(store),), conditions, fresh=fresh.load(store), audience=audience)

    def narrowed(self, conditions: Iterable[Condition]) -> "Searcher":
        return replace(self, conditions=(*self.conditions, *conditions))

    def with_preview(self, source: str | None) -> "Searcher":
        """As if the waiting deliveries were live."""
        index, overruled = preview.prepare(self.store, source)
        if engine_of(self.store).stamp(self.indexes[0]) is None and facts.is_empty(self.store):
            return replace(self, indexes=(index,))
        return replace(self, indexes=(*self.indexes, index), overruled=frozenset(overruled))

    def admits(self, document: SearchDocument) -> bool:
        return all(condition.admits(document) for condition in self.conditions)

    def ask(self, queries: Sequence[EngineQuery]) -> list[EngineResult]:
        """The result of each query, in one round trip."""
        scoped = [replace(query, conditions=(*self.conditions, *query.conditions)) for query in queries]
        try:
            results = engine_of(self.store).search([(index, query) for query in scoped for index in self.indexes])
        except IndexMissing:
            if not facts.is_empty(self.store):
                raise
            return [EngineResult() for _ in queries]  # A new installation has no index yet, and nothing to find.
        live, previewed = results[:: len(self.indexes)], results[1 :: len(self.indexes)]
        if self.fresh.versions:
            live = [
                _joined(*pair, self.fresh.overruled) for pair in zip(live, map(self.fresh.search, scoped), strict=True)
            ]
        if len(self.indexes) == 1:
            return live
        return [_joined(*pair, self.overruled) for pair in zip(live, previewed, strict=True)]

    def documents(self, queries: Sequence[EngineQuery]) -> list[SearchDocument]:
        """What any of these queries finds, each document once."""
        found = {document["id"]: document for result in self.ask(queries) for document in result.documents}
        return list(found.values())

    def count_all(self, *queries: EngineQuery) -> list[EngineResult]:
        """The results of queries without terms, whose cost grows with the index. They are shared, so change none."""
        key = self.store.servers, self.indexes, self.conditions, queries
        generation = self._generation
        with _counted_lock:
            known = _counted.get(key)
        if known and generation:
            is_large = any(result.total > LARGE_INDEX for result in known.results)
            if known.generation == generation or (is_large and time.monotonic() < known.at + LARGE_INDEX_SECONDS):
                return known.results
        results = self.ask(queries)
        with _counted_lock:
            _counted[key] = _Counted(results, generation, time.monotonic())
        return results

    def count_terms(self, wanted: Sequence[str], fields: tuple[str, ...]) -> dict[str, Counter[str]]:
        """For each term, the documents of each language that have it. That is kept until the index changes."""
        keys = {term: (self._generation, self.indexes, self.conditions, fields, term) for term in wanted}
        with _counted_lock:
            counts = {term: _term_counts[key] for term, key in keys.items() if self._generation and key in _term_counts}
        missing = [term for term in keys if term not in counts]
        results = self.ask([EngineQuery((term,), fields=fields, facets=("analyser",)) for term in missing])
        with _counted_lock:
            for term, result in zip(missing, results, strict=True):
                counts[term] = _term_counts[keys[term]] = result.facets.get("analyser", Counter())
        return counts

    @cached_property
    def _generation(self) -> object:
        """It changes with the documents. None means that there is no telling."""
        generation = stored_index.generation(self.store)
        return generation and (generation, hash(self.fresh.versions))


def _joined(older: EngineResult, newer: EngineResult, overruled: frozenset[str]) -> EngineResult:
    kept = [document for document in older.documents if document["id"] not in overruled]
    total = older.total - (len(older.documents) - len(kept)) + newer.total
    facets = {name: counts + older.facets.get(name, Counter()) for name, counts in newer.facets.items()}
    return EngineResult(total, kept + newer.documents, facets)

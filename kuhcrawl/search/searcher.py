"""What one searcher can find: the index, the posts that it does not have yet, and a preview. Every search goes here."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from cachetools import LRUCache, TTLCache

from kuhcrawl.search import ranking
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.conditions import Condition, Has, NoneOf, Not
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.engines.engine import Engine, IndexMissing
from kuhcrawl.search.index import fresh, preview
from kuhcrawl.search.index.fresh import Fresh
from kuhcrawl.search.plan import EVERY_DOCUMENT, Plan, Results, Selected, Selection, added
from kuhcrawl.search.request import PAGE_SIZE
from kuhcrawl.search.results import snippets
from kuhcrawl.search.sieve import Sieve
from kuhcrawl.search.text import terms
from kuhcrawl.store import Store, facts
from kuhcrawl.store import index as stored_index

USUAL_LANGUAGES = ("de", "en")
# Counts over a whole index are kept until it changes. Those over a large one are kept for a while in any case.
LARGE_INDEX = 20_000
LARGE_INDEX_SECONDS = 30

_languages: dict[object, frozenset[str]] = {}  # Those that searches have met in each index.
_counted: LRUCache[object, list[Selected]] = LRUCache(500)
_counted_large: TTLCache[object, list[Selected]] = TTLCache(500, LARGE_INDEX_SECONDS)
_sizes_of_large: TTLCache[object, Counter[str]] = TTLCache(500, LARGE_INDEX_SECONDS)
_lock = threading.Lock()


@dataclass(frozen=True)
class _Source:
    """Documents that are searched. Each source has the last word on its ids."""

    engine: Engine | Fresh
    index: str = ""
    ids: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Searcher:
    store: Store
    conditions: tuple[Condition, ...] = ()
    audience: Audience = field(default_factory=Audience)
    overlays: tuple[_Source, ...] = ()  # They overrule the live index, and a later one an earlier one.

    @classmethod
    def public(cls, store: Store, signed_in: bool = False, narrowing: Iterable[Condition] = ()) -> "Searcher":
        """What this searcher may see. `narrowing` names the search's filters, which decide among copies of a text."""
        audience = Audience.of(store.config, signed_in)
        posts = fresh.load(store)
        overlays = (_Source(posts, ids=posts.overruled),) if posts.overruled else ()
        return cls(store, (*audience.conditions(), audience.best_copy(narrowing)), audience, overlays)

    def narrowed(self, conditions: Iterable[Condition]) -> "Searcher":
        return replace(self, conditions=(*self.conditions, *conditions))

    def with_preview(self, source: str | None) -> "Searcher":
        """As if the waiting deliveries were live."""
        index, overruled = preview.prepare(self.store, source)
        return replace(self, overlays=(*self.overlays, _Source(engine_of(self.store), index, frozenset(overruled))))

    @property
    def languages(self) -> list[str]:
        """Those in which there were documents so far. A search may meet another, and must then be planned anew."""
        return sorted(_languages.get(self._index_key, USUAL_LANGUAGES))

    def sieve(self) -> Sieve:
        return Sieve(partial(snippets.texts, self.store))

    def find(self, plan: Plan) -> Results:
        """The results in their order, with the frequencies of all the plan's words."""
        sizes_key = self._index_key, self.conditions
        with _lock:
            sizes = None if self.overlays else _sizes_of_large.get(sizes_key)
        if sizes:
            plan = replace(plan, frequencies={EVERY_DOCUMENT: sizes, **plan.frequencies})
        results = self._find(plan)
        met = results.frequencies[EVERY_DOCUMENT]
        with _lock:
            _languages[self._index_key] = frozenset([*self.languages, *met])
            if not sizes and met.total() > LARGE_INDEX:
                _sizes_of_large[sizes_key] = met

        crowding = [] if plan.by_date else ranking.crowding_sites(results.hits)
        if crowding and self._has_unseen_sites(results, crowding):
            conditions = (*plan.conditions, NoneOf("sites", tuple(crowding)))
            others = replace(plan, conditions=conditions, facets=(), end=PAGE_SIZE, frequencies=results.frequencies)
            first = {hit.document["id"]: hit for hit in self._find(others).hits if not hit.batch}
            results.hits = list(({hit.document["id"]: hit for hit in results.hits} | first).values())

        names = [hit.document["site"] for hit in results.hits]
        sites = facts.sites(self.store, names) if names and not plan.by_date else {}
        linked_by = {name: site.get("linked_by", 0) for name, site in sites.items()}
        results.hits = ranking.in_order(plan, results.hits, results.frequencies, linked_by)
        return results

    def select(self, selections: Sequence[Selection]) -> list[Selected]:
        """The answer to each selection, in one request."""
        joined = [Selected(facets={name: Counter() for name in selection.facets}) for selection in selections]
        for source, scope in self._sources() if selections else ():
            scoped = [replace(selection, conditions=(*scope, *selection.conditions)) for selection in selections]
            with self._unless_new():
                for whole, part in zip(joined, source.engine.select(source.index, scoped), strict=True):
                    whole.total += part.total
                    whole.documents += part.documents
                    whole.facets = added(whole.facets, part.facets)
        return joined

    def count_all(self, *selections: Selection) -> list[Selected]:
        """Like `select`, for counts whose cost grows with the index. The answers are shared, so change none."""
        key = self._index_key, self.conditions, selections
        generation = not self.overlays and stored_index.generation(self.store)
        with _lock:
            known = _counted_large.get(key) or (generation and _counted.get((key, generation)))
        if known:
            return known
        answers = self.select(selections)
        with _lock:
            _counted[key, generation] = answers
            if any(answer.total > LARGE_INDEX for answer in answers):
                _counted_large[key] = answers
        return answers

    def _find(self, plan: Plan) -> Results:
        """The results of all sources together, not yet in order."""
        found = Results(
            facets={name: Counter() for name in plan.facets}, frequencies={text: Counter() for text in plan.uncounted}
        )
        sieve = self.sieve()
        for source, scope in self._sources():
            with self._unless_new():
                part = source.engine.find(source.index, replace(plan, scope=scope), sieve)
                found.total += part.total
                found.total_is_exact &= part.total_is_exact
                found.hits += part.hits
                found.facets = added(found.facets, part.facets) if found.total_is_exact else {}
                found.frequencies = added(found.frequencies, part.frequencies)
        found.frequencies = {**plan.frequencies, **found.frequencies}
        return found

    def _sources(self) -> Iterator[tuple[_Source, tuple[Condition, ...]]]:
        """Each source, with the conditions that its documents must meet."""
        sources = [_Source(engine_of(self.store), live_index(self.store)), *self.overlays]
        for place, source in enumerate(sources):
            overruled = sorted({terms.mark("id", id) for later in sources[place + 1 :] for id in later.ids})
            yield source, (*self.conditions, *([Not(Has(tuple(overruled)))] if overruled else ()))

    @contextmanager
    def _unless_new(self) -> Iterator[None]:
        """A new installation has no index yet, and nothing to find in it."""
        try:
            yield
        except IndexMissing:
            if not facts.is_empty(self.store):
                raise

    @staticmethod
    def _has_unseen_sites(results: Results, crowding: list[str]) -> bool:
        """Whether the counts name a site of which the first batch has fewer results than a page may show."""
        seen = Counter(site for hit in results.hits if not hit.batch for site in hit.document["sites"])
        counted = results.facets.get("sites", Counter())
        return any(seen[site] < min(count, ranking.PER_SITE) for site, count in counted.items() if site not in crowding)

    @property
    def _index_key(self) -> object:
        return self.store.servers, live_index(self.store)

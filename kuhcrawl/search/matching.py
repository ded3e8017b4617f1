"""The match set of a query: its size, its counts and its order.

It has two parts. The engine finds and counts the documents that have all of the query's own terms. A bounded pool adds
those that have a synonym or another spelling instead and, where all these are too few, the best with only some words.
The pool is chosen without regard to the filters, so each filter gives exactly what its count has promised.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search import pool, ranking
from kuhcrawl.search.conditions import Condition, Near, NoneOf
from kuhcrawl.search.engines.connection import engine_of
from kuhcrawl.search.engines.engine import MAX_QUERY_TERMS, EngineQuery, EngineResult
from kuhcrawl.search.operators import Sieve
from kuhcrawl.search.ranking import Match
from kuhcrawl.search.request import PAGE_SIZE, Wording
from kuhcrawl.search.results import facets
from kuhcrawl.search.scope import Searcher
from kuhcrawl.search.stemming import StemmedQuery, searched_fields
from kuhcrawl.search.text import terms, words
from kuhcrawl.store import facts

HEAD = 40  # Of a large set, so many are ranked here. The rest follow in the engine's order.
MAX_SIFTED = 500  # So many of the best matches are checked for what the engine cannot check.
FOREIGN = 0.7  # A document in another language than the query keeps so much of its score.


@dataclass
class MatchSet:
    total: int = 0
    matches: list[Match] = field(default_factory=list)  # In order, at least to the end of the page that was asked for.
    counts: facets.Counts = field(default_factory=dict)  # It is empty if the counts would not be exact.
    has_further: Callable[[SearchDocument], bool] = lambda document: False  # Whether `total` counts an unlisted one.


@dataclass
class Matcher:
    scope: Searcher
    queries: list[StemmedQuery]
    wording: Wording
    filters: tuple[Condition, ...]
    by_date: bool

    def __post_init__(self) -> None:
        self._sieve = Sieve(self.scope.store, self.wording)
        self._strict_terms = {query.languages: self._strict(query).terms for query in self.queries}

    def find(self, end: int) -> MatchSet:
        """The match set, in order as far as `end`."""
        strict = [self._strict(query) for query in self.queries if query.most_matches]
        is_sifted = self._needs_sifting()
        counted = tuple(facets.counted_fields(self.scope.store.config).values())
        limits = self._shares(MAX_SIFTED) if is_sifted else self._shares(HEAD)
        head = [replace(self._filtered(query), limit=limit) for query, limit in zip(strict, limits, strict=True)]
        found, counts, unfiltered, pooled = self._ask(
            head,
            [] if is_sifted else [replace(query, limit=0, sort=(), facets=counted) for query in head],
            strict if self.filters and self.wording.words else [],
            pool.queries(self.queries),
        )
        total = sum(result.total for result in found)
        matches = self._scored(_documents(found))
        extras = self._extras(pooled, sum(result.total for result in unfiltered or found))
        is_complete = total == len(_documents(found))

        if is_sifted or is_complete:
            matches = self._ordered([match for match in matches if self._admits(match.document)] + extras)
            is_exact = is_complete and not self._sieve.is_exhausted
            found_set = MatchSet(len(matches), matches, {name: Counter() for name in counted if is_exact})
            facets.add(found_set.counts, (match.document for match in matches))
            return found_set
        found_set = MatchSet(total + len(extras), self._paged(head, matches, extras, end))
        found_set.has_further = self.is_counted_by_engine
        for result in counts:
            for name, counter in result.facets.items():
                found_set.counts.setdefault(name, Counter()).update(counter)
        facets.add(found_set.counts, (match.document for match in extras))
        return found_set

    def is_counted_by_engine(self, document: SearchDocument) -> bool:
        """Whether the document has all of the query's own terms."""
        query = self._query_for(document)
        if not query:
            return False
        muted = document["muted"].split(";") if len(query.words) > 1 else []
        return all(terms.weight(document, term) or term in muted for term in self._strict_terms[query.languages])

    def _strict(self, query: StemmedQuery) -> EngineQuery:
        """The query for the documents with all of the words' own terms. Of very many, the rarest must do."""
        variants = sorted((word.variants[0] for word in query.words), key=lambda variant: variant.count)
        wanted = [term for variant in variants for term in variant.terms][:MAX_QUERY_TERMS]
        return EngineQuery(tuple(wanted), fields=searched_fields(len(query.words)), conditions=(query.condition,))

    def _shares(self, room: int) -> list[int]:
        """How many documents each group of languages may bring, so that more languages cost little more."""
        most = [query.most_matches for query in self.queries if query.most_matches]
        return [max(PAGE_SIZE, room // 5, math.ceil(room * count / sum(most))) for count in most]

    def _filtered(self, query: EngineQuery) -> EngineQuery:
        return replace(query, conditions=(*query.conditions, *self.filters), sort=("date",) if self.by_date else ())

    def _needs_sifting(self) -> bool:
        """What the engine cannot check is checked here."""
        is_near = any(isinstance(condition, Near) for condition in (*self.filters, *self.scope.conditions))
        is_too_wide = is_near and not engine_of(self.scope.store).knows_distances
        return bool(is_too_wide or self.wording.phrases or self.wording.without or self.scope.overruled)

    def _ask(self, *groups: Sequence[EngineQuery]) -> list[list[EngineResult]]:
        """The results of each group of queries, in one round trip."""
        results = iter(self.scope.ask(list(chain(*groups))))
        return [[next(results) for _ in group] for group in groups]

    def _extras(self, pooled: list[EngineResult], strict_total: int) -> list[Match]:
        """What the pool adds to the documents that the engine has counted."""
        candidates = self._scored(_documents(pooled))
        candidates = [match for match in candidates if not self.is_counted_by_engine(match.document)]
        chosen = pool.choose(candidates, self.queries, self.wording, strict_total)
        return [match for match in chosen if self._admits(match.document)]

    def _paged(self, head: list[EngineQuery], first: list[Match], extras: list[Match], end: int) -> list[Match]:
        """The head is the same for every page, and the tail leaves it out, so no result is repeated or skipped."""
        if self.by_date:
            if any(end > query.limit for query in head):
                first = self._scored(self.scope.documents([replace(query, limit=end) for query in head]))
            return ranking.by_date(first + extras)
        ranked = {match.document["id"] for match in first}
        further = [document for document in self.scope.documents(_further(head, first)) if document["id"] not in ranked]
        ranked.update(document["id"] for document in further)
        matches = self._ordered(first + self._scored(further) + extras)
        if end > len(matches):
            results = self.scope.ask([replace(query, limit=end + len(ranked)) for query in head])
            in_turn = chain(*zip_longest(*(result.documents for result in results)))
            matches += self._scored([document for document in in_turn if document and document["id"] not in ranked])
        return matches

    def _scored(self, found: list[SearchDocument]) -> list[Match]:
        """Those that do match, each with its score."""
        spoken = words.languages_of(self.wording.words, least=1) if len(self.wording.words) > 2 else []
        matches = []
        for document in self._sieve.sift(found):
            query = self._query_for(document)
            match = ranking.match(document, query.words if query else ())
            if spoken and document["analyser"] not in spoken:
                match.score *= FOREIGN
            if match.score:
                matches.append(match)
        return matches

    def _ordered(self, matches: list[Match]) -> list[Match]:
        names = [match.document["site"] for match in matches]
        sites = facts.sites(self.scope.store, names) if names else {}
        matches = [match for match in matches if not sites[match.document["site"]].get("blocked")]
        matches = ranking.by_score(matches, {name: site.get("linked_by", 0) for name, site in sites.items()})
        return ranking.by_date(matches) if self.by_date else ranking.spread(matches, PAGE_SIZE)

    def _admits(self, document: SearchDocument) -> bool:
        inexact = [condition for condition in self.scope.conditions if isinstance(condition, Near)]
        return all(condition.admits(document) for condition in (*self.filters, *inexact))

    def _query_for(self, document: SearchDocument) -> StemmedQuery | None:
        return next((query for query in self.queries if document["analyser"] in query.languages), None)


def _further(head: list[EngineQuery], first: list[Match]) -> list[EngineQuery]:
    """Queries for what the engine's first results may lack: the best in standing, and the results of other sites."""
    further = [replace(query, sort=("prior", "date"), limit=PAGE_SIZE) for query in head]
    sites = Counter(match.document["site"] for match in first)
    if sum(min(count, ranking.PER_SITE) for count in sites.values()) < PAGE_SIZE:
        others = NoneOf("hosts", tuple(site for site, count in sites.items() if count >= ranking.PER_SITE))
        further += [replace(query, conditions=(*query.conditions, others), limit=PAGE_SIZE) for query in head]
    return further


def _documents(results: Iterable[EngineResult]) -> list[SearchDocument]:
    return list({document["id"]: document for result in results for document in result.documents}.values())

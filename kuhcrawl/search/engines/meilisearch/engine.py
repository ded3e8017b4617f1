"""Meilisearch as the engine, through its client. Only what all versions from 1.5 on have is used."""

import math
import time
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

from kuhcrawl.errors import Unreachable
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.conditions import AllOf, AnyOf, Between, Condition, Near, NoneOf, Not, OneOf, label
from kuhcrawl.search.engines.engine import MAX_FACET_VALUES, EngineQuery, EngineResult, IndexMissing, Schema, Wait
from kuhcrawl.search.engines.meilisearch.http import SEARCH_SECONDS, MeiliConnection, UnknownField, failure

if TYPE_CHECKING:
    from meilisearch import Client
    from meilisearch.index import Index
    from meilisearch.models.task import TaskInfo

SETTINGS = {
    "rankingRules": ["typo", "sort", "attribute", "prior:desc", "date:desc"],
    # A whole term is quoted, which turns typos off. Only a misspelt one is matched with them.
    "typoTolerance": {"minWordSizeForTypos": {"oneTypo": 4, "twoTypos": 7}},
    "pagination": {"maxTotalHits": 2**31},  # It caps the counts too, from which we take a term's rarity.
    "faceting": {"maxValuesPerFacet": MAX_FACET_VALUES, "sortFacetValuesBy": {"*": "count"}},
}

# What the client recommends instead, deleting by a filter, would need the ids in a facet.
warnings.filterwarnings("ignore", "The use of ids is depreciated")


class Meilisearch:
    knows_distances = takes_many_writers = False

    def __init__(self, url: str, key: str) -> None:
        self.http = MeiliConnection(url, key)
        self._url = url

    @cached_property
    def client(self) -> "Client":
        from meilisearch import Client  # A search does without it, and so starts sooner.

        client = Client(self._url)
        client.http = client.task_handler.http = cast(Any, self.http)
        return client

    def index(self, name: str) -> "Index":
        index = self.client.index(name)
        index.http = self.client.http
        return index

    def version(self) -> str:
        return self.client.get_version()["pkgVersion"]

    def layout(self) -> str:
        """Its files suit one version only."""
        return self.version()

    def warnings(self, index: str) -> list[str]:
        return []

    def search(self, queries: Sequence[tuple[str, EngineQuery]]) -> list[EngineResult]:
        try:
            return self._search(queries)
        except UnknownField:
            known = {index: self.index(index).get_filterable_attributes() for index in {index for index, _ in queries}}
            return self._search([(index, _with_known_facets(query, known[index])) for index, query in queries])

    def document(self, index: str, identifier: str) -> SearchDocument | None:
        try:
            return cast(SearchDocument, dict(self.index(index).get_document(identifier)))
        except IndexMissing:
            return None

    def count(self, index: str) -> int:
        return self.index(index).get_stats().number_of_documents

    def indexes(self, prefix: str) -> dict[str, datetime]:
        found = cast(Any, self.client.get_raw_indexes({"limit": 10_000}))["results"]
        return {it["uid"]: datetime.fromisoformat(it["updatedAt"]) for it in found if it["uid"].startswith(prefix)}

    def create(self, index: str, schema: Schema, stamp: str) -> None:
        """The stamp is kept as the only stop word, so it moves with a swap and is lost with the index."""
        settings: dict[str, object] = {
            **SETTINGS,
            "searchableAttributes": schema.searchable,
            "filterableAttributes": schema.filterable,
            "sortableAttributes": schema.sortable,
            "stopWords": [stamp],
        }
        major, minor = map(int, self.version().split(".")[:2])
        if (major, minor) >= (1, 8):
            # By default it would stop ranking after 1.5 s, and not say so. This way our time-out comes first.
            settings["searchCutoffMs"] = 2 * SEARCH_SECONDS * 1000
        self.wait(self.index(index).update_settings(settings))

    def stamp(self, index: str) -> str | None:
        try:
            return "".join(self.index(index).get_stop_words())
        except IndexMissing:
            return None

    def write(self, index: str, documents: Sequence[bytes], removed: Sequence[str] = ()) -> Wait:
        tasks = []
        if removed:
            tasks.append(self.index(index).delete_documents(list(removed)))
        if documents:
            tasks.append(self.index(index).add_documents_ndjson(b"\n".join(documents), "id"))
        return partial(self.wait, *tasks)

    def publish(self, shadow: str, live: str) -> None:
        """A key that is limited to some indexes cannot see a swap's task. So we wait for the task after it."""
        stamp = self.stamp(shadow)
        if self.stamp(live) is None:
            self.wait(self.index(live).update_settings({"stopWords": []}))  # This creates it.
        self.client.swap_indexes([{"indexes": [live, shadow]}])
        self.drop(shadow)()
        if self.stamp(live) != stamp:
            raise Unreachable("Meilisearch did not swap the new index in. See its log.")

    def drop(self, index: str) -> Wait:
        return partial(self.wait, self.client.delete_index(index))

    def tidy(self, index: str, before: datetime) -> None:
        """Meilisearch would keep a million finished tasks on its disk."""
        self.client.delete_tasks({"indexUids": [index], "beforeFinishedAt": f"{before:%Y-%m-%dT%H:%M:%SZ}"})

    def wait(self, *tasks: "TaskInfo") -> None:
        """Return once these tasks have succeeded. The client's own waiting does not raise if one fails."""
        started = time.monotonic()
        for task in tasks:
            while (found := self.client.get_task(task.task_uid)).status in ("enqueued", "processing"):
                time.sleep(min(0.02 + (time.monotonic() - started) / 20, 0.5))
            if found.status != "succeeded":
                raise failure(found.error or {"message": "The task was cancelled."})

    def _search(self, queries: Sequence[tuple[str, EngineQuery]]) -> list[EngineResult]:
        """The client's own multi-search fails on 1.5."""
        if not queries:
            return []
        body = {"queries": [_translated(index, query) for index, query in queries]}
        results = []
        for answer in self.http.post("multi-search", body)["results"]:
            facets = {name: Counter(counts) for name, counts in answer.get("facetDistribution", {}).items()}
            results.append(EngineResult(answer["estimatedTotalHits"], answer["hits"], facets))
        return results


def _translated(index: str, query: EngineQuery) -> dict[str, object]:
    terms = [f'"{term}"' for term in query.terms]
    if query.last_term == "prefix":
        terms[-1] = query.terms[-1]
    elif query.last_term == "misspelt":
        terms[-1] = f"{query.terms[-1]} "  # The space keeps it from being taken for the start of a longer word.
    translated: dict[str, object] = {"indexUid": index, "limit": query.limit}
    if terms:
        translated |= {"q": " ".join(terms), "attributesToSearchOn": query.fields, "matchingStrategy": "all"}
    optional = {
        "filter": [_expression(condition) for condition in query.conditions],
        "sort": [f"{field}:desc" for field in query.sort],
        "facets": query.facets,
        "attributesToRetrieve": query.retrieve,
    }
    return translated | {name: value for name, value in optional.items() if value}


def _expression(condition: Condition) -> str:
    match condition:
        case OneOf(field, values) | NoneOf(field, values):
            # Versions of Meilisearch disagree on escapes, and a label needs none.
            listed = ", ".join(f'"{label(value) or "?"}"' for value in values)
            return f"{field} {'IN' if isinstance(condition, OneOf) else 'NOT IN'} [{listed}]"
        case Between(field, low, high):
            ends = [f"{field} {sign} {end:f}" for sign, end in ((">=", low), ("<=", high)) if math.isfinite(end)]
            return " AND ".join(ends)
        case AnyOf(conditions) | AllOf(conditions):
            joint = " OR " if isinstance(condition, AnyOf) else " AND "
            return joint.join(f"({_expression(part)})" for part in conditions)
        case Not(negated):
            return f"NOT ({_expression(negated)})"
        case Near():  # Meilisearch knows only one point a document, so it checks a box around the circle.
            return " AND ".join(map(_expression, condition.box()))


def _with_known_facets(query: EngineQuery, filterable: Sequence[object]) -> EngineQuery:
    return replace(query, facets=tuple(facet for facet in query.facets if facet in filterable))

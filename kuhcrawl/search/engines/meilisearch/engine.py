"""Meilisearch as the engine, through its client. Only what all versions from 1.5 on have is used."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import orjson

from kuhcrawl.errors import Unreachable
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.engines.engine import MAX_FACET_VALUES, IndexMissing, Schema, Wait
from kuhcrawl.search.engines.meilisearch import candidates, syntax
from kuhcrawl.search.engines.meilisearch.http import SEARCH_SECONDS, KeyRefused, MeiliConnection, UnknownField, failure
from kuhcrawl.search.plan import Plan, Results, Selected, Selection
from kuhcrawl.search.sieve import Sieve

if TYPE_CHECKING:
    from meilisearch import Client
    from meilisearch.index import Index
    from meilisearch.models.task import TaskInfo

SETTINGS = {
    "rankingRules": ["typo", "sort", "attribute", "prior:desc", "date:desc"],
    "typoTolerance": {"minWordSizeForTypos": {"oneTypo": 4, "twoTypos": 7}},
    "pagination": {"maxTotalHits": 2**31},  # It caps the counts too, from which we take a term's rarity.
    "faceting": {"maxValuesPerFacet": MAX_FACET_VALUES, "sortFacetValuesBy": {"*": "count"}},
}


class Meilisearch:
    takes_many_writers = False

    def __init__(self, url: str, key: str) -> None:
        self.http = MeiliConnection(url, key)
        self._url = url

    @cached_property
    def client(self) -> "Client":
        from meilisearch import Client  # Searches and changes do without it, and so a command starts sooner.

        client = Client(self._url)
        client.http = client.task_handler.http = cast(Any, self.http)
        return client

    def index(self, name: str) -> "Index":
        index = self.client.index(name)
        index.http = self.client.http
        return index

    def version(self) -> str:
        try:
            return str(self.http.get("version")["pkgVersion"])
        except KeyRefused:  # From 1.47.1 on, a key that is limited to some indexes may not ask.
            self.http.get("indexes?limit=1")
            return ""

    def layout(self) -> str:
        """A new version either starts empty or has carried the indexes over, so the version does not count."""
        return "meilisearch"

    def warnings(self, index: str) -> list[str]:
        return []

    def find(self, index: str, plan: Plan, sieve: Sieve) -> Results:
        return candidates.find(partial(self.select, index), plan, sieve)

    def select(self, index: str, selections: Sequence[Selection]) -> list[Selected]:
        try:
            return self._select(index, selections)
        except UnknownField:  # While an index is rebuilt for a new field of the operator's, the old one answers.
            known = self.index(index).get_filterable_attributes()
            return self._select(index, [_with_known_facets(selection, known) for selection in selections])

    def encode(self, document: SearchDocument) -> bytes:
        return orjson.dumps({name: value for name, value in document.items() if name != "analysis"})

    def document(self, index: str, identifier: str) -> SearchDocument | None:
        try:
            return cast(SearchDocument, self.http.get(f"indexes/{index}/documents/{identifier}"))
        except IndexMissing:
            return None

    def count(self, index: str) -> int:
        return self.index(index).get_stats().number_of_documents

    def indexes(self, prefix: str) -> dict[str, datetime]:
        found = cast(Any, self.client.get_raw_indexes({"limit": 10_000}))["results"]
        return {it["uid"]: datetime.fromisoformat(it["updatedAt"]) for it in found if it["uid"].startswith(prefix)}

    def create(self, index: str, schema: Schema, stamp: str) -> None:
        """The stamp is kept as the only stop word, so it moves with a swap and is lost with the index."""
        sortable = [*schema.sortable, "brevity", "title_brevity"]
        settings: dict[str, object] = {
            **SETTINGS,
            "searchableAttributes": schema.searchable,
            "filterableAttributes": [*schema.filterable, "terms"],
            "sortableAttributes": sortable,
            "stopWords": [stamp],
        }
        self.wait(self.index(index).update_settings(settings))
        # Meilisearch files its rows in the order in which it first met their fields, and fills a page of its disk only
        # at the very end. A passing document lets it meet `terms` last, which saves a fifth of the disk.
        passing = dict.fromkeys([*schema.filterable, *sortable, "terms"]) | {"id": "passing"}
        self.write(index, [orjson.dumps(passing)])
        self.write(index, [], ["passing"])()
        if "searchCutoffMs" in self.http.get(f"indexes/{index}/settings"):
            # From 1.8 on it would stop ranking after 1.5 s, and not say so. This way our time-out comes first.
            self.wait(self.index(index).update_settings({"searchCutoffMs": 2 * SEARCH_SECONDS * 1000}))

    def stamp(self, index: str) -> str | None:
        try:
            return "".join(self.http.get(f"indexes/{index}/settings/stop-words"))
        except IndexMissing:
            return None

    def write(self, index: str, documents: Sequence[bytes], removed: Sequence[str] = ()) -> Wait:
        tasks = []
        if removed:
            tasks.append(self.http.post(f"indexes/{index}/documents/delete-batch", list(removed)))
        if documents:
            lines = b"\n".join(documents)
            tasks.append(self.http.post(f"indexes/{index}/documents?primaryKey=id", lines, "application/x-ndjson"))
        return partial(self._wait, [task["taskUid"] for task in tasks])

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
        self._wait([task.task_uid for task in tasks])

    def _wait(self, task_numbers: Sequence[int]) -> None:
        started = time.monotonic()
        for number in task_numbers:
            while (task := self.http.get(f"tasks/{number}"))["status"] in ("enqueued", "processing"):
                time.sleep(min(0.005 + (time.monotonic() - started) / 10, 0.5))
            if task["status"] != "succeeded":
                raise failure(task["error"] or {"message": "The task was cancelled."})

    def _select(self, index: str, selections: Sequence[Selection]) -> list[Selected]:
        """The client's own multi-search fails on 1.5."""
        body = {"queries": [syntax.query(index, selection) for selection in selections]}
        results = []
        for answer in self.http.post("multi-search", body)["results"] if selections else ():
            facets = {name: Counter(counts) for name, counts in answer.get("facetDistribution", {}).items()}
            results.append(Selected(answer["estimatedTotalHits"], answer["hits"], facets))
        return results


def _with_known_facets(selection: Selection, filterable: Sequence[object]) -> Selection:
    return replace(selection, facets=tuple(facet for facet in selection.facets if facet in filterable))

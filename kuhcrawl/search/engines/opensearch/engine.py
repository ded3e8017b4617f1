"""OpenSearch as the engine. Each index is known by an alias, so a swap is one change of aliases."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from typing import cast

import orjson
from opensearchpy import helpers
from xxhash import xxh3_64_hexdigest

from kuhcrawl.config import Config
from kuhcrawl.errors import Unreachable
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.engines.engine import IndexMissing, Schema, Wait
from kuhcrawl.search.engines.opensearch import mapping, syntax
from kuhcrawl.search.engines.opensearch.http import PING_SECONDS, WRITE_SECONDS, connect, failure, reaching
from kuhcrawl.search.engines.opensearch.mapping import Json
from kuhcrawl.search.plan import Match, Plan, Results, Selected, Selection
from kuhcrawl.search.sieve import Sieve

HEAD = 30  # `ranking` orders so many of the best again, as it does for every engine. The rest stay in this order.
BULK_BYTES = 5_000_000
BULK_DOCUMENTS = 5000
BULK_RETRIES = 5  # These are for nodes whose queues are full.
SEARCH_PAUSES = (0, 0.1, 0.5)  # A swap or a lost node can take a shard away under a search, which is then repeated.
_ANSWERED = "status,error,timed_out,_shards,hits.total.value,hits.hits._source,aggregations"


class OpenSearch:
    """OpenSearch allows no capitals in a name, so it is given each in lower case."""

    takes_many_writers = True

    def __init__(self, config: Config) -> None:
        self.client = connect(config.opensearch_url, config.opensearch_ca_file)
        self._spread = {"number_of_shards": config.opensearch_shards, "number_of_replicas": config.opensearch_replicas}
        self._writing = ThreadPoolExecutor(1)  # One thread keeps the writes in order.

    @reaching()
    def version(self) -> str:
        about = self.client.info(request_timeout=PING_SECONDS)
        if about.get("version", {}).get("distribution") == "opensearch":
            return str(about["version"]["number"])
        if "OpenSearch" in about.get("tagline", ""):
            return ""  # In compatibility mode, which Amazon offers, it gives the number of Elasticsearch 7.10.2.
        raise Unreachable("The server that KUHCRAWL_OPENSEARCH_URL names is not OpenSearch. Check the address.")

    def layout(self) -> str:
        """OpenSearch carries its indexes through an upgrade, so its version does not count."""
        return f"opensearch {mapping.LAYOUT}"

    def find(self, index: str, plan: Plan, sieve: Sieve) -> Results:
        """One request has the query, and a count for each word."""
        head = max(HEAD, plan.size)
        bodies = [syntax.ranked(plan, max(head, plan.end)), *map(syntax.selecting, plan.uncounted.values())]
        found, *counts = self._search(index, bodies)
        hits = [Match(document, max(0, place + 1 - head)) for place, document in enumerate(found.documents)]
        return Results(found.total, True, hits, found.facets, plan.counted(counts))

    def select(self, index: str, selections: Sequence[Selection]) -> list[Selected]:
        return self._search(index, list(map(syntax.selecting, selections)))

    def encode(self, document: SearchDocument) -> bytes:
        return orjson.dumps(mapping.to_source(document))

    @reaching()
    def document(self, index: str, identifier: str) -> SearchDocument | None:
        found = self.client.get(index=index.lower(), id=identifier, ignore=404)
        return cast(SearchDocument, found["_source"]) if found.get("found") else None

    def count(self, index: str) -> int:
        return self.select(index, [Selection()])[0].total

    @reaching()
    def indexes(self, prefix: str) -> dict[str, datetime]:
        """The time is that of each one's creation."""
        found: dict[str, datetime] = {}
        for index in self._described(f"{prefix}*").values():
            created = datetime.fromtimestamp(int(index["settings"]["index"]["creation_date"]) / 1000, UTC)
            aliases = [alias for alias in index.get("aliases", ()) if alias.startswith(prefix.lower())]
            found |= {prefix + alias[len(prefix) :]: created for alias in aliases}
        return found

    def create(self, index: str, schema: Schema, stamp: str) -> None:
        body = {
            "settings": mapping.SETTINGS | self._spread,
            "mappings": mapping.mapping(schema, stamp),
            "aliases": {index.lower(): {}},
        }
        if self.stamp(index) is None:
            with reaching():
                answer = self.client.indices.create(
                    index=f"{index.lower()}.data", body=body, ignore=400, request_timeout=WRITE_SECONDS
                )
            if "error" in answer and answer["error"]["type"] != "resource_already_exists_exception":
                raise failure(answer["error"])

    @reaching()
    def stamp(self, index: str) -> str | None:
        for found in self._described(index).values():
            return str(found.get("mappings", {}).get("_meta", {}).get("stamp", ""))
        return None

    def write(self, index: str, documents: Sequence[bytes], removed: Sequence[str] = ()) -> Wait:
        if not documents and not removed:
            return lambda: None
        return self._writing.submit(self._bulk, index.lower(), documents, removed).result

    def publish(self, shadow: str, live: str) -> None:
        stamp = self.stamp(shadow)
        if stamp is None:
            raise IndexMissing
        # If a node dies before it answers, the client repeats the swap, which then fails. So the stamp decides.
        with suppress(IndexMissing), reaching():
            new = f"{shadow.lower()}.data"
            actions: list[Json] = [{"remove_index": {"index": old}} for old in self._described(live)]
            actions.append({"remove": {"index": new, "alias": shadow.lower(), "must_exist": True}})
            actions.append({"add": {"index": new, "alias": live.lower()}})
            self.client.indices.update_aliases(body={"actions": actions}, request_timeout=WRITE_SECONDS)
        if self.stamp(live) != stamp:
            raise Unreachable("OpenSearch did not swap the new index in. See its log.")

    @reaching()
    def drop(self, index: str) -> Wait:
        for name in self._described(index):
            self.client.indices.delete(index=name, ignore=404, request_timeout=WRITE_SECONDS)
        return lambda: None

    def tidy(self, index: str, before: datetime) -> None:
        """OpenSearch keeps no note of finished writes."""

    @reaching()
    def warnings(self, index: str) -> Iterator[str]:
        for name, found in self._described(index).items():
            for key, wanted in self._spread.items():
                if (actual := int(found["settings"]["index"][key])) != wanted:
                    what = key.removeprefix("number_of_")
                    yield f"The index has {actual} {what}, and the settings ask for {wanted}. Run `kuhcrawl reindex`."
            health = self.client.cluster.health(index=name)
            if health["status"] == "red":
                yield "A shard of the index has no copy left. Start its node, or run `kuhcrawl reindex`."
            elif health["status"] == "yellow":
                yield (
                    f"Some replicas are not in place on the {health['number_of_data_nodes']} data node(s). "
                    "Start the missing nodes, or lower KUHCRAWL_OPENSEARCH_REPLICAS."
                )

    def _search(self, index: str, bodies: list[Json]) -> list[Selected]:
        # The same query always goes to the same replicas, whose scores differ a little. So its pages fit together.
        header = {"index": index.lower(), "preference": xxh3_64_hexdigest(orjson.dumps(bodies[0]["query"]))}
        lines = b"".join(orjson.dumps(line) + b"\n" for body in bodies for line in (header, body))
        wanted = [f"responses.{name}" for name in _ANSWERED.split(",")]
        for pause in SEARCH_PAUSES:
            time.sleep(pause)
            with reaching():
                responses = self.client.msearch(body=lines, filter_path=wanted)["responses"]
            error = next(filter(None, map(_search_error, responses)), None)
            if not error:
                return list(map(syntax.selected, responses))
        raise failure(error or {})

    def _described(self, pattern: str) -> dict[str, Json]:
        """The indexes behind these aliases. The node answers by itself, and so also during an election."""
        wanted = ["*.aliases", "*.mappings._meta", "*.settings.index.number_of_*", "*.settings.index.creation_date"]
        return dict(
            self.client.indices.get(index=pattern.lower(), ignore_unavailable=True, local=True, filter_path=wanted)
        )

    @reaching()
    def _bulk(self, alias: str, documents: Sequence[bytes], removed: Sequence[str]) -> None:
        """Each item has its own result, so one that fails keeps no other out."""
        results = helpers.streaming_bulk(
            self.client, _actions(documents, removed), index=alias, yield_ok=False, raise_on_error=False,
            require_alias=True,  # Else a write would make a missing index anew, without its mapping.
            chunk_size=BULK_DOCUMENTS, max_chunk_bytes=BULK_BYTES, max_retries=BULK_RETRIES,
            request_timeout=WRITE_SECONDS,
        )  # fmt: skip
        failed = [item for _, result in results for item in result.values() if "error" in item]
        self.client.indices.refresh(index=alias, request_timeout=WRITE_SECONDS)
        if failed:
            error = failed[0]["error"]
            raise failure(error | {"reason": f"{len(failed)} document(s) were refused: {error.get('reason')}"})


def _actions(documents: Sequence[bytes], removed: Sequence[str]) -> Iterator[Json]:
    for identifier in removed:
        yield {"_op_type": "delete", "_id": identifier}
    for document in documents:
        yield {"_id": orjson.loads(document)["id"], "_source": document.decode()}


def _search_error(response: Json) -> Json | None:
    """An answer from only some of the shards counts as a failure, since its counts and its order would be wrong."""
    if "error" in response:
        return dict(response["error"])
    shards = response["_shards"]
    if shards["successful"] < shards["total"] or response["timed_out"]:
        return {"reason": f"only {shards['successful']} of {shards['total']} shards answered"}
    return None

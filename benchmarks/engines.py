"""Meilisearch beside OpenSearch as the index grows: build, disk, latency, and how evenly the shards are used.

python -m benchmarks.engines [--quick] [meilisearch] [opensearch]

A pool of texts is analysed once. Each document is one of them with an address, a date and two rare words of its own.
So the build leaves out the analysis. OpenSearch is one node with four shards and 2 GB of heap. Latency is that of 100
queries of each kind, with their counts and snippets.
"""

import random
import statistics
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice

import orjson

from benchmarks.common import cpu_seconds, scratch_store, table
from benchmarks.finding import prose
from benchmarks.index import queries
from benchmarks.servers.opensearch_nodes import OpenSearchNodes
from kuhcrawl import urls
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.index import schema
from kuhcrawl.search.index.merge import identifier, merge
from kuhcrawl.search.index.writer import BATCH_BYTES
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.suggest import suggest
from kuhcrawl.search.text import terms
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.services import LocalServers
from kuhcrawl.store import facts as stored_facts
from kuhcrawl.store import index as stored_index
from kuhcrawl.store import topics

QUICK = "--quick" in sys.argv
POOL, WARM_UP, ASKED = (300, 5, 20) if QUICK else (10_000, 30, 100)
SIZES = (1000, 3000) if QUICK else (100_000, 1_000_000)
SERIES = {"entries": (300, SIZES), "pages": (prose.LETTERS, SIZES[:1])}  # The letters of each text, and the sizes.
SHARDS, HEAP_MB, SITES = 4, 2048, 20_000
RARE = ("qqxqk", "qqyqk")  # No stemmer changes these, so each copy can put words of its own in their place.


def analysed_pool(store, texts, letters):
    """The search documents of these texts. Their pages stay in MongoDB, where snippets are read from."""
    pages = [page | {"text": f"{page['text'][:letters].rpartition(' ')[0]} {' '.join(RARE)}"} for page in texts]
    store.db.pages.delete_many({})
    prose.store_pages(store, pages)
    vocabulary = Vocabulary(topics.expansions(store))
    facts = stored_facts.of_keys(store, [urls.key(page["url"]) for page in pages])
    return [orjson.loads(engine_of(store).encode(merge(known, vocabulary) | {"key": known.key})) for known in facts]


def copies(pool):
    chance = random.Random(0)
    for number in range(sys.maxsize):
        site, date = f"site{chance.randrange(SITES)}.example", chance.randrange(1_500_000_000, 1_700_000_000)
        own = {"id": identifier(f"{site}/{number}"), "url": f"http://{site}/{number}", "site": site, "sites": [site]}
        own |= {"hosts": [site, "example"], "date": date, "arrived": date, "year": time.gmtime(date).tm_year}
        document = pool[number % len(pool)]
        encoded = orjson.dumps(document | own)
        for word in RARE:  # A term's new number is so near its old one that the order of the numbers holds.
            step, term = int(SIZES[-1] ** chance.random()), terms.code(word) + terms.level(document, word)
            encoded = encoded.replace(word.encode(), b"q%x" % step).replace(b"%d" % term, b"%d" % (term + 8 * step))
        yield encoded


def grow(store, source, count):
    """Write so many more documents, in batches as large as a rebuild's."""
    batch, size = [], 0
    for number, document in enumerate(islice(source, count), 1):
        batch.append(document)
        size += len(document)
        if size >= BATCH_BYTES or number == count:
            engine_of(store).write(live_index(store), batch)()
            print(f"{number:,} of {count:,} more documents", file=sys.stderr)
            batch, size = [], 0
    stored_index.set_generation(store)


def disk_bytes(store):
    if not store.config.opensearch_url:
        return 512 * sum(
            file.stat().st_blocks for file in store.config.home.glob("services/meili/*/indexes/*/data.mdb")
        )
    engine_of(store).client.indices.flush(index=live_index(store), request_timeout=600)
    return sum(shard["store"]["size_in_bytes"] for shard in shard_stats(store))


def shard_stats(store):
    [index] = engine_of(store).client.indices.stats(index=live_index(store), level="shards")["indices"].values()
    return [primary for [primary] in index["shards"].values()]


def latency(ask, texts, pid):
    """In ms: the median and the 95th percentile by the clock, and then those of our CPU time plus the engine's."""
    by_clock, by_cpu = [], []
    for text in texts:
        started, used = time.perf_counter(), time.process_time() + cpu_seconds(pid)
        ask(text)
        by_clock.append((time.perf_counter() - started) * 1000)
        by_cpu.append((time.process_time() + cpu_seconds(pid) - used) * 1000)
    return [statistics.quantiles(times[WARM_UP:], n=20)[place] for times in (by_clock, by_cpu) for place in (9, 18)]


def report_shards(store):
    figures = {
        "documents": ("docs", "count"),
        "bytes": ("store", "size_in_bytes"),
        "ms of indexing": ("indexing", "index_time_in_millis"),
        "queries": ("search", "query_total"),
        "ms of queries": ("search", "query_time_in_millis"),
    }
    shards = shard_stats(store)
    values = {name: [shard[group][key] for shard in shards] for name, (group, key) in figures.items()}
    rows = [(name, *found, max(found) / statistics.mean(found)) for name, found in values.items()]
    table(["shard", *range(SHARDS), "largest / mean"], rows)


def measure(name, store, pid, pool, sizes, asked):
    engine, source = engine_of(store), copies(pool)
    schema.create(store, live_index(store))
    routes = {"search": lambda text: search(store, Query(text)), "suggest": partial(suggest, store)}
    clocks, spent = (partial(cpu_seconds, pid), time.process_time, time.monotonic), [0, 0, 0]
    for size in sizes:
        before = [clock() for clock in clocks]
        grow(store, source, size - engine.count(live_index(store)))
        megabytes = disk_bytes(store) / 1e6
        spent = [total + clock() - start for total, clock, start in zip(spent, clocks, before, strict=True)]
        header = [name, "disk, MB", "build: the engine's CPU-seconds", "ours", "seconds"]
        table(header, [(f"{engine.count(live_index(store)):,}", megabytes, *spent)])
        rows = [(kind, *latency(routes[route], texts, pid)) for kind, (route, texts) in asked.items()]
        table(["ms", "median", "p95", "CPU, median", "CPU, p95"], rows)
    if store.config.opensearch_url:
        report_shards(store)
    engine.drop(live_index(store))()


@contextmanager
def meilisearch(store):
    yield store, LocalServers(store.config.home).pids()["meili"]


@contextmanager
def opensearch(store):
    with OpenSearchNodes(heap_mb=HEAP_MB, is_short_lived=QUICK) as nodes:
        settings = replace(store.config, opensearch_url=nodes.url, opensearch_shards=SHARDS, opensearch_replicas=0)
        yield replace(store, config=settings), nodes.processes[0].pid


def main():
    engines = (meilisearch, opensearch)
    texts = list(prose.filler(POOL))
    asked = queries(texts, WARM_UP + ASKED)
    with scratch_store() as scratch:
        for start in [engine for engine in engines if engine.__name__ in sys.argv] or engines:
            with start(scratch) as (store, pid):
                for kind, (letters, sizes) in SERIES.items():
                    measure(f"{start.__name__}, {kind}", store, pid, analysed_pool(store, texts, letters), sizes, asked)


if __name__ == "__main__":
    main()

"""The part of `benchmarks.relevance` that needs the models: KUHCRAWL_MEANING=1, alone and with KUHCRAWL_RERANK=1.

They run in process. CPU is that of this process and the servers together. The vectors alone are scanned exactly.
"""

import time
from dataclasses import replace

import numpy

from benchmarks.common import server_cpu, table
from kuhcrawl.search.index import vectors
from kuhcrawl.search.meaning.nearest import BEGINNING, vectors_of
from kuhcrawl.search.models.loading import EMBEDDER, RERANKER
from kuhcrawl.search.query import Query, search

# A reranked question costs a third of a second, so larger sets are sampled.
MAX_QUERIES = 440
SAMPLE = 120
QUICK_SAMPLE = 40


def cpu_seconds(store):
    return time.process_time() + sum(server_cpu(store).values())


def with_meaning(store):
    """The store with search by meaning, once it has its vectors. It prints what they have cost."""
    store = replace(store, config=replace(store.config, meaning=True))
    EMBEDDER.load(store.config)
    before = cpu_seconds(store)
    vectors.catch_up(store)
    milliseconds = 1000 * (cpu_seconds(store) - before) / store.db.vectors.count_documents({})
    print(f"The vectors of a page cost {milliseconds:.0f} ms of CPU.\n")
    return store


def with_reranker(store):
    RERANKER.load(store.config)
    return replace(store, config=replace(store.config, rerank=True))


def measure(store, sets, bm25, quick):
    """`bm25` has a peer for each language. All are asked the same queries."""
    meaning = with_meaning(store)
    stores = [store, meaning, with_reranker(meaning)]
    rows = [_row(stores, judged, bm25[judged.language], quick) for judged in sets]
    header = ["with the models", "queries", "by words", "with meaning", "and reranked", "BM25", "vectors alone"]
    table([*header, "CPU ms of the first three"], rows)


def _row(stores, judged, bm25, quick):
    most = QUICK_SAMPLE if quick else MAX_QUERIES if len(judged.cases) <= MAX_QUERIES else SAMPLE
    step = -(-len(judged.cases) // most)
    count, scores, costs = len(judged.cases[::step]), [], []
    judged.score(_asking(stores[0], judged.language), step)  # This fills the caches, so that the costs compare.
    for store in stores:
        before = cpu_seconds(store)
        scores.append(judged.score(_asking(store, judged.language), step))
        costs.append(f"{1000 * (cpu_seconds(store) - before) / count:.0f}")
    scores += [judged.score(peer, step) for peer in (bm25.search, _by_vectors(stores[1], judged.language))]
    return judged.name, count, *(f"{score:.3f}" for score in scores), ", ".join(costs)


def _asking(store, language):
    return lambda text: [hit["url"] for hit in search(store, Query(text, lang=language))["hits"]]


def _by_vectors(store, language):
    model = EMBEDDER.load(store.config)
    urls = {page["_id"]: page["url"] for page in store.db.pages.find({"language": language}, ["url"])}
    records = [record for record in store.db.vectors.find() if record["_id"] in urls]
    matrix = numpy.vstack([vectors_of(record) for record in records])
    firsts = numpy.cumsum([0, *(len(record["vectors"]) for record in records[:-1])])

    def nearest(text):
        cosines = matrix @ model.of_query(text)
        scores = (1 - BEGINNING) * numpy.maximum.reduceat(cosines, firsts) + BEGINNING * cosines[firsts]
        return [urls[records[number]["_id"]] for number in numpy.argsort(-scores)[:10]]

    return nearest

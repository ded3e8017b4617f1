"""The part of `benchmarks.relevance` that needs the model: the order with KUHCRAWL_RERANK=1, and the answers.

The model runs in process, on the same queries; XQuAD is a sample of 60. CPU is that of the search and the servers
together, with the answer.
"""

import time
from dataclasses import replace

import numpy

from benchmarks.common import server_cpu, table
from kuhcrawl.search.models.loading import RERANKER
from kuhcrawl.search.query import Query, search

MAX_QUERIES = 440  # A question costs a third of a second, so larger sets are sampled.
MAX_QUICK_QUERIES = 40


def measure(store, sets, bm25, quick):
    """`bm25` has a peer for each language. All three are asked the same queries."""
    with_model = replace(store, config=replace(store.config, rerank=True))
    RERANKER.load(with_model.config)
    rows = [_row(store, with_model, judged, bm25[judged.language], quick) for judged in sets]
    header = ["with the model", "queries", "by words", "reranked", "BM25", "CPU s, mean and p95", "answer shown, right"]
    table(header, rows)


def _row(store, with_model, judged, bm25, quick):
    step = -(-len(judged.cases) // (MAX_QUICK_QUERIES if quick else MAX_QUERIES))
    seconds, answers = [], []

    def by_words(text):
        return [hit["url"] for hit in search(store, Query(text, judged.language))["hits"]]

    def reranked(text):
        before = time.process_time() + sum(server_cpu(store).values())
        found = search(with_model, Query(text, judged.language))
        seconds.append(time.process_time() + sum(server_cpu(store).values()) - before)
        if found["answer"] and judged.answers:
            answers.append(any(right in found["answer"]["text"] for right in judged.answers[text]))
        return [hit["url"] for hit in found["hits"]]

    scores = [f"{judged.score(engine, step):.3f}" for engine in (by_words, reranked, bm25.search)]
    cost = f"{numpy.mean(seconds):.2f}, {numpy.percentile(seconds, 95):.2f}"
    answered = f"{len(answers) / len(seconds):.0%}, {numpy.mean(answers):.0%}" if answers else ""
    return judged.name, len(seconds), *scores, cost, answered

"""The CPU time of the dearest queries that are allowed, beside that of a plain one. The servers' time is included.

python -m benchmarks.query_cost

The index holds the passages of `tydi-en`. No query should cost more than five plain questions.
"""

import random
import time
from string import ascii_lowercase

from benchmarks import relevance
from benchmarks.common import scratch_store, server_cpu, table
from benchmarks.finding import prose
from kuhcrawl.search.index import indexer
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.text import words

ROUNDS = 30
COMMON = words.split(
    "first one used time new known two world states united year called state years city early war part century later "
    "name number including three use people american system several based largest many"
)


def kinds(questions, chance):
    """For each kind of query, a function that makes one. No two are the same, so that nothing is remembered."""

    def phrases(sign):
        return " ".join(f'{sign}"{" ".join(chance.sample(COMMON, 2))}"' for _ in range(32))

    def nonsense():
        return "".join(chance.choices(ascii_lowercase, k=9))

    return {
        "a plain question": lambda: chance.choice(questions),
        "a common word": lambda: chance.choice(COMMON),
        "32 common words": lambda: " ".join(chance.sample(COMMON, 32)),
        "32 unknown words": lambda: " ".join(nonsense() for _ in range(32)),
        "a common phrase": lambda: f'"the {chance.choice(COMMON[:8])}"',
        "32 phrases": lambda: phrases(""),
        "32 excluded words": lambda: chance.choice(COMMON[:8]) + "".join(f" -{nonsense()}" for _ in range(32)),
        "32 excluded phrases": lambda: f"{chance.choice(COMMON[:8])} {phrases('-')}",
    }


def milliseconds(store, make):
    for _ in range(ROUNDS):  # The word lists are loaded, and the servers come to rest.
        search(store, Query(make()))
    started = time.process_time() + sum(server_cpu(store).values())
    for _ in range(ROUNDS):
        search(store, Query(make()))
    return (time.process_time() + sum(server_cpu(store).values()) - started) * 1000 / ROUNDS


def report(store):
    questions = [line["query"] for line in prose.lines("tydi-en/queries.jsonl")]
    costs = {name: milliseconds(store, make) for name, make in kinds(questions, random.Random(0)).items()}
    rows = [(name, cost, cost / costs["a plain question"]) for name, cost in costs.items()]
    table(["query", "CPU ms", "plain questions"], rows)


def main():
    documents, _ = relevance.questions("tydi-en", "en")
    with scratch_store() as store:
        prose.store_pages(store, documents)
        indexer.rebuild(store)
        report(store)


if __name__ == "__main__":
    main()

"""The size of the index, the cost of building it, and the latency of queries during a crawl, beside raw text.

python -m benchmarks.index [--quick]

The documents are real prose in several languages, of 2,200 letters or more each. kuhcrawl's build includes reading
MongoDB and analysing. Latency is that of 400 queries of each kind through the HTTP API, without the model, while a
drill adds pages. The raw peer answers with one Meilisearch query. A question has no answer in this index, which is the
costliest case. The fixed costs of disk and build weigh much more under --quick.
"""

import os
import random
import resource
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from html import escape
from pathlib import Path

from benchmarks.common import scratch_store, server_cpu, table
from benchmarks.finding import prose
from benchmarks.servers.waiting import until
from benchmarks.webs.loopback import Web, html
from kuhcrawl.search.engines.connection import engine_of
from kuhcrawl.search.text import words

KUHCRAWL = [sys.executable, "-m", "kuhcrawl"]
WARM_UP = 30  # So many queries of each kind are not timed, since a new process first loads its word lists.


def cost(store, build):
    """Megabytes on disk, and the CPU-seconds of the servers and of subprocesses."""

    def used():
        until(lambda: not engine_of(store).http.get("tasks?statuses=enqueued,processing")["results"], 600)
        disk = sum(file.stat().st_blocks for file in store.config.home.glob("services/meili/*/indexes/*/data.mdb"))
        cpu = sum(server_cpu(store).values()) + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        return disk * 512 / 1e6, cpu, time.monotonic()

    before = used()
    build()
    return [after - start for start, after in zip(before, used(), strict=True)]


@contextmanager
def crawling(store, documents):
    """A drill of five sites that never end, at up to 50 pages a second."""
    web, chance = Web(Path(store.config.hosts_file)), random.Random(1)

    def page(hit):
        document, links = chance.choice(documents), [f"/{chance.randbytes(6).hex()}" for _ in range(3)]
        return html(escape(document["title"]), escape(document["text"]), links)

    seeds = [web.site(f"crawled{n}.example", {"*": page}, f"127.0.0.{n}").url() for n in range(1, 6)]
    command = [*KUHCRAWL, "crawl", "drill", "-a", f"seed={' '.join(seeds)}", "-a", "threshold=1000000"]
    with subprocess.Popen(command, env=os.environ | {"KUHCRAWL_DELAY": "0.1"}, stderr=subprocess.DEVNULL) as crawl:
        try:
            until(lambda: len(web.hits) > 50, 300)
            yield web
        finally:
            crawl.kill()
    web.close()


def queries(documents, count):
    chance = random.Random(2)
    titles = [[word for word in words.split(page["title"]) if len(word) > 3] for page in documents]
    titles = chance.sample([title for title in titles if title], count)
    return {
        "search, 1-3 words": ("search", [" ".join(title[: chance.randint(1, 3)]) for title in titles]),
        "search, a question": (
            "search",
            [line["query"] for line in chance.sample(prose.lines("expected.jsonl"), count)],
        ),
        "suggest": ("suggest", [title[0][: chance.randint(2, 6)] for title in titles]),
    }


def latency(store, api, route, texts):
    """Median and 95th percentile in ms, of ours and then of raw. They take turns, so both meet the same load."""
    times = [], []
    for text in texts[:WARM_UP]:
        api(route, q=text)
    texts = texts[WARM_UP:]
    for text in texts:
        for kept, ask in zip(times, (lambda q: api(route, q=q), lambda q: prose.search_raw(store, q)), strict=True):
            started = time.perf_counter()
            ask(text)
            kept.append((time.perf_counter() - started) * 1000)
    return [statistics.quantiles(kept, n=20)[place] for kept in times for place in (9, 18)]


def main():
    quick = "--quick" in sys.argv
    documents = list(prose.filler(10_000 if quick else 100_000))
    with scratch_store() as store:
        raw = cost(store, lambda: prose.index_raw(store, documents))
        prose.store_pages(store, documents)
        ours = cost(store, lambda: subprocess.run([*KUHCRAWL, "reindex"], check=True, capture_output=True))
        names = ("disk, MB", "build, CPU-seconds", "build, seconds")
        header = [f"{len(documents):,} documents", "kuhcrawl", "raw text", "raw / kuhcrawl"]
        table(header, [(name, one, other, other / one) for name, one, other in zip(names, ours, raw, strict=True)])
        with prose.api() as api, crawling(store, documents) as web:
            started, rows = time.monotonic(), []
            for name, (route, texts) in queries(documents, WARM_UP + (200 if quick else 400)).items():
                times = latency(store, api, route, texts)
                rows.append((name, *times, times[1] / times[3]))
            rate = len(web.hits) / (time.monotonic() - started)
        table([f"ms, at {rate:.0f} pages/s", "median", "p95", "raw median", "raw p95", "p95 / raw p95"], rows)


if __name__ == "__main__":
    main()

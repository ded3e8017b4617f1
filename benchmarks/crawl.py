"""Pages per CPU-second beside the peers, a worker's memory, and the rate under politeness.

kuhcrawl runs one worker with all its defaults, and an indexer beside it as under `up`. CPU includes start, exit and
child processes. The sites answer with gzip and a robots.txt, and there is no delay. The manual gives the median of
three runs of `speed deep`, with 3,000 pages of the closed web and 619 of the deep sites.

`memory` measures a worker's growth over 20,000 pages, and `politeness` the rate with 2,000 slow servers and a delay of
1 s.
"""

import argparse
import compileall
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from statistics import median

import psutil

from benchmarks.common import ROOT, bytes_each, require, scratch_store, server_cpu, table
from benchmarks.webs import deep_sites, manual
from benchmarks.webs.closed_web import closed_web

HOSTS = 100
ALL_PAGES = 3000  # More than the deep sites have.
OURS = "kuhcrawl, with an indexer beside it"
INDEXER = (
    "import threading; from kuhcrawl import config, store; from kuhcrawl.search.index import indexer;"
    "indexer.run(store.open_store(config.load()), threading.Event())"
)
PEERS = {
    "floor": "Scrapy fetching only",
    "stock": "stock CrawlSpider, stores nothing",
    "crawlee": "Crawlee ParselCrawler, links only",
    "full": "CrawlSpider, scrapy-redis, extruct, trafilatura, MongoDB, Meilisearch",
}


@dataclass
class Result:
    log: list
    crawler_cpu: float
    other_cpu: dict
    peak_mb: float
    disk: dict | None = None

    @property
    def pages(self):
        return [row for row in self.log if row[1] != "/robots.txt"]

    @property
    def crawler_rate(self):
        return len(self.pages) / self.crawler_cpu

    @property
    def system_rate(self):
        return len(self.pages) / (self.crawler_cpu + sum(self.other_cpu.values()))


def measure(store, command, take_log, **settings):
    """Run one crawler to its end. Its CPU includes its start, its exit and any child process."""
    env = os.environ | {"KUHCRAWL_ALLOW_PRIVATE": "1"} | {f"KUHCRAWL_{k.upper()}": v for k, v in settings.items()}
    before = server_cpu(store)
    with (store.config.home / "crawler.log").open("w+") as output:
        child = subprocess.Popen([sys.executable, "-m", *command], cwd=ROOT, env=env, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        assert status == 0, output.read()
    others = {name: seconds - before[name] for name, seconds in server_cpu(store).items()}
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Result(take_log(), usage.ru_utime + usage.ru_stime, others, peak_mb)


def seeds_file(store, seeds):
    path = store.config.home / "seeds.txt"
    path.write_text("\n".join(seeds))
    return path


def drill(store, seeds, pages):
    return ["scrapy", "crawl", "drill", f"-aseeds={seeds_file(store, seeds)}", f"-athreshold={pages // len(seeds)}"]


def kuhcrawl(seeds, pages, take_log, *, own_indexer, **settings):
    with scratch_store() as store:
        indexer = None if own_indexer else subprocess.Popen([sys.executable, "-c", INDEXER], cwd=ROOT)
        try:
            result = measure(store, drill(store, seeds, pages), take_log, **settings)
            if indexer:
                result.other_cpu["indexer"] = sum(psutil.Process(indexer.pid).cpu_times()[:2])
        finally:
            if indexer:
                indexer.kill()
                indexer.wait()
        live = store.db.pages.count_documents({"state": "live", "dirty": None})
        assert live > 0.85 * len(result.pages), f"only {live} of {len(result.pages)} pages were indexed"
        result.disk = {name: bytes_each(store, name) for name in ("pages", "bodies", "links")}
    return result


def peer(name, seeds, pages, take_log):
    with scratch_store() as store:
        return measure(store, ["benchmarks.peers", name, str(pages), str(seeds_file(store, seeds))], take_log)


def speed(pages, runs, peers):
    require("trafilatura", *{"crawlee"} & set(peers))
    with closed_web(HOSTS) as (seeds, take_log):
        contestants = {OURS: partial(kuhcrawl, seeds, pages, take_log, own_indexer=False)}
        for name in peers:
            share = 3 if name == "full" else 1  # It is slow, and a smaller index is in its favour.
            contestants[PEERS[name]] = partial(peer, name, seeds, pages // share, take_log)
        crawler, system = compare("the closed web", contestants, runs)
    rows = [["CrawlSpider", crawler[OURS] / crawler[PEERS["stock"]], 3]]
    if "crawlee" in peers:
        rows.append(["Crawlee", crawler[OURS] / crawler[PEERS["crawlee"]], 1.6])
    rows.append(["the full stack, with servers and indexer", system[OURS] / system[PEERS["full"]], 5])
    table(["kuhcrawl against", "times as many pages", "target"], rows)


def deep(runs, peers):
    """Each crawler goes on until it finds no further page."""
    if not manual.FOLDER.is_dir():
        print("Skipped the deep sites: install the Debian package python3.11-doc.", file=sys.stderr)
        return
    with closed_web(deep_sites.COUNT, pages=deep_sites.pages) as (seeds, take_log):
        contestants = {OURS: partial(kuhcrawl, seeds, ALL_PAGES, take_log, own_indexer=False)}
        contestants |= {PEERS[name]: partial(peer, name, seeds, ALL_PAGES, take_log) for name in peers}
        crawler, _ = compare("deep sites", contestants, runs)
    rows = [[PEERS[name], crawler[OURS] / crawler[PEERS[name]], 2.2 if name == "stock" else ""] for name in peers]
    table(["kuhcrawl against", "times as many pages", "target"], rows)


def compare(title, contestants, runs):
    """Run them in turns, and print their medians. Returns the pages per CPU-second without and with the servers."""
    results = defaultdict(list)
    for _ in range(runs):
        for label, crawl in contestants.items():
            results[label].append(crawl())
    crawler = {label: median(result.crawler_rate for result in found) for label, found in results.items()}
    system = {label: median(result.system_rate for result in found) for label, found in results.items()}
    table(
        [f"{title}, median of {runs}", "pages", "per CPU-second: crawler", "with servers and indexer", "peak MB"],
        [
            [label, len(found[0].pages), crawler[label], system[label], median(each.peak_mb for each in found)]
            for label, found in results.items()
        ],
    )
    print_parts(results[OURS][-1])
    return crawler, system


def print_parts(result):
    parts = {"worker": result.crawler_cpu, **result.other_cpu}
    table(["part", "CPU ms a page"], [[name, 1000 * seconds / len(result.pages)] for name, seconds in parts.items()])


def memory(pages):
    with closed_web(HOSTS) as (seeds, take_log):
        short, long = (kuhcrawl(seeds, size, take_log, own_indexer=True) for size in (pages, 10 * pages))
    rows = [[len(result.pages), result.peak_mb, result.crawler_rate, result.system_rate] for result in (short, long)]
    table(["pages", "peak MB (target: under 300, within 10%)", "pages per CPU-second", "with all servers"], rows)
    table(["collection", "bytes on disk each"], long.disk.items())
    print_parts(long)  # Here the worker's time includes that of its own indexer.


def politeness(servers, latency=0.3, delay=1.0):
    with closed_web(servers, latency) as (seeds, take_log):
        result = kuhcrawl(seeds, 3 * servers, take_log, own_indexer=True, delay=str(delay))
    by_host = defaultdict(list)
    for host, _, started, ended in result.log:
        by_host[host].append((started, ended))
    gaps = [later[0] - earlier[1] for rows in by_host.values() for earlier, later in pairwise(sorted(rows))]
    rate = len(result.pages) / (max(row[3] for row in result.log) - min(row[2] for row in result.log))
    limits = [servers / (latency + delay), result.crawler_rate]
    table(
        ["servers", "pages/s", "politeness limit", "CPU limit", "share of the lower (target 0.85)", "breaches"],
        [[servers, rate, *limits, rate / min(limits), sum(gap < delay for gap in gaps)]],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="speed, deep, memory or politeness; all by default")
    parser.add_argument("--quick", action="store_true", help="one run of speed and deep, with fewer peers")
    options = parser.parse_args()
    quick = options.quick
    pages, runs, servers = (2000, 1, 300) if quick else (3000, 3, 2000)
    parts = {
        "speed": lambda: speed(pages, runs, ["stock", "full"] if quick else list(PEERS)),
        "deep": lambda: deep(runs, ["stock"] if quick else ["stock", "crawlee"]),
        "memory": lambda: memory(300 if quick else 2000),
        "politeness": lambda: politeness(servers),
    }
    for folder in ("kuhcrawl", "spiders", "pipelines"):  # As pip has done for the peers.
        compileall.compile_dir(ROOT / folder, quiet=1)
    for name in options.parts or (["speed", "deep"] if quick else parts):
        parts[name]()


if __name__ == "__main__":
    main()

"""Whether costs stay flat: the same work on a store with 10 million links and 700,000 feeds, and on a tenth of that.

CPU is that of the worker and MongoDB. The crawls are short, so their start weighs much. Both stores fit into MongoDB's
cache, and its profiler watches for scans of more than 1,000 documents.
"""

import argparse
import gzip
import time
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import median

import redis

from benchmarks.common import bytes_each, scratch_store, server_cpu, table
from benchmarks.crawl import HOSTS, drill, measure
from benchmarks.webs.closed_web import closed_web, render, templates
from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.extract.page import read_page
from kuhcrawl.ingest import pages
from kuhcrawl.search.engines.connection import live_index
from kuhcrawl.search.index import schema
from kuhcrawl.store import feeds, index, links, migrations
from kuhcrawl.visit import Task, Visit

LINKS_PER_SITE = 20
LINKS_PER_PAGE = 20  # Stored pages, for the duplicate lookup.


def _generate(store, collection, count, fields):
    """MongoDB makes the documents itself, from `$n`: sending millions from Python would take far longer."""
    if collection != "marks":  # It keeps its options, and has no further index to slow the filling down.
        store.db[collection].drop()
    store.db.aggregate([
        {"$documents": [{"high": {"$range": [0, count, 1000]}}]}, {"$unwind": "$high"},
        {"$project": {"n": {"$range": ["$high", {"$add": ["$high", 1000]}]}}}, {"$unwind": "$n"},
        {"$replaceWith": fields}, {"$out": collection},
    ])  # fmt: skip


def fill(store, link_count, feed_count, port, marks):
    def site(per_site):
        return {"$concat": ["b", {"$toString": {"$floor": {"$divide": ["$n", per_site]}}}, ".example"]}

    def located(per_site, folder):
        key = {"$concat": [site(per_site), f":{port}/{folder}/an-article-number-", {"$toString": "$n"}]}
        return {"_id": key, "url": {"$concat": ["http://", key]}, "site": site(per_site)}

    points, moment = {"$multiply": [10, {"$rand": {}}]}, now()
    found = {"found_on": {"$concat": ["http://", site(LINKS_PER_SITE), "/"]}, "found_at": moment}
    _generate(store, "links", link_count, located(LINKS_PER_SITE, "a") | {"state": "new", "score": points} | found)
    rest = {"track": "slow", "profiles": [], "spent": 0, "promise": points}
    _generate(store, "sites", link_count // LINKS_PER_SITE, {"_id": site(1)} | rest)
    _generate(store, "feeds", feed_count, located(2, "f") | {"state": "live", "next_poll": moment, "found_on": []})
    page_count = link_count // LINKS_PER_PAGE
    _generate(store, "pages", page_count, located(1, "p") | {"state": "live", "format": "html", "fetched_at": moment})
    evenly_spread = {"$multiply": ["$n", 2**63 // (page_count * marks + 1000)]}
    _generate(store, "marks", page_count * marks, {"_id": evenly_spread, "page": located(marks, "p")["_id"]})
    store.db.meta.delete_one({"_id": "schema"})
    migrations.migrate(store.db)
    store.db.client.admin.command("fsync")
    index.set_build(store, "empty")  # Else the first crawl would also pay for indexing the generated pages.
    schema.create(store, live_index(store), "empty")


@contextmanager
def cpu_ms(store, figures, name, units):
    """CPU of this process and of MongoDB, per unit."""
    started = time.process_time() + server_cpu(store)["mongo"]
    yield
    figures.setdefault(name, []).append(1000 * (time.process_time() + server_cpu(store)["mongo"] - started) / units)


def fresh_visits(found, name, count):
    for n in range(count):
        url = f"http://{name}-{n}.example/"
        body = gzip.decompress(render(found, ["a.example"], url, "/"))
        yield Visit(Task(url, key=urls.key(url)), 200, body=body, page=read_page(body, url))


def measure_size(link_count, feed_count, crawled, runs):
    figures, found = {}, templates()
    with closed_web(HOSTS * runs) as (seeds, take_log), scratch_store() as store:
        pages.save(store, fresh_visits(found, "sample", 50))
        marks = round(median(len(page["marks"]) for page in store.db.pages.find({"state": "live"})))
        fill(store, link_count, feed_count, seeds[0].rstrip("/").rpartition(":")[2], marks)
        Path(store.config.hosts_file).write_text(f"{urls.host(seeds[0])} *\n")
        store.db.command("profile", 1, filter={"planSummary": "COLLSCAN", "docsExamined": {"$gt": 1000}})
        for run in range(runs):
            discovery = ["scrapy", "crawl", "discovery", f"-alimit={crawled // 2}"]
            for name, command in (("drill", drill(store, seeds[run::runs], crawled)), ("discovery", discovery)):
                result = measure(store, command, take_log)
                cost = result.crawler_cpu + result.other_cpu["mongo"] + result.other_cpu["redis"]
                figures.setdefault(f"CPU ms per page, {name}", []).append(1000 * cost / len(result.pages))
            with cpu_ms(store, figures, "CPU ms per refill of 500 sites and 2,000 feeds", 3):
                for _ in range(3):
                    for site in links.best_sites(store, 3, "none", set(), 500):
                        list(islice(links.unvisited(store, site["_id"]), 20))
                    list(feeds.due(store, limit=2000))
            visits = list(fresh_visits(found, f"run{run}", 300))
            with cpu_ms(store, figures, "CPU ms per duplicate lookup and write", len(visits)):
                for start in range(0, len(visits), 50):
                    pages.save(store, visits[start : start + 50])
        with redis.Redis.from_url(store.servers.redis_url) as client:
            figures["Redis, peak MB"] = [client.info("memory")["used_memory_peak"] / 2**20]
        figures["collection scans"] = [store.db.system.profile.count_documents({})]
        figures["bytes on disk per link"] = [bytes_each(store, "links")]
    return {name: median(values) for name, values in figures.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    link_count, feed_count, crawled, runs = (
        (2 * 10**6, 140_000, 200, 1) if parser.parse_args().quick else (10**7, 700_000, 600, 3)
    )
    small = measure_size(link_count // 10, feed_count // 10, crawled, runs)
    large = measure_size(link_count, feed_count, crawled, runs)
    table(
        ["", f"{link_count // 10:,} links", f"{link_count:,} links", "ratio (target: at most 1.3)"],
        [[name, small[name], large[name], large[name] / small[name] if small[name] else ""] for name in small],
    )


if __name__ == "__main__":
    main()

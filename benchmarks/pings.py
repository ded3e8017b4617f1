"""Seconds from a ping until its post is found and suggested, with `up` running beside a crawl of 100,000 URLs.

python -m benchmarks.pings [--quick]

The pings are XML-RPC calls. The index grows meanwhile, and each pinged blog shares its server with a crawled one.
"""

import os
import random
import statistics
import subprocess
import sys
import time
import xmlrpc.client
from contextlib import contextmanager, suppress

import requests

from benchmarks.common import ROOT, scratch_store, table
from benchmarks.finding import prose
from benchmarks.servers.waiting import free_port, until
from benchmarks.webs.publishers import Blogs
from kuhcrawl.search.index import indexer
from kuhcrawl.store.tasks import OPEN

CRAWLED_BLOGS = 200
DELAY = 1.0
INDEXED_BEFORE = 10_000  # A batch takes longer in a larger index.


def main():
    queued, samples = (20_000, 7) if "--quick" in sys.argv else (100_000, 15)
    port = free_port()
    with scratch_store() as store, Blogs(CRAWLED_BLOGS + samples).serving() as blogs:
        os.environ.update(KUHCRAWL_DELAY=str(DELAY), KUHCRAWL_TIMETABLE="off", KUHCRAWL_RATE_LIMIT="0")
        os.environ["KUHCRAWL_OPEN_PINGS"] = "1"
        prose.store_pages(store, prose.filler(INDEXED_BEFORE))
        indexer.rebuild(store)
        seeds, more = store.config.home / "seeds", queued // 2  # So that it is still that many at the end.
        addresses = (blogs.url(n % CRAWLED_BLOGS, f"/{1000 + n}/") for n in range(queued + more))
        seeds.write_text("\n".join(addresses))
        with _running("up", "--port", port), _running("crawl", "drill", f"-aseeds={seeds}", "-athreshold=100000"):
            count_pages = store.db.pages.estimated_document_count
            until(lambda: _open(store) >= queued and count_pages() > INDEXED_BEFORE + 1000, 600)
            pages, started = count_pages(), time.monotonic()
            pinged = range(CRAWLED_BLOGS, CRAWLED_BLOGS + samples)  # Each shares its server with a crawled blog.
            new = [_ping(port, blogs, blog, "/") for blog in pinged]
            for blog in pinged:
                blogs.newest[blog] += 1
            known = [_ping(port, blogs, blog, "/feed/") for blog in pinged]
            rate = (count_pages() - pages) / (time.monotonic() - started)
            print(f"Meanwhile {rate:.0f} pages a second were crawled, and {_open(store):,} URLs are still queued.")
            print(f"The index grew from {pages:,} to {count_pages():,} pages.\n")
    cases = [("a known feed", 1, known), ("a new domain", 3, new)]
    table(
        ["ping for", f"requests, {DELAY:g} s apart", "median seconds", "slowest", "median, after the feed was served"],
        [
            [name, requests_made, statistics.median(total), max(total), statistics.median(after)]
            for name, requests_made, runs in cases
            for total, after in [zip(*runs, strict=True)]
        ],
    )


def _ping(port, blogs, blog, path):
    time.sleep(random.Random(f"{blog}{path}").uniform(0, 4))  # Else pings would fall in step with the indexer.
    base, word, started = f"http://127.0.0.1:{port}", blogs.word(blog, blogs.newest[blog]), time.time()
    xmlrpc.client.ServerProxy(f"{base}/ping").weblogUpdates.ping("Blog", blogs.url(blog, path))
    while not (
        requests.get(f"{base}/api/search", {"q": word}).json()["total"]
        and any(word in found.lower() for found in requests.get(f"{base}/api/suggest", {"q": word[:8]}).json()[1])
    ):
        assert time.time() < started + 120, "the post never arrived"
        time.sleep(0.1)
    return time.time() - started, time.time() - blogs.served_at[blog]


def _open(store):
    return store.db.tasks.count_documents({"state": {"$in": [*OPEN, "candidate"]}})


@contextmanager
def _running(*arguments):
    command = [sys.executable, "-m", "kuhcrawl", *map(str, arguments)]
    process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(40)
        process.kill()


if __name__ == "__main__":
    main()

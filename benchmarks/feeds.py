"""Feeds polled per CPU-second, when 90% are unchanged and half of those send no validators.

python -m benchmarks.feeds [--quick]

Each feed has ten full articles. kuhcrawl also fetches, stores and indexes each new post's page. The peers' cost is
flat, and is taken from a sample.
"""

import io
import resource
import statistics
import subprocess
import sys
import time

import feedparser
import urllib3

from benchmarks.common import ROOT, bytes_each, scratch_store, server_cpu, table
from benchmarks.webs.publishers import ADDRESSES, Blogs
from kuhcrawl import urls
from kuhcrawl.feeds import discovery, polls
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.search.index import indexer
from kuhcrawl.visit import Task, Visit

PEER_SAMPLE = 100
ROUNDS = 3


def main():
    count = 2000 if "--quick" in sys.argv else 20_000
    with scratch_store() as store, Blogs(count).serving() as blogs:
        _poll_yesterday(store, blogs, count)
        _peer(store, blogs)
        rounds = [_round(store, blogs, count, number) for number in range(ROUNDS + 1)]
        table(["collection", "bytes on disk each"], [[name, bytes_each(store, name)] for name in ("feeds", "entries")])
    first, usual = (
        rounds[0],
        [list(map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds[1:], strict=True)],
    )
    names = ["kuhcrawl", "fetch + feedparser + upserts", "the same with conditional requests"]
    rows = [*zip(names, usual, strict=True), ("kuhcrawl, fetching every robots.txt too", first[0])]
    peer = usual[2]
    table(
        [f"{count:,} feeds", "per CPU-second", "times the stronger peer (target: 5)", "with the servers", "times"],
        [[name, 1 / own, peer[0] / own, 1 / total, peer[1] / total] for name, (own, total) in rows],
    )


def _round(store, blogs, count, number):
    """One feed in ten gets a post. CPU-seconds per feed for each contestant: its own, and with the servers."""
    changed = [blog for blog in range(count) if blog // 2 % 10 == number]
    etags = [blogs.etag(blog).get("ETag") for blog in range(PEER_SAMPLE)]
    for blog in changed:
        blogs.newest[blog] += 1
    entries = store.db.entries.estimated_document_count()
    crawl = [sys.executable, "-m", "scrapy", "crawl", "feeds", "-a", "all=1"]
    ours = _cost(store, count, lambda: subprocess.run(crawl, cwd=ROOT, check=True, capture_output=True))
    assert store.db.entries.estimated_document_count() == entries + len(changed)
    assert store.db.pages.estimated_document_count() == (number + 1) * len(changed)
    return ours, *(_cost(store, PEER_SAMPLE, lambda known=known: _peer(store, blogs, known)) for known in (None, etags))


def _cost(store, count, work):
    def spent():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        own = time.process_time() + children.ru_utime + children.ru_stime
        return own, own + sum(server_cpu(store).values())

    before = spent()
    work()
    return [(end - start) / count for start, end in zip(before, spent(), strict=True)]


def _peer(store, blogs, etags=None):
    """The plain way, with a bare HTTP client and no robots.txt. Its cost per feed is flat, so a sample does."""
    client = urllib3.PoolManager()
    for blog in range(PEER_SAMPLE):
        headers = {"Host": f"blog{blog}.example"} | ({"If-None-Match": etags[blog]} if etags and etags[blog] else {})
        answer = client.request("GET", f"http://{ADDRESSES[blog % len(ADDRESSES)]}:{blogs.port}/feed/", headers=headers)
        for entry in feedparser.parse(io.BytesIO(answer.data)).entries if answer.status == 200 else ():
            fields = {name: entry[name] for name in ("title", "summary", "author", "published", "tags", "content")}
            store.db.peer.update_one({"_id": entry.link}, {"$set": fields}, upsert=True)


def _poll_yesterday(store, blogs, count):
    """Store every feed as a poll would, without its pages, and as if it were already indexed."""
    indexer.catch_up(store)
    discovery.add(store, [FeedLink(blogs.url(blog)) for blog in range(count)])
    for blog in range(count):
        task = Task(blogs.url(blog), "feed", key=urls.key(blogs.url(blog)), data={"poll": "yesterday"})
        headers = {name.lower(): value for name, value in blogs.etag(blog).items()}
        polls.record(store, [Visit(task, 200, headers, blogs.feed(blog).encode())])
    store.db.entries.update_many({}, {"$unset": {"dirty": 1}})


if __name__ == "__main__":
    main()

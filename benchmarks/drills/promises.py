"""Checks the outcome of a drill. Each function returns the cases that break one promise."""

import itertools
from collections import Counter

from benchmarks.common import table
from benchmarks.drills.web import CRAWL_DELAY, DELAY, HOSTILE, TIMEOUT
from kuhcrawl import urls
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.index import indexer
from kuhcrawl.search.index.merge import merge
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.store import facts as stored_facts
from kuhcrawl.store import topics

CLOCK_SLACK = 0.005  # Redis counts whole milliseconds.


def unfinished(store, processes):
    pings = store.db.pings.find({"due": {"$exists": True}}, limit=3)
    tasks = store.db.tasks.find({"state": {"$ne": "done"}}, limit=3)
    states = {"the drill runs": not processes.drilled, "the index lags": indexer.lag(store)}
    return [*map(str, pings), *map(str, tasks), *filter(states.get, states)]


def not_once(collection, wanted):
    stored = Counter(document["url"] for document in collection.find({"state": "live"}, ["url"]))
    return [f"{url}: {stored[url]} times" for url in sorted(wanted) if stored[url] != 1]


def indexed_documents(store):
    engine, index = engine_of(store), live_index(store)
    if not store.config.opensearch_url:
        return engine.http.get(f"indexes/{index}/documents?limit={10**7}")["results"]
    from opensearchpy.helpers import scan

    return [hit["_source"] for hit in scan(engine.client, index=index.lower())]


def index_differences(store):
    """Read without `catch_up`: the web process's own indexer has to have done the work."""
    found = indexed_documents(store)
    indexed, vocabulary = (
        {urls.key(document["url"]): document for document in found},
        Vocabulary(topics.expansions(store)),
    )
    live = {urls.key(each["url"]) for name in ("pages", "entries") for each in store.db[name].find({"state": "live"})}
    differences = [f"{key} is on one side only" for key in sorted(live ^ indexed.keys())]
    for facts in stored_facts.of_keys(store, sorted(live & indexed.keys())):
        wanted, held = merge(facts, vocabulary) or {}, indexed[facts.key]
        wanted.pop("analysis", None)
        if fields := sorted(name for name in wanted | held if wanted.get(name) != held.get(name)):
            differences.append(f"{facts.key} differs in {', '.join(fields)}")
    return differences


def breaches(web):
    """Requests that began less than the delay after their server's last answer, by the server's own log."""
    found, last = [], {}
    for hit in sorted(web.hits, key=lambda hit: hit.started):
        if before := last.get(hit.address):
            ended = before.ended or before.started
            if before.path in HOSTILE:  # The server goes on after the crawler has given up, at a time it cannot see.
                ended = min(ended, before.started + TIMEOUT) - 0.1
            if (gap := hit.started - ended) < DELAY - CLOCK_SLACK:
                found.append(f"{hit.host}{hit.path} came {gap:.3f} s after {before.host}{before.path}")
        last[hit.address] = hit
    return found


def crawl_delay_breaches(web):
    hits = [hit for hit in web.sites["slow.example"].hits if hit.path != "/robots.txt"]
    gaps = [(after.path, after.started - before.ended) for before, after in itertools.pairwise(hits)]
    hasty = [f"slow.example{path} came after {gap:.3f} s" for path, gap in gaps if gap < CRAWL_DELAY - CLOCK_SLACK]
    return hasty + web.sites["closed.example"].fetched


def show_promises(problems):
    rows = [[name, len(cases), "; ".join(cases[:5])] for name, cases in problems.items()]
    table(["promise", "broken", "first cases"], rows)

"""How fresh rounds keep twenty living sites over a month, and at what cost; and what it costs to find what is due.

`site add` runs once and `recrawl` once a day, both with the default settings and under a moved clock. After each day
the search results are compared with the sites. A change is found within a day if they show it after the next recrawl.
A full daily recrawl would ask for each page and each robots.txt once a day. Polls of feeds are no part of this.
"""

import io
import multiprocessing
import os
import runpy
import sys
import time
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import dataclass
from datetime import datetime, timedelta

from benchmarks.common import ROOT, scratch_store, table
from benchmarks.webs.living_sites import LivingSite, serving
from kuhcrawl import clock, urls
from kuhcrawl.policy import coverage
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import coverages

SITES = 20
DAYS = 30

_forks = multiprocessing.get_context("forkserver")


@dataclass
class Day:
    sites: list
    changes: list
    results: dict  # By host, the title of each path.
    requests: int


def simulate(store, articles, days=DAYS):
    """Yields each day after its recrawl."""
    start = clock.now()
    sites = [LivingSite(number, articles, start) for number in range(SITES)]
    with serving(sites, store.config.hosts_file) as requests:
        _run_on(start, "site", "add", *(site.origin for site in sites))
        for day in range(1, days + 1):
            requests.clear()
            changes = [change for site in sites for change in site.live_a_day(start + timedelta(days=day - 0.5))]
            _run_on(start + timedelta(days=day), "crawl", "recrawl")
            hosts = ["parking.example", *(site.host for site in sites)]
            yield Day(sites, changes, {host: _results(store, host) for host in hosts}, len(requests))


def is_shown(change, day):
    """A change that a later one has overtaken counts as shown if the results agree with the site."""
    titles = next(site.titles for site in day.sites if site.host == change.host)
    paths = filter(None, (change.path, change.former_path))
    return all(day.results[change.host].get(path) == titles.get(path) for path in paths)


def _results(store, host):
    hits, page = [], 1
    while found := search(store, Query(site=host, size=50, page=page))["hits"]:
        hits, page = hits + found, page + 1
    return {hit["url"].removeprefix(urls.origin(hit["url"])): hit["title"] for hit in hits}


def _run_on(moment, *arguments):
    process = _forks.Process(target=_become, args=(moment, arguments, dict(os.environ)))
    process.start()
    process.join()
    if process.exitcode:
        raise RuntimeError(f"kuhcrawl {' '.join(arguments)} has failed")


def _become(moment, arguments, environment):
    """Run the command with `clock.now()` starting from that moment."""
    ahead = moment - clock.now()

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + ahead

    clock.datetime = Later
    os.chdir(ROOT)
    os.environ.clear()
    os.environ.update(environment)
    with redirect_stdout(io.StringIO()):
        sys.argv = ["kuhcrawl", *arguments]
        runpy.run_module("kuhcrawl", run_name="__main__")


def freshness(articles):
    changes, found, requests, full = Counter(), Counter(), 0, 0
    with scratch_store() as store:
        for day in simulate(store, articles):
            kinds = {site.host: site.kind for site in day.sites}
            for change in day.changes:
                for group in ("all", f"{change.kind} on a {kinds[change.host]} site"):
                    changes[group] += 1
                    found[group] += is_shown(change, day)
            requests += day.requests
            full += sum(len(site.titles) + 1 for site in day.sites)
    rows = [[group, n, f"{found[group] / n:.1%}"] for group, n in sorted(changes.items(), key=_all_first)]
    table(["change", "count", "found within a day"], rows)
    table(["requests", "a full daily recrawl", "share"], [[requests, full, f"{requests / full:.1%}"]])


def _all_first(row):
    return row[0] != "all", row[0]


def cost_of_finding(sizes):
    """A twenty-fourth of the coverages is due, as at each hourly recrawl."""
    rows, moment = [], clock.now()
    with scratch_store() as store:
        for size in sizes:
            new = {}
            for number in range(size):
                scope = urls.Scope(f"site{number}.example")
                new[scope.name] = coverage.new(scope, moment + timedelta(hours=number % 24))
            coverages.save(store, {name: {"seeds": [f"http://{name}/"]} for name in new}, new)
            seconds = []
            for _ in range(20):
                started = time.perf_counter()
                due = coverages.due(store, moment)
                seconds.append(time.perf_counter() - started)
            rows.append([size, len(due), min(seconds) / size * 1e6])
    table(["coverages", "due", "µs per coverage"], rows)


if __name__ == "__main__":
    is_quick = "--quick" in sys.argv
    _forks.set_forkserver_preload(["scrapy.cmdline", "kuhcrawl.crawl.addon"])
    freshness(articles=30 if is_quick else 100)
    cost_of_finding((3000, 30_000))

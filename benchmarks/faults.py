"""The fault drill: kill every part again and again during a crawl, then check that nothing was lost or overrun.

python -m benchmarks.faults [--seconds 600] [--seed 1] [--keep FOLDER]

Three drill workers, a feeds worker, the web process with its indexer and a stream of pings run on a loopback web whose
sites stall, drip, loop redirects and send oversized bodies. Some send unusual encodings or ask for a Crawl-delay, and
one has a dead address. Processes and servers are killed with SIGKILL in a seeded order and restarted, and Redis is made
full for a few seconds.

The drill exits with 1 unless every reachable page and every accepted ping is stored once, the index equals MongoDB, and
the sites' own log shows no breach of politeness.
"""

import argparse
import gzip
import itertools
import os
import random
import shutil
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import brotli
import psutil
import redis
import requests

from benchmarks.common import ROOT, scratch_store, table
from kuhcrawl import urls
from kuhcrawl.extract.page import read_page
from kuhcrawl.ingest import pages
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.engines.opensearch.mapping import from_source
from kuhcrawl.search.index import indexer
from kuhcrawl.search.index.merge import merge
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.services import LocalServers
from kuhcrawl.store import facts as stored_facts
from kuhcrawl.store import topics
from kuhcrawl.visit import Task, Visit
from tests.loopback import Reply, Web, html, redirect
from tests.waiting import free_port

DELAY, TIMEOUT, MAX_BODY = 0.25, 3, 500_000
CRAWL_DELAY = 2
CLOCK_SLACK = 0.005  # Redis counts whole milliseconds.
SERVERS, BLOGS = 6, 3
FEED = '<rss version="2.0"><channel><title>{0}</title><item><title>{0}</title><link>{1}</link></item></channel></rss>'


def prose(name):
    """Words that no other page has in this order, so that none is a duplicate."""
    words = random.Random(name).choices(
        ["".join(word) for word in itertools.product("bdklmnrst", "aeiou", repeat=2)], k=80
    )
    return " ".join(words)


def drip():
    for _ in range(100 * TIMEOUT):
        time.sleep(0.02)
        yield b" "


HOSTILE = {
    "/stall": Reply("late", wait=TIMEOUT + 2),
    "/drip": lambda hit: Reply(drip()),
    "/loop": redirect("/loop/back"),
    "/loop/back": redirect("/loop"),
    "/endless": lambda hit: Reply(itertools.repeat(b"<p>more</p>" * 5000)),
    "/huge": "<p>large</p>" * MAX_BODY,
}


def packed(text, number):
    """The page as one of several kinds of server would send it."""
    body = text.encode()
    return [
        Reply(body),
        Reply(gzip.compress(body[:150]) + gzip.compress(body[150:]), headers={"Content-Encoding": "gzip"}),
        Reply(zlib.compress(body, wbits=-15), headers={"Content-Encoding": "deflate"}),
        Reply(brotli.compress(body), headers={"Content-Encoding": "br"}),
        Reply(body, headers={f"X-Note-{n}": n for n in range(140)}),
    ][number % 5]


def awkward_sites(web):
    """Two neighbours of the first server's sites with a Crawl-delay, and a host whose first address is dead."""
    with web.hosts_file.open("a") as file:
        file.write("127.0.5.1 twice.example\n")
    twice = web.site("twice.example", address="127.0.5.2")
    slow, closed = (web.site(f"{name}.example", address="127.0.2.1") for name in ("slow", "closed"))
    slow["/robots.txt"] = f"User-agent: *\nCrawl-delay: {CRAWL_DELAY}"
    closed["/robots.txt"] = "User-agent: *\nCrawl-delay: 100000000"
    paths = ["/", "/a", "/b", "/c"]
    for site, path in itertools.product((twice, slow, closed), paths):
        site[path] = html(f"{site.host}{path}", prose(site.url(path)), paths)
    return [site.url() for site in (twice, slow, closed)], {site.url(path) for site in (twice, slow) for path in paths}


def build_web(web, seconds):
    """Two sites on each server, enough to outlast the faults. Returns their front pages and all their good pages."""
    seeds, reachable = awkward_sites(web)
    for server, twin in itertools.product(range(1, SERVERS + 1), "ab"):
        site, size = web.site(f"site{server}{twin}.example", address=f"127.0.2.{server}"), max(8, seconds * 3 // 2)
        paths = ["/", *(f"/page-{number}" for number in range(1, size))]
        for number, path in enumerate(paths):  # A tree: each page has one way to it, so a lost link shows.
            links = paths[4 * number + 1 : 4 * number + 5]
            if twin == "a" and number == size // 3:
                links.append(list(HOSTILE)[server - 1])
            site[path] = packed(html(f"{site.host}{path}", prose(site.url(path)), links), number)
        site.update(HOSTILE)
        seeds.append(site.url())
        reachable.update(map(site.url, paths))
    return seeds, reachable


def endless_site(web, closed):
    """Keeps the run going until `closed` is set. A worker that started just as it ended would begin a second one."""

    def page(hit):
        return html(hit.path, prose(hit.path), [] if closed.is_set() else [f"/{int(hit.path[1:]) + 1}"])

    return web.site("endless.example", {"*": page}, "127.0.4.1").url("/0")


def parked_site(web, store):
    """Its pages are stored, and now all lead to a parking page. Returns their addresses."""
    parking = web.site("parking.example", {"*": html("Offers", prose("parking"))}, "127.0.4.2")
    site = web.site("parked.example", {"*": redirect(parking.url())}, "127.0.4.3")
    addresses = [site.url(f"/page-{number}") for number in range(8)]
    for url in addresses:
        body = html(url, prose(url)).encode()
        pages.save(store, [Visit(Task(url, key=urls.key(url)), 200, body=body, page=read_page(body, url))])
    return addresses


class Processes:
    """The workers and the web process. They are given the servers' addresses, so they cannot start them."""

    def __init__(self, store, seeds, port, workers=3):
        drill = ["crawl", "drill", "-a", f"seed={' '.join(seeds)}", "-a", "threshold=1000000"]
        self.commands = {f"worker{number}": drill for number in range(1, workers + 1)}
        self.commands |= {"feeds": ["crawl", "feeds", "-a", "stay=1"], "web": ["serve", "--port", str(port)]}
        settings = asdict(store.servers) | {"delay": DELAY, "timeout_seconds": TIMEOUT, "max_body_bytes": MAX_BODY}
        settings["open_pings"] = 1
        self.environment = os.environ | {f"KUHCRAWL_{name.upper()}": str(value) for name, value in settings.items()}
        self.logs, self.running, self.drilled = store.config.home / "logs", {}, False

    def tend(self):
        """After the drill has finished, no worker starts again: a second run would cover up what the first lost."""
        for name, command in self.commands.items():
            status = self.running[name].poll() if name in self.running else -1
            self.drilled |= status == 0 and "drill" in command
            if status is not None and not (self.drilled and "drill" in command):
                with (self.logs / f"{name}.log").open("ab") as log:
                    self.running[name] = subprocess.Popen(
                        [sys.executable, "-m", "kuhcrawl", *command],
                        cwd=ROOT,
                        env=self.environment,
                        stdout=log,
                        stderr=log,
                    )

    def have_joined(self):
        """Whether all processes have been running for long enough."""
        processes = [psutil.Process(child.pid) for child in self.running.values() if child.poll() is None]
        return len(processes) == len(self.commands) and all(time.time() > p.create_time() + 15 for p in processes)

    def stop(self):
        for process in self.running.values():
            process.kill()
            process.wait()


def send_pings(blogs, port, accepted, stop):
    """Publish a post twice a second, and announce either it or a feed of its own. No later ping leads to it."""
    session = requests.Session()
    session.trust_env = False
    for number in itertools.takewhile(lambda _: not stop.wait(0.5), itertools.count()):
        blog, path = blogs[number % len(blogs)], f"/post-{number}"
        blog[path] = html(f"Post {number}", prose(blog.url(path)))
        blog[f"{path}.xml"] = FEED.format(f"News {number}", blog.url(path))
        with suppress(requests.RequestException):
            url = blog.url(f"{path}.xml" if number % 2 else path)
            if session.get(f"http://127.0.0.1:{port}/ping", params={"url": url}, timeout=10).ok:
                accepted[blog.url(path)] = bool(number % 2)


def cause_faults(store, processes, seconds, chance):
    """Kill each part once a round, in a new order each time. A server stays away for a few seconds."""
    local, kills, end = LocalServers(store.config.home), Counter(), time.monotonic() + seconds
    parts = [*processes.commands, *local.pids(), "redis's memory"]
    while time.monotonic() < end:
        for part in chance.sample(parts, len(parts)):
            away, rest = chance.uniform(0, 3), chance.uniform(0.5, min(8, seconds / 8))
            if part in processes.running:
                kills[part] += processes.running[part].poll() is None
                processes.running[part].kill()
            elif part == "redis's memory":
                fill_redis(store, seconds=3)
                kills[part] += 1
            else:
                psutil.Process(local.pids()[part]).kill()
                kills[part] += 1
            time.sleep(away + 0.2)
            local.start()
            wait_until(lambda: False, processes, rest)
    return kills


def fill_redis(store, seconds):
    with redis.Redis.from_url(store.servers.redis_url) as client:
        client.config_set("maxmemory", 1)
        time.sleep(seconds)
        client.config_set("maxmemory", 0)


def wait_until(condition, processes, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        processes.tend()
        time.sleep(0.5)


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

    return [from_source(hit["_source"]) for hit in scan(engine.client, index=index.lower())]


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


def drill(seconds, seed, keep=None):
    """Returns figures, and for each promise the cases that broke it."""
    with scratch_store() as store:
        web, port, accepted, stop = Web(Path(store.config.hosts_file)), free_port(), {}, threading.Event()
        seeds, reachable = build_web(web, seconds)
        blogs = [web.site(f"blog{number}.example", address=f"127.0.3.{number + 1}") for number in range(BLOGS)]
        parked = parked_site(web, store)
        processes = Processes(store, [*seeds, *parked, endless_site(web, closed := threading.Event())], port)
        pinger = threading.Thread(target=send_pings, args=(blogs, port, accepted, stop))
        try:
            pinger.start()
            wait_until(lambda: accepted and store.db.pages.find_one({"url": {"$in": seeds}}), processes, 60)
            kills = cause_faults(store, processes, seconds, random.Random(seed))
            stop.set()
            pinger.join()
            during, started = store.db.pages.count_documents({}), time.monotonic()
            wait_until(processes.have_joined, processes, 60)
            closed.set()
            wait_until(lambda: not unfinished(store, processes), processes, 150 + seconds)
            logs = {name: (processes.logs / f"{name}.log").read_text() for name in processes.commands}
            problems = {
                "the work comes to an end": unfinished(store, processes),
                "the workers share one run": ["several"] * (store.db.runs.count_documents({"spider": "drill"}) != 1),
                "each reachable page is stored once": not_once(store.db.pages, reachable),
                "each accepted ping is stored once": not_once(store.db.pages, accepted)
                + not_once(store.db.entries, filter(accepted.get, accepted)),
                "a parked site keeps its pages": not_once(store.db.pages, parked),
                "the index equals MongoDB": index_differences(store),
                "no server is asked too soon": breaches(web),
                "each Crawl-delay is kept": crawl_delay_breaches(web),
                "no process shows a traceback": [name for name, log in logs.items() if "Traceback" in log],
            }
        finally:
            stop.set()
            processes.stop()
            web.close()
            if keep:
                shutil.copytree(processes.logs, keep, dirs_exist_ok=True)
    fetches = Counter(f"http://{hit.host}:{web.sites[hit.host].port}{hit.path}" for hit in web.hits)
    figures = {f"kills of {part}": count for part, count in sorted(kills.items())} | {
        "reachable pages": len(reachable),
        "accepted pings": len(accepted),
        "pages stored when the faults ended": during,
        "seconds from then to the end": round(time.monotonic() - started),
        "requests": len(web.hits),
        "requests for hostile paths": sum(hit.path in HOSTILE for hit in web.hits),
        "repeated fetches of reachable pages": sum(max(0, fetches[url] - 1) for url in reachable),
    }
    return figures, problems


def show_promises(problems):
    rows = [[name, len(cases), "; ".join(cases[:5])] for name, cases in problems.items()]
    table(["promise", "broken", "first cases"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="how long the faults go on, rounded up to a round")
    parser.add_argument("--quick", action="store_const", const=15, dest="seconds", help="kill each part once")
    parser.add_argument("--seed", type=int, default=1, help="for the order and the times of the faults")
    parser.add_argument("--keep", metavar="FOLDER", help="copy the logs there")
    figures, problems = drill(**vars(parser.parse_args()))
    table(["figure", "value"], figures.items())
    show_promises(problems)
    if any(problems.values()):
        sys.exit(1)


if __name__ == "__main__":
    main()

"""Starts a trial cluster on loopback, kills one node of each kind during a crawl, checks the outcome, and stops it.

MongoDB has a router, a config server and two shards, of which one is a replica set of three. Redis has a master, two
replicas and three Sentinels. OpenSearch has three nodes, with an index of three shards and one replica. Two scrapyd
nodes have a worker each. With pings and searches running, each round kills and restarts the replica set's primary,
Redis's master, OpenSearch's manager and a scrapyd node. Requests time out after 3 s, so the machine must not be
overloaded.

The drill exits with 1 unless every page and ping is stored once, the index equals MongoDB, no server was asked too
soon, no shard has 60% of the documents or of the work on them, and no search waited more than 5 s beyond the election
and the longest wait before the faults.
"""

import argparse
import itertools
import os
import random
import secrets
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import requests

from benchmarks.common import ROOT, scratch_home, table
from benchmarks.drills import promises
from benchmarks.drills.processes import Processes, wait_until
from benchmarks.drills.web import BLOGS, DELAY, MAX_BODY, TIMEOUT, build_web, endless_site, prose, send_pings
from benchmarks.servers.opensearch_nodes import OpenSearchNodes
from benchmarks.servers.trial_cluster import START_SECONDS, MongoCluster, RedisSentinels, ScrapydNodes
from benchmarks.servers.waiting import free_port, until
from benchmarks.webs.loopback import Web
from kuhcrawl import config
from kuhcrawl.daemon.nodes import Node
from kuhcrawl.daemon.timetable import Job
from kuhcrawl.store import administration, open_store
from kuhcrawl.terminal import say

ROUND_SECONDS = 80  # The sites get pages enough for a crawl of this length.
CALM_PAGES, CALM_SEARCHES = 200, 20  # They come before the first fault, and show each shard's work and a search's time.
JOIN_SECONDS = 15  # From a job's start until its worker has surely joined the run.
SEARCH_SLACK_SECONDS = 5  # Routers and clients have to learn of an election's outcome.
LARGEST_SHARE = 0.6


@dataclass
class Cluster:
    mongo: MongoCluster
    redis: RedisSentinels
    search: OpenSearchNodes
    scrapyd: ScrapydNodes


@contextmanager
def trial_cluster(home):
    """All nodes run, and the environment points every command to them."""
    with ExitStack() as stack:
        search = OpenSearchNodes(3).start(wait=False)  # Two of three can still elect a manager.
        stack.callback(search.stop)
        mongo = stack.enter_context(MongoCluster(home / "nodes"))
        redis = stack.enter_context(RedisSentinels(home / "nodes"))
        settings = {"mongo_uri": mongo.uri, "redis_url": redis.url, "opensearch_url": search.url}
        settings |= {"opensearch_shards": 3, "opensearch_replicas": 1}
        settings |= {"delay": DELAY, "timeout_seconds": TIMEOUT, "max_body_bytes": MAX_BODY}
        os.environ.update({f"KUHCRAWL_{name.upper()}": str(value) for name, value in settings.items()})
        scrapyd = stack.enter_context(ScrapydNodes(home / "nodes"))
        subprocess.run([sys.executable, "-m", "kuhcrawl", "shard"], cwd=ROOT, check=True, capture_output=True)
        search.wait()
        yield Cluster(mongo, redis, search, scrapyd)


class Faults:
    """Each method kills a node, waits for the election, and starts the node again. It returns the election's length."""

    def __init__(self, cluster, job):
        self._cluster, self._job, self.last_start = cluster, job, 0.0

    def mongodb_primary(self):
        mongo = self._cluster.mongo
        mongo.kill(name := until(mongo.primary))
        election = seconds_until(mongo.primary)
        mongo.run(name)
        with mongo.client(name) as member:
            until(lambda: member.admin.command("hello")["secondary"], START_SECONDS)
        return election

    def redis_master(self):
        redis = self._cluster.redis
        redis.kill(name := redis.master())
        election = seconds_until(lambda: redis.master() != name)
        redis.run(name)
        return election

    def opensearch_manager(self):
        """The manager is the worst node to lose: it holds shards like any other, and needs a successor too."""
        search = self._cluster.search
        search.wait("green")  # The node that the last round has killed has caught up.
        manager = get(f"{search.urls[0]}/_cat/cluster_manager", h="node").text
        search.kill_node(number := int(manager.removeprefix("node")))
        started = time.monotonic()
        search.wait("yellow")
        election = time.monotonic() - started
        search.start_node(number)
        return election

    def scrapyd_node(self):
        scrapyd = self._cluster.scrapyd
        scrapyd.kill(name := scrapyd.NAMES[0])
        scrapyd.run(name)
        until(lambda: scrapyd.answers(name), START_SECONDS)
        self.start_worker(name)
        return 0.0

    def start_worker(self, name):
        Node(self._cluster.scrapyd.url(name)).schedule(self._job, secrets.token_hex(4))
        self.last_start = time.monotonic()


class Searcher(threading.Thread):
    """Searches for one word after another, and notes when an answer with results came."""

    def __init__(self, port, words):
        super().__init__(daemon=True)
        self._url, self._words = f"http://127.0.0.1:{port}/api/search", words
        self.answered, self.failures, self.stop = [], 0, threading.Event()

    def run(self):
        for word in itertools.takewhile(lambda _: not self.stop.wait(0.25), itertools.cycle(self._words)):
            with suppress(requests.RequestException):
                if get(self._url, q=word).json()["hits"]:
                    self.answered.append(time.monotonic())
                    continue
            self.failures += bool(self.answered)

    def longest_gap(self, since):
        """The longest time without an answer, from then until now."""
        moments = [since, *(moment for moment in self.answered if moment > since), time.monotonic()]
        return max(after - before for before, after in itertools.pairwise(moments))


def get(url, **parameters):
    with requests.Session() as session:
        session.trust_env = False
        response = session.get(url, params=parameters, timeout=60)
    response.raise_for_status()
    return response


def count_pages(store):
    time.sleep(0.5)  # The drill's own questions should not keep the shards busy.
    return store.db.pages.count_documents({})


def seconds_until(condition):
    started = time.monotonic()
    until(condition, START_SECONDS)
    return time.monotonic() - started


def operations(mongo, db):
    """How often each shard's primary has read and written the sharded collections, and the others."""
    counts = Counter()
    for shard, name in (("first", until(mongo.primary)), ("second", "second")):
        with mongo.client(name) as primary:
            totals = primary.admin.command("top")["totals"]
        for collection in db.list_collection_names():
            kind = "sharded" if collection in administration.SHARD_KEYS else "other"
            if used := totals.get(f"{db.name}.{collection}"):
                counts[f"reads of {kind} collections", shard] += used["readLock"]["count"]
                counts[f"writes to {kind} collections", shard] += used["writeLock"]["count"]
    return counts


def shares(db, work):
    """Rows of a name and its count on each shard."""
    rows = {
        name: administration.documents_by_shard(db, name) for name in ("pages", "bodies", "links", "marks", "entries")
    }
    for (name, shard), count in sorted(work.items()):
        rows.setdefault(name, {})[shard] = count
    return [[name, counts.get("first", 0), counts.get("second", 0)] for name, counts in rows.items()]


def uneven(rows):
    """Too few entries are stored to judge by, and the other collections stay on one shard."""
    judged = (row for row in rows if row[0] != "entries" and "other" not in row[0])
    return [f"{name}: {counts}" for name, *counts in judged if max(counts) >= LARGEST_SHARE * sum(counts)]


def cause_faults(store, causes, searcher, rounds, chance):
    """Rows of a fault, the pages stored by then, the election's length and the longest wait for a search."""
    kinds = [causes.mongodb_primary, causes.redis_master, causes.scrapyd_node]
    order = []
    for _ in range(rounds):  # An OpenSearch node takes longest to come back, so it ends each round.
        order += [*chance.sample(kinds, len(kinds)), causes.opensearch_manager]
    rows = []
    for cause in order:
        name, before, started = cause.__name__.replace("_", " "), store.db.pages.count_documents({}), time.monotonic()
        say(f"Killing the {name} ...")
        election = cause()
        stored = store.db.pages.count_documents({})
        until(lambda stored=stored: count_pages(store) > stored + 20, START_SECONDS)
        rows.append([name, before, election, searcher.longest_gap(started)])
    return rows


def drill(cluster, store, web, rounds, seed):
    """Returns the rows of `cause_faults` and of `shares`, figures, and for each promise the cases that broke it."""
    port, accepted, stop, closed = free_port(), {}, threading.Event(), threading.Event()
    seeds, reachable = build_web(web, rounds * ROUND_SECONDS)
    blogs = [web.site(f"blog{number}.example", address=f"127.0.3.{number + 1}") for number in range(BLOGS)]
    arguments = {"seed": " ".join([*seeds, endless_site(web, closed)]), "threshold": "1000000"}
    causes = Faults(cluster, Job("", "drill", arguments))
    processes = Processes(store, [], port, workers=0)
    pinger = threading.Thread(target=send_pings, args=(blogs, port, accepted, stop), daemon=True)
    searcher = Searcher(port, prose(seeds[-1]).split())
    try:
        processes.tend()
        before = operations(cluster.mongo, store.db)
        for name in cluster.scrapyd.NAMES:
            causes.start_worker(name)
        pinger.start()
        searcher.start()
        until(lambda: len(searcher.answered) >= CALM_SEARCHES, START_SECONDS)
        until(lambda: count_pages(store) >= CALM_PAGES, START_SECONDS)
        work = operations(cluster.mongo, store.db) - before
        calm_gap = searcher.longest_gap(since=searcher.answered[0])
        fault_rows = cause_faults(store, causes, searcher, rounds, random.Random(seed))
        stop.set()
        searcher.stop.set()
        pinger.join()
        time.sleep(max(0, causes.last_start + JOIN_SECONDS - time.monotonic()))
        closed.set()
        say("Waiting for the crawl to end ...")

        def unfinished():
            processes.drilled = not any(Node(cluster.scrapyd.url(name)).open_jobs() for name in cluster.scrapyd.NAMES)
            return promises.unfinished(store, processes)

        wait_until(lambda: not unfinished(), processes, START_SECONDS + rounds * ROUND_SECONDS)
        share_rows = shares(store.db, work)
        logs = [*processes.logs.glob("*.log"), *cluster.scrapyd.folder.glob("scrapyd*/logs/**/*.log")]
        problems = {
            "the work comes to an end": unfinished(),
            "the workers share one run": ["several"] * (store.db.runs.count_documents({"spider": "drill"}) != 1),
            "each reachable page is stored once": promises.not_once(store.db.pages, reachable),
            "each accepted ping is stored once": promises.not_once(store.db.pages, accepted)
            + promises.not_once(store.db.entries, filter(accepted.get, accepted)),
            "the index equals MongoDB": promises.index_differences(store),
            "no server is asked too soon": promises.breaches(web),
            "each Crawl-delay is kept": promises.crawl_delay_breaches(web),
            "searches fail no longer than the election": [
                f"{name}: {gap:.1f} s"
                for name, _, election, gap in fault_rows
                if gap > calm_gap + election + SEARCH_SLACK_SECONDS
            ],
            "documents and work divide evenly": uneven(share_rows),
            "no process shows a traceback": [log.name for log in logs if "Traceback" in log.read_text()],
        }
    finally:
        stop.set()
        searcher.stop.set()
        processes.stop()
    figures = {"reachable pages": len(reachable), "accepted pings": len(accepted), "requests": len(web.hits)}
    figures |= {"searches answered": len(searcher.answered), "searches failed": searcher.failures}
    figures["longest wait for a search before the faults, s"] = calm_gap
    return fault_rows, share_rows, figures, problems


def run(rounds, seed, keep=None):
    """Prints the tables, and returns the promises that were broken, each with its cases."""
    say("Starting the trial cluster ...")
    with scratch_home() as home, ExitStack() as stack:
        if keep:
            stack.callback(copy_logs, home, Path(keep))
        cluster = stack.enter_context(trial_cluster(home))
        store = stack.enter_context(closing(open_store(config.load())))
        web = stack.enter_context(closing(Web(Path(store.config.hosts_file))))
        (home / "logs").mkdir(exist_ok=True)
        fault_rows, share_rows, figures, problems = drill(cluster, store, web, rounds, seed)
    table(["killed", "pages stored by then", "election, s", "longest wait for a search, s"], fault_rows)
    table(["", "first shard", "second shard"], share_rows)
    table(["figure", "value"], figures.items())
    promises.show_promises(problems)
    return {promise: cases for promise, cases in problems.items() if cases}


def copy_logs(home, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for log in home.rglob("*.log"):
        shutil.copy(log, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="how often a node of each kind is killed")
    parser.add_argument("--quick", action="store_const", const=1, dest="rounds", help="one round")
    parser.add_argument("--seed", type=int, default=1, help="for the order of the faults")
    parser.add_argument("--keep", metavar="FOLDER", help="copy the logs there")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Then the nodes are stopped, as after Ctrl+C.
    if run(**vars(options)):
        sys.exit(1)


if __name__ == "__main__":
    main()

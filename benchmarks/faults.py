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
import random
import shutil
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import psutil
import redis

from benchmarks.common import scratch_store, table
from benchmarks.drills import promises
from benchmarks.drills.processes import Processes, wait_until
from benchmarks.drills.web import (
    BLOGS,
    HOSTILE,
    build_web,
    endless_site,
    parked_site,
    send_pings,
)
from benchmarks.servers.waiting import free_port
from benchmarks.webs.loopback import Web
from kuhcrawl.services import LocalServers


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
            wait_until(lambda: not promises.unfinished(store, processes), processes, 150 + seconds)
            logs = {name: (processes.logs / f"{name}.log").read_text() for name in processes.commands}
            problems = {
                "the work comes to an end": promises.unfinished(store, processes),
                "the workers share one run": ["several"] * (store.db.runs.count_documents({"spider": "drill"}) != 1),
                "each reachable page is stored once": promises.not_once(store.db.pages, reachable),
                "each accepted ping is stored once": promises.not_once(store.db.pages, accepted)
                + promises.not_once(store.db.entries, filter(accepted.get, accepted)),
                "a parked site keeps its pages": promises.not_once(store.db.pages, parked),
                "the index equals MongoDB": promises.index_differences(store),
                "no server is asked too soon": promises.breaches(web),
                "each Crawl-delay is kept": promises.crawl_delay_breaches(web),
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="how long the faults go on, rounded up to a round")
    parser.add_argument("--quick", action="store_const", const=15, dest="seconds", help="kill each part once")
    parser.add_argument("--seed", type=int, default=1, help="for the order and the times of the faults")
    parser.add_argument("--keep", metavar="FOLDER", help="copy the logs there")
    figures, problems = drill(**vars(parser.parse_args()))
    table(["figure", "value"], figures.items())
    promises.show_promises(problems)
    if any(problems.values()):
        sys.exit(1)


if __name__ == "__main__":
    main()

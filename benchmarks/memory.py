"""A worker's peak memory against many servers that all send the same oversized thing at once.

One drill meets 256 loopback servers. Its resident memory is sampled every 20 ms, and includes the models that reading a
page loads.
"""

import argparse
import gzip
import itertools
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.common import ROOT, scratch_store, table
from benchmarks.webs.loopback import Reply, Web, html

RULES = "".join(f"Disallow: /private/*{number}\n" for number in range(19_000))
BOMB = gzip.compress(b" " * 100_000_000)
SITES = {
    "an ordinary page": {"/": html("Zoo", "The okapi lives in the forest.")},
    "an endless body": {"/": lambda hit: Reply(itertools.repeat(b"<p>more</p>" * 20_000))},
    "100 MB in gzip": {"/": Reply(BOMB, headers={"Content-Encoding": "gzip"})},
    "a robots.txt of 500 KB": {"/robots.txt": f"User-agent: *\n{RULES}", "/": html("Zoo", "The okapi lives here.")},
}


def measure(store, pages, servers, label):
    """The peak resident memory in MB, and the CPU seconds."""
    web = Web(Path(store.config.hosts_file))
    sites = [
        web.site(f"s{n}.case{label}.example", pages, f"127.{label + 1}.{n // 200}.{n % 200 + 1}")
        for n in range(servers)
    ]
    sites.append(web.site(f"usual.case{label}.example", SITES["an ordinary page"]))  # Reading it loads the models.
    command = [sys.executable, "-m", "scrapy", "crawl", "drill", "-a", f"seed={' '.join(site.url() for site in sites)}"]
    peak = seconds = 0
    with psutil.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as worker:
        while worker.poll() is None:
            with suppress(psutil.Error):
                peak, seconds = max(peak, worker.memory_info().rss), sum(worker.cpu_times()[:2])
            time.sleep(0.02)
    web.close()
    assert all(site.fetched == ["/"] for site in sites), "The crawl did not fetch each front page once."
    return peak / 1e6, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", type=int, default=256)
    parser.add_argument("--quick", action="store_const", const=8, dest="servers")
    servers = parser.parse_args().servers
    with scratch_store() as store:
        rows = [[name, *measure(store, pages, servers, label)] for label, (name, pages) in enumerate(SITES.items())]
    table([f"each of {servers} servers sends", "peak MB", "CPU seconds"], rows)


if __name__ == "__main__":
    main()

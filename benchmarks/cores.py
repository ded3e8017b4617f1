"""Pages a second by the clock, with one worker and with as many as a crawl starts by itself. It needs a quiet machine.

One job is a drill of the closed web without a delay, the other a web archive of such pages. A page counts as stored
when the run has counted it, and as searchable when the command has ended. The test web, the servers and the indexer
share the cores with the workers, so the last column says how much room was left for a further one.
"""

import argparse
import gzip
import io
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil
from warcio.warcwriter import WARCWriter

from benchmarks.common import ROOT, scratch_store, table
from benchmarks.crawl import HOSTS, drill
from benchmarks.webs.closed_web import addresses, closed_web, shuffled_pages


def write_archive(path, pages):
    hosts = addresses(HOSTS)
    page_at = shuffled_pages(hosts)
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for number in range(pages):
            host, page = hosts[number % HOSTS], f"/menu/{number // HOSTS}.html"
            head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"
            block = head + gzip.decompress(page_at(host, page))
            writer.write_record(
                writer.create_warc_record(f"http://{host}{page}", "response", io.BytesIO(block), len(block))
            )


def measure(command_for, max_workers):
    """The most workers, the pages a second until they are stored and until searchable, and the busy cores."""
    with scratch_store() as store:
        env = os.environ | {"KUHCRAWL_ALLOW_PRIVATE": "1", "KUHCRAWL_MAX_WORKERS": str(max_workers)}
        command = [sys.executable, "-m", *command_for(store)]
        pages, workers, busy, started = 0, 1, [], time.monotonic()
        psutil.cpu_percent()
        with subprocess.Popen(
            command, cwd=ROOT, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as crawl:
            while crawl.poll() is None:
                time.sleep(0.25)
                run = store.db.runs.find_one({}, ["counts.pages", "workers"]) or {}
                workers = max(workers, run.get("workers", 1))
                busy.append(psutil.cpu_percent() / 100 * psutil.cpu_count())
                if (stored := run.get("counts", {}).get("pages", 0)) > pages:
                    pages, stored_at, cores = stored, time.monotonic(), sum(busy) / len(busy)
        assert crawl.returncode == 0 and pages, command
        return workers, pages / (stored_at - started), pages / (time.monotonic() - started), cores


def compare(title, command_for):
    one, many = measure(command_for, 1), measure(command_for, 0)
    table(
        [title, "workers", "pages/s: stored", "searchable", "busy cores while storing"],
        [
            ["one worker", *one],
            ["by default", *many],
            ["ratio (target 1.6)", "", many[1] / one[1], many[2] / one[2], ""],
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="2,000 pages and 1,200, in place of 10,000")
    drilled, archived = (2000, 1200) if parser.parse_args().quick else (10_000, 10_000)
    with closed_web(HOSTS) as (seeds, _):
        compare("a wide drill", partial(drill, seeds=seeds, pages=drilled))
    with tempfile.TemporaryDirectory() as folder:
        write_archive(archive := Path(folder, "web.warc.gz"), archived)
        compare("a web archive", lambda _: ["scrapy", "crawl", "warc", f"-afile={archive}"])


if __name__ == "__main__":
    main()

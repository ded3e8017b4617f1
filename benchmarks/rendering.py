"""Pages rendered per CPU-second, beside scrapy-playwright, on a docsify manual and a React site.

python -m benchmarks.rendering [--quick]

Each site has sixty pages. kuhcrawl finds, reads, stores and indexes them, and its time includes its start and its
servers, so on a much smaller site the peer can win. scrapy-playwright is given the URLs and stores nothing. Both times
include Chromium, and neither loads images.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import scrapy

from benchmarks.common import ROOT, require, scratch_store, server_cpu, table
from benchmarks.finding import prose
from benchmarks.webs import apps
from benchmarks.webs.loopback import Web


class Peer(scrapy.Spider):
    """scrapy-playwright as its manual sets it up, without images. It is given the URLs, and stores nothing."""

    name = "peer"
    custom_settings = {  # noqa: RUF012
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {
            "executable_path": shutil.which("chromium"),
            "args": ["--host-resolver-rules=MAP *.example 127.0.0.1, MAP * ~NOTFOUND"],
        },
        "PLAYWRIGHT_ABORT_REQUEST": lambda request: request.resource_type in ("image", "font", "media"),
        "CONCURRENT_REQUESTS": 4,
        "LOG_LEVEL": "ERROR",
    }

    async def start(self):
        for url in self.urls.split():
            meta = {"playwright": True, "playwright_page_goto_kwargs": {"wait_until": "networkidle"}}
            yield scrapy.Request(url, meta=meta, dont_filter=True)

    def parse(self, response):
        yield {"text": " ".join(response.css("p::text").getall())}


def cpu_of(command, folder):
    """The CPU-seconds of a command and its descendants. Nobody waits for those of Chromium, so all are polled."""
    seconds = {}
    child = subprocess.Popen([sys.executable, "-m", *command], cwd=folder, stdout=subprocess.DEVNULL)
    while child.poll() is None:
        with suppress(psutil.Error):
            for process in (psutil.Process(child.pid), *psutil.Process(child.pid).children(recursive=True)):
                seconds[process.pid] = sum(process.cpu_times()[:2])
        time.sleep(0.1)
    return sum(seconds.values())


def measure(name, pages, paths):
    with scratch_store() as store:
        web = Web(Path(os.environ["KUHCRAWL_HOSTS_FILE"]))
        site = web.site(f"{name}.example", pages)
        before = sum(server_cpu(store).values())
        ours = cpu_of(["scrapy", "crawl", "drill", f"-aseed={site.url()}", "-arender=1"], ROOT)
        ours += sum(server_cpu(store).values()) - before
        stored, requests = store.db.pages.count_documents({"state": "live"}), len(web.hits)

        rows = store.config.home / "peer.json"
        os.environ["PYTHONPATH"] = str(ROOT)
        urls = " ".join(map(site.url, paths))
        peer = cpu_of(["scrapy", "runspider", __file__, f"-aurls={urls}", "-O", rows, "--nolog"], store.config.home)
        read = sum(len(row["text"]) > 100 for row in json.loads(rows.read_text()))
        web.close()
    rate, peer_rate = stored / ours, len(paths) / peer  # The peer is also credited with pages that it took too early.
    return name, f"{stored}, {read}", rate, peer_rate, rate / peer_rate, f"{requests}, {len(web.hits) - requests}"


def main():
    require("scrapy_playwright")
    articles = prose.lines("klexikon.jsonl")[: 15 if "--quick" in sys.argv else 60]
    front_page, *others = (article["text"].replace("==", "") for article in articles)
    texts = {f"article{number}": text for number, text in enumerate(others)}
    with tempfile.TemporaryDirectory() as folder:
        packages = apps.install(Path(folder))
        manual = apps.docsify_site(packages, texts | {"README": front_page})
        farm = apps.react_site(packages, texts | {"farm": front_page})
    rows = [
        measure("docsify", manual, ["/", *(f"/#/{name}" for name in texts)]),
        measure("react", farm, ["/", *(f"/animals/{name}" for name in texts)]),
    ]
    table(["pages per CPU-second", "pages read", "kuhcrawl", "scrapy-playwright", "ratio", "requests"], rows)


if __name__ == "__main__":
    main()

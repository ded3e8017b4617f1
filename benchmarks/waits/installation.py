"""A checkout with a home of its own, which is used only through its commands."""

import json
import os
import resource
import subprocess
import tempfile
import time
from contextlib import contextmanager
from html import escape
from pathlib import Path

from benchmarks.finding import prose
from benchmarks.webs.loopback import Web, html

SITES = 10


class Installation:
    def __init__(self, checkout, home, **variables):
        self.checkout, self.home = checkout, home
        own = ("KUHCRAWL_", "VIRTUAL_ENV", "PYTHONPATH")
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        path = [folder for folder in os.get_exec_path() if not folder.endswith(".venv/bin")]
        self.variables |= {"PATH": os.pathsep.join(path), "KUHCRAWL_HOME": str(home), "KUHCRAWL_DELAY": "0"}
        self.variables |= {"KUHCRAWL_HOSTS_FILE": str(home / "hosts"), **variables}

    def start(self, *arguments, **options):
        return subprocess.Popen(["./run", "kuhcrawl", *arguments], cwd=self.checkout, env=self.variables, **options)

    def run(self, *arguments):
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        printed, said = process.communicate()
        assert process.returncode == 0, said
        return printed

    def server_pids(self):
        return json.loads(self.run("services", "status", "--json"))["pids"]

    def crawl(self, articles, sites=SITES):
        """Returns the articles' addresses."""
        web, seeds, addresses = Web(self.home / "hosts"), [], []
        for number in range(sites):
            own = articles[number::sites]
            pages = {f"/{n}": html(escape(each["title"]), escape(each["text"])) for n, each in enumerate(own)}
            site = web.site(f"lexicon{number}.example", {"/": html("Start", links=pages), **pages})
            seeds.append(site.url())
            addresses += map(site.url, pages)
        self.run("crawl", "drill", "-a", f"seed={' '.join(seeds)}")
        web.close()
        return addresses


def articles():
    return prose.lines("klexikon.jsonl")


@contextmanager
def crawled(checkout):
    with tempfile.TemporaryDirectory(prefix="kuhcrawl-") as home:
        installation = Installation(checkout, Path(home), KUHCRAWL_RATE_LIMIT="1000000")
        try:
            installation.addresses = installation.crawl(articles())
            yield installation
        finally:
            installation.run("services", "stop")


def timed(action):
    """The seconds that it takes, and the CPU-seconds of the subprocesses that it waits for."""

    def clocks():
        return time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    action()
    return [after - start for start, after in zip(before, clocks(), strict=True)]

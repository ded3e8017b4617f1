"""Manuals from Debian's packages as sites to crawl, and the names that they define."""

import subprocess
import sys
import zlib
from collections import Counter
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

from benchmarks.finding.prose import DOCS

FOLDER = DOCS / "python3.11" / "html"
# By their packages. The ranking was developed on the first two alone.
MANUALS = {
    "python3.11-doc": FOLDER,
    "python-scrapy-doc": DOCS / "python-scrapy-doc" / "html",
    "python-django-doc": DOCS / "python-django-doc" / "html",
    "python-werkzeug-doc": DOCS / "python-werkzeug-doc" / "html",
}


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def defined_names(folder=FOLDER):
    """For each module, class, function and other Python name in `objects.inv`, the path and anchor that define it."""
    if not folder.is_dir():
        print(f"Skipped: install the Debian packages {', '.join(MANUALS)}.", file=sys.stderr)
        sys.exit(0)
    packed = (folder / "objects.inv").read_bytes().split(b"\n", 4)[4]
    names = {}
    for line in zlib.decompress(packed).decode().splitlines():
        name, kind, *rest = line.split()
        if kind.startswith("py:"):
            names[name] = "/" + rest[1].replace("$", name)
    return names


def short_names(names):
    """The last parts that only one name has and that are no plain word, such as `AlterField`."""
    ends = Counter(name.rpartition(".")[2] for name in names)
    short = {name.rpartition(".")[2]: place for name, place in names.items()}
    return {end: place for end, place in short.items() if ends[end] == 1 and ("_" in end or not end.islower())}


def crawl(store, folder=FOLDER):
    with _served(folder) as seed:
        command = [sys.executable, "-m", "kuhcrawl", "crawl", "drill", "-a", f"seed={seed}", "-a", "threshold=5000"]
        subprocess.run(command, check=True, capture_output=True)


def shares(cases, firsts):
    """How often the first hit is the defining page, and how often its section leads to the definition too."""
    pages = anchors = 0
    for (_, right), hit in zip(cases, firsts, strict=True):
        path, _, anchor = right.partition("#")
        if hit and path_of(hit["url"]) == path_of(path):
            pages += 1
            anchors += bool(hit["section"]) and urlsplit(hit["section"]["url"]).fragment == anchor
    return pages / len(cases), anchors / len(cases)


def path_of(url):
    return urlsplit(url).path.removesuffix("index.html")


@contextmanager
def _served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()

"""Python's manual as a site to crawl, and the names that it defines. It is Debian's package python3.11-doc."""

import subprocess
import sys
import zlib
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

from benchmarks.finding.prose import DOCS

FOLDER = DOCS / "python3.11" / "html"


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def defined_names():
    """For each module, class, function and other Python name in `objects.inv`, the path and anchor that define it."""
    if not FOLDER.is_dir():
        print("Skipped: install the Debian package python3.11-doc.", file=sys.stderr)
        sys.exit(0)
    packed = (FOLDER / "objects.inv").read_bytes().split(b"\n", 4)[4]
    names = {}
    for line in zlib.decompress(packed).decode().splitlines():
        name, kind, *rest = line.split()
        if kind.startswith("py:"):
            names[name] = "/" + rest[1].replace("$", name)
    return names


def crawl(store):
    with _served() as seed:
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
def _served():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=FOLDER)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()

"""Serves the demo's sample web on loopback. Its content is in sample/web.toml and sample/blogs.toml."""

import threading
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from io import BytesIO

import jinja2
from PIL import Image, ImageDraw

from kuhcrawl.clock import now
from kuhcrawl.model import Document


def _read(name: str) -> Document:
    return tomllib.loads(files("kuhcrawl.daemon").joinpath(f"sample/{name}.toml").read_text("utf-8"))


SAMPLE = _read("web")
SAMPLE["sites"] += _read("blogs")["sites"]
_MEDIA_TYPES = {".xml": "application/atom+xml", ".png": "image/png"}
_SCALE = 5  # Pixels for each unit of a drawing.


@contextmanager
def serving() -> Iterator[dict[str, str]]:
    """Yields each host name with its site's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if not (found := documents.get(f"http://{self.headers['Host']}{self.path}")):
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", _MEDIA_TYPES.get(self.path[-4:], "text/html"))
            self.end_headers()
            self.wfile.write(found)

        def log_message(self, *_: object) -> None:
            """Requests are not worth a line."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        addresses = {site["host"]: f"http://{site['host']}:{server.server_port}" for site in SAMPLE["sites"]}
        documents = {url: text.encode() for url, text in _documents(addresses)} | dict(_pictures(addresses))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield addresses
        finally:
            server.shutdown()


def _documents(addresses: dict[str, str]) -> Iterator[tuple[str, str]]:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("kuhcrawl.daemon", "sample"), autoescape=True)
    html, atom = templates.get_template("page.html"), templates.get_template("feed.xml")
    for site in SAMPLE["sites"]:
        address = addresses[site["host"]]
        yield f"{address}/", html.render(site=site)
        yield from (
            (f"{address}/{page['path']}", html.render(site=site, page=page, addresses=addresses))
            for page in site["pages"]
        )
        if site.get("feed"):
            yield f"{address}/feed.xml", atom.render(site=site, address=address, started=now(), day=timedelta(days=1))


def _pictures(addresses: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    drawings = _read("pictures")
    for name, (background, *shapes) in drawings.items():
        image = Image.new("RGB", (100 * _SCALE, 100 * _SCALE), background)
        pen = ImageDraw.Draw(image)
        for colour, *numbers in shapes:
            draw = pen.ellipse if len(numbers) == 4 else pen.polygon
            draw([number * _SCALE for number in numbers], fill=colour)
        file = BytesIO()
        image.save(file, "PNG")
        yield from ((f"{address}/pictures/{name}.png", file.getvalue()) for address in addresses.values())

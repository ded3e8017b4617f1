"""Sites that add, edit, move and delete pages from day to day and have bad days, served on loopback.

A site has a front page, four section pages and articles. Half of the sites have a sitemap with `lastmod`, a quarter
have only a feed of their ten latest articles, and a quarter have neither. Two in three send an ETag.
"""

import random
import threading
import zlib
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

KINDS = ("sitemap", "feed", "sitemap", "plain")
SECTIONS = 4
CHANCES = {"add": 0.5, "edit": 0.5, "move": 0.08, "delete": 0.08}  # For each site and day.
FRESH_EDITS = 0.7  # This share of the edits goes to one of the five articles that were written or edited last.
BAD_DAY = 0.03
FAULTS = ("down", "php_error", "parked", "one_text", "all_missing")
_SYLLABLES = ("ba", "den", "fi", "gor", "hu", "kel", "lo", "mir", "na", "pol", "ru", "sen", "ta", "vin", "wo", "zar")


@dataclass
class Article:
    number: int
    changed_at: datetime
    revision: int = 0

    @property
    def title(self):
        return f"Article {self.number} revision {self.revision}"


@dataclass(frozen=True)
class Change:
    host: str
    kind: str
    path: str
    title: str | None  # What the path shows from now on.
    former_path: str | None = None


class LivingSite:
    def __init__(self, number, articles, start):
        self.host, self.kind, self.has_etags = f"site{number}.example", KINDS[number % len(KINDS)], number % 3 > 0
        self.origin, self.fault = "", None
        self._chance = random.Random(number)
        self._articles, self._redirects, self._count = {}, {}, 0
        for age in range(articles, 0, -1):
            self._add(start - timedelta(days=2 * age))

    @property
    def titles(self):
        """By path."""
        hubs = {"/": "Front page"} | {f"/section{n}/": f"Section {n}" for n in range(SECTIONS)}
        return hubs | {path: article.title for path, article in self._articles.items()}

    def live_a_day(self, moment):
        """Returns what has changed. Nobody works on a site that is out of order."""
        self.fault = self._chance.choice(FAULTS) if self._chance.random() < BAD_DAY else None
        doings = [kind for kind, chance in CHANCES.items() if self._chance.random() < chance and not self.fault]
        return [getattr(self, f"_{kind}")(moment) for kind in doings]

    def _add(self, moment):
        self._count += 1
        path = f"/section{self._count % SECTIONS}/article{self._count}.html"
        self._articles[path] = Article(self._count, moment)
        return Change(self.host, "add", path, self._articles[path].title)

    def _edit(self, moment):
        paths = sorted(self._articles, key=lambda path: self._articles[path].changed_at)
        path = self._chance.choice(paths[-5:] if self._chance.random() < FRESH_EDITS else paths)
        article = self._articles[path]
        article.revision, article.changed_at = article.revision + 1, moment
        return Change(self.host, "edit", path, article.title)

    def _move(self, moment):
        old = self._chance.choice(sorted(self._articles))
        new = self._redirects[old] = old.replace(".html", "-new.html")
        self._articles[new] = self._articles.pop(old)
        return Change(self.host, "move", new, self._articles[new].title, old)

    def _delete(self, moment):
        path = self._chance.choice(sorted(self._articles))
        del self._articles[path]
        if self._chance.random() < 0.3:
            self._redirects[path] = "/"
        return Change(self.host, "delete", path, None)

    def answer(self, path):
        """The status, and the body or the target of a redirect."""
        if self.fault:
            return self._faulty_answer(path)
        if path in self._redirects:
            return 302 if self._redirects[path] == "/" else 301, self._redirects[path]
        if path in self.titles:
            return 200, self._page(path)
        if (self.kind, path) == ("sitemap", "/robots.txt"):
            return 200, f"Sitemap: {self.origin}/map.xml"
        if (self.kind, path) == ("sitemap", "/map.xml"):
            row = "<url><loc>{}{}</loc><lastmod>{:%Y-%m-%dT%H:%M:%SZ}</lastmod></url>"
            rows = (row.format(self.origin, path, article.changed_at) for path, article in self._articles.items())
            return 200, f"<urlset>{''.join(rows)}</urlset>"
        if (self.kind, path) == ("feed", "/atom.xml"):
            row = '<entry><id>{0}</id><title>{1.title}</title><link href="{0}"/><updated>{2}</updated></entry>'
            latest = ((self.origin + path, self._articles[path]) for path in self._latest(10))
            rows = (row.format(url, article, article.changed_at.isoformat()) for url, article in latest)
            return 200, f'<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>{"".join(rows)}</feed>'
        return 404, "Not found"

    def _faulty_answer(self, path):
        if path == "/robots.txt" and self.fault != "down":
            return 404, ""
        title = self.titles.get(path, "Sorry")
        return {
            "down": (503, "Service unavailable"),
            "php_error": (200, f"<b>Warning</b>: mysqli_connect(): Connection refused in /var/www{path}"),
            "parked": (301, self.origin.replace(self.host, "parking.example") + "/"),
            "one_text": (200, f"<title>{title}</title><h1>{title}</h1><p>Something went wrong. Please come back."),
            "all_missing": (404, "Not found"),
        }[self.fault]

    def _latest(self, count):
        return sorted(self._articles, key=lambda path: -self._articles[path].number)[:count]

    def _page(self, path):
        links, words = ["/", *(f"/section{n}/" for n in range(SECTIONS))], _prose(self.host + path)
        if article := self._articles.get(path):
            words = f"{_prose(f'{self.host} {article.number}')} Revised {article.revision} times."
        else:
            links += self._latest(5) if path == "/" else [other for other in self._articles if other.startswith(path)]
        feed = '<link rel="alternate" type="application/atom+xml" href="/atom.xml">' if self.kind == "feed" else ""
        menu = "".join(f'<a href="{link}">More</a> ' for link in links)
        title = self.titles[path]
        return f"<title>{title}</title>{feed}<nav>{menu}</nav><main><h1>{title}</h1><p>{words}</p></main>"


def _prose(seed):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices(_SYLLABLES, k=3)) for _ in range(80)) + "."


@contextmanager
def serving(sites, hosts_file):
    """Yields the list of the requests so far. Each site has a loopback address, and so a clock, of its own."""
    by_host, requests, servers = {site.host: site for site in sites}, [], []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            site = by_host.get(self.headers["Host"].partition(":")[0])
            requests.append(self.path)
            status, text = site.answer(self.path) if site else (200, f"<title>Offers</title><p>{_prose('ads')}")
            headers = {"Location": text} if status in (301, 302) else {"Content-Type": "text/html"}
            if status == 200 and site and site.has_etags:
                headers["ETag"] = f'"{zlib.crc32(text.encode())}"'
                status, text = (304, "") if self.headers["If-None-Match"] == headers["ETag"] else (200, text)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(text.encode())}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    port = 0
    with Path(hosts_file).open("a") as hosts:
        for number, site in enumerate([None, *sites], 1):
            servers.append(server := ThreadingHTTPServer((f"127.2.0.{number}", port), Handler))
            port = server.server_port
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            hosts.write(f"127.2.0.{number} {site.host if site else 'parking.example'}\n")
    for site in sites:
        site.origin = f"http://{site.host}:{port}"
    try:
        yield requests
    finally:
        for server in servers:
            server.shutdown()
            server.server_close()

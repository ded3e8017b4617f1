"""The sites of a drill: good ones, awkward ones, hostile ones, and blogs that ping."""

import gzip
import itertools
import random
import time
import zlib
from contextlib import suppress

import brotli
import requests

from benchmarks.webs.loopback import Reply, html, redirect
from kuhcrawl import urls
from kuhcrawl.extract.page import read_page
from kuhcrawl.ingest import pages
from kuhcrawl.visit import Task, Visit

DELAY = 0.25
TIMEOUT = 3
MAX_BODY = 500_000
CRAWL_DELAY = 2
SERVERS = 6
BLOGS = 3
FEED = '<rss version="2.0"><channel><title>{0}</title><item><title>{0}</title><link>{1}</link></item></channel></rss>'


def prose(name):
    """Words that no other page has in this order, so that none is a duplicate."""
    words = random.Random(name).choices(
        ["".join(word) for word in itertools.product("bdklmnrst", "aeiou", repeat=2)], k=80
    )
    return " ".join(words)


def drip():
    for _ in range(100 * TIMEOUT):
        time.sleep(0.02)
        yield b" "


HOSTILE = {
    "/stall": Reply("late", wait=TIMEOUT + 2),
    "/drip": lambda hit: Reply(drip()),
    "/loop": redirect("/loop/back"),
    "/loop/back": redirect("/loop"),
    "/endless": lambda hit: Reply(itertools.repeat(b"<p>more</p>" * 5000)),
    "/huge": "<p>large</p>" * MAX_BODY,
}


def packed(text, number):
    """The page as one of several kinds of server would send it."""
    body = text.encode()
    return [
        Reply(body),
        Reply(gzip.compress(body[:150]) + gzip.compress(body[150:]), headers={"Content-Encoding": "gzip"}),
        Reply(zlib.compress(body, wbits=-15), headers={"Content-Encoding": "deflate"}),
        Reply(brotli.compress(body), headers={"Content-Encoding": "br"}),
        Reply(body, headers={f"X-Note-{n}": n for n in range(140)}),
    ][number % 5]


def awkward_sites(web):
    """Two neighbours of the first server's sites with a Crawl-delay, and a host whose first address is dead."""
    with web.hosts_file.open("a") as file:
        file.write("127.0.5.1 twice.example\n")
    twice = web.site("twice.example", address="127.0.5.2")
    slow, closed = (web.site(f"{name}.example", address="127.0.2.1") for name in ("slow", "closed"))
    slow["/robots.txt"] = f"User-agent: *\nCrawl-delay: {CRAWL_DELAY}"
    closed["/robots.txt"] = "User-agent: *\nCrawl-delay: 100000000"
    paths = ["/", "/a", "/b", "/c"]
    for site, path in itertools.product((twice, slow, closed), paths):
        site[path] = html(f"{site.host}{path}", prose(site.url(path)), paths)
    return [site.url() for site in (twice, slow, closed)], {site.url(path) for site in (twice, slow) for path in paths}


def build_web(web, seconds):
    """Two sites on each server, enough to outlast the faults. Returns their front pages and all their good pages."""
    seeds, reachable = awkward_sites(web)
    for server, twin in itertools.product(range(1, SERVERS + 1), "ab"):
        site, size = web.site(f"site{server}{twin}.example", address=f"127.0.2.{server}"), max(8, seconds * 3 // 2)
        paths = ["/", *(f"/page-{number}" for number in range(1, size))]
        for number, path in enumerate(paths):  # A tree: each page has one way to it, so a lost link shows.
            links = paths[4 * number + 1 : 4 * number + 5]
            if twin == "a" and number == size // 3:
                links.append(list(HOSTILE)[server - 1])
            site[path] = packed(html(f"{site.host}{path}", prose(site.url(path)), links), number)
        site.update(HOSTILE)
        seeds.append(site.url())
        reachable.update(map(site.url, paths))
    return seeds, reachable


def endless_site(web, closed):
    """Keeps the run going until `closed` is set. A worker that started just as it ended would begin a second one."""

    def page(hit):
        return html(hit.path, prose(hit.path), [] if closed.is_set() else [f"/{int(hit.path[1:]) + 1}"])

    return web.site("endless.example", {"*": page}, "127.0.4.1").url("/0")


def parked_site(web, store):
    """Its pages are stored, and now all lead to a parking page. Returns their addresses."""
    parking = web.site("parking.example", {"*": html("Offers", prose("parking"))}, "127.0.4.2")
    site = web.site("parked.example", {"*": redirect(parking.url())}, "127.0.4.3")
    addresses = [site.url(f"/page-{number}") for number in range(8)]
    for url in addresses:
        body = html(url, prose(url)).encode()
        pages.save(store, [Visit(Task(url, key=urls.key(url)), 200, body=body, page=read_page(body, url))])
    return addresses


def send_pings(blogs, port, accepted, stop):
    """Publish a post twice a second, and announce either it or a feed of its own. No later ping leads to it."""
    session = requests.Session()
    session.trust_env = False
    for number in itertools.takewhile(lambda _: not stop.wait(0.5), itertools.count()):
        blog, path = blogs[number % len(blogs)], f"/post-{number}"
        blog[path] = html(f"Post {number}", prose(blog.url(path)))
        blog[f"{path}.xml"] = FEED.format(f"News {number}", blog.url(path))
        with suppress(requests.RequestException):
            url = blog.url(f"{path}.xml" if number % 2 else path)
            if session.get(f"http://127.0.0.1:{port}/ping", params={"url": url}, timeout=10).ok:
                accepted[blog.url(path)] = bool(number % 2)

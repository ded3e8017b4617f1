"""A closed web made from the corpus's pages, served on loopback by a process of its own.

Each page keeps its number of distinct links, every fifth of them new, and its words are shuffled so that it is no
duplicate.
"""

import asyncio
import gzip
import multiprocessing
import random
import re
import resource
import time
from contextlib import contextmanager
from functools import partial

import uvloop
from aiohttp import web

from benchmarks.common import corpus
from benchmarks.servers.waiting import free_port

KNOWN_PAGES = 200  # Per host: what its menus link to.
FRONT_PAGES = 3  # Of those, what other hosts link to.
SELF, ASSET = -1, -2

_SLOT = re.compile(
    r"""(<(?:a|area|link|base|i?frame)\b[^>]*?\s(?:href|src)\s*=\s*)(?:"[^"]*"|'[^']*'|[^\s>]+)|(?<=>)([^<>{}=]{60,})(?=<)""",
    re.IGNORECASE,
)


def addresses(count):
    return [f"127.1.{n // 250}.{n % 250 + 1}" for n in range(count)]


def templates():
    files = sorted((corpus() / "pages").glob("*.html.gz"))
    return [_template(gzip.decompress(file.read_bytes()).decode()) for file in files]


def _template(html):
    """Text to keep, and between it the runs of prose (as lists of words) and the links (as numbers, one per target)."""
    parts, position, targets = [], 0, {}
    for slot in _SLOT.finditer(html):
        if slot[1]:
            tag = html[slot.start() : html.find(">", slot.end())].lower()
            if tag.startswith("<base") or "canonical" in tag:
                link = SELF
            else:
                link = ASSET if tag[1] == "l" else targets.setdefault(html[slot.end(1) : slot.end()], len(targets) + 1)
            parts += [html[position : slot.end(1)], link]
        else:
            parts += [html[position : slot.start()], slot[2].split()]
        position = slot.end()
    return [*parts, html[position:]]


def render(templates, hosts, host, path):
    """Every fifth target is one that no other page has. Each page's words are shuffled, so that none is a duplicate."""
    chance, pieces, targets = random.Random(host + path), [], {SELF: f'"{path}"', ASSET: '"/asset"'}
    for part in chance.choice(templates):
        if isinstance(part, str):
            pieces.append(part)
        elif isinstance(part, list):
            chance.shuffle(words := part.copy())
            pieces.append(" ".join(words))
        else:
            pieces.append(targets.get(part) or targets.setdefault(part, f'"{_target(part, hosts, chance)}"'))
    return gzip.compress("".join(pieces).encode(), 1)


def _target(number, hosts, chance):
    if number % 5 == 0:
        return f"/s{number % 7}/{chance.getrandbits(40):x}.html"
    if number % 20 == 1:
        return f"http://{chance.choice(hosts)}/menu/{chance.randrange(FRONT_PAGES)}.html"
    return f"/menu/{number % KNOWN_PAGES}.html"


def shuffled_pages(hosts):
    """A function from a host and any path to a packed page."""
    return partial(render, templates(), hosts)


async def _serve(count, port, latency, pages, pipe):
    hosts, log = [f"{address}:{port}" for address in addresses(count)], []
    page_at = pages(hosts)

    async def answer(request):
        started = time.time()
        if request.path == "/robots.txt":
            response = web.Response(text="User-agent: *\nDisallow: /private/\n")
        elif page := page_at(request.host, request.path):
            response = web.Response(body=page, headers={"Content-Type": "text/html", "Content-Encoding": "gzip"})
            response.charset = "utf-8" if pages is shuffled_pages else None  # Real pages declare their own.
        else:
            return web.Response(status=404)
        await asyncio.sleep(started + latency - time.time())
        log.append((request.host, request.path, started, time.time()))
        return response

    server, loop = web.Server(answer, access_log=None), asyncio.get_running_loop()
    await loop.create_server(server, addresses(count), port)
    pipe.send(hosts)
    while await asyncio.to_thread(pipe.recv):
        pipe.send(log)
        log = []


def _main(*arguments):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    uvloop.run(_serve(*arguments))


@contextmanager
def closed_web(count, latency=0.0, pages=shuffled_pages):
    """Yields the front pages' URLs, and a function that takes the log: (host, path, started, ended) rows."""
    corpus()
    ours, theirs = multiprocessing.Pipe()
    arguments = (count, free_port(), latency, pages, theirs)
    process = multiprocessing.get_context("spawn").Process(target=_main, args=arguments)
    process.start()

    def take_log():
        ours.send(True)
        return ours.recv()

    try:
        yield [f"http://{host}/" for host in ours.recv()], take_log
    finally:
        process.kill()
        process.join()

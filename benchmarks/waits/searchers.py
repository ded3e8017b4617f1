"""Searchers who each ask again as soon as they have an answer. They share the cores with the site and its servers.

Four in five queries are one to three words of an article, and the fifth is a question. None is asked twice,
except in the rows `class`, where all choose among 50 queries.
"""

import asyncio
import os
import random
import re
import signal
import statistics
import time
from contextlib import contextmanager
from itertools import islice
from subprocess import DEVNULL
from typing import NamedTuple

import aiohttp
import psutil

from benchmarks.common import cpu_seconds
from benchmarks.servers.waiting import answers, free_port, until
from benchmarks.waits.installation import articles

MANY, TOO_MANY = 50, 800


class Answer(NamedTuple):
    status: int
    seconds: float


def measure(installation, seconds):
    servers, queries = installation.server_pids(), _queries()
    with _serving(installation) as (site, address):

        def ask(seconds, *crowds, queries=queries):
            return asyncio.run(_ask(address, queries, seconds, crowds))

        def cpu():
            own = sum(cpu_seconds(process.pid) for process in [site, *site.children(recursive=True)])
            return {
                "the site": own,
                "MongoDB": cpu_seconds(servers["mongo"]),
                "the engine": cpu_seconds(servers["meili"]),
            }

        ask(seconds, ("/api/search", 8), ("/search", 8), ("/admin/login", 1))  # Loads word lists and templates.
        figures = _rates("1, API", *ask(seconds / 2, ("/api/search", 1)))
        for name, route in (("API", "/api/search"), ("page", "/search")):
            before = cpu()
            elapsed, answered = ask(seconds, (route, MANY))
            figures |= _rates(f"{MANY}, {name}", elapsed, answered)
            for part, used in cpu().items():
                figures[f"{MANY}, {name}: CPU ms in {part}"] = 1000 * (used - before[part]) / len(_with(200, answered))

        alike = iter(random.Random(2).choices(list(islice(queries, MANY)), k=100_000))
        figures |= _rates(f"{MANY}, API, class", *ask(seconds, ("/api/search", MANY), queries=alike))

        crowds = ("/api/search", TOO_MANY // 2), ("/api/suggest", TOO_MANY // 2), ("/admin/login", 1), ("/ping", 1)
        elapsed, searches, suggestions, console, pings = ask(seconds / 2, *crowds)
        figures |= _rates(f"{TOO_MANY}", elapsed, searches)
        figures[f"{TOO_MANY}: ms until a 503, median"] = _median_ms(_with(503, searches))
        figures[f"{TOO_MANY}: % of suggestions refused"] = 100 * len(_with(503, suggestions)) / len(suggestions)
        figures[f"{TOO_MANY}: the console, median ms"] = _median_ms(_with(200, console))
        figures[f"{TOO_MANY}: a ping, median ms"] = _median_ms(pings)

        os.kill(servers["meili"], signal.SIGSTOP)
        try:
            _, frozen = ask(0, ("/search", 1))
        finally:
            os.kill(servers["meili"], signal.SIGCONT)
        return figures | {"a frozen engine: ms until its page": _median_ms(_with(503, frozen))}


@contextmanager
def _serving(installation):
    port = free_port()
    with installation.start("serve", "--port", str(port), stdout=DEVNULL, stderr=DEVNULL) as site:
        try:
            until(lambda: answers(port))
            yield psutil.Process(site.pid), f"http://127.0.0.1:{port}"
        finally:
            site.terminate()


def _queries():
    chance, seen = random.Random(1), set()
    nouns = [re.findall(r"(?<=[a-z] )[A-ZÄÖÜ]\w{3,}", article["text"]) for article in articles()]
    nouns = [each for each in nouns if len(each) > 3]
    while True:
        words = chance.sample(chance.choice(nouns), chance.randint(1, 3))
        query = " ".join(words) if chance.random() < 0.8 else f"Was weiß man über {' und '.join(words)}?"
        if query not in seen:
            seen.add(query)
            yield query


async def _ask(address, queries, seconds, crowds):
    """Returns the time taken, and the answers of each crowd, which is a route and a number of people."""
    started = time.monotonic()

    async def person(session, route):
        answered = []
        while not answered or time.monotonic() < started + seconds:
            query, asked_at = next(queries), time.monotonic()
            parameters = {"/api/suggest": {"q": query[:4]}, "/ping": {"url": "http://unknown.example/"}}
            async with session.get(route, params=parameters.get(route, {"q": query})) as response:
                await response.read()
            answered.append(Answer(response.status, time.monotonic() - asked_at))
            if response.status == 503 and seconds:
                await asyncio.sleep(1)  # Nobody reloads faster.
        return answered

    async def crowd(session, route, size):
        people = await asyncio.gather(*(person(session, route) for _ in range(size)))
        return [answer for answered in people for answer in answered]

    connector, no_cookies = aiohttp.TCPConnector(limit=0), aiohttp.DummyCookieJar()
    async with aiohttp.ClientSession(address, connector=connector, cookie_jar=no_cookies) as session:
        answered = await asyncio.gather(*(crowd(session, route, size) for route, size in crowds))
    return time.monotonic() - started, *answered


def _rates(name, elapsed, answered):
    served = _with(200, answered)
    return {
        f"{name}: searches a second": len(served) / elapsed,
        f"{name}: p95 in ms": 1000 * statistics.quantiles([answer.seconds for answer in served], n=20)[18],
        f"{name}: % refused": 100 * (1 - len(served) / len(answered)),
    }


def _with(status, answered):
    return [answer for answer in answered if answer.status == status]


def _median_ms(answered):
    return 1000 * statistics.median(answer.seconds for answer in answered) if answered else 0

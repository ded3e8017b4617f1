"""Many searchers: the queue, the helper processes, and an engine that does not answer."""

import asyncio
import itertools
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest
import requests

from kuhcrawl.config import Config
from kuhcrawl.moderation import journal, pins, results, tokens
from kuhcrawl.store import safety
from kuhcrawl.web import processes, queueing
from kuhcrawl.web.queueing import Overloaded, Turns
from kuhcrawl.web.site import api, popular
from tests.loopback import html
from tests.waiting import free_port, until
from tests.web.conftest import add_pages


def test_searches_go_before_suggestions_and_a_full_or_slow_line_refuses_at_once(monkeypatch):
    async def scenario():
        turns, order = Turns(lambda: 1, most_waiting=2), []

        async def ask(name):
            try:
                await turns.take(is_suggestion="suggestion" in name)
                order.append(name)
            except Overloaded:
                order.append(f"no {name}")

        async def after(*names):
            order.clear()
            asking.extend(asyncio.create_task(ask(name)) for name in names)
            for _ in range(5):
                await asyncio.sleep(0)
            return order

        assert await after("first", "early suggestion", "second", "suggestion", "third", "fourth") == [
            "first",
            "no suggestion",
            "no fourth",
        ]
        turns.give_back()
        assert await after() == ["second"]
        monkeypatch.setattr(queueing, "BEHIND_SECONDS", -1)
        assert await after("fifth") == ["no fifth"]
        for name in ("third", "early suggestion"):
            turns.give_back()
            assert await after() == [name]
        monkeypatch.setattr(queueing, "BEHIND_SECONDS", 60)
        monkeypatch.setattr(queueing, "SEARCH_PATIENCE_SECONDS", 0)
        await ask("impatient")
        assert order[-1] == "no impatient"
        turns.give_back()
        assert await after("last") == ["last"]

    asking = []
    monkeypatch.setattr(queueing, "BEHIND_SECONDS", 60)
    monkeypatch.setattr(queueing, "SUGGESTION_PATIENCE_SECONDS", 60)
    asyncio.run(scenario())


def test_helpers_come_when_searches_are_short_of_cpu_time_and_go_when_they_are_spare(monkeypatch):
    class Pretended:
        channel, waiting, process = True, (), psutil.Process()

        def __init__(self, store):
            self.life = self

        def done(self):
            return False

        def end(self):
            pass

    def count_after(searches, share):
        monkeypatch.setattr(processes, "cores_used", lambda process: share)
        pool._peak = searches
        pool._adjust(None)
        return 1 + len(pool._helpers)

    monkeypatch.setattr(processes, "Helper", Pretended)
    monkeypatch.setattr(processes, "usable_cores", lambda: 3)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: type("Memory", (), {"available": 2**40}))
    pool = processes.Processes(Config())
    assert count_after(searches=1, share=1) == 1
    assert count_after(searches=50, share=0.05) == 1  # They wait for the engine.
    assert [count_after(searches=50, share=0.9) for _ in range(3)] == [2, 3, 3]
    monkeypatch.setattr(processes, "SPARE_SECONDS", 0)
    assert [count_after(searches, share=0) for searches in (50, 0, 0, 0)] == [3, 2, 1, 1]


def test_under_overload_the_console_and_pings_still_answer(open_site, monkeypatch):
    monkeypatch.setattr(processes, "SLOTS", 1)
    monkeypatch.setattr(queueing, "WAITING_PER_PROCESS", 1)
    monkeypatch.setattr(queueing, "SLOW_SECONDS", 0.01)  # The engine answers its ping, so slow searches go on.
    monkeypatch.setattr(queueing, "PING_SECONDS", 60)
    monkeypatch.setattr(queueing, "SEARCH_PATIENCE_SECONDS", 60)
    site, go_on, search = open_site(open_pings=True), threading.Event(), api.search
    monkeypatch.setattr(api, "search", lambda *arguments: go_on.wait(60) and search(*arguments))
    with ThreadPoolExecutor() as threads:
        searches = [threads.submit(requests.get, f"{site.base}/api/search?q=frog") for _ in range(3)]
        try:
            until(lambda: any(each.done() for each in searches))
            page, suggestions = site.get("/search?q=frog"), site.get("/api/suggest?q=fr")
            assert (page.status_code, suggestions.status_code, page.headers["Retry-After"]) == (503, 503, "2")
            assert "taking a break" in page.text
            for path in ("/admin/login", "/ping?url=http://pond.example/", "/healthz", "/static/site.css"):
                assert site.get(path).ok, path
        finally:
            go_on.set()
    assert sorted(each.result().status_code for each in searches) == [200, 200, 503]
    assert site.get("/api/suggest?q=fr").ok


def test_a_crowd_shares_an_answer_until_the_index_or_an_editor_changes_it(open_site, store, monkeypatch):
    monkeypatch.setattr(queueing, "CROWD", 0)
    monkeypatch.setattr(popular, "_asked", {})
    monkeypatch.setattr(popular, "_answers", {})
    add_pages(store, {"http://pond.example/": html("Frog", "This frog has spots.")})
    site, searched, search = open_site(), [], popular.searching.search
    monkeypatch.setattr(popular.searching, "search", lambda *given: searched.append(given) or search(*given))

    def answer(**options):
        return site.get("/api/search?q=frog", **options).json()

    assert [answer()["total"] for _ in range(5)] == [1] * 5
    assert (len(searched), store.db.queries.find_one()["count"]) == (2, 5)
    add_pages(store, {"http://lake.example/": html("Another frog", "That one is green all over.")})
    assert answer()["total"] == answer()["total"] == 2
    page = results.target(store, "http://lake.example/")
    journal.enter(store, "", pins.pin(store, page, ["frog"], notice="Do not touch."), wait=False)
    assert answer()["notices"] == ["Do not touch."]
    token = tokens.create(store, "anna")
    for _ in range(3):
        answer(headers={"Authorization": f"Bearer {token}"})
    assert [query.signed_in for _, query in searched[-3:]] == [False, True, True]


def test_a_frozen_engine_gives_the_friendly_page_while_the_search_still_waits(open_site, store, monkeypatch):
    monkeypatch.setattr(queueing, "SLOW_SECONDS", 0.05)
    monkeypatch.setattr(queueing, "PING_SECONDS", 0.05)
    monkeypatch.setattr("kuhcrawl.search.engines.meilisearch.http.SEARCH_SECONDS", 170)
    port = free_port()
    site = open_site(replace(store, servers=replace(store.servers, meili_url=f"http://127.0.0.1:{port}")))
    with socket.create_server(("127.0.0.1", port)):  # It takes connections, and never answers.
        page = site.get("/search?q=frog")
    assert (page.status_code, "taking a break" in page.text) == (503, True)


@pytest.mark.slow
def test_several_processes_are_one_site_and_outlive_the_loss_of_a_helper(store, spawn):
    add_pages(store, {f"http://pond{n}.example/": html(f"Frog {n}", f"This frog has {n} spots.") for n in range(3)})
    port, limit = free_port(), 24
    clients = (f"192.0.{number // 256}.{number % 256}" for number in itertools.count())
    settings = {
        "KUHCRAWL_WEB_PROCESSES": "2",
        "KUHCRAWL_RATE_LIMIT": str(limit),
        "KUHCRAWL_TRUSTED_PROXIES": "127.0.0.1",
    }
    server = spawn("kuhcrawl", "serve", "--port", port, env=settings)

    def helper():
        children = psutil.Process(server.pid).children()
        return next((each for each in children if "kuhcrawl.web.helper" in each.cmdline()), None)

    def at_once(count, path="/api/search?q=frog", **headers):
        url, headers = f"http://127.0.0.1:{port}{path}", headers | {"X-Forwarded-For": next(clients)}
        with ThreadPoolExecutor(8) as threads:
            return list(threads.map(lambda _: requests.get(url, headers=headers), range(count)))

    def is_searching(process):
        """Only a search connects a helper to the engine."""
        assert {answer.json()["total"] for answer in at_once(8)} == {3}
        return any(store.servers.meili_url.endswith(f":{each.raddr.port}") for each in process.net_connections())

    first = until(helper)
    until(lambda: first.net_connections())
    until(lambda: is_searching(first))
    assert len({answer.text for answer in at_once(16, "/search?q=frog&ui=de")}) == 1
    assert {answer.status_code for answer in at_once(16, "/search?q=frog&page=0")} == {400}

    # The searches that a helper has taken are done again when it dies, and another takes its place.
    os.kill(first.pid, signal.SIGSTOP)
    with ThreadPoolExecutor() as threads:
        answers = threads.submit(at_once, 24)
        threading.Timer(0.5, first.kill).start()
    assert {answer.json()["total"] for answer in answers.result()} == {3}
    second = until(lambda: not first.is_running() and helper())

    safety.settle(store.db, replace(store.config, private=True))
    until(lambda: at_once(1)[0].status_code == 401)
    known = at_once(16, Authorization=f"Bearer {tokens.create(store, 'anna')}")
    assert {(answer.status_code, answer.headers["Cache-Control"]) for answer in known} == {(200, "no-store")}
    assert 429 in {answer.status_code for answer in at_once(2 * limit + 1)}  # A minute may end meanwhile.

    server.kill()
    until(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)

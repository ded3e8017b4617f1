"""The real web process in a thread, a few things to find in it, and a browser."""

import os
import shutil
import threading
from base64 import b64decode
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pytest
import requests
from selectolax.lexbor import LexborHTMLParser

from kuhcrawl import urls
from kuhcrawl.catalogue import review, sources
from kuhcrawl.daemon.sample_web import SAMPLE
from kuhcrawl.errors import Unreachable
from kuhcrawl.extract.page import read_page
from kuhcrawl.ingest import pages
from kuhcrawl.search.index.indexer import catch_up, is_current
from kuhcrawl.visit import Task, Visit
from kuhcrawl.web.server import serve
from tests.loopback import html
from tests.waiting import free_port, until

MARKUP = '<img src=x onerror="alert(1)">'
ESCAPED = MARKUP.replace("<", "&lt;").replace('"', "&quot;")
TABLE = """TITEL;URL;BESCHREIBUNG;STICHWORTE;BEREICH;DATUM;SPRACHE;LAND
Der Eisbär;http://zoo.example/eisbaer;Ein Jäger der Arktis.;Arktis, Robbe;Tiere;03.04.2020;Deutsch;Deutschland
Die Wikinger;http://zoo.example/wikinger;Sie segelten bis in die Arktis.;Arktis, Schiff;Wikinger;;Deutsch;Österreich
"""


class Visitor(requests.Session):
    def __init__(self, base):
        super().__init__()
        self.base = base

    def request(self, method, url, **options):
        response = super().request(method, self.base + url, **options | {"timeout": 60})
        response.page = LexborHTMLParser(response.text)
        return response

    def titles(self, path, **options):
        return [link.text() for link in self.get(path, **options).page.css(".hit h2 a")]

    def answers(self):
        with suppress(requests.ConnectionError):
            return self.get("/robots.txt").ok


@contextmanager
def serving(store):
    """In one process, unless the settings ask for more: a helper would not see what a test has patched."""
    store = replace(store, config=replace(store.config, web_processes=store.config.web_processes or 1))
    port, stop = free_port(), threading.Event()
    thread = threading.Thread(target=serve, args=(store, port, stop))
    thread.start()
    try:
        until((visitor := Visitor(f"http://127.0.0.1:{port}")).answers)
        with suppress(Unreachable):  # Some tests take the engine away.
            until(lambda: is_current(store))  # The site answers 503 while it builds its first index.
        yield visitor
    finally:
        stop.set()
        thread.join()


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """On a loaded machine, an engine that is only slow must not be taken for a frozen one."""
    monkeypatch.setattr("kuhcrawl.web.queueing.PING_SECONDS", 60)


@pytest.fixture
def open_site(store):
    """`open_site(rate_limit=5)` serves the store with these settings, and returns a client."""
    with ExitStack() as stack:

        def start(store=store, **settings):
            return stack.enter_context(serving(replace(store, config=replace(store.config, **settings))))

        yield start


def add_pages(store, documents):
    visits = []
    for url, text in documents.items():
        visit = Visit(Task(url, key=urls.key(url)), 200, body=text.encode())
        visit.page = read_page(visit.body, url, "text/html")
        visits.append(visit)
    pages.save(store, visits)
    catch_up(store)


@pytest.fixture
def content(store):
    add_content(store)


def add_content(store):
    places = f'<abbr class="geo" title="37.75;14.99">Etna</abbr> <abbr class="geo" title="40.82;14.43">{ESCAPED}</abbr>'
    author = f'<meta name="author" content="{ESCAPED}">'
    volcano = html(f"Volcano {ESCAPED}", f"A volcano throws out lava & {ESCAPED}. {places}", head=author)
    vulkan = html("Lava på Island", "Det er mange vulkaner på Island, og noen av dem spyr ut lava nesten hvert år.")
    frogs = {f"http://pond{n}.example/": html(f"Frog number {n}", f"This frog has {n} spots.") for n in range(12)}
    add_pages(store, {"http://earth.example/volcano": volcano, "http://fjell.example/vulkan": vulkan, **frogs})
    sources.agree(store, "Zoo", new=True, icon=b64decode(SAMPLE["partner"]["icon"]))
    review.receive(store, "Zoo", TABLE.encode(), "links.csv")
    review.approve(store, "Zoo")
    catch_up(store)


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=program, args=[loopback_only, "--no-proxy-server"])
        yield browser
        browser.close()


@pytest.fixture
def tab(chromium):
    """A page that fails the test on a script error, a dialog or a breach of the content security policy."""
    page, trouble = chromium.new_page(locale="en"), []
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security Policy" in line.text and trouble.append(line.text))
    yield page
    page.context.close()
    assert not trouble


def examine(tab, name, part="html"):
    """The open page fits a phone and a desktop, and passes axe-core. SCREENSHOTS names a folder for pictures of it."""
    from axe_playwright_python.sync_playwright import Axe

    tab.wait_for_load_state()
    for width in (360, 1200):
        tab.set_viewport_size({"width": width, "height": 700})
        if folder := os.environ.get("SCREENSHOTS"):
            tab.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True, caret="initial")
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, name
    results = Axe().run(tab, part, options={"resultTypes": ["violations"], "preload": 0})
    assert not results.violations_count, f"{name}: {results.generate_report()}"

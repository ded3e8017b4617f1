"""One site with a little of everything, which the tests of a module share and do not change."""

from dataclasses import replace
from pathlib import Path

import pytest

from kuhcrawl import urls
from kuhcrawl.catalogue import review, sources
from kuhcrawl.config import Config
from kuhcrawl.ingest import pages, steps
from kuhcrawl.moderation import sites
from kuhcrawl.search.index.indexer import catch_up
from kuhcrawl.store import administration, open_store
from kuhcrawl.store import sites as stored_sites
from kuhcrawl.visit import Task, Visit
from tests.feeds.samples import item, poll, rss
from tests.ingest.conftest import run_on  # noqa: F401
from tests.loopback import Reply, Web, html
from tests.web.conftest import add_content, add_pages, serving

CASTLES = """TITEL;URL;BESCHREIBUNG;BEREICH;SPRACHE;MINDESTALTER;WERTIGKEIT;type;mediatype
Ritter im Krieg;http://burg.example/krieg;Blutige Schlachten.;Ritter;Deutsch;14;100;topic;text
Ritter und Pferde;http://burg.example/tiere/pferde;Das Schlachtross.;Ritter, Tiere;Deutsch;6;50;topic;video
Ritter spielen;http://burg.example/spiele/turnier;Ein Turnier.;Ritter;Deutsch;6;50;game;
Knights;http://burg.example/knights;Ein Ritter auf Englisch.;Ritter;Englisch;6;50;;
Wörter mit -ung und -heit;http://burg.example/woerter;Nomen erkennen.;;Deutsch;;50;;
"""
PDF = Path(__file__).parents[2] / "extract/document/files/zoo.pdf"
TILE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><path d="M0 0h9v9H0z" fill="#cdb"/></svg>'


def place(name, point):
    return f'<abbr class="geo" title="{point}">{name}</abbr>'


def add_library(store):
    add_content(store)
    sources.agree(store, "Burg", new=True)
    review.receive(store, "Burg", CASTLES.encode(), "links.csv")
    review.approve(store, "Burg")
    bear = f"Polar bears stay warm under their thick fur, even on {place('Svalbard', '78.22;15.65')}."
    mine = f"A cold coal mine, where bears come by: {place('Sveagruva', '78.12;15.65')}."
    documents = {"http://ice.example/bears": html("Polar bears", bear), "http://ice.example/mine": html("Mine", mine)}
    documents |= {f"http://host.example/{n}": html(f"Frog song {n}", f"Our frog sings verse {n}.") for n in range(11)}
    add_pages(store, documents)
    address = "http://park.example/rules.pdf"
    rules = Visit(Task(address, key=urls.key(address)), 200, {"content-type": "application/pdf"}, PDF.read_bytes())
    rules.page = steps.read_with_all(rules, store.config)
    pages.save(store, [rules])

    tagged = item(
        "http://blog.example/new", "A newer post", "On seals.", hours_ago=1, more="<category>Tiere</category>"
    )
    older = item("http://blog.example/old", "An older post", "On snow.", hours_ago=50)
    english = "<language>en</language><generator>WordPress</generator>"
    poll(store, "http://blog.example/feed", rss(older, tagged, title="Anna's blog", head=english))
    for host in ("zeitung.example", "blocked.example"):
        news = rss(item(f"http://{host}/1", "Wetter", hours_ago=2), title=host, head="<language>de</language>")
        poll(store, f"http://{host}/rss", news)
    poll(store, "http://paid.example/rss?token=sesame", rss(item("http://paid.example/1", "Members"), title="Paid"))
    profile = {"url": "https://social.example/@anna", "key": "social.example/@anna", "feed": None}
    stored_sites.add_profiles(store, {"blog.example": [profile]})
    sites.block(store, "blocked.example")
    catch_up(store)


@pytest.fixture(scope="module")
def loopback(tmp_path_factory):
    """Another origin than the site's. It serves the map's tiles, and pages that the tests give it."""
    web = Web(tmp_path_factory.mktemp("web") / "hosts")
    yield web.site("127.0.0.1", {"*": Reply(TILE, headers={"Content-Type": "image/svg+xml"})})
    web.close()


@pytest.fixture(scope="module")
def library(servers, loopback, tmp_path_factory):
    addresses = {name: getattr(servers, name) for name in ("mongo_uri", "redis_url", "meili_url", "meili_key")}
    config = Config(home=tmp_path_factory.mktemp("home"), namespace="library", **addresses)
    looks = {"colour": "#ffd400", "contact": "Anna <anna@kids.example>", "tile_url": loopback.url("/{z}/{x}/{y}.svg")}
    store = open_store(replace(config, **looks))
    administration.wipe(store)
    add_library(store)
    with serving(store) as visitor:
        yield visitor
    store.close()

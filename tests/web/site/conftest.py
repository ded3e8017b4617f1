"""One site with a little of everything, which the tests of a module share and do not change."""

from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from kuhcrawl import urls
from kuhcrawl.catalogue import review, sources
from kuhcrawl.config import Config
from kuhcrawl.ingest import pages, steps
from kuhcrawl.moderation import coverages, sites
from kuhcrawl.search.index.indexer import catch_up
from kuhcrawl.store import administration, open_store
from kuhcrawl.store import sites as stored_sites
from kuhcrawl.visit import Task, Visit
from tests.feeds.samples import item, poll, rss
from tests.ingest.conftest import run_on  # noqa: F401
from tests.loopback import Reply, Web, html
from tests.web.conftest import TABLE, add_content, add_pages, serving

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


def add_news(store):
    """A blog of a year, a newspaper in a collection, a comment, two pages that link to the paper, and listings."""
    coverages.add(store, ["zeitung.example"], {"collection": "Press"}, trust=False)
    strikes = [
        item(
            f"http://blog.example/{n}", f"Climate strike {n}", f"On Friday {n} the pupils walked out again.",
            hours_ago=1 + 10 * n * n, more="<category>Space</category>" * (n < 20),
        )
        for n in range(30)
    ]  # fmt: skip
    poll(store, "http://blog.example/feed", rss(*strikes, head="<language>en</language>"))
    news = [item(f"http://zeitung.example/{n}", f"Klimastreik {n}", hours_ago=2 + 30 * n) for n in range(3)]
    poll(store, "http://zeitung.example/rss", rss(*news, head="<language>de</language>"))
    poll(store, "http://blog.example/comments/feed", rss(item("http://blog.example/0#comment-1", "Yes", hours_ago=0)))

    places = place("Fiji", "-18.14;178.44") + place("Suva", "-18.12;178.45") + place("Samoa", "-13.83;-171.76")
    review_text = f'<a href="http://zeitung.example/0">This</a> is the best on the climate strike. {places}'
    blogroll = html("A blogroll", 'We read <a href="https://www.zeitung.example/">the paper</a> each day.')
    add_pages(store, {"http://fan.example/review": html("A review", review_text), "http://roll.example/": blogroll})
    sources.agree(store, "Zoo", new=True)
    review.receive(store, "Zoo", TABLE.encode(), "links.csv")
    review.approve(store, "Zoo")
    catch_up(store)


@pytest.fixture(scope="module")
def loopback(tmp_path_factory):
    """Another origin than the site's. It serves the map's tiles, and pages that the tests give it."""
    web = Web(tmp_path_factory.mktemp("web") / "hosts")
    yield web.site("127.0.0.1", {"*": Reply(TILE, headers={"Content-Type": "image/svg+xml"})})
    web.close()


@contextmanager
def _site_with(add, namespace, servers, loopback, tmp_path_factory):
    addresses = {name: getattr(servers, name) for name in ("mongo_uri", "redis_url", "meili_url", "meili_key")}
    config = Config(home=tmp_path_factory.mktemp("home"), namespace=namespace, **addresses)
    looks = {"colour": "#ffd400", "contact": "Anna <anna@kids.example>", "tile_url": loopback.url("/{z}/{x}/{y}.svg")}
    store = open_store(replace(config, **looks))
    administration.wipe(store)
    add(store)
    with serving(store) as visitor:
        yield visitor
    store.close()


@pytest.fixture(scope="module")
def library(servers, loopback, tmp_path_factory):
    with _site_with(add_library, "library", servers, loopback, tmp_path_factory) as visitor:
        yield visitor


@pytest.fixture(scope="module")
def newsstand(servers, loopback, tmp_path_factory):
    with _site_with(add_news, "newsstand", servers, loopback, tmp_path_factory) as visitor:
        yield visitor

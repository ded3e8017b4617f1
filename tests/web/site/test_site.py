from dataclasses import replace
from datetime import timedelta
from importlib import import_module
from pkgutil import walk_packages

import feedparser
import pytest
from fastapi.routing import APIRoute
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from protego import Protego
from pydantic import TypeAdapter

import kuhcrawl.web
from kuhcrawl.errors import BadInput
from kuhcrawl.model.search import Answer
from kuhcrawl.moderation import sites
from kuhcrawl.web import theme
from kuhcrawl.web.app import create_app
from kuhcrawl.web.guard import RateLimit
from kuhcrawl.web.rendering import pieces
from kuhcrawl.web.server import serve
from kuhcrawl.web.site.api import Parameters
from tests.waiting import free_port
from tests.web.conftest import MARKUP


def test_results_topics_and_paging_work_by_links_alone(open_site, content):
    site = open_site()
    tiles = {link.css_first("strong").text(): link.attrs["href"] for link in site.get("/").page.css(".tiles a")}
    assert site.titles(tiles["Natur"]) == ["Der Eisbär"]

    hit = site.get("/search?q=Jäger").page.css_first(".hit")
    assert hit.css_first("mark").text() == "Jäger"
    assert hit.css_first("time").text() == "April 3, 2020"
    assert site.get(hit.css_first("img").attrs["src"]).content.startswith(b"GIF")
    assert site.titles(hit.css_first(".chip").attrs["href"]) == ["Der Eisbär"]

    filters = site.get("/search?q=Arktis").page.css(".filters a")
    [austria] = [link for link in filters if link.text().split() == ["Austria", "1"]]
    assert site.titles(austria.attrs["href"]) == ["Die Wikinger"]

    second = site.get("/search?q=frog").page.css_first("a[rel=next]").attrs["href"]
    assert len({*site.titles("/search?q=frog"), *site.titles(second)}) == 12
    assert "no more results" in site.get("/search?q=frog&page=3").text
    assert not site.cookies


def test_the_api_keeps_its_contract_and_the_feed_agrees_with_it(open_site, content):
    site = open_site()
    answer = site.get("/api/search?q=volcano&lang=&page=").json()
    assert TypeAdapter(Answer).validate_python(answer) == answer  # So the OpenAPI description is true.
    assert answer["hits"][0]["places"][0] == {"lat": 37.75, "lon": 14.99, "name": "Etna"}
    assert site.get("/api/suggest?q=wiki").json()[0:2] == ["wiki", ["Die Wikinger", "Wikinger"]]
    described = site.get("/openapi.json").json()["paths"]["/api/search"]["get"]["parameters"]
    assert {parameter["name"] for parameter in described} == set(Parameters.model_fields)
    for bad in ("page=x", "page=0", "since=soon", "near=moon", "lang=klingon"):
        response = site.get(f"/api/search?q=frog&{bad}")
        assert (response.status_code, list(response.json())) == (400, ["error"])

    feed = feedparser.parse(site.get("/search.atom?q=volcano%00").content)
    assert not feed.bozo
    assert [(entry.link, entry.title) for entry in feed.entries] == [(h["url"], h["title"]) for h in answer["hits"]]
    templates = etree.fromstring(site.get("/opensearch.xml").content).xpath("//@template")
    assert templates[0] == f"{site.base}/search?q={{searchTerms}}"


def test_outside_text_stays_text_and_no_parameter_breaks_a_page(open_site, content):
    site = open_site()
    response = site.get("/search", params={"q": f"volcano {MARKUP}"})
    assert response.page.css_first(".hit h2").text() == f"Volcano {MARKUP}"
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert site.titles("/search", params={"q": "frog", "topic": '" OR topic != "'}) == []
    assert site.get("/map?url=javascript:alert(1)").status_code == 404

    odd = st.sampled_from([MARKUP, "frog", "\0", "-1", "9" * 30, "nan", "1e999", "%(x)s", "\\", "\r\nX: y"]) | st.text()
    names = st.sampled_from([*Parameters.model_fields, "url", "name", "after", "ui", "add_word", "mode", "token"])
    paths = [
        "/",
        "/search",
        "/search/related",
        "/search.atom",
        "/latest",
        "/latest.atom",
        "/api/suggest",
        "/map",
        "/icon",
        "/picture",
        "/topics",
        "/site",
        "/feeds",
        "/box/form",
        "/box/results",
        "/submit",
        "/admin/setup",
    ]

    @settings(max_examples=120)
    @given(st.sampled_from(paths), st.dictionaries(names, odd, max_size=4))
    def check(path, parameters):
        response = site.get(path, params={"q": "frog", **parameters})
        assert response.status_code < 500
        assert not response.page.css("[onerror]") or "json" in response.headers["Content-Type"]

    check()


def test_a_host_name_picks_the_language_and_the_interface_follows_the_visitor(open_site, content):
    site = open_site(public_url="https://de.kids.example", languages=("no", "en", "de"))
    main, norwegian = {"Host": "de.kids.example"}, {"Host": "no.de.kids.example"}
    assert len(site.titles("/search?q=lava", headers=main)) == 2
    assert site.titles("/search?q=lava", headers=norwegian) == ["Lava på Island"]
    assert site.get("/api/search?q=frog", headers=norwegian).json()["total"] == 0
    assert site.get("/api/suggest?q=frog", headers=norwegian).json() == ["frog", []]
    assert "https://no.de.kids.example/search" in site.get("/opensearch.xml", headers=norwegian).text
    assert "not open" in site.get("/", headers={"Host": "fr.de.kids.example"}).text

    assert "2 Treffer" in site.get("/search?q=lava", headers={"Accept-Language": "fr, de-AT;q=0.8, en;q=0.5"}).text
    german = site.get("/search?q=frog").page.css_first("header a[lang=de]").attrs["href"]
    second = site.get(f"/search{german}").page.css_first("a[rel=next]").attrs["href"]
    assert "Seite 2 von 2" in site.get(second).text


def test_other_bots_are_kept_off_the_results_and_ours_off_the_whole_site(open_site):
    site = open_site(contact="owner@kids.example")
    rules = Protego.parse(site.get("/robots.txt").text)
    assert [rules.can_fetch(site.base + path, "Other") for path in ("/", "/bot", "/search?q=a")] == [True, True, False]
    assert not rules.can_fetch(site.base + "/", "kuhcrawl")
    page = site.get("/search?q=a").page
    assert page.css_first("link[rel=canonical]").attrs["href"] == site.base + "/"
    assert "noindex" in page.css_first("meta[name=robots]").attrs["content"]
    assert all(text in site.get("/bot").text for text in ("User-agent: kuhcrawl", "Crawl-delay", "owner@kids.example"))
    assert (site.head("/").status_code, site.head("/").content) == (200, b"")


def test_the_submit_form_says_what_will_really_happen(open_site, store, content):
    sites.block(store, "bad.example")
    site, curated = open_site(open_pings=True), open_site(admission="approved", open_pings=True)
    for visitor, url, status, words in (
        (site, "new.example", 200, "cannot promise"),
        (site, "http://pond1.example/", 200, "know this address already"),
        (curated, "other.example/feed", 200, "An editor will look"),
        (site, "www.bad.example/a", 403, "do not list"),
        (site, "javascript:alert(1)", 400, "not a web address"),
        (site, site.base, 400, "private network"),
        (site, "x" * 70_000, 413, "too large"),
    ):
        response = visitor.post("/submit", data={"url": url})
        assert (response.status_code, words in response.text) == (status, True), url
    accepted = ["new.example", "other.example", "pond1.example"]
    assert store.db.pings.distinct("site") == store.db.submissions.distinct("_id") == accepted


def test_searches_without_a_result_are_counted_with_nothing_about_the_searcher(open_site, store, content):
    site = open_site()
    assert "Nothing found for “Xylophon”" in site.get("/search?q=Xylophon").text
    for path in ("/api/search?q=xylophon+", "/search?q=frog", "/search?q=frog&topic=Tiere", "/search.atom?q=xylophon"):
        site.get(path)
    [miss] = store.db.misses.find()
    assert miss.pop("day").timestamp() % timedelta(days=1).total_seconds() == 0
    assert sum(miss.pop("days").values()) == 2
    assert miss == {"_id": "xylophon", "count": 2, "filters": {}}


def test_the_rate_limit_counts_per_client_and_believes_only_trusted_proxies(open_site):
    direct, proxied = open_site(rate_limit=3), open_site(rate_limit=3, trusted_proxies=("127.0.0.1",))

    def statuses(site, pattern):
        return [site.get("/help", headers={"X-Forwarded-For": pattern.format(n)}).status_code for n in range(4)]

    assert statuses(direct, "192.0.2.{}")[-1] == 429
    assert statuses(proxied, "192.0.2.{}") == [200] * 4
    assert statuses(proxied, "2001:db8::{}") == [200, 200, 200, 429]
    refused = direct.get("/api/search?q=a")
    assert refused.json()["error"]
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    limit = RateLimit(1)
    assert [limit.wait_seconds("a", clock) for clock in (0, 15, 61)] == [0, 45, 0]


def test_an_outage_is_a_friendly_page_that_names_no_server(open_site, store):
    port = free_port()
    site = open_site(replace(store, servers=replace(store.servers, meili_url=f"http://127.0.0.1:{port}")))
    page, api = site.get("/search?q=frog"), site.get("/api/search?q=frog")
    assert page.status_code == api.status_code == 503
    assert "taking a break" in page.text
    assert str(port) not in page.text + api.text


def test_the_operator_sets_name_logo_and_colour(open_site, store, tmp_path):
    (tmp_path / "logo.png").write_bytes(b"picture")
    site = open_site(site_name="Kids & Co", logo=str(tmp_path / "logo.png"), colour="#ff0", interface_language="de")
    assert site.get("/").page.css_first("html[lang=de] h1").text() == "Kids & Co"
    assert site.get("/logo").content == b"picture"
    assert f"--colour: #ff0; --ink: {theme.ink('#ff0')}" in site.get("/static/theme.css").text
    with pytest.raises(BadInput, match="KUHCRAWL_LOGO"):
        serve(replace(store, config=replace(store.config, logo="missing.png")), free_port())


@given(st.text(), st.lists(st.tuples(st.integers(0, 20), st.integers(1, 5))))
def test_highlighting_never_changes_the_text(text, spans):
    assert "".join(part for part, _ in pieces(text, [(start, start + size) for start, size in spans])) == text


@pytest.mark.filterwarnings("error:Duplicate Operation ID")
def test_openapi_describes_every_public_route(store):
    paths = create_app(store).openapi()["paths"]
    modules = [import_module(found.name) for found in walk_packages(kuhcrawl.web.__path__, "kuhcrawl.web.")]
    public = [
        module for module in modules if not module.__name__.startswith(("kuhcrawl.web.console", "kuhcrawl.web.theme"))
    ]
    routes = [route for module in public if hasattr(module, "router") for route in module.router.routes]
    assert {route.path for route in routes if isinstance(route, APIRoute)} == paths.keys()
    assert [route.path for route in routes if isinstance(route, APIRoute) and not route.summary] == []
    assert paths["/api/page"]["get"]["security"] == [{"token": []}]

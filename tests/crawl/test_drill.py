import json
from collections import Counter

import psutil
import pytest

from kuhcrawl.search.index import indexer
from kuhcrawl.search.index.background import FEW_KEYS
from tests.conftest import crawl_command
from tests.crawl.sites import flat, last_run, page, states
from tests.loopback import Reply, html, redirect
from tests.waiting import free_port, until


def test_a_drilled_site_is_stored_summarised_exported_and_searchable(web, crawl, cli, store, tmp_path):
    head = '<link rel="alternate" type="application/rss+xml" href="/feed"><meta name="bk.titel" content="Zoo">'
    geo = '<abbr class="geo" title="52.5;13.4">Berlin</abbr>'
    site = web.site("zoo.example")
    site["/"] = html("Zoo", geo, ["/ants", "/broken", "/logo.png", "/missing", "http://far.example/x"], head)
    site["/ants"] = html("Ants", "Leafcutter ants grow a fungus in their nests.", ["/ants/deep", "/index.html"])
    site["/ants/deep"] = html("Queens", "A queen can live for twenty years.")
    site["/broken"] = bytes(range(256)) * 40

    done = crawl("drill", "-O", tmp_path / "pages.jsonl", "-s", "KUHCRAWL_LOG_URLS=1", seed=site.url())

    assert site.fetched == ["/", "/ants", "/broken", "/missing", "/ants/deep"]
    assert site.hits[0].headers["User-Agent"].startswith("kuhcrawl/")
    front = store.db.pages.find_one({"url": site.url()})
    assert front["places"][0]["point"]["coordinates"] == [13.4, 52.5]
    assert front["bk"]["title"] == "Zoo"
    assert store.db.feeds.find_one()["found_on"] == [site.url()]
    assert store.db.links.find_one({"url": "http://far.example/x"})["state"] == "new"
    run = last_run(store)
    assert {epoch: counts.get("pages") for epoch, counts in run["epochs"].items()} == {"0": 1, "1": 1, "2": 1}
    assert (
        run["counts"]["refused/offsite"] == run["counts"]["refused/file_type"] == run["counts"]["errors/http_404"] == 1
    )
    assert "file_type" in done.stdout
    assert "kuhcrawl search" in done.stdout
    assert f"200 {site.url('/ants')} | visit 2 to zoo.example" in done.stderr
    exported = [json.loads(line) for line in (tmp_path / "pages.jsonl").read_text().splitlines()]
    assert [row["title"] for row in exported] == ["Zoo", "Ants", "Queens"]
    assert json.loads(cli("search", "fungus", "--json").stdout)["hits"][0]["url"] == site.url("/ants")
    assert store.db.tasks.count_documents({}) == 0

    crawl("drill", seed=site.url(), epochs=1, exclude="/broken /missing")
    assert site.fetched[5:] == ["/", "/ants"]


@pytest.mark.slow
def test_a_larger_crawl_is_indexed_by_a_child_process_that_ends_with_it(web, spawn, cli, store):
    site = web.site("a.example", flat("apple", FEW_KEYS + 50))
    worker = spawn(*crawl_command("drill", seed=site.url()))
    (indexing,) = until(psutil.Process(worker.pid).children)

    assert worker.wait(60) == 0
    assert not indexing.is_running()
    assert indexer.lag(store) == 0
    assert json.loads(cli("search", "apple", "--json").stdout)["total"] == len(site)


def test_thresholds_are_exact_per_site(web, crawl):
    main, shop = web.site("a.example", flat("a", 30)), web.site("shop.a.example", flat("shop", 30))
    other, third = web.site("b.example", flat("b", 30)), web.site("c.example", flat("c", 5))
    main["/robots.txt"] = "User-agent: *\nDisallow: /p1$\nDisallow: /p2$"
    main["/"] = page("a", [*main.keys() - {"/robots.txt"}, shop.url(), other.url(), main.url("/p3?utm_source=x")])
    main["/p4"], main["/moved"] = redirect("/moved"), page("moved")
    other["/p1"] = page("b1", [third.url()])

    crawl("drill", seed=main.url(), threshold=40, offsite=3)

    paid = [path for path in main.fetched if path != "/moved"] + shop.fetched
    assert len(paid) == 40
    assert len(shop.fetched) > 10
    assert len(set(main.fetched)) == len(main.fetched)
    assert not {"/p1", "/p2"} & set(main.fetched)
    assert (len(other.fetched), third.fetched) == (3, [])


def test_the_budget_is_shared_between_sections(web, crawl):
    news = [f"/news/n{n}" for n in range(100)]
    site = web.site(
        "paper.example", {"/": page("front", [*news, "/sport/", "/kids/"]), "*": lambda hit: page(hit.path)}
    )
    for section in ("/sport/", "/kids/"):
        site[section] = page(section, [f"{section}a{n}" for n in range(50)])

    crawl("drill", seed=site.url(), threshold=31)

    assert Counter(path.split("/")[1] for path in site.fetched) == {"": 1, "news": 10, "sport": 10, "kids": 10}


def test_limit_and_skip_dated(web, crawl):
    site = web.site("a.example", flat("a", 20))
    site["/"] = page("a", ["/2024/05/story", "/news/2019", *site])
    crawl("drill", seed=site.url(), limit=7, skip_dated=1)
    assert site.fetched == ["/", *(f"/p{n}" for n in range(1, 7))]


def test_a_seed_that_redirects_moves_the_drill_and_spellings_are_remembered(web, crawl):
    new = web.site("www.new.example", flat("new", 9))
    bare = web.site("new.example", {"*": lambda hit: redirect(new.url(hit.path))})
    old = web.site("old.example", {"*": redirect(bare.url())})
    new["/"] = page("new", [bare.url(path) for path in new])

    crawl("drill", seed=old.url(), threshold=6)

    assert (old.fetched, bare.fetched, len(new.fetched)) == (["/"], ["/"], 6)


def test_a_page_that_only_forwards_is_a_redirect_and_an_empty_answer_keeps_its_page(web, crawl, store):
    real = web.site("real.example", {"/": page("real", ["/header", "/shaky"]), "/shaky": page("shaky")})
    real.update({"/header": Reply(headers={"Refresh": "0; url=/target"}), "/target": page("target")})
    splash = web.site("splash.example", {"/": f'<meta http-equiv="refresh" content="0;URL={real.url()}">'})
    crawl("drill", seed=splash.url())
    real["/shaky"] = ""
    crawl("recrawl", all=1)
    assert sorted(store.db.pages.distinct("title", {"state": "live"})) == ["real", "shaky", "target"]
    assert last_run(store)["counts"]["errors/empty"] == 1


def test_meta_robots_headers_and_nofollow_are_obeyed_and_frames_followed(web, crawl, store):
    site = web.site("a.example", {"*": lambda hit: page(hit.path)})
    site["/"] = page("a", ["/meta", "/header", "/other-bot", "/frames", "/refresh"]).replace(
        "<main>", '<main><a rel="nofollow" href="/never">x</a>'
    )
    site["/meta"] = page("meta", ["/never"], '<meta name="robots" content="noindex, nofollow">')
    site["/header"] = Reply(page("header", ["/never"]), headers={"X-Robots-Tag": "none"})
    site["/other-bot"] = Reply(page("other"), headers={"X-Robots-Tag": "otherbot: noindex"})
    site["/frames"] = '<html><frameset><frame src="/framed"></frameset></html>'
    site["/refresh"] = page("refresh", head='<meta http-equiv="refresh" content="0; url=/fresh">')

    crawl("drill", seed=site.url())

    assert "/never" not in site.fetched
    found = states(store)
    assert [found[name] for name in ("meta", "header", "other-bot", "framed", "fresh")] == 2 * ["noindex"] + 3 * [
        "live"
    ]


def test_traps_stop_by_themselves(web, crawl, store):
    def anything(hit):
        if hit.path.startswith("/calendar?year="):
            year = int(hit.path[-4:])
            return html(f"Events in {year}", "Nothing planned.", [f"?year={year + 1}", f"?year={year - 1}"])
        return page("catch-all", ["up/", "down/", "left/"])

    site = web.site("a.example", flat("a", 10) | {"*": anything})
    site["/p1"] = page("p1", ["/calendar?year=2026", "/nowhere/"])

    crawl("drill", seed=site.url(), threshold=500)

    assert len(site.fetched) < 50
    assert store.db.pages.count_documents({"title": "catch-all", "state": "live"}) == 1
    assert {"refused/calendar_trap", "refused/path_trap"} <= last_run(store)["counts"].keys()


def test_on_youtube_only_a_users_home_is_fetched_and_tied_to_its_site(web, crawl, store):
    tube, blog = web.site("www.youtube.com"), web.site("blog.example")
    tube["/user/anna"] = page("anna", ["/watch?v=1", "/user/anna/videos", blog.url()])
    tube["/@ben"] = page("ben")
    blog["/"] = page("blog", [tube.url(path) for path in ("/user/anna", "/@ben", "/watch?v=2", "/results?q=x")])

    crawl("drill", seed=blog.url(), offsite=5)

    assert sorted(tube.fetched) == ["/@ben", "/user/anna"]
    profiles = {entry["key"]: entry for entry in store.db.sites.find_one({"_id": "blog.example"})["profiles"]}
    assert {key: entry["links_back"] for key, entry in profiles.items()} == {
        "youtube.com/user/anna": True,
        "youtube.com/@ben": False,
    }
    assert profiles["youtube.com/user/anna"]["feed"] == tube.url("/feeds/videos.xml?user=anna")
    assert store.db.feeds.find_one()["url"] == tube.url("/feeds/videos.xml?user=anna")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({}, "needs a seed"),
        ({"seed": "ht!tp:/x"}, "not a web address"),
        ({"seed": "a.example", "threshold": "many"}, "threshold must be a whole number"),
        ({"seed": "a.example", "treshold": "5"}, "Did you mean threshold?"),
        ({"seed": f"http://127.0.0.1:{free_port()}/"}, "No seed could be fetched"),
    ],
    ids=["no seed", "malformed seed", "not a number", "unknown argument", "dead host"],
)
def test_bad_input_is_one_line_and_a_failure(crawl, arguments, named):
    done = crawl("drill", check=False, **arguments)
    assert done.returncode == 1
    assert named in done.stderr
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("setting", "scheme", "name"),
    [("MONGO_URI", "mongodb", "MongoDB"), ("REDIS_URL", "redis", "Redis"), ("MEILI_URL", "http", "Meilisearch")],
)
def test_an_unreachable_server_is_one_line_that_names_it(crawl, setting, scheme, name):
    env = {f"KUHCRAWL_{setting}": f"{scheme}://127.0.0.1:{free_port()}"}
    done = crawl("drill", seed="a.example", check=False, env=env)
    assert done.returncode == 1
    assert [name in line for line in done.stderr.splitlines()] == [True]


def test_scrapy_shell_still_works(web, spawn):
    site = web.site("127.0.0.1", {"/": redirect("/here"), "/here": html("Hello shell")})
    shell = spawn("scrapy", "shell", site.url(), "-c", "response.css('title::text').get()")
    assert shell.wait(60) == 0
    assert shell.log.read_text().strip() == "Hello shell"

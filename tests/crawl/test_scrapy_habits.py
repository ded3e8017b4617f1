"""What a Scrapy developer expects to work."""

import json
from base64 import b64encode

import pytest
from scrapy.settings import Settings

from kuhcrawl import spider_names
from kuhcrawl.crawl.scrapy_settings import load_config
from kuhcrawl.errors import BadInput
from kuhcrawl.frontier import control
from kuhcrawl.moderation import sites
from kuhcrawl.store import runs
from tests.conftest import crawl_command
from tests.crawl.sites import flat, last_run, page, states
from tests.loopback import Reply, html, redirect
from tests.waiting import until

OWN_SPIDERS = "-sSPIDER_MODULES=tests.crawl.project.spiders"


def listed(setting, name, order):
    return f"-s{setting}={json.dumps({f'tests.crawl.project.parts.{name}': order})}"


def test_a_plain_spider_gets_all_guards_and_its_pages_are_searchable(web, crawl, cli, store, tmp_path):
    inner = web.site("127.0.0.9", {"*": page("inner")}, "127.0.0.9")
    (tmp_path / "hosts").write_text("")
    site, mirror, other = web.site("a.example"), web.site("mirror.example"), web.site("b.example", flat("b", 1))
    sites.change(store, "a.example", {}, ["mirror.example"])
    links = ["/ants", "/secret", "/hop", "/wp-login.php", "/gate", mirror.url("/p1"), inner.url(), other.url()]
    site.update({"/": page("front", links), "/p1": page("p1"), "/hop": redirect("/secret2"), "/deep": page("deep")})
    site["/ants"] = html("Ants", "Leafcutter ants grow a fungus.", ["/deep"])
    site["/robots.txt"] = "User-agent: *\nDisallow: /secret"
    turned_back = Reply(status=302, headers={"Location": "/gate", "Set-Cookie": "seen=1"})
    site["/gate"] = lambda hit: page("gate") if hit.headers["Cookie"] else turned_back
    options = [OWN_SPIDERS, "-O", tmp_path / "items.jsonl", "-sDEPTH_LIMIT=1", "-sDOWNLOAD_DELAY=0.1"]

    done = crawl("plain", *options, start=site.url())

    assert sorted(site.fetched) == ["/", "/ants", "/gate", "/gate", "/hop", "/p1"]
    assert (inner.hits, mirror.hits, other.fetched) == ([], [], ["/"])
    assert min(web.gaps()) >= 0.1
    assert json.loads(cli("search", "fungus", "--json").stdout)["hits"][0]["url"] == site.url("/ants")
    rows = [json.loads(line) for line in (tmp_path / "items.jsonl").read_text().splitlines()]
    assert {"heading": "Ants"} in rows
    assert "5 items were not stored" in done.stdout
    run = last_run(store)
    assert (run["spider"], run["state"], run["counts"]["pages"], run["counts"]["requests"]) == (
        "plain",
        "finished",
        5,
        7,
    )
    refused = {name: n for name, n in run["counts"].items() if name.startswith("refused/")}
    assert refused == {"refused/robots": 2, "refused/private_address": 1, "refused/action": 1, "refused/epochs": 1}


def test_the_handler_sends_what_it_is_given_and_custom_settings_keep_the_guards(web, crawl, store, tmp_path):
    site = web.site("a.example", {"/": page("a"), "/robots.txt": "User-agent: *\nDisallow: /secret"})
    site["/api"] = lambda hit: Reply(json.dumps([hit.method, hit.body.decode()]).join(['{"got": ', "}"]))
    site["/flaky"] = lambda hit: '{"tries": 2}' if site.fetched.count("/flaky") > 1 else Reply(status=500)

    crawl("forms", OWN_SPIDERS, "-O", tmp_path / "items.json", start=site.url().replace("//", "//anna:p%40ss@"))

    assert sorted(json.loads((tmp_path / "items.json").read_text()), key=str) == [
        {"got": ["PUT", '{"a": 1}']},
        {"tries": 2},
    ]
    assert next(hit for hit in site.hits if hit.path == "/api").headers["X-Token"] == "7"
    assert {hit.headers["Authorization"] for hit in site.hits} == {f"Basic {b64encode(b'anna:p@ss').decode()}"}
    assert "/secret" not in site.fetched
    assert last_run(store)["counts"]["refused/not_http"] == 1


@pytest.mark.slow
def test_a_plain_spider_pauses_stops_at_once_and_goes_on_from_its_jobdir(web, spawn, crawl, store, tmp_path):
    site = web.site("a.example", flat("a", 30))
    command = [OWN_SPIDERS, f"-sJOBDIR={tmp_path / 'job'}"]
    worker = spawn(*crawl_command("plain", *command, start=site.url()), env={"KUHCRAWL_DELAY": "0.5"})
    until(lambda: len(site.fetched) > 1)
    control.pause(store, "plain")
    worker.terminate()
    assert worker.wait(60) == 0
    assert "stopped after" in worker.log.read_text()
    assert len(site.fetched) < 30

    control.resume(store)
    crawl("plain", *command, start=site.url())
    assert len(states(store)) == 30


def test_scrapys_settings_work_in_a_drill(web, crawl, store, tmp_path):
    site = web.site("a.example", flat("a", 4) | {"/deep": page("deep"), "/secret": page("secret")})
    site["/"] = Reply(page("a", ["/p1", "/p2", "/p3", "/large"]), headers={"Set-Cookie": "visitor=7"})
    site.update({"/p1?print=1": page("printed"), "/p3": page("p3", ["/deep"]), "/large": page("large") + " " * 9000})
    site["/robots.txt"] = "User-agent: *\nDisallow: /secret"
    settings = {
        "USER_AGENT": "zoobot/1", "DEFAULT_REQUEST_HEADERS": '{"Accept-Language": "de"}', "COOKIES_ENABLED": 1,
        "HTTPAUTH_USER": "anna", "HTTPAUTH_PASS": "x", "HTTPAUTH_DOMAIN": f"a.example:{site.port}", "DEPTH_LIMIT": 1,
        "DOWNLOAD_MAXSIZE": 5000, "HTTPCACHE_ENABLED": 1, "HTTPCACHE_DIR": tmp_path / "cache",
    }  # fmt: skip
    options = [listed("DOWNLOADER_MIDDLEWARES", "Rewrite", 543), *(f"-s{k}={v}" for k, v in settings.items())]

    crawl("drill", *options, seed=site.url())

    assert sorted(site.fetched) == ["/", "/large", "/p1?print=1", "/p3"]
    assert {hit.headers["User-Agent"] for hit in site.hits} == {"zoobot/1"}
    sent = site.hits[-1].headers
    assert (sent["Accept-Language"], sent["Cookie"], sent["Authorization"]) == ("de", "visitor=7", "Basic YW5uYTp4")
    assert store.db.pages.find_one({"url": site.url("/p1")})["title"] == "printed"
    counts = last_run(store)["counts"]
    assert counts["errors/too_large"] == counts["refused/robots"] == counts["refused/epochs"] == 1

    web.hits.clear()
    store.db.pages.delete_many({})
    crawl("drill", *options, seed=site.url())
    assert site.fetched == ["/large"], "the rest comes from the cache"
    assert states(store) == {"": "live", "p1": "live", "p3": "live"}


def project_settings(**given):
    settings = Settings()
    settings.setmodule("kuhcrawl.settings", "project")
    settings.setdict(given, "cmdline")
    return settings


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("RETRY_TIMES", "5", "KUHCRAWL_MAX_RETRIES"),
        ("RETRY_ENABLED", "0", "KUHCRAWL_MAX_RETRIES"),
        ("REDIRECT_ENABLED", "False", "KUHCRAWL_MAX_REDIRECTS"),
        ("AUTOTHROTTLE_ENABLED", "1", "KUHCRAWL_DELAY"),
        ("DOWNLOAD_DELAY", "0.1", "KUHCRAWL_DELAY"),
        ("ROBOTSTXT_OBEY", "0", "always obeyed"),
        ("JOBDIR", "job", "Repeat the command"),
        ("HTTPAUTH_USER", "anna", "HTTPAUTH_DOMAIN"),
        ("DOWNLOAD_MAXSIZE", "big", "whole number"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused_with_ours(name, value, remedy):
    with pytest.raises(BadInput, match=f"{name}.*{remedy}"):
        load_config(project_settings(KUHCRAWL_DELAY="1", **{name: value}))


def test_settings_that_say_what_is_true_or_have_a_synonym_are_taken():
    given = {"ROBOTSTXT_OBEY": "True", "SCHEDULER_PERSIST": True, "RETRY_ENABLED": "1", "DOWNLOAD_TIMEOUT": "7"}
    config = load_config(project_settings(**given, DOWNLOAD_DELAY="3", REDIRECT_MAX_TIMES=4))
    assert (config.timeout_seconds, config.delay, config.max_redirects) == (7, 3, 4)
    assert load_config(project_settings(RETRY_TIMES=5), frontier=False).max_retries == 2


def test_scrapy_parse_shows_the_page_and_leaves_no_run(web, spawn, store):
    site = web.site("a.example", flat("Zoo", 3))
    command = spawn("scrapy", "parse", "--spider=drill", "--nocolour", site.url())
    assert command.wait(60) == 0
    output = command.log.read_text()
    assert "'title': 'Zoo'" in output
    assert f"<GET {site.url('/p2')}>" in output
    assert site.fetched == ["/"]
    assert store.db.runs.count_documents({}) == store.db.pages.count_documents({}) == 0


def test_a_pipeline_that_raises_costs_its_page_and_the_run_ends(web, crawl, store):
    site = web.site("a.example", flat("front", 5) | {"/p4": redirect("/new"), "/new": page("new")})
    done = crawl("drill", listed("ITEM_PIPELINES", "Choosy", 150), seed=site.url())
    assert states(store) == {"p3": "live", "new": "live"}
    counts = last_run(store)["counts"]
    assert (counts["dropped"], counts["errors/pipeline_error"], counts["pages"]) == (2, 2, 2)
    assert f"failed on {site.url('/p1')}: KeyError('level')" in done.stderr
    assert "dropped 2" in done.stdout


@pytest.mark.slow
def test_a_callback_that_raises_or_yields_nothing_closes_its_task(web, crawl, store):
    site = web.site("a.example", flat("a", 4))
    done = crawl("picky", OWN_SPIDERS, seed=site.url())
    assert states(store) == {"": "live", "p3": "live"}
    counts = last_run(store)["counts"]
    assert (counts["dropped"], counts["errors/spider_error"], counts["requests"]) == (1, 1, 4)
    assert f"failed on {site.url('/p1')}" in done.stderr


@pytest.mark.parametrize(("part", "job"), [("BrokenWriter", "writer"), ("BrokenHeartbeat", "heartbeat")])
def test_a_background_job_that_dies_ends_the_worker_with_its_cause(web, crawl, store, part, job):
    site = web.site("a.example", flat("a", 200))
    done = crawl("drill", listed("ITEM_PIPELINES", part, 1), "-sKUHCRAWL_DELAY=0.5", seed=site.url(), check=False)
    assert done.returncode == 1
    assert f"{job} has failed: ZeroDivisionError" in done.stderr
    assert last_run(store)["state"] == "running"


def test_spiders_are_found_without_a_list_and_a_pause_holds_for_later_ones(store):
    assert spider_names.in_project() == ["discovery", "drill", "feeds", "partners", "recrawl", "sitemap", "warc"]
    control.pause(store)
    control.resume(store, "feeds")
    assert [runs.is_paused(store, name) for name in ("feeds", "drill", "newcomer")] == [False, True, True]
    runs.start(store, "newcomer")
    control.resume(store, "newcomer")
    assert control.paused(store) == ["discovery", "drill", "partners", "recrawl", "sitemap", "warc"]
    assert not runs.is_paused(store, "newcomer")

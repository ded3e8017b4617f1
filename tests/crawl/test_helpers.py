"""A crawl starts further workers by itself, and they change nothing but its speed."""

import signal
from types import SimpleNamespace

import psutil
import pytest
from scrapy.settings import Settings

from kuhcrawl.config import Config
from kuhcrawl.crawl.run import helpers
from kuhcrawl.crawl.scrapy_settings import needs_one_process
from kuhcrawl.frontier.connection import Connection
from kuhcrawl.services.processes import is_alive
from spiders.warc import BYTES_EACH
from tests.archives import record, response
from tests.conftest import crawl_command
from tests.crawl.sites import flat, last_run, page
from tests.loopback import Reply
from tests.waiting import until

EAGER = {"SCRAPY_SETTINGS_MODULE": "tests.crawl.project.eager", "KUHCRAWL_MAX_WORKERS": "2"}
ADDRESSES = [f"127.0.0.{n}" for n in range(2, 6)]


def project_settings(**given):
    settings = Settings()
    settings.setmodule("kuhcrawl.settings")
    settings.update(given, "cmdline")
    return settings


def helper_of(process):
    def find():
        children = psutil.Process(process.pid).children()
        return [child for child in children if is_alive(child) and helpers.__name__ in child.cmdline()]

    return until(find)[0]


def slow_until_two_workers(web, store):
    """Four sites of 200 pages, which take their time until two workers have asked for tasks."""
    connection, workers = Connection(store), set()

    def answer(pages):
        def reply(hit):
            workers.update(connection.redis.keys(f"{connection.prefix}worker:*"))
            return Reply(pages[hit.path], wait=0 if len(workers) > 1 else 0.4)

        return dict.fromkeys(pages, reply)

    sites = [web.site(f"s{n}.example", answer(flat(f"s{n}", 200)), address) for n, address in enumerate(ADDRESSES)]
    return sites, workers


@pytest.mark.parametrize(
    ("given", "alone"),
    [
        ({}, False),
        ({"USER_AGENT": "mine", "ITEM_PIPELINES": {"pipelines.geo.GeoPipeline": None}}, False),
        ({"FEEDS": {"pages.jsonl": {}}}, True),
        ({"ITEM_PIPELINES": {"pipelines.prices.PricePipeline": 150}}, True),
        ({"SPIDER_MIDDLEWARES": {"mine.Counter": 1}}, True),
        ({"CLOSESPIDER_PAGECOUNT": 5}, True),
        ({"CONCURRENT_REQUESTS": 4}, True),
    ],
)
def test_what_counts_or_writes_in_one_process_keeps_a_crawl_to_one(given, alone):
    assert needs_one_process(project_settings(**given)) == alone


@pytest.mark.parametrize(
    ("cores_used", "idle_cores", "has_work", "starts"),
    [(1.0, 1.0, True, True), (0.1, 1.0, True, False), (1.0, 0.0, True, False), (1.0, 1.0, False, False)],
)
def test_a_helper_starts_only_for_a_busy_worker_with_much_to_do(monkeypatch, cores_used, idle_cores, has_work, starts):
    started = []
    monkeypatch.setattr(helpers.Helpers, "start", lambda _, run: started.append(run))
    monkeypatch.setattr(helpers, "cores_used", lambda _: cores_used)
    monkeypatch.setattr(helpers, "idle_cores", lambda: idle_cores)
    monkeypatch.setattr(helpers, "WORKER_BYTES", 1)
    store = SimpleNamespace(config=Config(max_workers=2))

    helpers.Helpers(store, project_settings(**{helpers.COMMAND: ["drill"]})).adjust({"_id": "run"}, lambda _: has_work)

    assert started == (["run"] if starts else [])


@pytest.mark.slow
def test_a_helper_that_is_not_needed_ends_and_the_crawl_goes_on(web, spawn, store):
    sites, _ = slow_until_two_workers(web, store)
    command = crawl_command("drill", "-sKUHCRAWL_DELAY=0.5", seed=" ".join(site.url() for site in sites))
    crawling = spawn(*command, env=EAGER | {"SPARE_SECONDS": "2"})
    helper = helper_of(crawling)

    until(lambda: not is_alive(helper))
    fetched = len(web.hits)

    until(lambda: len(web.hits) > fetched + 4)
    assert crawling.poll() is None


@pytest.mark.slow
def test_two_workers_are_polite_and_exact_and_have_one_summary(web, crawl, store):
    sites, workers = slow_until_two_workers(web, store)
    seeds = " ".join(site.url() for site in sites)

    done = crawl("drill", "-sKUHCRAWL_DELAY=0.02", seed=seeds, threshold=150, limit=590, env=EAGER)

    assert len(workers) == 2
    assert min(gap for address in ADDRESSES for gap in web.gaps(address)) >= 0.02
    assert all(len(site.fetched) == len(set(site.fetched)) <= 150 for site in sites)
    assert sum(len(site.fetched) for site in sites) == 590
    assert done.stdout.count("590 requests, 590 pages") == 1
    assert "Run " not in done.stderr
    assert store.db.runs.count_documents({}) == 1
    assert store.db.pages.count_documents({"dirty": None}) == 590


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_helper_ends_with_its_crawl(web, spawn, store, ending):
    sites, workers = slow_until_two_workers(web, store)
    command = crawl_command("drill", "-sKUHCRAWL_DELAY=0.5", seed=" ".join(site.url() for site in sites))
    crawling = spawn(*command, env=EAGER)
    helper = helper_of(crawling)
    until(lambda: len(workers) == 2)

    crawling.send_signal(ending)
    crawling.wait(60)

    assert ending == signal.SIGKILL or not is_alive(helper)
    until(lambda: not is_alive(helper))
    assert last_run(store)["state"] == "running"


@pytest.mark.slow
@pytest.mark.parametrize("helper_dies", [False, True])
def test_a_large_archive_is_shared_and_each_page_keeps_its_newest_capture(spawn, store, tmp_path, helper_dies):
    dates = {"new": "2021-01-01T00:00:00Z", "old": "2020-01-01T00:00:00Z"}
    captures = [
        response(f"http://zoo.example/{n}", page(f"{age} {n}"), date) for age, date in dates.items() for n in range(300)
    ]
    padding = record("metadata", "http://zoo.example/", bytes(BYTES_EACH))
    (tmp_path / "zoo.warc").write_bytes(b"".join([*captures, padding]))

    reading = spawn(*crawl_command("warc", file=tmp_path / "zoo.warc"), env=EAGER)
    helper = helper_of(reading)
    if helper_dies:
        helper.kill()

    assert reading.wait(120) == 0
    assert {stored["title"] for stored in store.db.pages.find({"dirty": None})} == {f"new {n}" for n in range(300)}
    assert last_run(store)["counts"]["pages"] == 300
    assert store.db.meta.count_documents({"_id": {"$regex": "^warc"}}) == 0

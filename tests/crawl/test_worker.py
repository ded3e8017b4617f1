"""A worker's counting and planning, in this process, and its answer to Ctrl+C."""

import signal
from collections import Counter

import pytest
from scrapy.crawler import Crawler
from scrapy.settings import Settings

from kuhcrawl import urls
from kuhcrawl.crawl.run.planner import Planner
from kuhcrawl.crawl.run.writer import FrontierWriter
from kuhcrawl.errors import Unreachable
from kuhcrawl.ingest import steps
from kuhcrawl.store import runs
from kuhcrawl.store.tasks import Bundles, Tasks
from kuhcrawl.visit import Task, Visit
from spiders.drill import DrillSpider
from tests.conftest import crawl_command
from tests.crawl.sites import flat, page
from tests.loopback import Reply
from tests.waiting import until


def drill(**arguments):
    settings = Settings()
    settings.setmodule("kuhcrawl.settings", "project")
    spider = DrillSpider.from_crawler(Crawler(DrillSpider, settings), seed="a.example", **arguments)
    return spider, Planner(spider, spider.worker.queue, spider.worker.locator)


def fetched(spider, url, links=(), epoch=0):
    task = Task(url, epoch=epoch, key=urls.key(url))
    visit = Visit(task, 200, {}, page(url, links).encode(), asked=True, lease=f"ticket {spider.tasks.id(task)}")
    visit.page = steps.read_with_all(visit, spider.store.config)
    return visit


@pytest.mark.parametrize("after", ["closing", "counting"])
def test_a_batch_that_is_written_again_counts_once(store, monkeypatch, after):
    spider, _ = drill()
    owner, name = (Tasks, "close") if after == "closing" else (runs, "add_counts")
    step, writer = getattr(owner, name), FrontierWriter(spider)
    batch = [fetched(spider, "http://a.example/", ["/a", "http://far.example/"])]

    def done_but_unanswered(*arguments, **options):
        step(*arguments, **options)
        raise Unreachable("MongoDB does not answer.")

    with monkeypatch.context() as patch, pytest.raises(Unreachable):
        patch.setattr(owner, name, done_but_unanswered)
        writer.write(batch)
    writer.write(batch)

    counts = runs.get(store, spider.run_id)["counts"]
    assert (counts["requests"], counts["pages"], counts["refused/offsite"]) == (1, 1, 1)


def test_a_drill_reads_each_key_once_and_a_spent_run_is_not_recounted(store, monkeypatch):
    read = Counter()

    def spy(name):
        original = getattr(Tasks, name)

        def counted(*arguments):
            result = original(*arguments)
            read[name] += 1 if isinstance(result, int) else len(result)
            return result

        monkeypatch.setattr(Tasks, name, counted)

    for name in ("count_done", "counted_keys", "count_paid"):
        spy(name)
    spider, planner = drill(limit=6)
    writer = FrontierWriter(spider)
    for epoch in range(5):
        planner.step()
        writer.write([fetched(spider, f"http://a.example/{'x' * epoch}", [f"/{'x' * (epoch + 1)}"], epoch)])
    for _ in range(10):
        planner.step()
    planner.lock.release()

    assert spider.tasks.count("queued") == 1
    assert read == {"count_done": 5, "counted_keys": 0, "count_paid": 1}


@pytest.mark.slow
def test_a_second_ctrl_c_ends_at_once_with_a_failure_and_says_what_is_missing(web, spawn, store):
    site = web.site("a.example", flat("a", 3) | {"/p2": Reply(page("p2"), wait=20)})
    worker = spawn(*crawl_command("drill", "-L", "INFO", seed=site.url()))
    until(lambda: "/p2" in site.fetched)
    worker.send_signal(signal.SIGINT)
    until(lambda: "Closing spider" in worker.log.read_text())
    worker.send_signal(signal.SIGINT)
    assert worker.wait(60) == 130
    assert "may not be searchable" in worker.log.read_text()
    assert "Traceback" not in worker.log.read_text()


def test_ctrl_c_during_start_up_prints_no_traceback(spawn, store, tmp_path):
    (tmp_path / "slow.py").write_text("import time\nprint('loading', flush=True)\ntime.sleep(60)\n")
    worker = spawn("scrapy", "crawl", "drill", "-sSPIDER_MODULES=slow", env={"PYTHONPATH": str(tmp_path)}, fork=False)
    until(lambda: "loading" in worker.log.read_text())
    worker.send_signal(signal.SIGINT)
    assert worker.wait(60) != 0
    assert worker.log.read_text() == "loading\nInterrupted.\n"


def test_a_drill_that_dies_while_it_chooses_an_epoch_loses_no_link_and_fetches_none_twice(store, monkeypatch):
    spider, planner = drill(threshold=4)
    writer = FrontierWriter(spider)
    planner.step()
    writer.write([fetched(spider, "http://a.example/", ["/", "/a", "/b"])])

    def die(*arguments):
        raise Unreachable("MongoDB does not answer.")

    with monkeypatch.context() as patch, pytest.raises(Unreachable):
        patch.setattr(Bundles, "remove", die)
        planner.step()
    for paths, links in ((["/a", "/b"], ["/c", "/d", "/e"]), (["/c"], [])):
        planner.step()
        queued = store.db.tasks.distinct("url", {"state": "queued"})
        assert sorted(queued) == [f"http://a.example{path}" for path in paths]
        writer.write([fetched(spider, url, links, epoch=1) for url in queued])
    counted = Counter()
    with spider.worker.counting_into(counted):
        planner.step()
    planner.lock.release()

    assert counted == {"counts.refused/threshold": 2}
    assert runs.get(store, spider.run_id)["state"] == "finished"

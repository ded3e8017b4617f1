"""No URL is lost, whatever dies."""

import time
from collections import Counter

import psutil
import pytest
import redis

from kuhcrawl import config
from kuhcrawl.services import LocalServers
from kuhcrawl.store import open_store
from tests.conftest import crawl_command
from tests.crawl.sites import flat, last_run, page
from tests.waiting import until

PACED = {"KUHCRAWL_DELAY": "0.05"}


def repeats(site):
    return sum(n - 1 for n in Counter(site.fetched).values())


def test_killed_worker_loses_no_url(web, spawn, crawl, store):
    site = web.site("a.example", flat("a", 150))
    worker = spawn(*crawl_command("drill", seed=site.url(), threshold=100), env=PACED)
    until(lambda: len(site.fetched) > 50)
    worker.kill()
    worker.wait()
    unwritten = len(site.fetched) - store.db.tasks.count_documents({"state": "done"})

    done = crawl("drill", seed=site.url(), threshold=100, env=PACED)

    assert "Joining the unfinished run" in done.stderr
    assert store.db.pages.count_documents({}) == len(set(site.fetched)) == 100
    assert repeats(site) <= unwritten
    assert min(web.gaps()) >= 0.05
    assert store.db.runs.count_documents({}) == 1


@pytest.mark.slow
def test_workers_share_a_run_without_a_double_fetch_and_redis_stays_small(web, spawn, store):
    sites = [web.site(f"s{n}.example", flat(f"s{n}", 400), f"127.0.0.{n + 1}") for n in range(3)]
    command = crawl_command("drill", "-s", "KUHCRAWL_LOG_URLS=1", seed=" ".join(s.url() for s in sites), threshold=150)
    workers = [spawn(*command, env={"KUHCRAWL_DELAY": "0.03"}) for _ in range(2)]
    until(lambda: len(web.hits) > 60)
    with redis.Redis.from_url(store.servers.redis_url) as client:
        assert max(client.zcard(key) for key in client.keys("*:q:*")) <= 48

        assert [worker.wait(120) for worker in workers] == [0, 0]
        assert client.keys("*:run:*") == []
    assert [(len(site.fetched), repeats(site)) for site in sites] == [(150, 0)] * 3
    assert all("| visit" in worker.log.read_text() for worker in workers)


def test_a_stopped_worker_exits_cleanly_and_the_run_goes_on(web, spawn, crawl):
    site = web.site("a.example", flat("a", 80))
    worker = spawn(*crawl_command("drill", seed=site.url()), env=PACED)
    until(lambda: len(site.fetched) > 10)
    worker.terminate()
    assert worker.wait(30) == 0
    assert "The same command goes on" in worker.log.read_text()
    crawl("drill", seed=site.url())
    assert sorted(site.fetched) == sorted(site)


@pytest.fixture
def local(tmp_path):
    servers = LocalServers(tmp_path / "home")
    yield servers
    servers.stop()


@pytest.mark.slow
def test_a_run_outlives_the_loss_of_redis_and_mongodb(web, spawn, local):
    site = web.site("a.example", flat("a", 200))
    worker = spawn(*crawl_command("drill", seed=site.url()), env=PACED)

    until(lambda: len(site.fetched) > 30)
    with redis.Redis.from_url(local.addresses().redis_url) as client:
        client.flushall()
    for name, after, away in (("redis", 70, 1), ("mongo", 110, 10)):
        until(lambda after=after: len(site.fetched) > after)
        psutil.Process(local.pids()[name]).kill()
        time.sleep(away)
        assert time.time() > site.hits[-1].started + away / 2, "work pauses"
        local.start()

    assert worker.wait(120) == 0, worker.log.read_text()
    store = open_store(config.load())
    assert store.db.pages.count_documents({}) == 200
    store.close()
    assert repeats(site) < 45
    assert min(web.gaps()) >= 0.05
    assert "Traceback" not in worker.log.read_text()


def test_a_url_that_keeps_killing_workers_is_set_aside(web, spawn, store):
    site, workers = web.site("a.example", flat("a", 4)), []

    def poison(hit):
        workers[-1].kill()
        return page("poison")

    site["/p2"] = poison
    while not workers or workers[-1].wait(60) != 0:
        with redis.Redis.from_url(store.servers.redis_url) as client:  # What ten seconds would do.
            for key in client.keys("*:worker:*") + client.keys("*:clock:*"):
                client.delete(key)
        store.db.locks.delete_many({})
        workers.append(spawn(*crawl_command("drill", seed=site.url())))

    assert site.fetched.count("/p2") == 4
    assert {page["url"] for page in store.db.pages.find()} == {site.url(path) for path in ("/", "/p1", "/p3")}
    assert last_run(store)["counts"]["refused/set_aside"] == 1

"""A Crawl-delay belongs to its host, and a dead address hides no site."""

import time
from datetime import timedelta

import redis

from kuhcrawl.clock import now
from kuhcrawl.frontier import single
from kuhcrawl.moderation import sites
from tests.conftest import crawl_command
from tests.crawl.sites import flat, last_run
from tests.waiting import until


def asking(web, name, seconds, pages=3):
    return web.site(f"{name}.example", flat(name, pages) | {"/robots.txt": f"User-agent: *\nCrawl-delay: {seconds}"})


def test_each_host_on_a_server_keeps_its_own_delay_and_a_changed_one_holds_at_once(web, spawn, store):
    steady, hourly, endless = asking(web, "steady", 1), asking(web, "hourly", 3600), asking(web, "endless", "1e300")
    changing, lifted = asking(web, "changing", 250, pages=70), web.site("lifted.example", flat("lifted", 3))
    sites.change(store, "lifted.example", {"delay": 250}, (), ())
    neighbour = web.site("neighbour.example", flat("neighbour", 20))
    web.hosts_file.write_text("127.0.0.7 twice.example\n" + web.hosts_file.read_text())
    twice = web.site("twice.example", flat("twice", 3))
    everyone = (steady, hourly, endless, changing, lifted, neighbour, twice)

    worker = spawn(*crawl_command("drill", seed=" ".join(site.url() for site in everyone)))
    until(lambda: [len(site.fetched) for site in (steady, neighbour, twice, hourly)] == [3, 20, 3, 1])
    assert (changing.fetched, lifted.fetched) == ([], [])

    sites.change(store, "lifted.example", {"delay": 0}, (), ())
    changing["/robots.txt"] = ""
    store.db.origins.delete_one({"_id": changing.url("")})  # As when it has expired.
    assert worker.wait(60) == 0, worker.log.read_text()

    assert [len(site.fetched) for site in everyone] == [3, 1, 0, 70, 3, 20, 3]
    assert all(after.started - before.ended >= 1 for before, after in zip(steady.hits, steady.hits[1:], strict=False))
    assert min(web.gaps()) >= 0
    counts = last_run(store)["counts"]
    assert (counts["refused/crawl_delay"], counts["refused/server_waiting"]) == (1, 2)

    assert single.fetch(store, hourly.url("/p1")).error == "server_waiting"
    sites.change(store, "hourly.example", {"delay": 0}, (), ())
    assert single.fetch(store, hourly.url("/p1")).ok


def test_a_slow_host_with_a_long_backlog_starves_no_neighbour(web, spawn, store):
    slow, neighbour = asking(web, "slow", 200, pages=1), web.site("neighbour.example", flat("neighbour", 5))
    seeds = [slow.url(f"/p{number}") for number in range(200)] + [neighbour.url(path) for path in neighbour]
    spawn(*crawl_command("drill", seed=" ".join(seeds)))
    until(lambda: len(neighbour.fetched) == 5)
    assert slow.fetched == []
    with redis.Redis.from_url(store.servers.redis_url) as client:
        assert max(map(client.zcard, client.keys("*:q:*"))) <= 2 * 48


def test_a_server_that_the_release_closed_for_years_is_open_again(web, store):
    site, years = web.site("a.example", flat("a", 1)), 100_000_000
    closed = {"not_before": now() + timedelta(seconds=years), "delay": years, "failures": 0, "last_error": None}
    store.db.servers.insert_one({"_id": "127.0.0.1", **closed})
    with redis.Redis.from_url(store.servers.redis_url) as client:
        clock = {"next": int((time.time() + years) * 1000), "gap": years * 1000}
        client.hset("kuhcrawl:clock:127.0.0.1", mapping=clock)
    assert single.fetch(store, site.url()).ok


def test_a_plain_spider_keeps_a_crawl_delay_and_passes_a_dead_address(web, store, tmp_path, spawn):
    web.hosts_file.write_text("127.0.0.7 steady.example\n")
    site = asking(web, "steady", 0.5)
    start_urls = [site.url(path) for path in ("/", "/p1", "/p2")]
    (tmp_path / "plain.py").write_text(
        f"import scrapy\nclass Plain(scrapy.Spider):\n name = 'plain'\n start_urls = {start_urls}\n"
        " def parse(self, response): pass\n"
    )
    worker = spawn("scrapy", "runspider", tmp_path / "plain.py")
    assert worker.wait(60) == 0, worker.log.read_text()
    assert sorted(site.fetched) == ["/", "/p1", "/p2"]
    assert min(web.gaps()) >= 0.5

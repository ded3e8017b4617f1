"""Redis under Sentinel. `benchmarks.cluster` kills the master during a whole crawl."""

import time
from dataclasses import replace

import pytest
import redis

from benchmarks.servers.trial_cluster import RedisSentinels
from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.frontier import health
from kuhcrawl.frontier.connection import SENTINEL_WARM_UP_SECONDS, Connection
from tests.crawl.sites import flat
from tests.waiting import free_port, until


def with_url(store, url):
    return replace(store, servers=replace(store.servers, redis_url=url))


def test_a_url_names_the_sentinels_the_master_and_both_logins(store):
    url = "rediss+sentinel://kuh:p%40ss@one.example,[::1]:5000/queue/3?sentinel_password=other&ssl_ca_certs=/ca.pem"
    pool = Connection(with_url(store, url)).redis.connection_pool
    master = [pool.connection_kwargs[name] for name in ("username", "password", "db", "ssl_ca_certs")]
    assert (pool.service_name, master) == ("queue", ["kuh", "p@ss", 3, "/ca.pem"])
    sentinels = [each.connection_pool for each in pool.sentinel_manager.sentinels]
    assert all(issubclass(each.connection_class, redis.SSLConnection) for each in (pool, *sentinels))
    found = [[each.connection_kwargs[name] for name in ("host", "port", "password")] for each in sentinels]
    assert found == [["one.example", 26379, "other"], ["::1", 5000, "other"]]


@pytest.mark.parametrize("rest", ["one.example", "/queue", "one.example:x/queue", "a,,b/queue", "a/queue/x", "a/q?b=1"])
def test_a_malformed_url_gets_an_example(store, rest):
    with pytest.raises(BadInput, match="MASTER_NAME"):
        Connection(with_url(store, f"redis+sentinel://{rest}"))


def test_absent_sentinels_are_an_outage(store):
    with pytest.raises(Unreachable, match="No Sentinel names a running master for 'queue'"):
        health.ping(with_url(store, f"redis+sentinel://127.0.0.1:{free_port()}/queue"))


@pytest.mark.slow
def test_a_new_master_with_stale_clocks_lets_every_server_rest(store, web, crawl, tmp_path):
    with RedisSentinels(tmp_path) as nodes:
        site = web.site("zoo.example", flat("zoo", 3))
        crawl("drill", seed=site.url(), env={"KUHCRAWL_REDIS_URL": nodes.url})
        assert store.db.pages.count_documents({"state": "live"}) == 3
        health.rehearse(with_url(store, nodes.url))

        worker = Connection(with_url(store, nodes.url))
        worker.redis.rpush("kuhcrawl:drill:start_urls", site.url())
        worker.call("first_visit", name="slow.example")  # The replicas will believe that this host is owed no rest.
        assert worker.call("take", server="127.0.0.9") == 0
        assert worker.redis.wait(2, 4000) == 2

        # The old master goes on answering for some seconds, and the worker's connection to it stays open.
        old = nodes.master()
        nodes.client("sentinel0").sentinel_failover("kuhcrawl")
        until(lambda: nodes.master() != old)
        time.sleep(1.1)
        started = time.monotonic()
        wait_seconds = worker.call("take", server="127.0.0.8") / 1000
        assert wait_seconds >= SENTINEL_WARM_UP_SECONDS - (time.monotonic() - started) - 0.01
        assert worker.call("claim", delays={"slow.example": 60_000})[1] > 60_000
        assert worker.redis.config_get("port") == {"port": str(nodes.ports[nodes.master()])}
        assert worker.redis.lrange("kuhcrawl:drill:start_urls", 0, -1) == [site.url()]

"""A Redis that someone else runs may be full, evict keys, limit its users, or be a cluster."""

import subprocess
from contextlib import contextmanager
from dataclasses import replace

import pytest
import redis

from kuhcrawl.daemon.doctor import examine
from kuhcrawl.errors import BadInput
from kuhcrawl.frontier import health
from kuhcrawl.services import programs
from tests.conftest import crawl_command
from tests.crawl.sites import flat
from tests.waiting import answers, free_port, until


@contextmanager
def own_redis(folder, *options):
    port = free_port()
    command = [programs.find(programs.PROGRAMS["redis"]), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen([*command, *options], cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            until(lambda: answers(port))
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            process.kill()


@pytest.mark.slow
def test_a_crawl_waits_out_a_full_redis_and_recovers_from_evictions(web, spawn, store, tmp_path, monkeypatch):
    site = web.site("a.example", flat("a", 100))
    with own_redis(tmp_path) as url, redis.Redis.from_url(url) as client:
        monkeypatch.setenv("KUHCRAWL_REDIS_URL", url)
        worker = spawn(*crawl_command("drill", seed=site.url()), env={"KUHCRAWL_DELAY": "0.05"})

        until(lambda: len(site.fetched) > 10)
        client.config_set("maxmemory", 1)
        until(lambda: "maxmemory" in worker.log.read_text())
        assert any("maxmemory" in finding.message for finding in examine() if finding.state == "failed")
        client.config_set("maxmemory", 0)

        until(lambda: len(site.fetched) > 40)
        client.config_set("maxmemory-policy", "allkeys-random")
        limit = client.info("memory")["used_memory"]
        while not client.info("stats")["evicted_keys"]:
            client.config_set("maxmemory", limit := limit - 500)
        client.config_set("maxmemory", 10**9)

        assert worker.wait(90) == 0, worker.log.read_text()
        assert any("noeviction" in finding.message for finding in examine() if finding.state == "failed")
    assert store.db.pages.count_documents({}) == 100
    assert "Traceback" not in worker.log.read_text()
    assert min(web.gaps()) >= 0


def test_a_cluster_is_refused_in_one_line(store, crawl, tmp_path):
    with own_redis(tmp_path, "--cluster-enabled", "yes", "--cluster-port", str(free_port())) as url:
        done = crawl("drill", seed="a.example", env={"KUHCRAWL_REDIS_URL": url}, check=False)
        with pytest.raises(BadInput, match="cluster-enabled no"):
            health.ping(replace(store, servers=replace(store.servers, redis_url=url.replace("/0", "/1"))))
    assert done.returncode != 0
    assert "cluster-enabled no" in done.stderr


def test_a_missing_right_is_named_and_the_named_rights_suffice(store, tmp_path):
    with own_redis(tmp_path) as url, redis.Redis.from_url(url) as client:
        limited = replace(store, servers=replace(store.servers, redis_url=url.replace("//", "//crawler:word@")))
        client.execute_command("ACL SETUSER crawler on >word ~kuhcrawl:* +@all -@dangerous +info")
        health.rehearse(limited)
        assert client.keys() == []
        for denied in ("-evalsha", "+evalsha -zpopmin"):
            client.execute_command(f"ACL SETUSER crawler {denied}")
            with pytest.raises(BadInput, match="denies a right"):
                health.rehearse(limited)

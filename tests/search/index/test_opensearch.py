"""What is particular to OpenSearch. The other tests of searching run against it as well."""

import json
import threading
from base64 import b64encode
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import urllib3

from kuhcrawl import config, services
from kuhcrawl.clock import now
from kuhcrawl.daemon.doctor import examine
from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.engines.engine import IndexMissing
from kuhcrawl.search.index import health, indexer, schema, sharing
from kuhcrawl.search.index.merge import identifier
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import index
from kuhcrawl.web import metrics
from tests import certificates
from tests.loopback import html
from tests.waiting import free_port, until


@pytest.fixture
def guarded(opensearch, tmp_path):
    """conda-forge's OpenSearch has no security plugin, so a proxy before it asks for TLS and a login."""

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, answer = 401, b"Unauthorized"
            if self.headers.get("Authorization") == f"Basic {b64encode(b'kuh:s3cr3t,/').decode()}":
                headers = {"Content-Type": self.headers["Content-Type"]}
                passed = urllib3.request(
                    self.command, opensearch.url + self.path, body=body, headers=headers, timeout=60
                )
                status, answer = passed.status, passed.data
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_POST = do_PUT = do_DELETE = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        ca_file = tmp_path / "ca.pem"
        context = certificates.server_context("localhost", ca_file)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"https://kuh:s3cr3t%2C%2F@localhost:{server.server_port}", str(ca_file)
        server.shutdown()


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"OPENSEARCH_URL": "one:9200"}, "malformed"),
        ({"OPENSEARCH_URL": "http://kuh:s3cr3t/x@one:9200"}, "percent-encoded"),
        ({"OPENSEARCH_URL": "http://a:s3cr3t@one:9200, http://b:s3cr3t@two:9200"}, "different logins"),
        ({"OPENSEARCH_URL": "https://a:s3cr3t@one:9200,http://two:9200"}, "https://"),
        ({"OPENSEARCH_CA_FILE": "ca.pem"}, "https://"),
        ({"OPENSEARCH_SHARDS": "0"}, "from 1 to 1024"),
        ({"MONGO_URI": "mongodb://one"}, "Set KUHCRAWL_REDIS_URL too"),
    ],
)
def test_a_mistaken_setting_is_named_without_the_password(settings, named):
    given = {"OPENSEARCH_URL": "http://one:9200"} | settings
    with pytest.raises(BadInput, match=named) as refusal:
        config.load({f"KUHCRAWL_{name}": value for name, value in given.items()})
    assert "s3cr3t" not in str(refusal.value)


@pytest.mark.only_opensearch
def test_tls_a_login_and_a_node_that_is_away(engine, guarded, monkeypatch, tmp_path):
    url, ca_file = guarded
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{free_port()}")
    away = f"https://localhost:{free_port()}"
    secure = engine.configured(opensearch_url=f"{away},{url}", opensearch_ca_file=ca_file, namespace="Kuh")
    secure.page("a", "Igel")
    assert (secure.names("Igel"), indexer.rebuild(secure.store), secure.names("Igel")) == (["a"], 1, ["a"])
    for address, trusted, kind, named in (
        (url, "", Unreachable, "KUHCRAWL_OPENSEARCH_CA_FILE"),
        (url.replace("localhost", "127.0.0.1"), ca_file, Unreachable, "mismatch"),
        (url, str(tmp_path / "missing.pem"), BadInput, "No such file"),
        (url.replace("%2F", ""), ca_file, Unreachable, "login"),
        (away, ca_file, Unreachable, "does not answer"),
    ):
        with pytest.raises(kind, match=named) as failure:
            health.ping(engine.configured(opensearch_url=address, opensearch_ca_file=trusted).store)
        assert "s3cr3t" not in str(failure.value)


@pytest.mark.only_opensearch
def test_an_installation_moves_by_a_setting_and_needs_no_meilisearch(store, cli, web, monkeypatch):
    for name in ("MONGO_URI", "REDIS_URL", "MEILI_URL", "MEILI_KEY"):
        monkeypatch.delenv(f"KUHCRAWL_{name}")
    site = web.site("igel.example", {"/": html("Igel", "Der Igel rollt sich ein, wenn der Fuchs kommt.")})
    try:
        cli("crawl", "drill", "-a", f"seed={site.url()}", env={"KUHCRAWL_OPENSEARCH_URL": ""})
        cli("services", "stop")
        assert json.loads(cli("reindex", "--json").stdout) == {"documents": 1}
        assert json.loads(cli("search", "Fuchs", "--json").stdout)["total"] == 1
        status = json.loads(cli("services", "status", "--json").stdout)
        assert (status["running"], set(status["pids"]), status["meili_url"]) == (True, {"mongo", "redis"}, "")
    finally:
        services.LocalServers(store.config.home).stop()


@pytest.mark.only_opensearch
def test_a_process_with_the_former_setting_answers_but_takes_no_change_away(engine, store):
    former = engine.configured(opensearch_url="")
    former.page("a", "Igel")
    assert former.names("Igel") == ["a"]
    with pytest.raises(Unreachable, match=r"is on Meilisearch.*kuhcrawl reindex"):
        indexer.catch_up(store)

    engine.page("b", "Igel")
    with pytest.raises(ZeroDivisionError):
        indexer.rebuild(store, lambda count: count / 0)
    assert former.search("Igel")["total"] == 2  # The failed move had already taken this change.

    indexer.rebuild(store)
    engine.page("c", "Igel")
    with pytest.raises(Unreachable, match="is on OpenSearch"):
        indexer.catch_up(former.store)
    assert (search(former.store, Query("Igel"))["total"], engine.search("Igel")["total"]) == (2, 3)


@pytest.mark.only_opensearch
def test_doctor_and_healthz_know_the_engine(engine, store, monkeypatch):
    monkeypatch.setenv("KUHCRAWL_OPENSEARCH_SHARDS", "3")
    indexer.rebuild(engine.configured(opensearch_replicas=1).store)
    findings = list(examine())
    assert [finding.state for finding in findings if finding.check == "OpenSearch"] == ["ok", *3 * ["warning"]]
    said = " ".join(finding.message for finding in findings)
    assert all(part in said for part in ("2 shards", "Some replicas are not in place", "meili_url has no effect"))
    assert list(engine_of(store).indexes("")) == [live_index(store)]
    for url, answers in ((store.config.opensearch_url, True), (f"http://127.0.0.1:{free_port()}", False)):
        state = SimpleNamespace(store=engine.configured(opensearch_url=url).store)
        answer = metrics.healthz(SimpleNamespace(app=SimpleNamespace(state=state)))
        assert json.loads(answer.body) == {"ok": answers, "mongodb": True, "redis": True, "opensearch": answers}


@pytest.mark.only_opensearch
def test_the_engine_checks_distances_itself(engine):
    for number in range(45):
        engine.page(f"p{number}", "Tiere", "Ein Igel und viele andere Tiere im Wald", places=[(52.5, 13.4)])
    engine.page("corner", "Igel", "Igel Igel", places=[(52.58, 13.53), (10, 10)])
    assert engine.search("Igel", near="52.5,13.4", radius_km=10)["total"] == 45


@pytest.mark.only_opensearch
def test_a_refused_document_keeps_no_other_out_and_a_missing_index_stays_missing(store):
    opensearch = engine_of(store)
    with pytest.raises(IndexMissing):
        opensearch.write("missing", [b'{"id": "a"}'], ["b"])()
    assert not opensearch.client.indices.get(index="*")
    schema.create(store, "some")
    with pytest.raises(Unreachable, match=r"1 document.* refused.*\[date\].*'b'"):
        opensearch.write("some", [b'{"id": "a"}', b'{"id": "b", "date": "never"}', b'{"id": "c"}'], ["d"])()
    assert opensearch.count("some") == 2


@pytest.mark.only_opensearch
def test_a_filter_that_the_index_lacks_is_not_ignored(engine, store):
    engine.page("a", "Igel", fields={"level": "easy"})
    indexer.catch_up(store)
    with pytest.raises(IndexMissing):
        search(replace(store, config=replace(store.config, fields=("level",))), Query("Igel", fields={"level": "easy"}))


@pytest.mark.only_opensearch
def test_several_indexers_share_changes_and_a_rebuild(engine, store, spawn, monkeypatch):
    monkeypatch.setattr(sharing, "JOB_KEYS", 5)
    indexer.rebuild(store)
    helpers = [spawn("kuhcrawl", "indexer") for _ in range(2)]
    until(lambda: all("running" in helper.log.read_text() for helper in helpers))
    workers, results = set(), index.finished_jobs

    def noting(store, ids):
        done = results(store, ids)
        workers.update(job["indexer"] for job in done)
        return done

    monkeypatch.setattr(index, "finished_jobs", noting)
    monkeypatch.setattr(sharing, "take_job", lambda store: False)  # So all is done by the other two.

    def change(count):
        if count == 15:
            for number in range(10, 40):
                engine.page(f"p{number}", "Hase", state="live" if number % 2 else "gone")

    for number in range(10, 90):
        engine.page(f"p{number}", "Igel")
    assert indexer.rebuild(store, change) == 65
    assert (engine.search("Igel")["total"], engine.search("Hase")["total"]) == (50, 15)
    until(lambda: len(workers) == 2 or not indexer.rebuild(store))  # One of them may have been quicker each time.
    assert len(workers) == 2
    assert not index.job_ids(store)
    for helper in helpers:
        helper.terminate()
        assert helper.wait(30) == 0


@pytest.mark.only_opensearch
def test_the_job_of_a_dead_indexer_is_redone_and_those_of_a_dead_writer_are_withdrawn(engine, store):
    engine.page("a", "Igel")
    schema.create(store, "some")
    [job] = sharing.jobs(store, ["a.example/"], ["some"])
    until_then = now() + timedelta(seconds=1)
    store.db.locks.insert_one({"_id": f"index job {job['_id']}", "owner": "dead", "until": until_then})
    assert [done["written"] for done in sharing.run_round(store, [job], lambda: None)] == [1]
    assert now() > until_then and engine_of(store).document("some", identifier("a.example/"))

    index.post_jobs(store, [job | {"stamp": "of another version"}])
    assert not sharing.take_job(store)
    assert (engine.names("Igel"), index.job_ids(store)) == (["a"], [])

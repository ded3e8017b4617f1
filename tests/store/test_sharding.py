"""kuhcrawl on a real cluster of two shards."""

import json
import re
from collections import Counter
from dataclasses import replace
from datetime import datetime

import pytest
from pymongo import MongoClient, monitoring
from pymongo.errors import BulkWriteError

from benchmarks.drills.web import prose
from benchmarks.servers.trial_cluster import MongoCluster
from kuhcrawl import config, urls
from kuhcrawl.clock import now
from kuhcrawl.errors import Unreachable
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest import pages, steps
from kuhcrawl.ingest.batch import PageStorage
from kuhcrawl.net.addresses import HostsFile
from kuhcrawl.store import administration, bodies, open_store, reaching_mongo, writing
from kuhcrawl.store.tasks import Tasks
from kuhcrawl.visit import Task, Visit
from tests.analysis.test_analysis import MANUAL, check_the_exports, check_the_report
from tests.feeds.samples import poll, posts, rss
from tests.loopback import html
from tests.release.conftest import assert_whole
from tests.release.test_format_1 import MIGRATED
from tests.release.zoo import BACKUP


def on_the_cluster(test):
    """These tests share one cluster. Each of its changes to a collection waits for several servers' disks."""
    for mark in (pytest.mark.slow, pytest.mark.timeout(900), pytest.mark.xdist_group("sharding")):
        test = mark(test)
    return test


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with MongoCluster(tmp_path_factory.mktemp("cluster"), members=1) as cluster:
        yield cluster


@pytest.fixture
def routed(store, cluster, monkeypatch):
    """`routed(namespace)` points the commands to the cluster, and opens a store there."""

    def open_namespace(namespace):
        monkeypatch.setenv("KUHCRAWL_MONGO_URI", cluster.uri)
        monkeypatch.setenv("KUHCRAWL_NAMESPACE", namespace)
        return open_store(config.load())

    return open_namespace


def visit(store, url, text, links=()):
    found = Visit(Task(url, key=urls.key(url)), 200, body=html(text[:20], text, links).encode(), asked=True)
    found.page = steps.read_with_all(found, store.config)
    return found


def test_a_single_server_cannot_be_sharded(store, cli):
    done = cli("shard", check=False)
    assert (done.returncode, "mongos" in done.stderr) == (1, True)


@pytest.mark.parametrize("kind", ["writeErrors", "writeConcernErrors"])
def test_an_election_during_a_bulk_write_is_an_outage_and_no_success(kind):
    details = {"writeErrors": [], "writeConcernErrors": []} | {kind: [{"index": 0, "code": 189}]}
    with pytest.raises(Unreachable), reaching_mongo():
        writing.taken_ids(BulkWriteError(details))


@on_the_cluster
def test_analysts_and_operators_work_through_the_router(zoo, routed, cli, tmp_path):
    cli("backup", tmp_path / "single.zip")
    store = routed("kuhcrawl")
    assert "kuhcrawl shard" in cli("doctor").stdout
    cli("restore", tmp_path / "single.zip")
    cli("shard")
    cli("backup", tmp_path / "sharded.zip")
    before = {name: list(store.db[name].find(sort=[("_id", 1)])) for name in ("bodies", "links", "marks")}
    cli("restore", "--replace", tmp_path / "sharded.zip")

    assert administration.sharded(store.db) == set(administration.SHARD_KEYS)
    assert {name: list(store.db[name].find(sort=[("_id", 1)])) for name in before} == before
    assert all(administration.documents_by_shard(store.db, "marks").values())
    for query in re.findall(r"^db\..*", MANUAL, re.MULTILINE):
        assert list(eval(query, {"db": store.db, "ISODate": datetime.fromisoformat})), query
    check_the_report(store, cli, tmp_path)
    check_the_exports(zoo, store, cli, tmp_path)
    assert "kuhcrawl shard" not in cli("doctor").stdout


@on_the_cluster
def test_the_released_backup_restores_into_sharded_collections(routed, cli):
    store = routed("released")
    cli("shard")
    cli("restore", BACKUP)
    assert_whole(store.db.client, BACKUP, MIGRATED)
    assert administration.sharded(store.db) == set(administration.SHARD_KEYS)
    assert store.db.marks.count_documents({})


class Recorder(monitoring.CommandListener):
    def __init__(self):
        self.commands = []

    def started(self, event):
        self.commands.append((event.command_name, event.command))

    def succeeded(self, event):
        pass

    def failed(self, event):
        pass

    def statements(self):
        """For each read, update and delete in a sharded collection: its name, its filter, and what `explain` takes."""
        for verb, command in self.commands:
            name = command[verb]
            if verb == "insert" or not isinstance(name, str) or name not in administration.SHARD_KEYS:
                continue
            if verb in ("update", "delete"):
                for each in command[f"{verb}s"]:
                    yield name, each["q"], {verb: name, f"{verb}s": [each]}
            else:
                match = command["pipeline"][0]["$match"] if verb == "aggregate" else command.get("query")
                yield name, match or command["filter"], {"find": name, "filter": match or command["filter"]}


@on_the_cluster
def test_stored_data_divides_evenly_and_each_record_is_sought_on_one_shard(routed, cluster, cli):
    store = routed("worker")
    pages.save(store, [visit(store, f"http://old.example/{n}", prose(f"old {n}")) for n in range(300)])
    counts = json.loads(cli("shard", "--json").stdout)
    assert json.loads(cli("shard", "--json").stdout) == counts
    for name in ("pages", "bodies", "marks"):
        assert sum(counts[name].values()) == store.db[name].count_documents({})
        assert max(counts[name].values()) < 0.6 * sum(counts[name].values())

    recorder = Recorder()
    with MongoClient(cluster.uri, tz_aware=True, event_listeners=[recorder]) as client:
        watched = replace(store, db=client.worker)
        new = visit(store, "http://new.example/", prose("new"), ["/next", "http://old.example/1"])
        copy = visit(store, "http://copy.example/", prose("old 7"))
        edited = visit(store, "http://old.example/8", prose("edited"))
        tasks = Tasks(watched, "run")
        tasks.add([new.task])
        run = {"started_at": now(), "arguments": {}}
        PageStorage(watched, Rulebook(watched, HostsFile(""))).write([new, copy, edited], run, Counter())
        tasks.close([(new.task, True)], [], forget=False)
        bodies.copy(watched, [edited.key])
        bodies.put_back(watched, edited.key)
        poll(watched, "http://new.example/feed", rss(*posts("http://new.example", [99, 100])))
    assert (new.state, copy.state, edited.state) == ("live", "duplicate", "live")

    def shards_asked(command):
        return len(
            store.db.command("explain", command, verbosity="queryPlanner")["queryPlanner"]["winningPlan"]["shards"]
        )

    targeted, broadcast = set(), set()
    for name, match, command in recorder.statements():
        if "_id" not in match:
            broadcast.add((name, *match))
            continue
        targeted.add(name)
        if isinstance(match["_id"], dict):  # A batch goes to the shards of its records, and each of them to one.
            for key in match["_id"]["$in"]:
                assert shards_asked({"find": name, "filter": match | {"_id": {"$in": [key]}}}) == 1
        else:
            assert shards_asked(command) == 1, command
    assert targeted >= {"pages", "bodies", "links", "marks", "entries", "tasks", "site_links"}
    assert shards_asked({"find": "pages", "filter": {"site": "old.example"}}) == 2
    # docs/operating.md names these.
    of_pages = {("original",), ("moved_to",), ("moved_to", "state"), ("former_subject.folder", "moved_to")}
    assert broadcast == {("entries", "$or"), ("entries", "key", "state"), *(("pages", *fields) for fields in of_pages)}

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from kuhcrawl.clock import now
from kuhcrawl.errors import Unreachable
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.index import health, indexer, schema, sharing, writer
from kuhcrawl.search.index.merge import identifier
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import changes, index, runs, sites
from tests.search.conftest import name_of
from tests.waiting import free_port, until


def visible(store, typed):
    return {name_of(hit) for hit in search(store, Query(typed))["hits"]}


def wipe(store):
    engine_of(store).drop(live_index(store))()


def take_small_steps(monkeypatch, keys):
    monkeypatch.setattr(writer, "READ_KEYS", keys)
    monkeypatch.setattr(writer, "BATCH_BYTES", 1)
    monkeypatch.setattr(sharing, "JOB_KEYS", keys)
    monkeypatch.setattr(sharing, "JOBS_EACH", 1)


@pytest.fixture
def resident(store):
    stop = threading.Event()
    thread = threading.Thread(target=indexer.run, args=(store, stop))
    thread.start()
    yield
    stop.set()
    thread.join()


def test_evidence_and_blocks_remove_results_also_after_a_rebuild(engine, store):
    states = ("live", "duplicate", "gone", "noindex", "spam")
    for name in (*states, "blocked"):
        engine.page(name, "Igel")
        engine.entry(name, "Igel")
    assert engine.search("Igel")["total"] == 6
    for state in states:
        engine.page(state, "Igel", state=state)
    sites.set_rules(store, "blocked.example", {"blocked": True})
    changes.touch_sites(store, ["blocked.example"])
    assert indexer.lag(store) == 7
    assert (engine.names("Igel"), indexer.lag(store), indexer.rebuild(store)) == (["live"], 0, 1)


def test_a_change_made_while_indexing_keeps_its_token(engine, store):
    engine.page("a", "Igel")
    read = changes.pending(store, 10)
    engine.page("a", "Hase")
    changes.clear(store, read)
    assert indexer.lag(store) == 1


def test_a_moved_entry_leaves_its_former_key(engine, store):
    engine.entry("before", "Igel")
    assert engine.names("Igel") == ["before"]
    store.db.entries.delete_many({})
    engine.entry("after", "Igel", former_keys=["before.example/"])
    assert engine.names("Igel") == ["after"]


def test_a_wiped_or_outdated_index_rebuilds_by_itself(engine, store, monkeypatch, resident):
    engine.page("a", "Igel")
    until(lambda: schema.is_current(store) and visible(store, "Igel"))
    for damage in (
        lambda: wipe(store),
        lambda: monkeypatch.setattr(schema, "ANALYSIS", schema.ANALYSIS + 1),
        lambda: monkeypatch.setattr(type(engine_of(store)), "layout", lambda engine: "99.0.0"),
    ):
        build = index.build(store)
        damage()
        until(lambda build=build: index.build(store) != build)
        assert visible(store, "Igel") == {"a"}


def test_a_search_never_builds_the_index_but_the_command_does_if_no_indexer_runs(engine, store):
    assert visible(store, "Igel") == set()
    engine.page("a", "Igel")
    assert engine.names("Igel") == ["a"]
    wipe(store)
    with pytest.raises(Unreachable, match="being built"):
        visible(store, "Igel")
    assert not engine_of(store).indexes("")
    indexer.prepare(store)
    assert visible(store, "Igel") == {"a"}


def test_rebuilds_disturb_no_search_and_bring_nothing_back(engine, store, monkeypatch, resident):
    take_small_steps(monkeypatch, 7)
    for number in range(20):
        engine.page(f"p{number}", f"Igel nummer{number}")
    indexer.catch_up(store)
    with ThreadPoolExecutor(2) as pool:
        rebuilds = pool.submit(lambda: [indexer.rebuild(store) for _ in range(3)])

        def searching():
            while not rebuilds.done():
                assert visible(store, "Igel")
                threading.Event().wait(0.02)

        searches = pool.submit(searching)
        for number in range(0, 20, 3):
            engine.page(f"p{number}", state="gone")
            engine.page(f"new{number}", "Hase")
            indexer.catch_up(store)
            assert not any(visible(store, f"nummer{gone}") for gone in range(0, number + 1, 3))
        searches.result(), rebuilds.result()
    assert (engine.search("Igel")["total"], engine.search("Hase")["total"]) == (13, 7)


def test_a_failed_or_incomplete_rebuild_leaves_the_live_index_alone(engine, store):
    engine.page("a", "Igel")
    assert engine.names("Igel") == ["a"]
    build = index.build(store)

    def lose_documents(count):
        [shadow] = engine_of(store).indexes(f"{live_index(store)}--shadow-")
        until(lambda: engine_of(store).count(shadow))
        engine_of(store).write(shadow, [], [identifier("a.example/")])()

    with pytest.raises(Unreachable, match="0 documents instead of 1"):
        indexer.rebuild(store, lose_documents)
    assert (visible(store, "Igel"), index.build(store)) == ({"a"}, build)
    until(lambda: len(engine_of(store).indexes("")) == 1)


def test_a_killed_rebuild_leaves_the_live_index_alone_and_the_next_tidies_up(engine, store, spawn):
    engine.page("a", "Igel")
    assert engine.names("Igel") == ["a"]
    store.db.pages.insert_many(
        {"_id": f"b.example/{n}", "url": f"http://b.example/{n}", "site": "b.example", "state": "gone"}
        for n in range(20_000)
    )
    child = spawn("kuhcrawl", "reindex")
    until(lambda: engine_of(store).indexes(f"{live_index(store)}--shadow-"))
    child.kill()
    child.wait()
    assert visible(store, "Igel") == {"a"}
    store.db.pages.delete_many({"state": "gone"})
    store.db.locks.delete_many({})  # Instead of waiting until it expires.
    assert indexer.rebuild(store) == 1
    until(lambda: len(engine_of(store).indexes("")) == 1)


def test_changes_on_both_sides_of_a_rebuilds_scan_reach_the_new_index(engine, store, monkeypatch):
    take_small_steps(monkeypatch, 1)
    for name in "bdf":
        engine.page(name, "Igel")
    indexer.catch_up(store)

    def change(count):
        if count == 1:
            engine.page("a", "Igel")
            engine.page("c", "Igel")
            engine.page("f", state="gone")

    assert (indexer.rebuild(store, change), indexer.lag(store), visible(store, "Igel")) == (4, 0, set("abcd"))


def test_reindex_can_wait_for_a_system_ping(store, spawn):
    run = runs.join(store, "feeds", {"all": True}, [])
    child = spawn("kuhcrawl", "reindex", "--after-ping")
    until(lambda: "Waiting" in child.log.read_text())
    assert not schema.is_current(store)
    runs.finish(store, run["_id"])
    assert (child.wait(30), schema.is_current(store)) == (0, True)


@pytest.mark.only_meilisearch
def test_the_crawlers_proxy_is_not_used_and_a_wrong_key_is_named(engine, store, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    engine.page("a", "Igel")
    assert engine.names("Igel") == ["a"]
    engine_of(store).tidy(live_index(store), now())
    for change, cause in (
        ({"meili_key": "x"}, "key"),
        ({"meili_url": f"http://127.0.0.1:{free_port()}"}, "not answer"),
    ):
        broken = replace(store, servers=replace(store.servers, **change))
        for ask in (health.ping, lambda store: visible(store, "Igel")):
            with pytest.raises(Unreachable, match=cause):
                ask(broken)

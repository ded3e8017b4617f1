"""No indexer runs here, so a pinged post stays out of the engine for as long as a test likes."""

import pytest

from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.index import fresh, indexer
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.suggest import suggest
from kuhcrawl.store import changes, sites
from tests.search.conftest import name_of
from tests.waiting import until


@pytest.fixture
def ping(engine, store):
    """A crawled page is in the engine, and another waits for its batch."""
    engine.page("indexed", "Igel im Garten")
    assert engine.names("Igel") == ["indexed"]
    engine.page("crawled", "Igel im Wald")

    def post(name, title, summary="", **fields):
        engine.entry(name, title, summary, **fields)
        changes.hurry(store, [f"{name}.example/"])
        until(lambda: fresh.load(store).overruled)

    return post


def found(store, typed, **options):
    answer = search(store, Query(typed, **options))
    assert answer["total"] == len(answer["hits"])
    return {name_of(hit) for hit in answer["hits"]}


def test_a_pinged_post_is_found_and_suggested_before_the_engine_has_it(store, ping):
    ping("pinged", "Igelbabys geboren", "Vier kleine Igel schlafen.")
    assert found(store, "Igel") == {"indexed", "pinged"}
    assert found(store, "Wo schlafen die kleinen Igel?") >= {"pinged"}
    assert "Igelbabys geboren" in suggest(store, "igelb")
    assert engine_of(store).count(live_index(store)) == 1


def test_filters_and_their_counts_hold_for_it(store, ping):
    ping("pinged", "An Igel is a hedgehog", language="en")
    assert search(store, Query("Igel"))["facets"]["language"] == {"de": 1, "en": 1}
    assert found(store, "Igel", lang="en") == {"pinged"}
    assert found(store, "Igel", lang="de") == {"indexed"}
    assert found(store, "Igel -hedgehog") == {"indexed"}


def test_an_edited_post_is_found_only_by_its_new_words(engine, store, ping):
    engine.entry("pinged", "Hase")
    assert engine.names("Hase") == ["pinged"]
    ping("pinged", "Fuchs")
    assert (found(store, "Hase", spellcheck=False), found(store, "Fuchs")) == (set(), {"pinged"})


def test_it_counts_once_while_the_engine_has_it_too(store, ping, monkeypatch):
    ping("pinged", "Igel")
    monkeypatch.setattr(changes, "clear", lambda store, done: None)
    with indexer.turn(store) as writer:
        writer.apply_changes()
    assert fresh.load(store).documents
    assert found(store, "Igel") == {"indexed", "crawled", "pinged"}


def test_a_block_takes_it_away_at_once(store, ping):
    ping("pinged", "Igel")
    assert "pinged" in found(store, "Igel")
    sites.set_rules(store, "pinged.example", {"blocked": True})
    changes.touch_sites(store, ["pinged.example"])
    assert found(store, "Igel") == {"indexed"}
    assert suggest(store, "ige") == ["Igel im Garten", "Igel"]

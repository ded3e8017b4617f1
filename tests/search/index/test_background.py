import threading
from contextlib import contextmanager

import psutil

from kuhcrawl.search.index import background, indexer
from kuhcrawl.search.index.background import FEW_KEYS, BackgroundIndexer
from kuhcrawl.search.query import Query, search
from tests.waiting import until


def children():
    return [child for child in psutil.Process().children() if _is_indexing(child)]


def _is_indexing(process):
    try:
        return "kuhcrawl.search.index.child" in process.cmdline()
    except psutil.Error:
        return False


@contextmanager
def running(store):
    resident, stop = BackgroundIndexer(store), threading.Event()
    thread = threading.Thread(target=resident.run, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        resident.interrupt()
        thread.join()


def total(store):
    until(lambda: indexer.is_current(store) and not indexer.lag(store))
    return search(store, Query("Igel"))["total"]


def test_only_large_batches_start_a_child_and_it_ends_when_it_is_left_without_work(engine, store, monkeypatch):
    monkeypatch.setattr(background, "LINGER_SECONDS", 2)
    engine.page("first", "Igel")
    with running(store):
        assert (total(store), children()) == (1, [])
    for number in range(FEW_KEYS + 1):
        engine.page(f"page{number}", "Igel")
    with running(store):
        until(children)
        assert total(store) == FEW_KEYS + 2
        until(lambda: not children())


def test_a_child_that_is_killed_is_replaced_and_none_outlives_the_site(engine, store):
    for number in range(FEW_KEYS + 1):
        engine.page(f"page{number}", "Igel")
    with running(store):
        until(children)
        children()[0].kill()
        assert total(store) == FEW_KEYS + 1
    assert not children()

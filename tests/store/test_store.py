import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest

from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.store import migrations
from kuhcrawl.store.locks import Lock


def indexes(db):
    return {name: sorted(db[name].index_information()) for name in db.list_collection_names()}


def test_migrations_can_be_repeated_and_one_of_several_processes_applies_them(store, monkeypatch):
    before, applied = indexes(store.db), []
    store.db.meta.delete_one({"_id": "schema"})
    monkeypatch.setattr(migrations, "import_module", lambda name: applied.append(name) or import_module(name))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(migrations.migrate, [store.db] * 3))
    assert [name.rpartition(".")[2] for name in applied] == migrations.STEPS
    assert indexes(store.db) == before
    assert migrations.version(store.db) == len(migrations.STEPS)


def test_a_newer_database_is_refused(store):
    newer = store.db.client["newer"]
    newer.meta.replace_one({"_id": "schema"}, {"version": len(migrations.STEPS) + 1}, upsert=True)
    with pytest.raises(KuhcrawlError, match="newer kuhcrawl"):
        migrations.migrate(newer)


def test_a_lock_has_one_holder_until_it_is_released(store):
    first, second = Lock(store.db, "job", seconds=1.5), Lock(store.db, "job")
    assert first.acquire()
    time.sleep(2)
    assert not second.acquire()
    first.release()
    assert second.acquire()
    second.release()


def test_the_migrations_are_numbered_without_a_gap():
    assert [step[:4] for step in migrations.STEPS] == [f"m{n:03}" for n in range(1, len(migrations.STEPS) + 1)]

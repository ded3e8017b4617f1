import time

import pytest

from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.store import migrations
from kuhcrawl.store.jobs import Lock


def indexes(db):
    return {name: sorted(db[name].index_information()) for name in db.list_collection_names()}


def test_migrations_can_be_repeated(store):
    before = indexes(store.db)
    store.db.meta.delete_one({"_id": "schema"})
    migrations.migrate(store.db)
    assert indexes(store.db) == before
    assert migrations.version(store.db) == len(migrations.STEPS)


def test_a_newer_database_is_refused(store):
    newer = store.db.client["newer"]
    newer.meta.replace_one({"_id": "schema"}, {"version": len(migrations.STEPS) + 1}, upsert=True)
    with pytest.raises(KuhcrawlError, match="newer kuhcrawl"):
        migrations.migrate(newer)


def test_a_lock_has_one_holder_until_it_is_released(store):
    first, second = Lock(store, "job", seconds=1.5), Lock(store, "job")
    assert first.acquire()
    time.sleep(2)
    assert not second.acquire()
    first.release()
    assert second.acquire()
    second.release()


def test_the_migrations_are_numbered_without_a_gap():
    assert [step[:4] for step in migrations.STEPS] == [f"m{n:03}" for n in range(1, len(migrations.STEPS) + 1)]

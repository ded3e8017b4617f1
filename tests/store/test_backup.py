import io
import json
import zipfile
from dataclasses import replace
from datetime import timedelta

import pytest

from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput
from kuhcrawl.search.query import Query, search
from kuhcrawl.services import LocalServers
from kuhcrawl.store import administration, backup, feeds, open_store
from tests.feeds.samples import poll, posts, rss

FEED = "http://blog.example/feed"


def contents(store):
    """The documents, indexes and validator of each collection that has documents."""
    return {
        (db is store.db, name): (documents, db[name].index_information(), db[name].options())
        for db in (store.db, store.private)
        for name in db.list_collection_names()
        if name != "locks" and (documents := list(db[name].find({"_id": {"$ne": "index"}}).sort("_id")))
    }


@pytest.mark.slow
def test_restored_into_an_empty_home_everything_is_the_same(zoo, store, cli, tmp_path, monkeypatch):
    store.private.sources.insert_one({"_id": "partner", "password": "s3cr3t"})
    store.config.home.mkdir(exist_ok=True)
    store.config.file.write_text('site_name = "Zoo"')
    saved = json.loads(cli("backup", tmp_path / "zoo.zip", "--json").stdout)
    assert saved["collections"]["public/pages"] == 3
    assert (tmp_path / "zoo.zip").stat().st_mode & 0o777 == 0o600
    assert "--replace" in cli("restore", tmp_path / "zoo.zip", check=False).stderr

    for name in ("MONGO_URI", "REDIS_URL", "MEILI_URL", "MEILI_KEY"):
        monkeypatch.delenv(f"KUHCRAWL_{name}")
    monkeypatch.setenv("KUHCRAWL_HOME", str(home := tmp_path / "new"))
    try:
        cli("restore", tmp_path / "zoo.zip")
        copy = open_store(replace(store.config, home=home, mongo_uri=""))
        assert contents(copy) == contents(store)
        for words in ("okapi", "giraffe", "zoo", "tiere"):
            assert search(copy, Query(q=words)) == search(store, Query(q=words))
            assert search(copy, Query(q=words))["hits"]
        assert copy.config.file.read_text() == 'site_name = "Zoo"'
        copy.close()
    finally:
        LocalServers(home).stop()


@pytest.fixture
def archive(store, tmp_path):
    store.db.pages.insert_many({"url": f"http://a.example/{number}", "text": str(number**40)} for number in range(2000))
    with (tmp_path / "backup.zip").open("wb") as file:
        backup.save(store, file)
    store.db.pages.delete_many({"url": {"$ne": "http://a.example/1"}})
    return tmp_path / "backup.zip"


def test_a_damaged_or_newer_backup_changes_nothing(store, archive):
    before, whole = contents(store), archive.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", b"text", whole[:middle], whole[:middle] + bytes(50) + whole[middle + 50 :]):
        archive.write_bytes(damaged)
        with pytest.raises(BadInput, match="damaged"):
            backup.load(store, archive)
    with zipfile.ZipFile(archive, "w") as newer:
        newer.writestr(backup.MANIFEST, '{"schema": 999, "kuhcrawl": "9.0"}')
    with pytest.raises(BadInput, match="newer kuhcrawl 9"):
        backup.load(store, archive)
    assert contents(store) == before


def test_a_restore_gives_up_what_came_after_the_backup(store, archive):
    store.db.later.insert_one({})
    store.db.pages.delete_many({})
    store.db.feeds.insert_one({"url": "http://a.example/feed"})
    backup.load(store, archive)
    assert [store.db[name].count_documents({}) for name in ("pages", "feeds", "later")] == [2000, 0, 0]


def test_pruning_takes_only_old_bodies_and_old_finished_runs(store, cli):
    old, recent = now() - timedelta(days=400), now() - timedelta(days=1)
    store.db.bodies.insert_many([{"_id": "old", "fetched_at": old}, {"_id": "recent", "fetched_at": recent}])
    store.db.runs.insert_many(
        [
            {"_id": "old", "state": "finished", "started_at": old, "finished_at": old},
            {"_id": "recent", "state": "finished", "started_at": old, "finished_at": recent},
            {"_id": "resident", "state": "running", "started_at": old, "finished_at": None},
        ]
    )
    keep_all = replace(store.config, keep_bodies_days=0, keep_runs_days=10**15)
    assert administration.prune(replace(store, config=keep_all)) == {"bodies": 0, "runs": 0}
    assert json.loads(cli("prune", "--json").stdout) == {"bodies": 1, "runs": 1, "log_bytes": 0}
    assert (store.db.bodies.distinct("_id"), store.db.runs.distinct("_id")) == (["recent"], ["recent", "resident"])


class PollingFile(io.BytesIO):
    """Has a new post arrive before each collection is saved."""

    def __init__(self, store):
        super().__init__()
        self.store, self.posts = store, []

    def write(self, data):
        if data.startswith(b"PK\x03\x04") and self.tell() == len(self.getvalue()):
            self.posts += posts("http://blog.example", [len(self.posts)])
            poll(self.store, FEED, rss(*self.posts))
        return super().write(data)


def test_a_backup_taken_while_feeds_are_polled_loses_no_post_and_no_page(store, tmp_path):
    file = PollingFile(store)
    backup.save(store, file)
    (tmp_path / "backup.zip").write_bytes(file.getvalue())
    backup.load(store, tmp_path / "backup.zip")
    assert [feed["url"] for feed in feeds.due(store)] == [FEED]
    to_fetch = poll(store, FEED, rss(*file.posts)).pages
    assert store.db.entries.count_documents({}) == len(to_fetch) == len(file.posts) > 20


def test_the_posts_that_an_earlier_release_left_out_of_its_backup_are_read_again(store, tmp_path):
    feed = rss(*posts("http://blog.example", [1, 2]))
    poll(store, FEED, feed)
    store.db.entries.delete_one({})
    backup.save(store, saved := io.BytesIO())
    with zipfile.ZipFile(saved) as new, zipfile.ZipFile(tmp_path / "old.zip", "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b'"started_at": {', b'"unknown": {'))
    backup.load(store, tmp_path / "old.zip")
    assert poll(store, FEED, feed).counts["entries/new"] == 1

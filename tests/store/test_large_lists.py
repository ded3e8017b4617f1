"""Lists that would not fit into one of MongoDB's commands, which hold 16 MB."""

from kuhcrawl.moderation import sites
from kuhcrawl.search.index import indexer
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import changes, pages
from kuhcrawl.store import sites as stored_sites
from kuhcrawl.store.tasks import Tasks
from kuhcrawl.visit import Task
from tests.extract.page.making import html, prose, save

LONG_KEYS = [f"a.example/{number:02000}" for number in range(9000)]


def test_a_platform_with_very_many_blogs_is_blocked(store):
    blogs = [f"{number:0500}.blogspot.com" for number in range(35_000)] + ["zoo.blogspot.com"]
    store.db.sites.insert_many({"_id": name} for name in blogs)
    save(store, {"http://zoo.blogspot.com/": html(prose(1)), "http://a.example/": html(prose(1))})
    indexer.catch_up(store)

    sites.block(store, "blogspot.com")
    indexer.catch_up(store)

    assert [hit["site"] for hit in search(store, Query("orchard"))["hits"]] == ["a.example"]
    assert len(stored_sites.blocked(store, blogs)) == len(blogs)


def test_any_number_of_keys_can_be_asked_for(store):
    store.db.pages.insert_one({"_id": LONG_KEYS[-1], "url": f"http://{LONG_KEYS[-1]}"})
    changes.touch_keys(store, LONG_KEYS)
    assert [list(page) for page in pages.find(store, LONG_KEYS, ["dirty"]).values()] == [["_id", "dirty"]]

    tasks, wanted = Tasks(store, "run"), [Task(f"http://{key}", key=key) for key in LONG_KEYS]
    assert [tasks.add(wanted), tasks.add(wanted)] == [len(wanted), 0]
    assert tasks.sites("new") == {"a.example"}

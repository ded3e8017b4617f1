import pytest

from benchmarks import faults
from benchmarks.drills import promises
from benchmarks.drills.web import (
    HOSTILE,
)
from kuhcrawl.search.index import indexer
from tests.loopback import Hit


@pytest.mark.timeout(400)
@pytest.mark.slow
def test_nothing_is_lost_and_no_server_overrun_when_every_part_is_killed():
    figures, problems = faults.drill(seconds=6, seed=1)
    assert {promise: cases for promise, cases in problems.items() if cases} == {}
    assert all(figures[f"kills of {part}"] for part in ("mongo", "redis", "meili", "web", "feeds", "worker1"))
    assert figures["accepted pings"]
    assert figures["requests for hostile paths"] >= len(HOSTILE)


def test_the_drill_notices_a_stale_index_a_lost_page_and_a_hasty_request(store, web):
    page = {"_id": "a.example/", "url": "http://a.example/", "site": "a.example", "state": "live", "title": "Okapi"}
    store.db.pages.insert_one(page | {"format": "html"})
    indexer.rebuild(store)
    assert promises.index_differences(store) == []
    store.db.pages.update_one({}, {"$set": {"title": "Giraffe"}})
    assert "title" in promises.index_differences(store)[0]
    store.db.pages.update_one({}, {"$set": {"state": "gone"}})
    assert promises.index_differences(store) == ["a.example/ is on one side only"]
    assert promises.not_once(store.db.pages, [page["url"]]) == ["http://a.example/: 0 times"]
    web.hits += [Hit("a.example", "/", "127.0.0.1", "GET", None, b"", at, at + 0.1) for at in (1, 2, 2.2)]
    assert len(promises.breaches(web)) == 1

"""What lies on a host that stays away is kept, and asked for less and less often."""

from datetime import timedelta

from kuhcrawl.clock import now
from kuhcrawl.ingest import revisits
from kuhcrawl.policy import polling
from kuhcrawl.store import feeds
from kuhcrawl.visit import Task, Visit


def test_the_wait_for_a_page_doubles_with_each_outage_and_starts_over_after_an_answer(store):
    url, key, start = "http://a.example/2020/page", "a.example/2020/page", now()
    store.db.pages.insert_one({"_id": key, "url": url, "site": "a.example", "state": "live", "fetched_at": start})
    waits = []
    for day, status in enumerate([0, 0, 0, 0, 304, 0]):
        moment = start + timedelta(days=day)
        visit = Visit(Task(url, key=key), status, error=None if status else "connection", fetched_at=moment)
        revisits.record(store, [visit], moment)
        waits.append((store.db.pages.find_one()["next_visit"] - moment).days)
    assert waits == [1, 2, 4, 8, 14, 1]
    assert store.db.pages.find_one()["state"] == "live"


def test_a_feed_that_has_failed_for_a_week_leaves_the_daily_ping(store):
    moment = now()
    for failures in (15, 16, 18, 400):
        feed = {"_id": str(failures), "url": "http://a.example/feed", "state": "failing", "failures": failures}
        store.db.feeds.insert_one(feed | {"next_poll": polling.next_poll(feed, moment)})
    assert [(feed["next_poll"] - moment).days for feed in store.db.feeds.find()] == [1, 2, 8, 30]
    assert [feed["_id"] for feed in feeds.every(store)] == ["15"]

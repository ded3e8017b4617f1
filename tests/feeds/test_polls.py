from datetime import timedelta
from email.utils import format_datetime

import pytest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.feeds import discovery, entries, pings, polls, tracks
from kuhcrawl.model.extracted import FeedLink, Page
from kuhcrawl.moderation.explain import explain
from kuhcrawl.policy import polling
from kuhcrawl.search.index import indexer
from kuhcrawl.store import changes, feeds
from kuhcrawl.store import pings as stored_pings
from kuhcrawl.visit import Task, Visit
from tests.feeds.samples import feed, item, open_to_pings, poll, posts, rss, states, track

A, B = "http://a.example", "http://b.example"
FEED = f"{A}/feed"
STORY = "The council has decided to build a new bridge across the river, and work is to begin early next spring. " * 2


def titles(store):
    return sorted(entry["title"] for entry in store.db.entries.find({"state": "live"}))


def wait(store, url=FEED):
    return feed(store, url)["next_poll"] - now()


def announce(store, page, *links):
    return discovery.announce(store, [Visit(Task(page, key=urls.key(page)), page=Page(feeds=list(links)))])


def test_entries_are_inserted_updated_and_kept(store):
    first = poll(store, FEED, rss(item("/1", "One"), item("/2#more", "Two")))
    assert [url for url, _ in first.pages] == [f"{A}/1", f"{A}/2"]
    store.db.entries.update_many({}, {"$unset": {"dirty": 1}})
    second = poll(store, FEED, rss(item("/3", "Three"), item("/2#more", "Two, edited")))
    assert titles(store) == ["One", "Three", "Two, edited"]
    assert (second.counts["entries/new"], second.counts["entries/updated"]) == (1, 1)
    assert store.db.entries.count_documents({"dirty": {"$exists": True}}) == 2


def hurried(store):
    return {key for change in changes.urgent(store, 10) for key in change.keys}


def test_any_poll_hurries_the_posts_of_a_feed_whose_ping_waits(store):
    poll(store, FEED, rss())
    pings.accept(store, [FEED])
    poll(store, FEED, rss(item("/1")))
    poll(store, f"{B}/feed", rss(item("/2")))
    assert hurried(store) == {"a.example/1"}


@pytest.mark.parametrize("change", ["", " "])
def test_a_ping_hurries_the_posts_that_a_poll_has_read_just_before(store, change):
    poll(store, FEED, rss(item("/1")))
    assert not hurried(store)
    pings.accept(store, [FEED])
    poll(store, FEED, rss(item("/1")) + change)
    assert hurried(store) == {"a.example/1"}


def test_one_guid_for_ten_items(store):
    def body(numbers):
        return rss(*(item(f"/{n}", f"Post {n}", "Read more", more="<guid>same</guid>") for n in numbers))

    poll(store, FEED, body(range(10)))
    poll(store, FEED, body(range(10)) + " ")
    assert store.db.entries.count_documents({}) == 10
    poll(store, FEED, body(range(1, 11)))
    assert store.db.entries.count_documents({}) == 11


def test_a_corrected_headline_stays_one_entry(store):
    poll(store, FEED, rss(item("/brigde", "Brigde", STORY, more="<guid>1</guid>"), item("/other", "Other")))
    outcome = poll(store, FEED, rss(item("/bridge", "Bridge", STORY, more="<guid>2</guid>"), item("/other", "Other")))
    assert titles(store) == ["Bridge", "Other"]
    entry = store.db.entries.find_one({"title": "Bridge"})
    assert (entry["url"], entry["former_keys"]) == (f"{A}/bridge", ["a.example/brigde"])
    assert [url for url, _ in outcome.pages] == [f"{A}/bridge"]


def test_parts_of_a_page_do_not_merge_with_it(store):
    poll(store, FEED, rss(item("/post", "Post"), item("/log#v1", "v1"), item("/log#v2", "v2"), item("", "No link")))
    comments = poll(store, f"{A}/comments/feed", rss(item("/post#comment-7", "By Bo"), item("/post", "By Al")))
    assert titles(store) == ["By Al", "By Bo", "No link", "Post", "v1", "v2"]
    assert store.db.entries.find_one({"key": "a.example/post#comment-7"})["category"] == "comments"
    assert not comments.pages


@pytest.mark.parametrize("order", [list, reversed])
def test_a_feed_cannot_speak_for_another_site(store, order):
    for url, title in order([(FEED, "Ours"), (f"{B}/feed", "Theirs")]):
        poll(store, url, rss(item(f"{A}/1", title)))
    poll(store, f"{B}/feed", rss(item(f"{A}/1", "Edited", STORY), item(f"{A}/2", "Unknown")))
    places = {entry["title"]: (entry["site"], entry.get("link")) for entry in store.db.entries.find()}
    assert places["Ours"] == ("a.example", None)
    assert (places["Edited"], places["Unknown"]) == (("b.example", f"{A}/1"), ("b.example", f"{A}/2"))


def test_an_article_under_two_urls_appears_once(store):
    poll(store, FEED, rss(item("/1", "Bridge", STORY)))
    poll(store, f"{A}/local/feed", rss(item("/local/1", "Bridge", STORY)))
    [entry] = store.db.entries.find({"state": "live"})
    assert entry["feeds"] == [FEED, f"{A}/local/feed"]


def test_an_unchanged_body_is_not_parsed_again(store, monkeypatch):
    poll(store, FEED, rss(item("/1")))
    monkeypatch.delattr(polls, "read_feed")
    assert poll(store, FEED, rss(item("/1"))).counts == {"feeds/unchanged": 1}


def test_a_crash_loses_neither_entries_nor_their_pages(store, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(entries, "_pages_to_fetch", lambda *_: 1 / 0)
        poll(store, FEED, rss(item("/1")), headers={"etag": '"1"'})
    assert "etag" not in feed(store, FEED)
    for _ in range(2):  # The second time, the worker died after the poll was saved.
        outcome = poll(store, FEED, rss(item("/1")), headers={"etag": '"1"'}, name="first")
        assert [url for url, _ in outcome.pages] == [f"{A}/1"]
    assert feed(store, FEED)["etag"] == '"1"'


@pytest.mark.parametrize(
    "headers",
    [
        {"last-modified": format_datetime(now() + timedelta(days=400))},
        {"last-modified": "Thu, 01 Jan 1970 00:00:00 GMT", "etag": '""'},
        {"last-modified": format_datetime(now()), "etag": '"1"', "expires": "0"},
    ],
)
def test_validators_that_cannot_be_right_are_not_sent(store, headers):
    poll(store, FEED, rss(item("/1")), headers=headers)
    assert not (feed(store, FEED).get("etag") or feed(store, FEED).get("modified"))


def test_no_server_answers_304_for_ever(store):
    poll(store, FEED, rss(item("/1")), headers={"etag": '"1"'})
    for _ in range(polling.MAX_NOT_MODIFIED):
        assert polling.is_conditional(feed(store, FEED))
        poll(store, FEED, status=304)
    assert not polling.is_conditional(feed(store, FEED))
    for _ in range(2):
        poll(store, FEED, rss(item("/2"), item("/1")), headers={"etag": '"1"'})
        assert feed(store, FEED)["etag"] is None


def test_only_permanent_redirects_move_a_feed(store):
    poll(store, FEED, rss(item("/1")), moved_to=f"{A}/today", permanent=False)
    poll(store, FEED, "<html><head></head></html>", moved_to=f"{A}/")
    assert states(store) == {FEED: "not_a_feed"}
    poll(store, FEED, rss(item("/2"), item("/1")), moved_to=f"{A}/new")
    assert announce(store, f"{A}/", FeedLink(FEED)) == 0
    poll(store, f"{A}/rss", rss(item("/2"), item("/1")), moved_to=f"{A}/new")
    assert states(store) == {f"{A}/new": "live"}
    assert [entry["feeds"] for entry in store.db.entries.find()] == [[f"{A}/new"]] * 2


def test_failures_back_off_to_a_cap_and_recover(store):
    poll(store, FEED, rss(item("/1")))
    waits = [poll(store, FEED, status=503) and wait(store) for _ in range(12)]
    assert waits[0] < timedelta(minutes=6) < waits[1] < waits[2]
    assert timedelta(hours=23) < waits[-1] <= timedelta(days=1)
    assert (states(store), track(store, "a.example")) == ({FEED: "failing"}, "slow")
    poll(store, FEED, rss(item("/1")))
    assert (states(store), track(store, "a.example")) == ({FEED: "live"}, "realtime")
    poll(store, FEED, status=410)
    assert (states(store), titles(store)) == ({FEED: "gone"}, ["A post"])
    assert not [*feeds.due(store), *feeds.every(store)]


def test_what_is_not_a_feed_is_rarely_retried(store):
    for _ in range(3):
        poll(store, FEED, "<html><head></head></html>", headers={"content-type": "application/rss+xml"})
        assert wait(store) > timedelta(days=29)
    assert (states(store), track(store, "a.example")) == ({FEED: "not_a_feed"}, "slow")
    assert not list(feeds.every(store))


@pytest.mark.parametrize("order", [list, reversed])
def test_twins_category_feeds_and_aggregators_are_duplicates(store, order):
    bodies = {
        FEED: posts(A, range(100, 90, -1)),
        f"{A}/feed/atom": posts(A, range(100, 90, -1)),
        f"{A}/cats/feed": posts(A, [99, 95, 80, 70]),  # It reaches further back than the main feed.
        f"{A}/shop/feed": [*posts(A, [98]), *posts(f"{A}/shop", [97])],
        f"{B}/feed": posts(B, [100, 99]),
        "http://planet.example/feed": [*posts(A, [100, 99]), *posts(B, [100, 99])],
    }
    for url, items in order(bodies.items()):
        poll(store, url, rss(*items))
    assert {url for url, state in states(store).items() if state == "live"} == {FEED, f"{A}/shop/feed", f"{B}/feed"}
    assert len(states(store)) == 6
    assert wait(store, f"{A}/cats/feed") > timedelta(days=6)
    assert len(store.db.entries.find_one({"key": "a.example/99"})["feeds"]) == 4
    assert store.db.entries.count_documents({"state": "live"}) == 15


def test_a_main_feed_does_not_yield_to_a_category_that_was_polled_first(store):
    for url in (FEED, f"{A}/cats/feed"):
        poll(store, url, rss(*posts(A, [99, 98, 97])))
    poll(store, f"{A}/cats/feed", rss(*posts(A, [100, 99, 98])))
    assert states(store)[FEED] == "live"
    poll(store, FEED, rss(*posts(A, [100, 99, 98])))
    assert states(store) == {FEED: "live", f"{A}/cats/feed": "duplicate"}


def test_a_duplicate_comes_back_when_it_differs_or_its_original_ends(store):
    for url in (FEED, f"{A}/feed/atom", f"{A}/cats/feed"):
        poll(store, url, rss(*posts(A, [99, 98])))
    poll(store, f"{A}/cats/feed", rss(*posts(f"{A}/cats", [100])))
    poll(store, FEED, status=410)
    assert states(store) == {FEED: "gone", f"{A}/feed/atom": "live", f"{A}/cats/feed": "live"}
    assert track(store, "a.example") == "realtime"


@pytest.mark.parametrize("form", ["/feed?r={}", "/feeds/{}.xml", "/rss-{}/"])
def test_a_feed_under_ever_new_urls_stays_one(store, form):
    for visit, token in enumerate(["8f3a9c21", "07be44d0", "c1d2e3f4", "9a8b7c6d"]):
        announce(store, f"{A}/", FeedLink(A + form.format(token), "News"))
        for due in list(feeds.due(store)):
            poll(store, due["url"], rss(*posts(A, range(90 + visit, 85 + visit, -1))))
        assert list(states(store).values()) == ["live"]
    assert all(len(entry["feeds"]) <= 1 for entry in store.db.entries.find())


def test_sections_told_apart_by_a_parameter_are_not_merged(store):
    poll(store, f"{FEED}?section=1", rss(*posts(A, [99, 98, 97, 96])))
    poll(store, f"{FEED}?section=2", rss(*posts(A, [99, 98, 96])))
    assert states(store) == {f"{FEED}?section=1": "live", f"{FEED}?section=2": "duplicate"}


def test_history_sets_the_interval_and_the_track(store):
    assert announce(store, f"{A}/", FeedLink(FEED), FeedLink(f"{A}/comments/feed")) == 2
    assert (feed(store, FEED)["found_on"], track(store, "a.example")) == ([f"{A}/"], "realtime")
    poll(store, f"{B}/feed", rss(*posts(B, range(100, 90, -1))))
    assert wait(store, f"{B}/feed") < timedelta(minutes=20)
    old = posts(A, [90, 89], every_hours=240)
    for _ in range(polling.TRIAL_POLLS + 1):
        assert track(store, "a.example") == "realtime"
        poll(store, FEED, rss(*old))
    assert track(store, "a.example") == "slow"
    assert wait(store) > timedelta(days=1)
    poll(store, FEED, rss(*posts(A, [100]), *old))
    assert track(store, "a.example") == "realtime"
    assert wait(store) <= timedelta(hours=6)


def test_a_ping_alone_does_not_keep_a_site_on_realtime(store):
    pings.accept(open_to_pings(store), [f"{A}/"])
    tracks.reassign(store, ["a.example"])
    assert track(store, "a.example") == "realtime"
    store.db.sites.update_many({}, {"$set": {"pinged_until": now()}})
    store.db.sites.update_one({"_id": "a.example"}, {"$set": {"pages": 1}})
    tracks.expire_pings(store)
    assert track(store, "a.example") == "slow"


def test_a_ping_during_a_fetch_gets_its_own_fetch(store):
    for _ in range(5):
        pings.accept(open_to_pings(store), [f"{A}/"])
    [ping] = pings.offer(store, 10)
    pings.accept(open_to_pings(store), [f"{A}/"])
    pings.served(store, ping, fruitful=True)
    [again] = stored_pings.waiting(store)
    pings.failed(store, again)
    [retried] = stored_pings.waiting(store)
    assert not pings.offer(store, 10)
    pings.served(store, retried, fruitful=True)
    assert not list(stored_pings.waiting(store))


def test_due_feeds_are_planned_in_batches_without_a_gap(store):
    discovery.add(store, [FeedLink(f"{A}/{n}.rss") for n in range(25)])
    planned, last = [], None
    while batch := list(feeds.due(store, last, 10)):
        planned, last = [*planned, *(found["url"] for found in batch)], batch[-1]
    assert sorted(planned) == sorted(states(store))


def test_episodes_that_share_a_link_are_entries_of_their_own(store):
    def episode(title, guid, hours_ago=0):
        more = f'<guid isPermaLink="false">{guid}</guid><enclosure url="/{title}.mp3"/>'
        return item(f"{A}/radio/", title, hours_ago=hours_ago, more=more)

    poll(store, FEED, rss(episode("Goats", 1, 9)))
    poll(store, FEED, rss(episode("Gese", 2, 5), episode("Goats", 1, 9)))
    twice = [item(f"{A}/a", "Twice")] * 2
    poll(store, FEED, rss(episode("Bees", 1), episode("Geese", 2, 5), episode("Goats", 1, 9), *twice))
    assert titles(store) == ["Bees", "Geese", "Goats", "Twice"]
    indexer.catch_up(store)
    bees = store.db.entries.find_one({"title": "Bees"})["url"]
    assert [finding.code for finding in explain(store, bees)] == ["in_results", "part", "uncovered", "entry"]

    for title, hours_ago in (("Owls", 2), ("Bats", 1)):  # This feed holds only its latest episode.
        poll(store, f"{A}/latest", rss(episode(title, title, hours_ago), head=f"<link>{A}/radio/</link>"))
    assert {"Owls", "Bats", "Goats"} < set(titles(store))


def test_a_feed_that_robots_txt_forbids_rests(store):
    poll(store, FEED, status=0, error="robots")
    assert (states(store), track(store, "a.example")) == ({FEED: "forbidden"}, "slow")
    assert wait(store) > timedelta(days=29) and not list(feeds.every(store))
    poll(store, FEED, rss(*posts(A, [100])))
    assert states(store) == {FEED: "live"}
    poll(store, FEED, status=0, error="robots")
    assert timedelta(days=1) < wait(store) <= timedelta(days=2)


@pytest.mark.parametrize(
    "header",
    [
        "</hub>; rel=hub, </self>; rel='self'",
        '</self>; type="a/b"; REL="self alternate", </hub>; title="a, <b>; rel=self"; rel="hub", </other>; rel=hub',
        '</a;b,c>; rel="hubcap",</hub> ; crossorigin ; rel = "hub",</self>;rel=self',
    ],
)
def test_a_link_header_names_the_hub_in_any_order_of_its_parameters(store, header):
    poll(store, FEED, rss(), headers={"link": header})
    assert (feed(store, FEED)["hub"], feed(store, FEED)["topic"]) == (f"{A}/hub", f"{A}/self")

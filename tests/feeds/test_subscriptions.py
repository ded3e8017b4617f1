import json
from dataclasses import replace

import pytest

from kuhcrawl import urls
from kuhcrawl.extract.feed import entry, read_feed
from kuhcrawl.extract.feed.opml import read_opml
from kuhcrawl.extract.page import read_page
from kuhcrawl.feeds import discovery, pings
from kuhcrawl.model.extracted import FeedLink, Page
from kuhcrawl.moderation import coverages, subscriptions
from kuhcrawl.search.index import indexer
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import feeds
from kuhcrawl.visit import Task, Visit
from tests.feeds.samples import item, poll, posts, rss, states, track

A, B = "http://a.example", "http://b.example"
OPML = f"""<opml><body><outline text="News"><outline title="Tech &amp; Co"><outline xmlUrl="{A}/feed"/></outline>
  <outline xmlUrl="{B}/feed"/></outline><outline text="Daily"><outline xmlUrl="{B}/feed"/></outline>
  <outline xmlUrl="http://c.example/feed"/></body></opml>"""


def announce(store, page, feed):
    discovery.announce(store, [Visit(Task(page, key=urls.key(page)), page=Page(feeds=[FeedLink(feed)]))])


def polled(store):
    return {feed["url"] for feed in (*feeds.due(store), *feeds.every(store))}


def in_collection(store, name):
    indexer.catch_up(store)
    return sorted(hit["url"] for hit in search(store, Query(collection=name))["hits"])


def test_folders_become_collections_of_old_and_new_posts_and_come_back(store, cli):
    poll(store, f"{A}/feed", rss(*posts(A, [1])))
    indexer.catch_up(store)
    cli("feeds", "import", "-", input=OPML)
    poll(store, f"{B}/feed", rss(*posts(B, [2])))
    assert in_collection(store, "News") == [f"{A}/1", f"{B}/2"]
    assert (in_collection(store, "Tech & Co"), in_collection(store, "Daily")) == ([f"{A}/1"], [f"{B}/2"])
    before, after = (read_opml(text.encode())[0] for text in (OPML, cli("feeds", "export").stdout))
    assert {link.url: set(link.folders) for link in after} == {link.url: set(link.folders) for link in before}
    [row] = json.loads(cli("feeds", "list", "tech", "--json").stdout)
    assert (row["state"], row["collections"], bool(row["last_post"])) == ("live", ["News", "Tech & Co"], True)
    cli("feeds", "remove", "b.example/feed")
    assert in_collection(store, "News") == [f"{A}/1"]
    assert B not in cli("feeds", "list").stdout + cli("feeds", "export").stdout
    assert "not among the feeds" in cli("feeds", "remove", "b.example/feed", check=False).stderr


def test_a_feed_that_is_added_by_its_blogs_address_stays_in_its_collections(store):
    subscriptions.add(store, f"{A}/feed", "News")
    subscriptions.add(store, f"{A}/", "Daily")
    discovery.pass_on(store, "a.example/", [FeedLink(f"{A}/feed")])
    assert feeds.get(store, "a.example/feed")["folders"] == [["News"], ["Daily"]]
    assert subscriptions.add(store, f"{A}/feed", "Daily").action == "unchanged"


def test_only_the_operator_brings_back_a_removed_feed(store):
    poll(store, f"{A}/feed", rss(*posts(A, [100])))
    subscriptions.remove(store, f"{A}/feed")
    announce(store, f"{A}/", f"{A}/feed")
    assert [each.verdict for each in pings.accept(store, [f"{A}/feed"])] == ["refused"]
    assert (polled(store), track(store, "a.example")) == (set(), "slow")
    assert discovery.add(store, [FeedLink(f"{A}/feed")]) == 1
    assert (polled(store), track(store, "a.example")) == ({f"{A}/feed"}, "realtime")


@pytest.mark.parametrize("reason", ["discovery", "open_pings", "coverage", "another page"])
def test_a_feed_that_only_an_entrys_page_announces_waits_for_a_reason(store, reason):
    poll(store, f"{A}/feed", rss(item(f"{B}/post")))
    announce(store, f"{B}/post", f"{B}/feed")
    discovery.follow_recorded(store)
    assert (states(store)[f"{B}/feed"], polled(store)) == ("recorded", {f"{A}/feed"})
    if reason == "coverage":
        coverages.add(store, [B], {})
        announce(store, f"{B}/post", f"{B}/feed")
    elif reason == "another page":
        announce(store, f"{B}/", f"{B}/feed")
    else:
        discovery.follow_recorded(replace(store, config=replace(store.config, **{reason: True})))
    assert f"{B}/feed" in polled(store)


@pytest.mark.parametrize(
    ("items", "read"),
    [
        (posts(A, range(10)), [6, 7, 8, 9]),
        (posts(A, range(9, -1, -1)), [9, 8, 7, 6]),
        ([item(f"{A}/{n}") for n in range(10)], [0, 1, 8, 9]),
    ],
)
def test_a_long_feed_brings_its_newest_items(monkeypatch, items, read):
    monkeypatch.setattr(entry, "MAX_ENTRIES", 4)
    assert [found.url for found in read_feed(rss(*items).encode(), A).entries] == [f"{A}/{n}" for n in read]


def test_the_links_of_a_posts_own_text_are_read():
    text = f'<p>We have read <a href="{B}/study#top">a long study</a> on bees. {"It is worth the time. " * 12}</p>'
    paid = f'<a rel="nofollow" href="{B}/shop">Buy</a>'
    [found] = read_feed(rss(item(f"{A}/1", text=f"<![CDATA[{text}{paid}]]>")).encode(), A).entries
    blogroll = f'<ul><li><a href="{B}/">bees</a></li></ul>'
    page = read_page(f"<nav>{blogroll}</nav><article><h1>Bees</h1>{text}</article>".encode(), f"{A}/1")
    assert found.links == page.cited == [f"{B}/study"]

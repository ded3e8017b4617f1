import pytest

from kuhcrawl.policy.feed_secrets import may_hold_secret
from kuhcrawl.store import feeds
from tests.feeds.samples import item, poll, rss

SECRET = "a9F3kq0Zr7Lm2Xw8"


@pytest.mark.parametrize("path", ["/feed", "/?feed=rss2", "/blog/de/index.xml", "/feeds/posts/default?alt=rss"])
def test_a_usual_address_holds_no_secret(path):
    assert not may_hold_secret(f"https://example.org{path}")


@pytest.mark.parametrize("path", ["/feed?key=a", "/s3cr3t/feed", "/u/opensesame.xml", "/rss?u=81726354", "/aBcDeF/rss"])
def test_any_other_address_may(path):
    assert may_hold_secret(f"https://example.org{path}")


@pytest.mark.parametrize("url", [f"http://club.example/feed?token={SECRET}", f"http://club.example/{SECRET}/feed.xml"])
def test_neither_the_entries_nor_the_directory_give_the_secret_away(store, url):
    episode = f'<enclosure url="http://files.example/1.mp3?t={SECRET}" type="audio/mpeg"/>'
    items = [item("", "Note"), item("", "Episode", more=episode), item("http://club.example/post")]
    poll(store, url, rss(*items, head=f"<link>{url}</link>"))
    shown = [entry["url"].partition("#")[0] for entry in store.db.entries.find()]
    assert shown == ["http://club.example/", "http://club.example/", "http://club.example/post"]
    assert list(feeds.directory(store, feeds.FeedSelection())) == []

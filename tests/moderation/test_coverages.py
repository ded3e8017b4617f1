"""What stopping and removing a site take along, and what is said of an address that gives one page."""

from kuhcrawl.feeds import discovery
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.moderation import coverages, removal, sites
from kuhcrawl.store import feeds
from tests.loopback import html
from tests.web.conftest import add_pages


def test_the_feeds_of_a_stopped_site_rest_until_it_goes_on(store):
    def due():
        return {feed["url"] for feed in feeds.due(store)}

    added, announced, other = "http://blog.example/feed", "http://zoo.example/news", "http://zoo.example/subscribed"
    names = coverages.add(store, [added, "zoo.example"], {}).scopes
    add_pages(store, {"http://zoo.example/": html("Zoo")})
    discovery.add(store, [FeedLink(added), FeedLink(other)])
    feeds.insert(store, [discovery.new_feed(FeedLink(announced)) | {"found_on": ["http://zoo.example/"]}])
    for name in names:
        coverages.stop(store, name)
    assert due() == {other}
    coverages.refresh(store, names[0])
    assert due() == {added, other}
    coverages.add(store, ["zoo.example"], {})
    assert due() == {added, announced, other}


def test_removing_a_site_takes_back_only_the_render_rule_that_adding_made(store):
    sites.change(store, "b.example", {"render": True})
    for name in coverages.add(store, ["a.example", "b.example"], {}, render=True).scopes:
        assert sites.describe(store, name)["render"]
        removal.carry_out(store, removal.prepare(store, name))
    assert [sites.describe(store, name)["render"] for name in ("a.example", "b.example")] == [None, True]

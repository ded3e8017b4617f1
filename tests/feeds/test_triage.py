from dataclasses import replace

import pytest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import Refused
from kuhcrawl.feeds import pings
from kuhcrawl.feeds.triage import entry_pages, triage
from kuhcrawl.frontier.logins import Logins
from kuhcrawl.policy import coverage
from kuhcrawl.store import coverages, hosts, sites, sources
from kuhcrawl.store import pings as stored_pings
from tests.feeds.samples import poll, rss

# The verdict by default, and with open pings.
VERDICTS = {
    "uni.example/~anna/new": ("page", "page"),
    "uni.example/~anna/drafts/1": ("refused", "refused"),
    "uni.example/~bob/": ("unknown", "page"),
    "blog.example/feed": ("feed", "feed"),
    "blog.example/": ("unknown", "page"),
    "partner.example/new": ("page", "page"),
    "partner.example/shop/1": ("refused", "refused"),
    "approved.example/": ("page", "page"),
    "intranet.example/stored": ("page", "page"),
    "intranet.example/admin/accounts": ("refused", "refused"),
    "stranger.example/feed": ("unknown", "page"),
}


@pytest.fixture
def engine(store):
    scope = urls.Scope.parse("uni.example/~anna/")
    covered = coverage.new(scope, now()) | {"exclude": ["/drafts/"], "next_round": now()}
    coverages.save(store, {scope.name: {"every_seconds": None}}, {scope.name: covered})
    poll(store, "http://blog.example/feed", rss())
    sources.create(store, "Partner")
    sources.update(store, "Partner", {"sites": ["partner.example"]})
    for name in ("approved.example", "intranet.example", scope.name):
        sites.set_rules(store, name, {"approved": True})
    hosts.set_login(store, "https://intranet.example", {"X-Key": "s3cr3t"})
    store.db.pages.insert_one({"_id": "intranet.example/stored", "url": "https://intranet.example/stored"})
    return replace(store, config=replace(store.config, exclude=("/shop/",)))


@pytest.mark.parametrize("open_pings", [False, True])
def test_an_announcement_is_served_only_for_what_the_engine_has(engine, open_pings):
    store = replace(engine, config=replace(engine.config, open_pings=open_pings))
    judged = triage(store, [f"http://{key}" for key in VERDICTS])
    assert {urls.key(each.url): each.verdict for each in judged} == {
        key: both[open_pings] for key, both in VERDICTS.items()
    }


def test_an_unknown_site_waits_for_an_editor_until_it_is_dismissed(engine, monkeypatch):
    pings.accept(engine, ["http://blog.example/", "http://stranger.example/"])
    assert [ping["url"] for ping in stored_pings.waiting(engine)] == ["http://blog.example/feed"]
    assert stored_pings.move_submissions(engine, ["stranger.example"], "waiting", "dismissed")
    pings.accept(engine, ["http://stranger.example/"])
    assert stored_pings.count_submissions(engine) == 0
    monkeypatch.setattr(pings, "MAX_SUGGESTIONS", 0)
    with pytest.raises(Refused, match="waiting for an editor"):
        pings.accept(engine, ["http://other.example/"])


def test_a_feed_gets_neither_past_a_coverage_nor_to_the_login_of_another_site(engine):
    named = {
        "http://uni.example/~anna/drafts/1": "http://uni.example/~anna/feed",
        "http://intranet.example/admin/accounts": "http://blog.example/feed",
        "https://intranet.example/news": "https://intranet.example/feed",
    }
    assert entry_pages(engine, Logins(engine), named) == ["https://intranet.example/news"]

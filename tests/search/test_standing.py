"""Who speaks for a page, what shares its fate, and which copy of a text is shown."""

import pytest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.feeds import discovery, entries
from kuhcrawl.moderation import children, explain, pins, results, sites, spam
from kuhcrawl.policy import coverage
from kuhcrawl.policy.originals import best_first
from kuhcrawl.search.filters import meets
from kuhcrawl.search.index import indexer
from tests.extract.page.making import html, prose
from tests.feeds.samples import item, poll, rss

pytestmark = pytest.mark.only_meilisearch  # `tests/web/site/test_doors.py` runs on both engines.

ZOO, BLOG = "http://zoo.example", "http://links.example"
ADULT = '<meta name="rating" content="adult">'


def page(word, head="", more=""):
    return html([f"All about the {word}. {more}", *prose(word)], title=f"The {word}", head=head)


def found(engine, q, **options):
    answer = engine.search(q, spellcheck=False, **options)
    assert answer["total"] == len(answer["hits"])
    return sorted(hit["url"] for hit in answer["hits"])


def hide(store, typed):
    results.hide(store, results.target(store, typed))


@pytest.mark.parametrize("home", [BLOG, ZOO])
def test_a_strangers_feed_changes_nothing_on_another_site(store, engine, run_on, home):
    run = run_on(0)
    blogroll = page("lion", more=f'<a href="{BLOG}/feed">RSS</a>')
    discovery.announce(store, run.write(run.visit(f"{ZOO}/lion", blogroll)))
    before = engine.search("lion")["hits"]
    forged = "<author>Mallory</author><category>Casino</category>"
    items = [item(f"{ZOO}/{path}", "Jackpot", f"Jackpot {path} " * 300, more=forged) for path in ("lion", "none")]
    head = f'<link>{home}/</link><rating xmlns="http://search.yahoo.com/mrss/">adult</rating>'
    poll(store, f"{BLOG}/feed", rss(*items, item("", "Jackpot"), head=head))

    assert engine.configured(child_safe=True).search("lion", site="zoo.example")["hits"] == before
    assert [urls.site(url) for url in found(engine, "jackpot")] == ["links.example"] * (3 if home == BLOG else 1)
    hide(store, "links.example")
    assert found(engine, "jackpot") == []


def test_a_feed_service_speaks_for_the_site_that_declares_it(store, engine, run_on):
    feed = "http://burner.example/zoo"
    body = rss(item(f"{ZOO}/okapi", "A young okapi"), head=f"<link>{ZOO}/</link>")
    assert [url for url, _ in poll(store, feed, body).pages] == [f"{ZOO}/okapi"]
    assert found(engine, "okapi") == []

    run, declaration = run_on(0), f'<link rel="alternate" type="application/rss+xml" href="{feed}">'
    discovery.announce(store, run.write(run.visit(f"{ZOO}/", page("zoo", declaration))))
    assert found(engine, "okapi") == [f"{ZOO}/okapi"]
    poll(store, feed, body.replace("young", "tiny"))
    assert found(engine, "okapi") == found(engine, "tiny") == [f"{ZOO}/okapi"]


def test_a_redirect_does_not_let_a_feed_speak_for_another_site(store, engine, run_on):
    poll(store, f"{BLOG}/feed", rss(item(f"{BLOG}/go", "Jackpot")))
    run = run_on(0)
    arrival = run.visit(f"{ZOO}/lion", page("lion"), origin=f"{BLOG}/go")
    arrival.task.permanent = True
    entries.follow_redirects(store, run.write(arrival))
    assert found(engine, "jackpot") == [f"{BLOG}/go"]


@pytest.mark.parametrize("link", ["/post/#comment-1", "/post/comment-page-2/#comment-1"])
def test_comments_and_link_texts_share_the_fate_of_their_page(store, engine, run_on, link):
    post = page("post", more='<a href="/other">Quokka</a> <a href="http://far.example/">Quokka</a>')
    others = {f"{ZOO}/other": page("other"), "http://far.example/": page("far")}
    run_on(0).fetch({f"{ZOO}/post/": post} | others)
    poll(store, f"{ZOO}/comments/feed", rss(item(ZOO + link, "By Bo", "What a quokka")))
    for_children = engine.configured(child_safe=True)
    assert len(found(for_children, "quokka")) == 4

    run_on(1).fetch({f"{ZOO}/post/": post.replace("<head>", f"<head>{ADULT}")})
    assert found(for_children, "quokka") == []
    assert found(engine, "quokka") == [f"{ZOO}/post/", ZOO + link]
    run_on(2).fetch({f"{ZOO}/post/": post})
    assert len(found(for_children, "quokka")) == 4
    run_on(3).fetch({f"{ZOO}/post/": 410})
    assert found(engine, "quokka") == []


def test_a_longer_entry_does_not_free_a_page_that_is_held_for_its_words(store, engine, run_on):
    children.import_list(store, "gambling", "casino;100")
    run_on(0).fetch({f"{ZOO}/lion": page("lion", more="casino")})
    poll(store, f"{ZOO}/feed", rss(item("/lion", "The lion", " ".join(prose("long", 30)))))
    assert found(engine, "lion") == [f"{ZOO}/lion"]
    assert found(engine.configured(child_safe=True), "lion") == []


def test_an_entry_whose_page_has_always_answered_410_goes(store, engine, run_on):
    poll(store, f"{ZOO}/feed", rss(item("/lion", "The lion")))
    assert found(engine, "lion") == [f"{ZOO}/lion"]
    run_on(0).fetch({f"{ZOO}/lion": 410})
    assert found(engine, "lion") == []


def test_a_site_that_is_spam_does_not_come_back_through_its_feed(store, engine):
    poll(store, f"{ZOO}/feed", rss(item("/lion", "The lion")))
    assert found(engine, "lion") == [f"{ZOO}/lion"]
    spam.give(store, ZOO, True, whole_site=True)
    poll(store, f"{ZOO}/feed", rss(item("/lion", "The lion"), item("/cub", "A young lion")))
    assert found(engine, "lion") == []
    assert "spam_site" in [finding.code for finding in explain.explain(store, f"{ZOO}/cub")]
    spam.give(store, ZOO, None, whole_site=True)
    assert found(engine, "lion") == [f"{ZOO}/cub", f"{ZOO}/lion"]


def test_rules_and_pins_follow_a_page_that_moves_twice(store, engine, run_on):
    names = ("lion", "okapi", "tapir")
    run_on(0).fetch({f"{ZOO}/{name}": page(name) for name in names})
    indexer.catch_up(store)
    hide(store, f"{ZOO}/lion")
    results.edit(store, results.target(store, f"{ZOO}/okapi"), {"title": "Forest giraffe"})
    pins.pin(store, results.target(store, f"{ZOO}/tapir"), ["trunk"])
    for day, (old, new) in enumerate([("", "/new"), ("/new", "/newer")], 1):
        moves = {f"{ZOO}{old}/{name}": (301, f"{ZOO}{new}/{name}") for name in names}
        run_on(day).fetch(moves | {f"{ZOO}{new}/{name}": page(name) for name in names})
        assert found(engine, "lion") == []
        assert found(engine, "giraffe") == [f"{ZOO}{new}/okapi"]
        assert found(engine, "trunk") == [f"{ZOO}{new}/tapir"]
    results.unhide(store, results.target(store, f"{ZOO}/newer/lion"))
    pins.unpin(store, results.target(store, f"{ZOO}/newer/tapir"), [])
    assert (found(engine, "lion"), found(engine, "trunk")) == ([f"{ZOO}/newer/lion"], [])


def test_a_hidden_page_does_not_take_along_an_older_page_that_it_redirects_to(store, engine, run_on):
    run_on(0).fetch({f"{ZOO}/lion": page("lion")})
    run_on(1).fetch({f"{BLOG}/lion": page("lion")})
    hide(store, f"{BLOG}/lion")
    run_on(2).fetch({f"{BLOG}/lion": (301, f"{ZOO}/lion")})
    assert found(engine, "lion") == [f"{ZOO}/lion"]


@pytest.mark.parametrize("header", [{"x-robots-tag": "noindex"}, {"rating": "RTA-5042-1996-1400-1577-RTA"}])
def test_a_header_that_comes_with_a_304_counts(store, engine, run_on, header):
    run = run_on(0)
    run.write(run.visit(f"{ZOO}/lion", page("lion"), etag='"1"'))
    for_children = engine.configured(child_safe=True)
    assert found(for_children, "lion") == [f"{ZOO}/lion"]
    run = run_on(1)
    unchanged = run.visit(f"{ZOO}/lion", 304)
    unchanged.headers = header
    run.write(unchanged)
    assert found(for_children, "lion") == []
    assert store.db.pages.find_one()["etag"] is None


@pytest.mark.parametrize(
    "order",
    [
        ["/3.11/intro", "/3.10/intro", "/3.9/intro"],
        ["/stable/intro", "/latest/intro", "/v2/intro", "/dev/intro"],
        ["/2.2/en/bind.html", "/2.4/bind.html", "/2.4/de/bind.html"],
        ["/en-gb/intro", "/intro?lang=de"],
        ["/blog/", "/blog/page/2/"],
    ],
)
def test_the_best_copy_is_not_the_first_seen(order):
    seen = [{"_id": f"a.example{path}", "site": "a.example", "language": "en"} for path in reversed(order)]
    ranked = best_first([member | {"joined": number} for number, member in enumerate(seen)])
    assert [member["_id"].removeprefix("a.example") for member in ranked] == order


def test_each_search_shows_the_best_copy_that_it_may(store, engine, run_on):
    old, new, copy = f"{ZOO}/3.9/lion", f"{ZOO}/3.11/lion", "http://c.example/l"
    run_on(0).fetch({old: page("lion"), new: page("lion"), copy: page("lion"), f"{new}?print=1": page("lion")})
    assert found(engine, "lion") == found(engine, "lion", site="zoo.example") == [new]
    assert found(engine, "lion", site=f"{ZOO}/3.9") == found(engine, "lion site:zoo.example/3.9") == [old]
    assert found(engine, "lion site:zoo.example/3.9 site:zoo.example/3.11") == [new]
    assert found(engine, "lion -site:zoo.example/3.11") == [old]
    assert found(engine, "lion -site:zoo.example") == [copy]
    assert "All about the lion" in engine.search("lion", site="c.example")["hits"][0]["snippet"]
    assert [explain.explain(store, url)[0].code for url in (new, old)] == ["in_results", "copy_in_results"]

    sites.approve(store, "c.example")
    assert found(engine.configured(admission="approved"), "lion") == [copy]
    hide(store, f"{ZOO}/3.11/*")
    assert found(engine, "lion") == [old]
    run_on(1).fetch({old: page("tiger")})
    assert found(engine, "lion") == [copy, old]  # Its address still has the word.


def test_each_collection_finds_and_counts_its_own_copy(store, engine, run_on):
    for version in ("3.9", "3.11"):
        scope = urls.Scope.parse(f"{ZOO}/{version}/")
        covered = coverage.new(scope, now()) | {"seeds": [f"{ZOO}/{version}/"], "collection": f"Zoo {version}"}
        store.db.coverages.insert_one(covered)
        run_on(0).fetch({f"{ZOO}/{version}/lion": page("lion")})
    answer = engine.search("lion")
    assert (answer["total"], answer["facets"]["collection"]) == (1, {"Zoo 3.9": 1, "Zoo 3.11": 1})
    assert found(engine, "lion", collection="zoo 3.9") == [f"{ZOO}/3.9/lion"]
    assert found(engine, "lion", collection="Zoo 3.9", site="zoo.example") == [f"{ZOO}/3.9/lion"]
    assert engine.search("lion", site="zoo.example")["facets"]["collection"] == {"Zoo 3.9": 1, "Zoo 3.11": 1}
    assert engine.search("lion", site=f"{ZOO}/3.9/lion")["facets"]["collection"] == {"Zoo 3.9": 1}
    assert engine.search("lion site:zoo.example/3.11")["facets"]["collection"] == {"Zoo 3.11": 1}


@pytest.mark.parametrize(
    ("site", "scope", "is_met"),
    [
        ("de", "zoo.de", True),
        ("zoo.example", "www.zoo.example", True),
        ("zoo.example", "kids.zoo.example/lions/", True),
        ("kids.zoo.example", "zoo.example", True),
        ("zoo.example/lions", "www.zoo.example", True),
        ("zoo.example/lions/cubs.html", "zoo.example/lions/", True),
        ("kids.zoo.example", "www.zoo.example", False),
        ("zoo.example/tigers", "zoo.example/lions/", False),
        ("no address", "zoo.example", False),
    ],
)
def test_a_site_filter_meets_the_scopes_inside_and_around_it(site, scope, is_met):
    assert meets(site, urls.Scope(scope)) == is_met


def test_a_filter_by_age_or_category_finds_the_best_copy_that_passes_it(store, engine, run_on):
    teens, tweens, anyone = f"{ZOO}/lion", f"{ZOO}/a/lion", f"{ZOO}/kids/lion"
    rated = {teens: '<meta name="rating" content="16+">', tweens: '<meta name="rating" content="FSK 12">', anyone: ""}
    run_on(0).fetch({url: page("lion", head) for url, head in rated.items()})
    poll(store, f"{ZOO}/feed", rss(item("/kids/lion", "The lion")))
    assert [found(engine, "lion", age=age) for age in (None, 16, 14, 8)] == [[teens], [teens], [tweens], [anyone]]
    category = store.db.entries.find_one()["category"]
    assert found(engine, "lion", category=category) == found(engine, "lion", category=category, age=8) == [anyone]
    assert found(engine, "lion", format="html") == [teens]


def test_a_filter_by_date_or_topic_finds_the_best_copy_that_passes_it(engine, run_on):
    def head(day, topic):
        return f'<meta property="article:published_time" content="{day}"><meta name="keywords" content="{topic}">'

    best, later, earlier = f"{ZOO}/lion", f"{ZOO}/a/lion", f"{ZOO}/kids/lion"
    heads = {
        best: head("2020-05-01", "Cats"),
        later: head("2022-05-01", "Africa"),
        earlier: head("2018-05-01", "Africa"),
    }
    run_on(0).fetch({url: page("lion", head) for url, head in heads.items()})
    periods = {("2019", None): best, ("2021", None): later, (None, "2019"): earlier, ("2018", "2022"): best}
    for (since, until), url in periods.items():
        assert found(engine, "lion", since=since, until=until) == [url]
    assert found(engine, "lion", since="2021", until="2021") == []
    assert [found(engine, "lion", topic=topic) for topic in ("cats", "africa")] == [[best], [later]]


def test_a_pinned_copy_takes_the_place_of_the_best_one(store, engine, run_on):
    old, new = f"{ZOO}/3.9/lion", f"{ZOO}/3.11/lion"
    run_on(0).fetch({old: page("lion")})
    pins.pin(store, results.target(store, old), ["lion"])
    run_on(1).fetch({new: page("lion")})
    assert found(engine, "lion") == [old]
    assert found(engine, "lion", site=f"{ZOO}/3.11") == [new]


def test_hiding_a_feed_that_had_a_post_first_shows_the_other(store, engine):
    for site in (BLOG, ZOO):
        poll(store, f"{site}/feed", rss(item("/lion", "The lion", " ".join(prose("lion")))))
    assert found(engine, "lion") == [f"{BLOG}/lion"]
    hide(store, "links.example")
    assert found(engine, "lion") == [f"{ZOO}/lion"]

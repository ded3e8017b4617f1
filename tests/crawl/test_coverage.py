"""`site add`, `list` and `remove`, and the rounds that keep a coverage complete."""

import json
from datetime import timedelta

import pytest

from kuhcrawl.clock import now
from kuhcrawl.moderation.explain import explain
from kuhcrawl.search.query import Query, search
from tests.crawl.sites import flat, page, states
from tests.loopback import Reply, redirect


def listed(cli):
    return {site["scope"]: site for site in json.loads(cli("site", "list", "--json").stdout)}


def live(store):
    return {path for path, state in states(store).items() if state == "live"}


def rss(*addresses):
    items = "".join(f"<item><title>Post {url[-4:]}</title><link>{url}</link></item>" for url in addresses)
    return f"<rss><channel><title>News</title>{items}</channel></rss>"


def a_day_later(store):
    for collection, fields in (("coverages", ["next_round"]), ("pages", ["next_visit"]), ("links", ["visited_at"])):
        for field in fields:
            earlier = {"$set": {field: {"$subtract": [f"${field}", 86_400_000]}}}
            store.db[collection].update_many({field: {"$type": "date"}}, [earlier])


def test_a_folder_is_crawled_through_links_sitemaps_and_feeds_and_removed_again(web, cli, crawl, store):
    site = web.site("handbook.acme.example", {"*": lambda hit: page(hit.path)})
    feed = '<link rel="alternate" type="application/rss+xml" href="/news.xml">'
    site["/v2/"] = page("Walrus", ["/", "/v1/", "/v2/linked", "/v2/away", "/v2/drafts/a"], feed)
    site["/v2/away"], site["/robots.txt"] = redirect("/v3/"), f"Sitemap: {site.url('/map.txt')}"
    site["/map.txt"] = f"{site.url('/v2/listed')}\n{site.url('/v1/listed')}"
    site["/news.xml"] = rss(site.url("/v2/fed"), site.url("/blog/fed"), site.url("/v2/drafts/b"))

    added = cli("site", "add", site.url("/v2/"), "--collection", "Acme 2", "--exclude", "/drafts/")
    crawl("feeds")

    assert "this folder and all below it" in added.stderr
    assert states(store).keys() == {"v2/", "v2/linked", "v2/listed", "v2/fed"}
    assert {path for path in site.fetched if not path.startswith("/v2/")} == {"/map.txt", "/news.xml"}
    assert search(store, Query(site="acme.example"))["total"] == 4
    assert "handbook.acme.example/v2/" in " ".join(each.sentence for each in explain(store, site.url("/v2/fed")))
    assert "No coverage reaches it" in " ".join(each.sentence for each in explain(store, site.url("/v1/")))

    assert "Nothing was removed" in cli("site", "remove", site.url("/v2/"), check=False).stderr
    cli("site", "remove", site.url("/v2/"), input="y\n")
    left = [
        store.db[name].count_documents({}) for name in ("coverages", "pages", "bodies", "marks", "feeds", "entries")
    ]
    assert (left, search(store, Query(site="acme.example"))["total"]) == ([0] * 6, 0)
    assert store.db.sites.count_documents({"approved": True}) == 0


def test_a_round_finds_all_that_is_new_and_follows_what_has_moved_or_gone(web, cli, crawl, store):
    site = web.site("a.example", flat("a", 9))
    site["/"] = page("a", [*(f"/p{n}" for n in range(1, 9)), "/shaky"])
    site["/shaky"] = Reply(status=403)
    cli("site", "add", site.url())
    store.db.sites.update_one({"_id": "a.example"}, {"$set": {"track": "realtime"}})
    many = {f"/new{n}": page(f"new{n}") for n in range(101)}
    site.update(many | {"/p1": page("edited", ["/one", *many]), "/one": page("one", ["/two"]), "/two": page("two")})
    site.update({"/moved": site["/p2"], "/p2": redirect("/moved"), "/shaky": page("shaky")})
    site.update({"/p3": redirect("/", 302), "/p4": redirect("/404.html", 302)})

    a_day_later(store)
    crawl("recrawl")
    assert live(store) >= {"moved", "one", "two", "shaky", "new100"}
    assert listed(cli)["a.example"]["last_result"] == {"added": 105, "changed": 1, "removed": 1}
    a_day_later(store)
    crawl("recrawl")
    assert {path for path, state in states(store).items() if state == "gone"} == {"p2", "p3", "p4"}


def test_a_threshold_bounds_the_stored_pages_of_each_coverage_and_says_so(web, cli, crawl, store):
    site = web.site("a.example", {"*": lambda hit: Reply(status=404) if "dead" in hit.path else page(hit.path)})
    for folder in "ab":
        site[f"/{folder}/"] = page(folder, [*(f"dead{n}" for n in range(3)), *(f"page{n}" for n in range(6))])

    told = cli("site", "add", site.url("/a/"), site.url("/b/"), "--threshold", "4").stdout
    crawl("recrawl", all=1)

    assert told.count("The threshold of 4 pages cuts it short") == 2
    assert [each["pages"] for each in listed(cli).values()] == [4, 4]
    cli("site", "add", site.url("/a/"), "--threshold", "100")
    assert [(each["pages"], each["waiting"] > 0) for each in listed(cli).values()] == [(7, False), (4, True)]


def test_a_drill_leaves_a_coverage_with_its_threshold_and_patterns(web, cli, crawl, store):
    shop = web.site("shop.example", {"*": lambda hit: page("shop", [f"/?v={len(web.hits)}{n}" for n in range(4)])})
    site, study = web.site("a.example", flat("a", 4)), web.site("study.example", flat("study", 2))
    crawl("drill", seed=f"{shop.url()} {site.url()}", threshold=5, exclude="/p3,/secret")
    crawl("drill", seed=study.url(), cover=0)
    site.update({"/p1": page("edited", ["/secret", "/new"]), "/secret": page("secret"), "/new": page("new")})

    crawl("recrawl", seed=site.url("/p1"))
    assert sorted(site.fetched) == ["/", "/new", "/p1", "/p1", "/p2"]
    crawl("recrawl", all=1)

    assert store.db.pages.count_documents({"site": "shop.example"}) == 5
    assert {"/p3", "/secret"}.isdisjoint(site.fetched)
    assert (list(listed(cli)), store.db.sites.count_documents({"approved": True})) == (["a.example", "shop.example"], 0)


def test_a_seed_that_is_down_is_tried_again_and_a_blocked_site_is_left_alone(web, cli, crawl, store):
    site = web.site("a.example", {"*": Reply(status=403)})
    assert "status 403" in cli("site", "add", site.url(), check=False).stderr
    site.update(flat("a", 3))
    crawl("recrawl")
    assert (listed(cli)["a.example"]["pages"], listed(cli)["a.example"]["problem"]) == (3, None)

    cli("site", "block", "a.example")
    crawl("recrawl", all=1)
    assert "blocked" in listed(cli)["a.example"]["problem"]
    assert store.db.pages.count_documents({"visited_at": {"$gte": store.db.coverages.find_one()["last_round"]}}) == 0


@pytest.mark.slow
def test_a_bad_day_of_the_front_page_loses_nothing_and_a_real_change_goes_through(web, cli, crawl, store):
    parking = web.site("parking.example", {"*": page("Offers")})
    faults = {"error": "<p>Warning: mysqli_connect() has failed", "parked": redirect(parking.url()), "short": None}
    sites = {name: web.site(f"{name}.example", flat(name, 5)) for name in faults}
    cli("site", "add", *(site.url() for site in sites.values()))
    for name, site in sites.items():
        site.update(dict.fromkeys(site, faults[name]) if faults[name] else {"/": "<title>Short</title><p>Back soon."})
    store.db.coverages.update_many({}, {"$set": {"next_round": now()}})
    store.db.pages.update_many({}, {"$set": {"next_visit": now() + timedelta(days=9)}})

    crawl("recrawl")

    front_pages = store.db.pages.find({"_id": {"$regex": "/$"}, "state": "live"})
    assert sorted(each["title"] for each in front_pages) == ["Short", "error", "parked"]
    assert store.db.pages.count_documents({"state": "live"}) == 15
    assert [bool(each["problem"]) for each in listed(cli).values()] == [True, True, False]


@pytest.mark.slow
def test_a_site_that_moves_is_covered_at_its_new_address_but_not_approved(web, cli, crawl, store):
    old = web.site("old.example", flat("a", 4))
    cli("site", "add", old.url(), "--collection", "Zoo")
    new = web.site("new.example", old | {"/p1": page("edited", ["/more"]), "/more": page("more")})
    old.update({path: redirect(new.url(path)) for path in old})

    crawl("recrawl", all=1)

    shown = listed(cli)
    assert [(each["pages"], each["collection"]) for each in shown.values()] == [(5, "Zoo"), (0, "Zoo")]
    assert f"It has moved to {new.url()}" in shown["old.example"]["problem"]
    assert store.db.sites.distinct("_id", {"approved": True}) == ["old.example"]


@pytest.mark.slow
def test_folders_that_share_a_sitemap_each_get_their_pages(web, cli, store):
    site = web.site("a.example", {"*": lambda hit: page(hit.path)})
    site["/robots.txt"] = f"Sitemap: {site.url('/map.txt')}"
    site["/map.txt"] = "\n".join(site.url(f"/{folder}/listed") for folder in "abc")
    cli("site", "add", site.url("/a/"), site.url("/b/"))
    assert (live(store), site.fetched.count("/map.txt")) == ({"a/", "a/listed", "b/", "b/listed"}, 1)


def test_a_feed_that_is_added_as_a_site_brings_its_entries_and_takes_them_along(web, cli, store):
    site = web.site("blog.example", {"/p1": page("One"), "/p2": page("Two")})
    site["/feed"], site["/feeds/all.rss"] = rss(site.url("/p1")), rss(site.url("/p2"))
    site["/maps/sitemap.xml"] = site.url("/p1")
    cli("site", "add", *map(site.url, ("/feed", "/feeds/all.rss", "/maps/sitemap.xml")), "--collection", "Blogs")

    shown = {name.partition("/")[2]: (each["pages"], bool(each["problem"])) for name, each in listed(cli).items()}
    assert shown == {"feed/": (1, False), "feeds/": (1, False), "maps/": (0, True)}
    assert (live(store), search(store, Query(collection="Blogs"))["total"]) == ({"p1", "p2"}, 2)

    cli("feeds", "import", "-", input=f'<opml><body><outline text="Mine"><outline xmlUrl="{site.url("/feed")}"/>')
    for name in ("Blogs", "Diaries"):
        cli("site", "add", site.url("/feed"), "--collection", name)
    assert store.db.feeds.find_one({"url": site.url("/feed")})["folders"] == [["Mine"], ["Diaries"]]

    cli("site", "remove", site.url("/feed"), "--yes")
    assert (live(store), store.db.feeds.distinct("url")) == ({"p2"}, [site.url("/feeds/all.rss")])
    assert search(store, Query(site="blog.example"))["total"] == 1

    unapproved = cli("site", "add", site.url("/feed"), env={"KUHCRAWL_ADMISSION": "approved"})
    assert "not shown until their site is approved" in unapproved.stdout


@pytest.mark.slow
def test_a_wiki_is_added_by_its_front_page_and_any_other_page_says_what_to_type(web, cli, store):
    articles = {f"/wiki/{name}": page(name, ["/wiki/Lion", "/wiki/Tiger"]) for name in ("Main_Page", "Lion", "Tiger")}
    first, second = web.site("a.example", articles), web.site("b.example", articles)
    added = cli("site", "add", first.url("/wiki/Main_Page"), second.url("/wiki/Lion"))
    assert f"`kuhcrawl site add {second.url('/wiki/')}` also takes in the pages beside it" in added.stdout
    assert listed(cli)["a.example/wiki/"]["pages"] == 3
    cli("site", "add", second.url("/wiki/"))
    now_listed = listed(cli)
    assert (now_listed["b.example/wiki/"]["pages"], now_listed["b.example/wiki/Lion/"]["problem"]) == (1, None)


@pytest.mark.slow
def test_adding_a_site_says_what_is_held_back_from_children(web, store, cli):
    labelled = '<html><meta name="rating" content="adult"><title>Night</title><p>Only for grown-ups.</p></html>'
    site = web.site("zoo.example", {"/": page("Zoo", ["/night"]), "/night": labelled})
    added = cli("site", "add", site.url(), env={"KUHCRAWL_CHILD_SAFE": "1"})
    assert "Stored pages: 2." in added.stdout
    assert "Held back from children, on all your sites: 1." in added.stderr

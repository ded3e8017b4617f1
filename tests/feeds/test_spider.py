import json
import signal

from kuhcrawl.clock import now
from kuhcrawl.feeds import discovery, pings, tracks
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.search.query import Query, search
from kuhcrawl.store.pings import waiting
from tests.conftest import crawl_command
from tests.feeds.samples import feed, item, open_to_pings, posts, rss, states, track
from tests.loopback import Reply, html, redirect
from tests.waiting import until

ANNOUNCEMENT = '<link rel="alternate" type="application/rss+xml" href="/news.rss">'


def found(store, words, **filters):
    return [(hit["url"], hit["title"]) for hit in search(store, Query(words, **filters))["hits"]]


def conditional(body, etag):
    return lambda hit: (
        Reply(status=304) if hit.headers["If-None-Match"] == etag else Reply(body, headers={"ETag": etag})
    )


def test_polling_from_seed_to_search(store, web, crawl):
    story = "The giraffe has a long neck, and eats the leaves of acacia trees all day long in the savanna. " * 2
    site = web.site("a.example", {"/old": redirect("/feed"), "/older": redirect("/feed"), "/ended": Reply(status=410)})
    site["/feed"] = conditional(rss(item("/girafe", "Girafe", story), item("/zebra", "Zebra", "Stripes")), '"1"')
    site["/zebra"] = html("Zebra", "A zebra grazes beside the wildebeest.")
    site["/fake"] = Reply(html("Home"), headers={"Content-Type": "application/rss+xml"})
    other = web.site("b.example", {"/": html("B", head=ANNOUNCEMENT)})
    other["/news.rss"] = rss(item(site.url("/zebra"), "Cheap pills"), item("/okapi", "Okapi"), title="A blog")
    crawl("feeds", seed=" ".join([*map(site.url, ["/old", "/older", "/ended", "/fake"]), other.url()]))
    assert states(store) == {
        site.url("/feed"): "live", site.url("/ended"): "gone", site.url("/fake"): "not_a_feed",
        other.url(): "not_a_feed", other.url("/news.rss"): "live",
    }  # fmt: skip
    assert found(store, "zebra") == found(store, "wildebeest") == [(site.url("/zebra"), "Zebra")]
    assert found(store, "okapi", category="blog") and not found(store, "zebra", category="blog")

    web.hits.clear()
    crawl("feeds")
    assert not web.hits
    crawl("feeds", all=1)
    assert sorted(site.fetched) == ["/fake", "/feed"]
    assert feed(store, site.url("/feed"))["not_modified"] == 1

    site["/feed"] = conditional(rss(item("/giraffe", "Giraffe", story), item("/zebra", "Zebra", "Stripes")), '"2"')
    crawl("feeds", all=1)
    assert found(store, "acacia") == [(site.url("/giraffe"), "Giraffe")]


def test_a_ping_finds_the_feeds_whatever_it_carries(store, web, crawl):
    def blog(name, pages):
        feed = rss(item("/post", f"News of {name}"))
        return web.site(f"{name}.example", {"/news.rss": feed, "/post": html(f"News of {name}"), **pages})

    home = {"/": html("Home", head=ANNOUNCEMENT)}
    pinged = {
        blog("feed", {}).url("/news.rss"): "/news.rss",
        blog("domain", home).url(): "/news.rss",
        blog("page", home).url("/post"): "/news.rss",
        blog("silent", {"/": html("Home"), "/atom.xml": rss(item("/post"))}).url(): "/atom.xml",
    }
    closed = blog("closed", {"/robots.txt": "User-agent: *\nDisallow: /"})
    down = blog("down", {"/": Reply(status=500)})
    private = f"http://127.0.0.1:{down.port}/news.rss"  # Our own test server, by an address that nobody has allowed.
    for url in (*pinged, closed.url("/news.rss"), down.url(), private):
        pings.accept(open_to_pings(store), [url])
    assert track(store, "silent.example") == "realtime"
    crawl("feeds", env={"KUHCRAWL_OPEN_PINGS": "1"})
    assert states(store) == {url[: url.index("/", 8)] + path: "live" for url, path in pinged.items()}
    assert store.db.entries.count_documents({}) == store.db.pages.count_documents({"url": {"$regex": "post$"}}) == 4
    assert not closed.fetched and not [hit for hit in web.hits if hit.host == "127.0.0.1"]
    assert [ping["url"] for ping in waiting(store)] == [down.url()]


def test_an_entry_whose_link_redirects_is_one_result_with_its_page(store, web, crawl):
    site, other = web.site("a.example", {"/": html("Home")}), web.site("b.example", {"/own": html("Okapi", "Shy")})
    site.update({"/1": redirect("/zebra/"), "/2": redirect("/hidden"), "/3": redirect(other.url("/own"))})
    site.update({"/4": redirect("/"), "/zebra/": html("Zebra", "It grazes.")})
    site["/hidden"] = html("Gnu", head='<meta name="robots" content="noindex">')
    others = item("/2", "Gnu"), item("/3", "Cheap pills"), item("/4", "Deleted")
    site["/feed"] = rss(item("/1", "Zebra"), *others)
    crawl("feeds", seed=site.url("/feed"))
    assert found(store, "zebra") == [(site.url("/zebra/"), "Zebra")]
    assert found(store, "gnu") == []
    assert found(store, "okapi") == [(other.url("/own"), "Okapi")]
    assert found(store, "home") == [(site.url(), "Home")]

    site["/feed"] = rss(item("/1", "Zebra foals"), *others)
    crawl("feeds", all=1)
    assert found(store, "zebra") == [(site.url("/zebra/"), "Zebra foals")]
    assert store.db.entries.count_documents({}) == 4


def test_the_system_ping_resumes_after_a_kill(store, web, crawl, spawn):
    site = web.site("a.example", {"*": lambda hit: Reply(rss(title=hit.path), wait=0.05)})
    discovery.add(store, [FeedLink(site.url(f"/{n}.rss")) for n in range(60)])
    worker = spawn(*crawl_command("feeds", all=1))
    until(lambda: store.db.feeds.count_documents({"state": "live"}) >= 20)
    worker.send_signal(signal.SIGKILL)
    crawl("feeds", all=1)
    assert set(states(store).values()) == {"live"}
    assert len(site.fetched) < 80


def test_opml_goes_in_and_out(store, cli, tmp_path):
    opml = """<opml version="1.0"><body><outline text="Tiere & Natur">
      <outline text="Bär & Co" xmlUrl="http://a.example/feed?a=1&b=2"/><outline xmlurl="feed://b.example/rss"/>
      <outline xmlUrl="https://www.b.example/rss"/><outline xmlUrl="file:///feed"/></outline></body></opml>"""
    (tmp_path / "in.opml").write_bytes(opml.encode("cp1252"))
    assert json.loads(cli("feeds", "import", tmp_path / "in.opml", "--json").stdout) == {
        "new": 2,
        "known": 0,
        "skipped": 1,
    }
    assert track(store, "a.example") == "realtime"
    exported = cli("feeds", "export").stdout
    store.db.feeds.delete_many({})
    cli("feeds", "import", "-", input=exported)
    assert feed(store, "http://a.example/feed?a=1&b=2")["title"] == "Bär & Co"
    assert len(states(store)) == 2
    assert "not an OPML file" in cli("feeds", "import", "-", input=rss(*posts("", [1])), check=False).stderr


def test_junk_pings_leave_nothing_that_does_not_expire(store, web, crawl):
    site = web.site("a.example", {"/robots.txt": "User-agent: *\nDisallow: /closed"})
    for url in (site.url("/nothing"), site.url("/closed"), "http://nobody.example/"):
        pings.accept(open_to_pings(store), [url])
    crawl("feeds", env={"KUHCRAWL_OPEN_PINGS": "1"})
    store.db.sites.update_many({}, {"$set": {"pinged_until": now()}})
    tracks.expire_pings(store)
    for name in set(store.db.list_collection_names()) - {"meta", "runs"}:
        indexes = store.db[name].index_information().values()
        expiring = [index["key"][0][0] for index in indexes if "expireAfterSeconds" in index]
        assert [row for row in store.db[name].find() if not any(row.get(field) for field in expiring)] == [], name

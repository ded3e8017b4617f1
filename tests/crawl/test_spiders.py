"""discovery, sitemap and recrawl, and the commands that steer them."""

import gzip
import json
from datetime import timedelta

import pytest

from benchmarks.discovery import breadth_first, feeds_on, generate
from kuhcrawl.clock import now
from tests.crawl.sites import flat, last_run, page, states
from tests.loopback import Reply, redirect


def urlset(*entries):
    rows = "".join(f"<url><loc>{url}</loc><lastmod>{day}</lastmod></url>" for url, day in entries)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{rows}</urlset>'


def found(cli, words):
    return [hit["url"] for hit in json.loads(cli("search", words, "--json").stdout)["hits"]]


def test_discovery_keeps_its_threshold_across_runs_and_never_refetches(web, crawl, store):
    sites = [web.site(f"s{n}.dk", flat(f"s{n}", 8)) for n in range(4)]
    abroad = web.site("abroad.com", flat("abroad", 2))
    sites[0]["/"] = page("s0", [*sites[0], *(site.url() for site in [*sites, abroad])])
    sites[1]["/"] = page("s1", ["/news"], '<link rel="alternate" type="application/atom+xml" href="/atom">')
    sites[1]["/news"] = '<rss version="2.0"><channel><title>News</title></channel></rss>'

    crawl("discovery", seed=sites[0].url(), tld="dk", limit=5)
    assert sum(len(site.fetched) for site in sites) == 5
    crawl("discovery", seed=sites[0].url(), tld="dk")
    assert [len(site.fetched) for site in sites] == [3, 2, 3, 3]
    assert abroad.fetched == []
    feeds = {feed["url"]: feed["found_on"] for feed in store.db.feeds.find()}
    assert feeds == {sites[1].url(path): [sites[1].url()] for path in ("/atom", "/news")}
    assert store.db.sites.find_one({"_id": "s2.dk"})["linked_by"] == 1

    crawl("discovery", threshold=4, exclude="s3.dk")
    assert [len(site.fetched) for site in [*sites, abroad]] == [4, 2, 4, 3, 2]
    assert all(len(set(site.fetched)) == len(site.fetched) for site in sites)


@pytest.mark.slow
def test_discovery_finds_twice_the_feeds_of_breadth_first_and_no_institution_takes_over(web, crawl, store):
    web.hosts_file.write_text("")
    port = web.site("*").port
    pages, seed = generate(port, size=150)
    web.sites.update({host: {"*": lambda hit: pages(hit.host, hit.path)} for host in pages.hosts})

    crawl("discovery", seed=seed, limit=150, threshold=10)

    assert store.db.feeds.count_documents({}) >= 2 * feeds_on(pages, breadth_first(pages, seed, 150, threshold=10))
    assert sum(hit.host.endswith("university.example") and hit.path != "/robots.txt" for hit in web.hits) <= 10


def test_a_sitemap_may_redirect_to_another_domain(web, crawl, store):
    site, storage = web.site("a.example", flat("a", 2)), web.site("cdn.example")
    site["/sitemap.txt"], storage["/a.txt"] = redirect(storage.url("/a.txt")), site.url("/p1")
    crawl("sitemap", seed=site.url("/sitemap.txt"))
    assert states(store) == {"p1": "live"}


def test_sitemaps_from_robots_txt_through_indexes_and_lastmod(web, crawl, store):
    site, other = web.site("a.example", flat("a", 6)), web.site("b.example", flat("b", 1))
    site["/robots.txt"] = f"Sitemap: {site.url('/index.xml')}"
    maps = "".join(f"<sitemap><loc>{site.url(path)}</loc></sitemap>" for path in ("/a.xml.gz", "/b.txt", "/index.xml"))
    site["/index.xml"] = f"<sitemapindex>{maps}</sitemapindex>"
    listed = [(site.url(), "2020-01-01"), (site.url("/p1"), "2020-01-01"), (other.url(), "2020-01-01")]
    site["/a.xml.gz"], site["/b.txt"] = gzip.compress(urlset(*listed).encode()), site.url("/p2")

    crawl("sitemap", seed=site.url())
    assert states(store) == {"": "live", "p1": "live", "p2": "live"}
    assert other.hits == []

    web.hits.clear()
    site["/a.xml.gz"] = urlset(listed[0], (site.url("/p1"), "2020-01-02"))
    crawl("sitemap", seed=site.url("/a.xml.gz"))
    assert site.fetched == ["/a.xml.gz", "/p1"]


def test_a_link_list_is_fetched_once_and_nothing_beyond(web, crawl):
    site, other = web.site("a.example", flat("a", 3)), web.site("b.example", flat("b", 3))
    site["/list"] = page("list", ["/p1", "/p1#top", "/p2", other.url()])
    site["/empty"] = page("empty")
    crawl("sitemap", seed=site.url("/list"), offsite=1)
    assert (site.fetched, other.fetched) == (["/list", "/p1", "/p2"], ["/"])
    assert "neither a sitemap nor" in crawl("sitemap", seed=site.url("/empty"), check=False).stderr


def test_recrawl_updates_and_removes_only_on_evidence(web, crawl, cli, store):
    site = web.site("a.example", flat("a", 9))
    site["/p1"] = lambda hit: (
        Reply(page("p1"), 200, {"ETag": '"1"'}) if not hit.headers["If-None-Match"] else Reply(b"", 304)
    )
    crawl("drill", seed=site.url())
    before = {page["url"]: page["interval_seconds"] for page in store.db.pages.find()}
    crawl("recrawl")
    assert len(site.fetched) == 9, "nothing is due"

    site.update({
        "/p2": page("Walrus", ["/fresh"]), "/fresh": page("fresh"), "/p3": Reply(status=410), "/p4": Reply(status=404),
        "/p5": Reply(status=500), "/p6": page("p6", head='<meta name="robots" content="noindex">'),
        "/robots.txt": "User-agent: *\nDisallow: /p7", "/p8": redirect("/p1"),
    })  # fmt: skip
    crawl("recrawl", all=1)

    assert [states(store)[f"p{n}"] for n in range(1, 9)] == "live live gone live live noindex gone gone".split()  # noqa: SIM905
    assert states(store)["fresh"] == "live"
    assert last_run(store)["counts"]["unchanged"] == 1
    assert found(cli, "walrus") == [site.url("/p2")]
    after = {page["url"]: page["interval_seconds"] for page in store.db.pages.find()}
    assert after[site.url("/p2")] < before[site.url("/p2")] < after[site.url("/p1")]
    assert "status 410" in cli("explain", site.url("/p3")).stdout

    web.hits.clear()
    store.db.coverages.delete_many({})
    store.db.sites.update_one({"_id": "a.example"}, {"$set": {"track": "realtime"}})
    due = {"url": {"$in": [site.url(), site.url("/p4")]}}
    store.db.pages.update_many(due, {"$set": {"next_visit": now() - timedelta(hours=1)}})
    crawl("recrawl")
    assert site.fetched == ["/p4"], "outside a coverage, the feeds stand in for the front page"
    assert states(store)["p4"] == "gone"


def test_site_rules_blocks_and_explanations(web, crawl, cli, tmp_path):
    site, mirror = web.site("a.example", flat("a", 9)), web.site("mirror.example")
    site["/"] = page("Walrus", [mirror.url("/p1"), "/p2", "/p3", "/p4", "/p5", "/x.zip"])
    cli("site", "set", "a.example", "--threshold", "4", "--exclude", "/p2$", "--alias", "mirror.example")

    crawl("drill", seed=site.url())

    assert (site.fetched, mirror.hits) == (["/", "/p1", "/p3", "/p4"], [])
    shown = json.loads(cli("site", "show", "www.a.example", "--json").stdout)
    assert (shown["aliases"], shown["counts"]["pages"]) == (["mirror.example"], {"live": 4})
    for path, words in (
        ("/p1", "is in the results"),
        ("/p2", "pattern"),
        ("/p5", "not fetched yet"),
        ("/x.zip", "file"),
    ):
        story = cli("explain", site.url(path)).stdout
        assert words in story
        assert f"found on {site.url()}" in story

    (tmp_path / "list.txt").write_bytes("\ufeff# ads\r\n0.0.0.0 A.example\r\n||b.example^\r\nnonsense\r\n".encode())
    assert "a.example, b.example" in cli("site", "block", "--file", tmp_path / "list.txt").stdout
    cli("reindex")
    assert found(cli, "walrus") == []
    assert json.loads(cli("suggest", "walr", "--json").stdout)[1] == []
    assert "is blocked" in cli("explain", site.url()).stdout
    cli("site", "unblock", "a.example")
    assert found(cli, "walrus") == [site.url()]

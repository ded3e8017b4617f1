"""Large, nested and unusual sitemaps."""

import gzip

import pytest

from tests.conftest import crawl_command
from tests.crawl.sites import flat, last_run, page, states
from tests.loopback import Reply
from tests.waiting import until


def listing(root, record, addresses):
    return f"<{root}>{''.join(f'<{record}><loc>{url}</loc></{record}>' for url in addresses)}</{root}>"


def test_feeds_and_sitemaps_listed_as_pages_are_read_and_an_index_keeps_to_the_scope(web, crawl, store):
    site, other = web.site("a.example", flat("a", 7)), web.site("b.example")
    maps = [site.url(path) for path in ("/rss", "/atom", "/list.xml", "/old/map.xml")]
    site["/index.xml"] = listing("sitemapindex", "sitemap", [*maps, other.url("/map.xml")])
    site["/rss"] = (
        f'<rss version="2.0"><channel><item><title>1</title><link>{site.url("/p1")}</link></item></channel></rss>'
    )
    site["/atom"] = f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="{site.url("/p2")}"/></entry></feed>'
    site["/list.xml"] = listing("urlset", "url", map(site.url, ["/animals.xml", "/plants.xml.gz", "/p3"]))
    site["/animals.xml"] = listing("urlset", "url", [site.url("/p4")])
    site["/plants.xml.gz"] = gzip.compress(listing("urlset", "url", [site.url("/p5")]).encode())

    crawl("sitemap", seed=site.url("/index.xml"), exclude="/old/")

    assert states(store) == {f"p{n}": "live" for n in range(1, 6)}
    assert len(site.fetched) == len(set(site.fetched)) == 11
    assert other.hits == []
    counts = last_run(store)["counts"]
    assert counts["refused/excluded"] == counts["refused/offsite"] == 1


def test_a_limit_goes_to_pages_and_ends_the_reading(web, crawl, store):
    site = web.site("a.example", {"*": lambda hit: page(hit.path)})
    site["/index.xml"] = listing("sitemapindex", "sitemap", [site.url(f"/map{n}") for n in range(20)])
    site["/map0"] = "\n".join(site.url(f"/p{n}") for n in range(50_000))

    crawl("sitemap", seed=site.url("/index.xml"), limit=10)

    assert (len(site.fetched), len(states(store))) == (10, 8)
    assert store.db.links.count_documents({}) < 5000


@pytest.mark.slow
def test_pages_are_stored_while_a_large_sitemap_is_read_and_a_stop_leaves_the_rest_for_later(web, spawn, store):
    site = web.site("a.example", {"*": lambda hit: page(hit.path)})
    site["/map.txt"] = "\n".join(site.url(f"/p{n}") for n in range(500_000))
    worker = spawn(*crawl_command("sitemap", seed=site.url("/map.txt")), env={"KUHCRAWL_DELAY": "0.1"})
    until(lambda: store.db.pages.count_documents({}))

    worker.terminate()

    assert worker.wait(60) == 0
    assert store.db.links.count_documents({}) < 500_000
    assert store.db.tasks.find_one({"kind": "sitemap"})["state"] != "done"


@pytest.mark.slow
def test_a_sitemap_that_is_too_large_does_not_blame_a_setting(web, crawl):
    packed = gzip.compress(b"<urlset>" + b" " * 65 * 2**20, 1)
    site = web.site("a.example", {"/sitemap.xml": Reply(packed, headers={"Content-Encoding": "gzip"})})
    done = crawl("sitemap", seed=site.url("/sitemap.xml"), check=False)
    assert "more than 64 MB" in done.stderr
    assert "MAX_BODY_BYTES" not in done.stdout + done.stderr

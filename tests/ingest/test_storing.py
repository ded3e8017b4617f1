import json

from kuhcrawl.catalogue import sources
from kuhcrawl.ingest import pages
from kuhcrawl.ingest.rereading import reread
from kuhcrawl.moderation import results
from kuhcrawl.store import bodies, sites
from tests.extract.page.making import html, prose, save, stored, visit

URL = "http://a.example/story"


def test_only_a_change_that_searchers_notice_reaches_the_index(store):
    first = visit(URL, html(prose(1)), set_cookie="secret=1")
    pages.save(store, [first], {first.key: {"etag": "v1"}})
    store.db.pages.update_many({}, {"$unset": {"dirty": ""}, "$set": {"misses": 1}})
    [body] = bodies.read_all(store)
    assert (body["body"], body["headers"]) == (first.body, {"content-type": "text/html"})

    save(store, {URL: html(prose(1), around="<nav>New menu</nav>{}")})
    page = stored(store, URL)
    assert (page["first_seen"], page["etag"]) == (first.fetched_at, "v1")
    assert not {"dirty", "misses"} & set(page)
    save(store, {URL: html(prose(1), head="<meta name=author content=Ida>")})
    assert "dirty" in stored(store, URL)


def test_a_page_that_was_gone_comes_back(store):
    save(store, {URL: html(prose(1))})
    pages.remove(store, ["a.example/story", "a.example/never"], "410")
    assert [(page["state"], page["reason"]) for page in store.db.pages.find()] == [("gone", "410")]
    assert save(store, {URL: html(prose(1))}) == ["live"]


def test_a_mirror_becomes_an_alias_but_a_host_that_shares_some_pages_does_not(store):
    for host, shared in (("a.example", 20), ("mirror.example", 20), ("partner.example", 10)):
        save(store, {f"http://{host}/{n}": html(prose(n if n < shared else f"{host}{n}")) for n in range(20)})
    save(store, {f"http://a.example/{n}": html(prose(n)) for n in range(20)})
    assert {site["_id"]: site["aliases"] for site in store.db.sites.find()} == {
        "a.example": [{"host": "mirror.example", "of": "a.example"}]
    }


def test_hiding_a_copying_site_frees_the_one_that_was_taken_for_its_mirror(store):
    def crawl(host):
        save(store, {f"http://{host}/{n}": html(prose(n)) for n in range(10)})
        return sites.alias_targets(store, {"a.example"})

    assert (crawl("thief.example"), crawl("a.example")) == ({}, {"a.example": "thief.example"})
    results.hide(store, results.target(store, "thief.example"))
    assert crawl("a.example") == {}


def test_a_known_site_is_not_folded_into_its_copy(store):
    sites.set_rules(store, "a.example", {"linked_by": 40})
    for host in ("thief.example", "a.example"):
        save(store, {f"http://{host}/{n}": html(prose(n)) for n in range(10)})
    assert store.db.sites.count_documents({"aliases": {"$exists": True}}) == 0


def test_reextract_resumes_and_mends_pages_from_their_bodies(store, cli):
    save(store, {f"{URL}{n:02}": html(prose(n, 1), title=f"Größe {n}") for n in range(60)})
    hidden = visit(URL + "x", html(prose("x")), x_robots_tag="noindex")
    hidden.page.noindex = True
    pages.save(store, [hidden])
    store.db.pages.update_many({"url": {"$ne": URL + "01"}}, {"$set": {"title": "Gr??e"}})
    store.db.bodies.delete_one({"url": URL + "00"})
    interrupted = reread(store)
    assert [next(interrupted)["read"], next(interrupted)["read"]] == [0, 50]

    done = cli("reextract", "--json")
    assert "Resuming after 50 pages" in done.stderr
    assert json.loads(done.stdout) == {"total": 61, "read": 61, "changed": 59, "no_body": 1, "unreadable": 0}
    assert [page["url"] for page in store.db.pages.find({"title": "Gr??e"})] == [URL + "00"]
    assert stored(store, URL + "x")["state"] == "noindex"
    assert store.db.pages.count_documents({"dirty": {"$exists": True}}) == 0
    assert [*reread(store, outdated=True)][-1]["read"] == 0
    assert [*reread(store, site="a.example")][-1]["changed"] == 0


def test_reextract_takes_mended_tags_to_the_listings_and_reads_documents_too(store, cli, run_on):
    sources.agree(store, "zoo", new=True, sites=["a.example"], auto_publish=True)
    run = run_on(0)
    tagged = run.visit(URL, html(prose(1), head='<meta name="bk.title" content="Okapis">'))
    notes = run.visit(URL + ".txt", "Feeding times\n\n" + "\n".join(prose(2)), content_type="text/plain")
    tagged.page.bk = {}  # As if an older extractor had missed them.
    run.write(tagged, notes)
    store.db.pages.update_many({}, {"$set": {"extractor": 0, "title": "?", "changed_at": tagged.fetched_at}})

    assert json.loads(cli("reextract", "--outdated", "--json").stdout)["changed"] == 2
    assert [(page["title"], page["format"]) for page in store.db.pages.find()] == [
        ("A story", "html"),
        ("Feeding times", "txt"),
    ]
    assert store.db.pages.distinct("changed_at") == [tagged.fetched_at]
    assert store.db.listings.distinct("title") == ["Okapis"]

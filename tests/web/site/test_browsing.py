"""What the site offers without a query, and the way from a suggestion to a result."""

from kuhcrawl.catalogue import review, sources, topics
from kuhcrawl.moderation import sites
from kuhcrawl.search.index.indexer import catch_up
from kuhcrawl.search.query import Query, search
from tests.feeds.samples import item, poll, rss
from tests.loopback import html
from tests.web.conftest import add_pages

BK = "<bk:keywords>Ritterburg</bk:keywords><bk:topics>Wikinger</bk:topics><bk:type>game</bk:type>"
MORE_BK = "<bk:audience>12</bk:audience><crawl:exclusions>Schach</crawl:exclusions><bk:autor>Mechthild</bk:autor>"


def found(store, q="", **filters):
    return [hit["url"] for hit in search(store, Query(q, **filters))["hits"]]


def test_partner_fields_of_entries_count_only_while_their_site_is_an_approved_sources(store):
    url = "http://burg.example/turm"
    entry = item(url, "Der Turm", "Ein Spiel mit Zinnen, fast wie Schach.", more=BK + MORE_BK)
    poll(store, "http://burg.example/feed", rss(entry))
    poll(store, "http://stranger.example/feed", rss(item("http://burg.example/tor", "Das Tor", more=BK)))
    sources.agree(store, "Burg", new=True, sites=["burg.example"])
    catch_up(store)
    assert found(store, "Ritterburg") == []

    review.approve(store, "Burg")
    catch_up(store)
    for query in ("Ritterburg", "Zinnen", "Mechthild"):
        assert found(store, query) == [url], query
    for filters in ({"type": "game"}, {"topic": "Kulturen"}, {"source": "Burg"}):
        assert found(store, **filters) == [url], filters
    assert found(store, "Schach") == found(store, "Turm", age=7) == []

    sources.remove(store, "Burg")
    catch_up(store)
    assert (found(store, "Ritterburg"), found(store, "Schach")) == ([], [url])


def test_a_tagged_page_follows_its_topic_when_the_tree_changes(store):
    add_pages(store, {"http://a.example/": html("Okapi", "Shy.", head='<meta name="keywords" content="giraffes">')})
    assert found(store, topic="Mammals") == []
    table = b"Topic;Parent;Type\nMammals;;topic\nGiraffes;Mammals;topic\n"
    topics.adopt(store, topics.read(store, table), "topics.csv")
    catch_up(store)
    assert found(store, topic="Mammals") == ["http://a.example/"]


def test_results_without_tags_have_related_topics_from_their_own_words(store, open_site):
    texts = [
        "A volcano throws out lava, which people can see from far away.",
        "Under the volcano the magma waits, and later it comes out as lava.",
        "The crater of a volcano fills with magma before people notice it.",
        "Many people farm beside a volcano, since its soil is good.",
    ]
    add_pages(store, {f"http://earth{n}.example/": html(f"Part {n}", text) for n, text in enumerate(texts)})
    site = open_site()
    related = [button.attrs["value"] for button in site.get("/search?q=volcano").page.css(".related button")]
    assert set(related[:2]) == {"lava", "magma"}
    assert not {"volcano", "people", "which"} & set(related)
    for query in ("volcano", "what does a volcano do?"):
        assert len(site.titles("/search/related", params={"q": query, "add_word": "magma"})) == 2


def test_a_curated_search_lists_only_the_feeds_of_approved_sites(store, open_site):
    for host in ("good.example", "unknown.example"):
        poll(store, f"http://{host}/feed", rss(item(f"http://{host}/1"), title=host))
    sites.approve(store, "good.example")
    for site in (open_site(admission="approved"), open_site(child_safe=True)):
        assert [name.text() for name in site.get("/feeds").page.css("#feeds strong")] == ["good.example"]
    assert open_site(admission="approved").get("/site?name=unknown.example").status_code == 404


def test_a_suggested_site_goes_from_the_form_to_a_search_result(web, store, crawl, open_site):
    announcement = '<link rel="alternate" type="application/rss+xml" href="/feed">'
    blog = web.site("newts.example", {"/": html("Newt news", "All about newts.", head=announcement)})
    blog["/feed"] = rss(item(blog.url("/axolotl"), "The axolotl", "It never grows up."))
    blog["/axolotl"] = html("The axolotl", "It never grows up, and keeps its gills.")
    site = open_site(open_pings=True)
    assert blog.url() in site.post("/submit", data={"url": blog.url()}).page.css_first("[role=status]").text()
    crawl("feeds", env={"KUHCRAWL_OPEN_PINGS": "1"})
    assert site.titles("/search?q=newts") == ["Newt news"]
    assert site.titles("/search?q=gills") == ["The axolotl"]

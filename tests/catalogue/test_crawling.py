"""Deliveries that are fetched or come from meta tags, and the check of listed URLs."""

import re
from base64 import b64encode
from datetime import timedelta

from kuhcrawl import urls
from kuhcrawl.catalogue import link_check, review, sources, tags
from kuhcrawl.catalogue.fetching import Login
from kuhcrawl.clock import now
from kuhcrawl.extract.page import read_page
from kuhcrawl.store import listings
from kuhcrawl.visit import Task, Visit
from tests.catalogue.samples import csv_file, gif, row, rss_file, xml_file
from tests.loopback import Reply, html, redirect

LOGIN = "Basic " + b64encode(b"kuh:s3cr@t").decode()


def test_files_are_fetched_when_due_and_a_login_stays_with_its_host(store, web, crawl, cli, found):
    file = xml_file("Igel", header="<code>4711x</code><nextvisit>7</nextvisit><icon>/icon.gif</icon>")
    zoo = web.site("zoo.example", {"/old.xml": redirect("/bk.xml"), "/icon.gif": gif()})
    zoo["/bk.xml"] = lambda hit: file if hit.headers["Authorization"] == LOGIN else Reply(status=401)
    other = web.site("other.example", {"/news.rss": rss_file("Dachs")})
    park = web.site("park.example", {"/news.rss": redirect(other.url("/news.rss"), 302)})
    with_login = zoo.url("/old.xml").replace("//", "//kuh:s3cr%40t@")
    output = cli("source", "add", "zoo", "--url", with_login, "--code", "4711x").stdout
    sources.agree(store, "park", new=True, url=park.url("/news.rss"), user="kuh", password="s3cr@t", auto_publish=True)
    sources.agree(store, "leer", new=True, url=other.url("/missing.xml"))

    output += crawl("partners", "-L", "DEBUG").stderr
    assert (found("Igel"), found("Dachs")) == ([], ["Dachs"])
    assert park.hits[-1].headers["Authorization"] == LOGIN
    assert not any(hit.headers["Authorization"] for hit in other.hits)
    assert "404" in sources.describe(store, "leer")["last_error"]
    readable = output + repr([list(store.db[name].find()) for name in store.db.list_collection_names()])
    assert re.findall(rf".{{0,300}}(?:s3cr|{LOGIN[6:]}|4711x)", readable) == []

    assert not sources.describe(store, "zoo")["has_icon"]
    review.approve(store, "zoo")
    source = sources.describe(store, "zoo")
    assert found("Igel") == ["Igel"] and source["has_icon"]
    assert timedelta(days=6) < source["next_visit"] - now() <= timedelta(days=7)

    zoo["/bk.xml"], other["/news.rss"], hits = file.replace(b"4711x", b"1"), rss_file("Fuchs"), len(web.hits)
    crawl("partners")
    assert len(web.hits) == hits
    crawl("partners", all=1)
    assert "not the agreed one" in sources.describe(store, "zoo")["last_error"]
    assert [found(word) for word in ("Igel", "Dachs", "Fuchs")] == [["Igel"], ["Dachs"], ["Fuchs"]]


def test_a_login_is_not_sent_to_another_port_or_over_a_weaker_scheme(store):
    assert Login("http://zoo.example", "").covers("https://zoo.example/a")
    for url in ("http://zoo.example/", "https://zoo.example:8443/", "https://cdn.zoo.example/"):
        assert not Login("https://zoo.example", "").covers(url)
    sources.agree(store, "zoo", new=True, url="https://kuh:x@zoo.example/bk.xml")
    assert sources.agree(store, "zoo", new=False, url="https://zoo.example/new.xml")["has_login"]
    assert not sources.agree(store, "zoo", new=False, url="https://other.example/bk.xml")["has_login"]


def tagged(keywords, more=""):
    """With the unclosed title of the published template."""
    return f"""<html><head><TITLE>Startseite<TITLE>
<meta name="BK.Titel" content="Igel im Winter"><meta name="bk.keywords" content="{keywords}">
<meta name="bk.audience" content="10"><meta name="bk.source" content="Andere"><meta name="bk.autor" content="Ida">
{more}</head><body><p>Hier steht ein Text zum Laubhaufen und zu {keywords[::-1]}.</p></body></html>"""


def test_tags_count_only_on_a_sources_site_and_only_after_review(store, web, crawl, found):
    zoo, park = web.site("zoo.example", {"/": tagged("Stacheln")}), web.site("park.example", {"/": tagged("Schnauze")})
    sources.agree(store, "zoo", new=True, sites=["zoo.example"])
    review.approve(store, "zoo")
    crawl("drill", seed=f"{zoo.url()} {park.url()}")
    assert (found("Stacheln"), len(found("Laubhaufen"))) == ([], 2)
    [report] = review.review(store, "zoo")
    assert "other_source" in report["problem_counts"]
    review.approve(store, "zoo")
    assert (found("Stacheln"), found("Stacheln", age=8), found("Schnauze")) == (["Igel im Winter"], [], [])
    assert len(found("Laubhaufen")) == 1
    listing = store.db.listings.find_one()
    assert (listing["source"], listing["extra"]) == ("zoo", {"author": "Ida"})

    sources.agree(store, "park", new=True, sites=["park.example"])
    assert found("Schnauze", preview=True) == ["Igel im Winter"]
    sources.agree(store, "zoo", new=False, sites=[""])
    assert found("Stacheln") == []


def test_changed_tags_wait_and_noindex_withdraws_them(store, live):
    def see(path, *parts):
        url = f"https://zoo.example/{path}"
        tags.collect(store, [Visit(Task(url), 200, page=read_page(tagged(*parts).encode(), url))])
        return [report["counts"] for report in review.review(store, "zoo")]

    sources.agree(store, "zoo", new=True, sites=["zoo.example"])
    see("a", "Stacheln")
    assert see("b", "Stacheln") == [{"added": 2, "changed": 0, "removed": 0}]
    review.approve(store, "zoo")
    assert see("a", "Nadeln") == [{"added": 0, "changed": 1, "removed": 0}]
    assert see("a", "Stacheln") == []
    assert see("b", "Stacheln", '<meta name="robots" content="noindex">') == []
    assert len(live()) == 1


def test_dead_links_leave_the_results_and_are_reported(store, web, crawl, cli, publish, found):
    site = web.site("zoo.example", {"/igel": "<p>Da", "/dachs": Reply(status=410), "/fuchs": redirect("/weg")})
    body = csv_file(*(row(f"Wald {name}", site.url(f"/{name}")) for name in ("igel", "dachs", "fuchs")))
    publish(body)
    crawl("recrawl")
    assert sorted(found("Wald")) == ["Wald fuchs", "Wald igel"]
    assert list(listings.due_for_check(store, False)) == []
    crawl("recrawl", all=1)
    assert found("Wald") == ["Wald igel"]
    shown = cli("source", "show", "zoo").stdout
    assert "dead links: 2" in shown and site.url("/fuchs") in shown
    publish(body.replace(b"Wald", b"Forst"))
    assert found("Forst") == ["Forst igel"]


def test_outages_prove_nothing_and_an_answer_revives(store, publish, live):
    publish(csv_file(row("Igel", url := "https://zoo.example/")))
    for status, is_live in [(404, True), (200, True), (404, True), (503, True), (0, True), (404, False), (200, True)]:
        link_check.checked(store, [Visit(Task(url, key=urls.key(url)), status)])
        assert bool(live()) == is_live, status


def described(title, more=""):
    tags = {"description": f"Alles über {title}", "keywords": "Wald, Nacht", "topics": "Tiere"}
    head = "".join(f'<meta name="{name}" content="{content}">' for name, content in tags.items())
    return html(title, "Laubhaufen", links=["/unlisted"], head=head + more)


def test_the_pages_of_a_link_list_or_a_sitemap_are_a_delivery(store, web, crawl, found, live):
    listed = ["/igel", "/dachs", "/fuchs", "/weg", "/privat"]
    zoo = web.site("zoo.example", {"/links": html("Links", links=[*listed, "/links", "/logo.png"])})
    zoo["/igel"], zoo["/fuchs"] = described("Igel"), described("Fuchs")
    zoo["/dachs"] = described("Startseite", '<meta name="bk.titel" content="Dachs"><meta name="bk.value" content="70">')
    zoo["/privat"] = described("Privat", '<meta name="robots" content="noindex">')
    park = web.site("park.example", {"/luchs": described("Luchs")})
    park["/index.xml"] = f"<sitemapindex><sitemap><loc>{park.url('/pages.xml')}</loc></sitemap></sitemapindex>"
    park["/pages.xml"] = f"<urlset><url><loc>/luchs</loc></url><url><loc>{zoo.url('/igel')}</loc></url></urlset>"
    sources.agree(store, "zoo", new=True, url=zoo.url("/links"))
    sources.agree(store, "park", new=True, url=park.url("/index.xml"))

    crawl("partners")
    assert sorted(zoo.fetched) == sorted(["/links", *listed])
    assert (found("Igel"), store.db.listed_pages.find_one()) == ([], None)
    [of_zoo], [of_park] = review.review(store, "zoo"), review.review(store, "park")
    assert [line["title"] for line in of_park["added"]] == ["Luchs", "Igel"]
    errors = [(problem["code"], problem["sheet"]) for problem in of_zoo["problems"] if problem["severity"] == "error"]
    assert errors == [("page_closed", zoo.url("/privat")), ("page_gone", zoo.url("/weg"))]
    review.approve(store, "zoo")
    assert live() == sorted(found("Nacht")) == ["Dachs", "Fuchs", "Igel"]
    badger = store.db.listings.find_one({"title": "Dachs"})
    assert (badger["description"], badger["topics"], badger["value"]) == ("Alles über Startseite", ["Tiere"], 70)

    review.reject(store, "park")
    zoo["/links"], zoo["/dachs"] = html("Links", links=["/igel", "/dachs"]), Reply(status=403)
    crawl("partners", all=1)
    [report] = review.review(store, "zoo")
    assert (report["counts"], report["removed"][0]["title"]) == ({"added": 0, "changed": 0, "removed": 1}, "Fuchs")
    assert report["problem_counts"]["page_kept"] == 1
    assert review.review(store, "park") == []

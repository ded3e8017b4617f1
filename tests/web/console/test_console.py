"""The editor's whole path, in a browser."""

from pathlib import Path

import pytest

from kuhcrawl.feeds import discovery
from kuhcrawl.frontier import control
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.moderation import logins, sites
from kuhcrawl.store import topics
from tests.crawl.sites import flat, page
from tests.loopback import html
from tests.waiting import until
from tests.web.conftest import MARKUP, TABLE, examine


@pytest.fixture
def site(open_site, store, tab):
    """The tab is logged in."""
    logins.add(store, "editor", "green meadow")
    site = open_site()
    tab.goto(site.base + "/admin")
    tab.get_by_label("Name").fill("editor")
    tab.get_by_label("Password").fill("green meadow")
    press(tab, "Log in")
    return site


def press(tab, name, role="button"):
    """Click, and return what the next page has to say about it."""
    with tab.expect_navigation():
        tab.get_by_role(role, name=name, exact=True).first.click()
    return " ".join(tab.locator(".notice").all_text_contents())


def upload(tab, name, text, button="Upload and check"):
    tab.locator("[name=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": text.encode("cp1252")})
    return press(tab, button)


def test_a_delivery_is_uploaded_read_previewed_approved_restored_and_demoted(site, store, tab):
    press(tab, "Partners", "link")
    tab.get_by_label("Name").fill("Zoo & Co")
    press(tab, "Add the partner")
    assert "That did not work" in upload(tab, "empty.csv", "")
    upload(tab, "first.csv", TABLE + "Ohne Adresse;;Text;;Tiere;;Deutsch;Deutschland\n")
    assert "Row 4" in tab.locator(".delivery").text_content()
    press(tab, "Preview", "link")
    tab.get_by_role("searchbox").fill("Robbe")
    press(tab, "Search")
    assert tab.locator(".hit h2").all_text_contents() == ["Der Eisbär"]
    assert site.titles("/search?q=Robbe") == []
    examine(tab, "console-preview")
    press(tab, "Back to the delivery", "link")
    assert "Delivery published" in press(tab, "Approve and publish")
    assert site.titles("/search?q=Robbe") == ["Der Eisbär"]

    upload(tab, "second.csv", TABLE.replace("Der Eisbär", MARKUP).replace("Tiere;03", "Tire;05"))
    assert MARKUP in tab.locator("ins").all_text_contents()
    tab.get_by_text("The agreement with this partner").click()
    tab.get_by_label("Highest value").fill("60")
    tab.get_by_label("Agreed code").fill("secret-code")
    press(tab, "Save")
    assert store.db.sources.find_one()["max_value"] == 60
    assert "secret-code" not in tab.content() + str(list(store.db.audit.find()))
    tab.goto(tab.url + "&ui=de")
    assert "Zeile 2" in tab.locator(".delivery").text_content()
    tab.get_by_text("Die Vereinbarung mit diesem Partner").click()
    examine(tab, "console-partner")
    press(tab, "Freigeben und veröffentlichen")
    assert site.titles("/search?q=Robbe") == [MARKUP]
    press(tab, "Vorige Lieferung zurückholen")
    assert site.titles("/search?q=Robbe") == ["Der Eisbär"]
    press(tab, "Herabstufen")
    assert store.db.sources.find_one()["demoted"]
    press(tab, "Partner", "link")
    examine(tab, "console-partners")

    press(tab, "Protokoll", "link")
    assert tab.locator(".lines strong").all_text_contents()[:2] == [
        "Partner herabgestuft",
        "Vorige Lieferung zurückgeholt",
    ]
    assert store.db.audit.distinct("user") == ["editor"]
    examine(tab, "console-log")
    press(tab, "Abmelden")
    examine(tab, "console-login")


def test_a_drill_is_started_watched_paused_and_explained(site, store, web, tab):
    pond = web.site("pond.example", {"/": html("Frogs", "They jump.", ["/toads", "/secret"]), "/toads": html("Toads")})
    pond["/robots.txt"] = "User-agent: *\nDisallow: /secret"
    tab.get_by_label("Its address").fill("not an address")
    assert "not a web address" in press(tab, "Start crawling")
    assert tab.get_by_label("Its address").input_value() == "not an address"

    press(tab, "Pause everything")
    tab.get_by_label("Its address").fill(pond.url())
    press(tab, "Start crawling")
    tab.locator("[data-live]").get_by_text("Paused").wait_for(timeout=90_000)
    assert (control.paused(store), pond.fetched) == (["*"], [])
    press(tab, "Resume everything")
    tab.locator("[data-live]").get_by_text("Finished").wait_for(timeout=90_000)
    until(lambda: site.titles("/search?q=toads") == ["Toads"])

    site.post("/submit", data={"url": "new.example"})
    store.db.servers.insert_one({"_id": "192.0.2.1", "failures": 3, "last_error": "timeout"})
    discovery.add(store, [FeedLink("http://old.example/feed")])
    store.db.feeds.update_one({}, {"$set": {"state": "failing", "error": "http_500"}})
    tab.reload()
    assert all(
        text in tab.locator("main").text_content() for text in ("192.0.2.1", "old.example/feed", "Waiting for you")
    )
    assert tab.locator("td:nth-child(2)").all_text_contents() == ["1", "1"]
    examine(tab, "console-overview")

    press(tab, "Check a page", "link")
    tab.get_by_label("The page's address").fill(pond.url("/secret"))
    assert "not in the results" in press(tab, "Check")
    assert "robots.txt forbids it" in tab.locator("ol").text_content()
    tab.goto(tab.url + "&ui=de")
    assert "robots.txt der Website verbietet es" in tab.locator("ol").text_content()
    examine(tab, "console-explain")


def test_suggested_sites_are_accepted_without_an_operators_trust_or_blocked(site, store, web, tab):
    good = web.site("good.example", {"/": html("Newts")})
    for url in (good.url(), "bad.example"):
        site.post("/submit", data={"url": url})
    press(tab, "Suggested sites", "link")
    examine(tab, "console-submitted")
    press(tab, "Approve and crawl")
    press(tab, "Block")
    assert tab.get_by_text("Nothing is waiting.").is_visible()
    assert sites.describe(store, "good.example")["approved"]
    assert sites.describe(store, "bad.example")["blocked"]
    until(lambda: store.db.runs.find_one({"state": "finished"}))
    assert store.db.seed_hosts.count_documents({}) == 0
    assert good.fetched == ["/", "/sitemap.xml"]


def test_a_site_is_added_changed_stopped_refreshed_and_removed(site, store, web, tab):
    def listed(text):
        until(lambda: tab.goto(site.base + "/admin/sites") and text in tab.locator("main").text_content())
        until(lambda: not store.db.runs.find_one({"state": "running"}))

    pond = web.site("pond.example", flat("Pond", 4, "/kids/") | {"/kids/": page("Frogs", ["p1", "p2", "p3", "/"])})
    press(tab, "Sites", "link")
    tab.get_by_label("Its address").fill(pond.url("/kids/"))
    tab.get_by_label("Collection").fill("Nature")
    assert "this folder and all below it" in press(tab, "Add")
    listed("4 added, 0 changed, 0 removed")

    press(tab, "pond.example/kids/", "link")
    tab.get_by_label("At most this many pages").fill("3")
    tab.get_by_label("Leave out addresses").fill("/p1")
    pond["/kids/"] = page("Frogs", ["p2", "p3", "p4"])
    press(tab, "Save and update")
    examine(tab, "console-site")
    listed("It has reached its limit of 3 pages. Addresses that wait: 1")
    examine(tab, "console-sites-list")

    press(tab, "Stop")
    assert store.db.coverages.find_one()["next_round"] is None
    pond["/kids/p2"] = page("Newts")
    press(tab, "Go on")
    until(lambda: site.titles("/search?q=newts") == ["Newts"])
    listed("0 added, 1 changed")
    press(tab, "Remove", "link")
    examine(tab, "console-site-removal")
    assert "Site removed" in press(tab, "Remove and delete")
    assert (site.titles("/search?q=newts"), store.db.pages.count_documents({})) == ([], 0)


def test_blocks_rules_spam_topics_and_barred_words_reach_the_searchers(site, content, store, tab):
    press(tab, "Sites", "link")
    tab.get_by_label("Which site").fill("earth.example")
    press(tab, "Open")
    press(tab, "Block")
    assert site.titles("/search?q=volcano") == []
    tab.get_by_label("Seconds between requests").fill("2.5")
    tab.get_by_label("Never fetch").fill("/forum/*\n/shop/*")
    press(tab, "Save")
    rules = sites.describe(store, "earth.example")
    assert (rules["delay"], rules["exclude"], rules["threshold"]) == (2.5, ["/forum/*", "/shop/*"], None)
    examine(tab, "console-sites")
    press(tab, "Unblock")

    press(tab, "Spam", "link")
    tab.get_by_label("The page's address").fill("earth.example/volcano")
    press(tab, "This is spam")
    assert site.titles("/search?q=volcano") == []
    examine(tab, "console-spam")
    with tab.expect_navigation():
        tab.locator(".lines button").click()
    assert len(site.titles("/search?q=volcano")) == 1

    press(tab, "Topics", "link")
    tab.get_by_label("Topic", exact=True).fill("Wikinger")
    tab.get_by_label("It belongs under").select_option("Natur")
    press(tab, "Save")
    assert "Die Wikinger" in site.titles("/search?topic=Natur")
    examine(tab, "console-topics")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download as a table").click()
    assert Path(download.value.path()).read_bytes().startswith(b"PK")
    upload(tab, "topics.csv", "Thema;Oberthema\nTiere;Welt\n")
    examine(tab, "console-topic-changes")
    press(tab, "Make these changes")
    assert topics.expansions(store).parents == {"Tiere": "Welt", "Welt": None}

    press(tab, "Searches", "link")
    tab.get_by_label("A word or a phrase").fill("frog")
    press(tab, "Bar it")
    assert site.get("/api/suggest?q=fro").json()[1] == []
    assert tab.locator("#empty strong").all_text_contents() == ["volcano"]
    examine(tab, "console-searches")
    press(tab, "Tick off")
    assert store.db.misses.count_documents({}) == 0

"""What the console offers beside a hit and under "Check a page", and what it says while crawling is paused."""

from kuhcrawl.moderation import caveats, coverages, crawls, results, sites
from tests.web.conftest import add_pages

CHECK = "/admin/explain?url=earth.example/volcano/"
ADULT = '<meta name="rating" content="adult"><title>Volcano</title><p>It throws out lava.</p>'


def test_check_a_page_offers_the_remedy_for_each_reason(log_in, store):
    add_pages(store, {"http://earth.example/volcano": ADULT})
    results.hide(store, results.target(store, "earth.example/vol*"))
    sites.block(store, "earth.example")
    editor = log_in(child_safe=True, admission="approved")
    assert "Not approved, and so still not shown" in editor.submit(CHECK, "/sites/block", "Unblock earth.example")
    editor.submit(CHECK, "/results/decide", "Show earth.example/vol* again")
    assert "still kept out" in editor.submit(CHECK, "/results/decide", "Allow it for children")
    editor.submit(CHECK, "/sites/approve")
    assert "This page is in the results." in editor.last.text

    editor.submit("/admin/results", "/results/pin", url="help.example", queries="sad, alone", link_title="Talk")
    editor.submit("/admin/results/show?url=help.example/", "/results/reword", notice="Call us.")
    assert [(pin["title"], pin["notice"]) for pin in store.db.pins.find()] == [("Talk", "Call us.")] * 2
    assert "shown as a pinned link" in editor.get("/admin/explain?url=help.example").text
    editor.submit("/admin/results?q=so+sad+and+alone", "/results/unpin")
    assert store.db.pins.count_documents({}) == 0


def test_a_crawl_that_is_asked_for_during_a_pause_is_said_to_wait(store):
    change = coverages.add(store, ["earth.example"], {}).change
    assert caveats.of(store, change) == []
    crawls.pause(store, None)
    assert [caveat.code for caveat in caveats.of(store, change)] == ["paused"]

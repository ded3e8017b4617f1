from tests.loopback import html

NO_BROWSER = {"KUHCRAWL_BROWSER": "no-such-browser"}


def test_a_missing_browser_is_named_and_costs_no_stored_page(store, web, crawl):
    site = web.site("app.example", {"/": html("Home", "The farm is open on every day of the week.")})
    refused = crawl("drill", seed=site.url(), render=1, env=NO_BROWSER, check=False)
    assert refused.returncode == 1
    assert "KUHCRAWL_BROWSER" in refused.stderr
    assert not site.hits
    assert not store.db.runs.count_documents({})

    store.db.sites.insert_one({"_id": "app.example", "render": True})
    crawl("drill", seed=site.url(), render=0, env=NO_BROWSER)
    site["/"] = '<div id="app"></div><script src="/app.js"></script>'
    assert "no_browser" in crawl("recrawl", all=1, env=NO_BROWSER).stdout
    assert "is open" in store.db.pages.find_one({"state": "live"})["text"]

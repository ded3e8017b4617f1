"""What is counted of searches and clicks, and what editors and reports see of it."""

import pytest

from kuhcrawl.analysis.report import report
from kuhcrawl.policy.personal import is_personal
from kuhcrawl.store.migrations import m022_personal_queries
from tests.waiting import until

PERSONAL = [
    "mia müller hauptstraße 5 0171 2345678", "+49 (0)30 / 12 34 56", "call 555-1234", "06.12.34.56.78", "tel. 4711",
    "０１７１２３４５６７８", "mia.m@example.org", "mia@gmail", "mia @ web.de", "mia(at)web.de", "mia at gmail dot com",
]  # fmt: skip
IMPERSONAL = ["krieg 1939-1945", "mondlandung 20.07.1969", "1.000.000 in worten", "python @property", "react@18", "112"]


def test_personal_queries_are_told_from_homework_and_deleted_by_the_migration(store):
    assert [query for query in (*PERSONAL, *IMPERSONAL) if is_personal(query)] == PERSONAL
    collections = [store.db[name] for name in ("queries", "misses", "relaxed_queries")]
    for collection in collections:
        collection.insert_many({"_id": query, "count": 3} for query in (*PERSONAL, *IMPERSONAL))
    m022_personal_queries.apply(store.db)
    assert [set(collection.distinct("_id")) for collection in collections] == 3 * [set(IMPERSONAL)]


def test_searches_that_went_wrong_are_listed_and_mended(log_in, content, store):
    def listed(mark="strong"):
        page = editor.get("/admin/searches").page
        rows = {kind: page.css(f"#{kind} li") for kind in ("empty", "relaxed", "unclicked", "frequent")}
        return {kind: {row.css_first("strong").text() for row in rows[kind] if row.css(mark)} for kind in rows}

    editor = log_in()
    personal = "frog " + "x " * 60 + "0171 2345678"
    for query in ("Puddock", "puddock", "volcano frog", "Eisbär&lang=en", *3 * ("frog", "lava", personal)):
        editor.get(f"/search?q={query}")
    for _ in range(3):
        editor.get("/api/search?q=Wikinger")  # A program reports no clicks.
    for query in ("lava", personal, "never asked"):
        assert editor.post("/api/click", params={"q": query, "rank": 2}).status_code == 204
    assert editor.post("/api/click?q=lava&rank=0").status_code == 400

    assert listed() == {
        "empty": {"puddock", "eisbär"},
        "relaxed": {"volcano frog"},
        "unclicked": {"frog"},
        "frequent": {"puddock", "frog", "lava", "wikinger"},
    }
    assert "most often at rank 2" in editor.get("/admin/searches").text
    assert not any(listed(".badge").values())
    assert store.db.queries.count_documents({}) == 6
    assert sum(day["searches"] for day in store.db.search_days.find()) == 16
    reported = {row["query"] for table in report(store)["tables"].values() for row in table["rows"] if "query" in row}
    assert reported == {"frog", "lava", "wikinger"}

    synonyms = editor.get("/admin/searches").page.css_first("#empty a[href*=synonyms]").attrs["href"]
    typed = editor.get(synonyms).page.css_first("input[name=words]").attrs["value"]
    editor.submit(synonyms, "/synonyms/add", words=typed + "frog")
    assert listed(".badge") == {"empty": {"puddock"}, "relaxed": set(), "unclicked": {"frog"}, "frequent": set()}
    editor.submit("/admin/searches", "/searches/forget")
    editor.submit("/admin/searches", "/searches/forget", query="frog")
    assert "not on the list" in editor.submit("/admin/searches", "/searches/forget", query="puddock")
    assert listed()["unclicked"] == set()


@pytest.mark.slow
def test_the_first_click_of_a_search_is_counted_on_the_site_and_in_the_box(open_site, content, store, tab, web):
    def ranks():
        return store.db.queries.find_one({"_id": "frog"}).get("ranks")

    def visit(link):
        with tab.expect_navigation():
            link.click()
        assert "pond" in tab.url

    site = open_site()
    tab.route(lambda url: url.startswith("http://pond"), lambda route: route.fulfill(body="A pond"))
    tab.goto(f"{site.base}/search?q=frog")
    visit(tab.locator(".hit h2 a").nth(2))
    until(lambda: ranks() == {"3": 1})

    site.get("/search?q=frog")  # Now another click could be counted.
    tab.go_back()
    visit(tab.locator(".hit h2 a").first)
    tab.go_back()
    with tab.expect_navigation():
        tab.locator("[rel=next]").click()
    visit(tab.locator(".hit h2 a").first)
    tab.goto(f"{site.base}/search?q=frog&page=2")
    visit(tab.locator(".hit h2 a").last)
    until(lambda: "12" in ranks())

    host = web.site("127.0.0.1", {"/": f'<html><body><script src="{site.base}/box.js" data-site=""></script>'})
    tab.goto(host.url())
    tab.locator("[name=q]").fill("frog")
    tab.keyboard.press("Enter")
    visit(tab.locator("ol a").nth(1))
    until(lambda: "2" in ranks())
    assert ranks() == {"3": 1, "12": 1, "2": 1}
    assert tab.context.cookies() == []

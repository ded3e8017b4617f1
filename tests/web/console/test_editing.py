"""Results, children and searches in the console, and what searchers see of them."""

import pytest

from kuhcrawl.catalogue import review
from kuhcrawl.store import runs
from tests.loopback import html
from tests.web.conftest import MARKUP, TABLE, add_pages, examine
from tests.web.console.conftest import PASSWORD

SHADY = {"http://shady.example/": html("Turnip frog", "Turnips, leeks, turnips and leeks for the frog.")}
WORDS = {"file": ("vegetables.txt", "turnip\nleek\n".encode("utf-16"))}


def test_results_are_hidden_corrected_and_pinned_and_each_is_undone(log_in, content):
    editor = log_in(child_safe=True)
    search, one = "/admin/results?q=volcano", "/admin/results/show?url=earth.example/volcano"
    assert "In its title or keywords: volcano" in editor.get(search).page.css_first(".why").text()
    assert "Hidden from the results: earth.example/volcano" in editor.submit(search, "/results/decide", "Hide")
    assert editor.titles("/search?q=volcano") == []
    assert "Editors have hidden" in editor.get("/admin/explain?url=earth.example/volcano").text
    assert "Change undone" in editor.submit("/admin/log", "/log/undo")

    editor.submit(one, "/results/edit", title=MARKUP, age="9")
    assert editor.titles("/search?q=volcano") == [MARKUP]
    assert editor.titles("/search?q=volcano&age=8") == []
    assert "Nothing had to be changed" in editor.submit(one, "/results/edit", title=MARKUP, age="9")
    assert "Geben Sie eine Zahl von 0 bis 99 an" in editor.submit(one + "&ui=de", "/results/edit", age="alt")

    pin = {"url": "help.example", "queries": "sad\r\nturnip", "notice": MARKUP, "link_title": "Talk to us"}
    editor.submit("/admin/results", "/results/pin", **pin)
    editor.submit("/admin/searches", "/searches/bar", word="turnip")
    editor.submit("/admin/searches", "/searches/bar", word="frog")
    for query in ("I am sad", "turnips"):
        page = editor.get(f"/search?q={query}").page
        assert page.css_first(".notice").text() == MARKUP
        assert "Editors' choice" in page.css_first(".hit").text()
    assert "Talk to us" in editor.get("/box/results?q=sad").text
    assert "Danach suchen wir hier nicht" in editor.get("/search?q=frogs&ui=de").text
    editor.submit("/admin/results", "/results/unpin")
    assert editor.titles("/search?q=sad") == []

    log = editor.get("/admin/log?ui=de").page.css_first(".lines").text()
    assert "Mindestalter" in log
    assert not any(sign in log.replace(MARKUP, "") for sign in ("=", "[", "None", "_"))


def test_held_pages_are_reviewed(log_in, store):
    editor = log_in(child_safe=True)
    add_pages(store, SHADY)
    assert "not a word list" in editor.submit("/admin/children", "/children/import", files={"file": ("a.txt", b"")})
    assert "Words: 2" in editor.submit("/admin/children", "/children/import", files=WORDS)
    assert editor.titles("/search?q=frog") == []
    assert "Pages held back from children: 1" in editor.get("/admin").text
    assert "for these words: turnip, leek" in editor.get("/admin/explain?url=shady.example").text
    editor.submit("/admin/children", "/results/decide", "For children")
    assert editor.titles("/search?q=frog") == ["Turnip frog"]


def test_only_what_has_happened_is_confirmed(log_in, content, store):
    editor = log_in()
    assert "kein Urteil" in editor.submit("/admin/spam?ui=de", "/spam", url="earth.example/volcano", verdict="")
    refusal = editor.submit("/admin/spam", "/spam", url="zoo.example/eisbaer", verdict="spam")
    assert "Hide it instead" in refusal
    assert "kuhcrawl" not in refusal
    assert store.db.audit.count_documents({}) == 0

    editor.post("/submit", data={"url": "new.example"})
    editor.submit("/admin/submitted", "/submitted/dismiss")
    assert "Nothing is waiting" in editor.last.text
    editor.post("/submit", data={"url": "new.example"})
    editor.submit("/admin/submitted", "/sites/block")
    assert "new.example is blocked" in editor.submit("/admin", "/drill", seed="www.new.example/page")
    assert store.db.runs.count_documents({}) == 0

    review.receive(store, "Zoo", TABLE.replace("/wikinger", "/ritter").encode(), "links.csv")
    assert "delivery from Zoo that waits for your review." in editor.get("/admin/explain?url=zoo.example/ritter").text
    assert "would remove it" in editor.get("/admin/explain?url=zoo.example/wikinger").text
    assert "keine Webadresse" in editor.get("/admin/results/show?url=what?&ui=de").text


@pytest.mark.slow
@pytest.mark.parametrize("ui", ["en", "de"])
def test_the_pages_fit_a_phone_and_pass_axe(log_in, content, store, tab, ui):
    editor = log_in(child_safe=True, pictures=True)
    add_pages(store, SHADY)
    editor.submit("/admin/children", "/children/import", files=WORDS)
    editor.submit("/admin/results", "/results/pin", url="help.example", queries="lava", notice="You are not alone.")
    editor.submit("/admin/results/show?url=earth.example", "/results/decide", "Rank higher")
    editor.submit("/admin/results/show?url=earth.example/volcano", "/results/edit", topics="Natur", age="6")
    editor.submit("/admin/searches", "/searches/bar", word="leek")
    for query in ("puddock", "puddock", "volcano frog"):
        editor.get(f"/search?q={query}")
    counts = {"requests": 9, "pages": 5, "errors/http_404": 1, "refused/robots": 3}
    run = runs.join(store, "drill", {}, ["http://earth.example/"])
    runs.update(store, run["_id"], {"counts": counts, "state": "finished"})

    tab.goto(f"{editor.base}/admin/results?q=lava&ui={ui}")
    tab.locator("[name=name]").fill("editor")
    tab.locator("[name=password]").fill(PASSWORD)
    with tab.expect_navigation():
        tab.locator("main button").click()
    with tab.expect_navigation():
        tab.locator(".hit button").last.click()
    examine(tab, f"console-search-{ui}")
    pages = {
        "results": "/admin/results?",
        "result": "/admin/results/show?url=earth.example/volcano",
        "children": "/admin/children?",
        "searches": "/admin/searches?",
        "log": "/admin/log?",
        "help": "/admin/help?",
        "run": f"/admin/run?id={run['_id']}",
        "check": "/admin/explain?url=earth.example/volcano",
        "pinned": "/search?q=lava",
        "barred": "/search?q=leek",
    }
    for name, path in pages.items():
        tab.goto(f"{editor.base}{path}&ui={ui}")
        examine(tab, f"console-{name}-{ui}")

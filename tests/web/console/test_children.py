"""The console's page for children: the helpline, the phrases, the word lists and the changed subjects."""

import pytest

from kuhcrawl.store import starter_list
from tests.loopback import html
from tests.moderation.test_subjects import CASINO, ZOO
from tests.web.conftest import ESCAPED, MARKUP, add_pages, examine
from tests.web.console.conftest import PASSWORD

PAGE = "/admin/children"


@pytest.fixture
def editor(log_in, store):
    starter_list.give_once(store.db)
    store.db.sites.insert_one({"_id": "zoo.example", "approved": True})
    add_pages(store, {"http://zoo.example/": html(*ZOO)})
    add_pages(store, {"http://zoo.example/": html(f"Lucky {ESCAPED}", CASINO)})
    return log_in(child_safe=True)


def test_editors_name_a_helpline_change_the_lists_and_review_a_new_subject(editor, store):
    def notice(query):
        return "".join(each.text() for each in editor.get(f"/search?q={query}").page.css("main .notice"))

    waiting = editor.get("/admin").page.css_first(".attention").text()
    assert ("Name a helpline" in waiting, "subject has changed: 1" in waiting) == (True, True)
    stale = editor.open(PAGE, "/children/helpline")
    editor.submit(PAGE, "/children/helpline", en=MARKUP)
    stale(de="Sorgentelefon")
    assert (notice("i get bulied").endswith(MARKUP), notice("ich werde gemobt").endswith("Sorgentelefon")) == (1, 1)
    assert "Name a helpline" not in editor.get("/admin").text
    assert "Nothing found" not in editor.get("/search?q=i+get+bulied").text
    assert store.db.queries.count_documents({}) == 0

    assert "Nothing had to be changed" in editor.submit(PAGE, "/children/phrases")
    assert "Line 1 cannot be read" in editor.submit(PAGE, "/children/phrases", phrases="sad, lonely")
    editor.submit(PAGE, "/children/phrases", phrases="homesick")
    assert (bool(notice("homesik")), notice("i get bulied")) == (True, "")
    assert "restored" in editor.submit(PAGE, "/children/phrases", phrases="")

    assert "Nothing had to be changed" in editor.submit(PAGE, "/children/edit")
    assert "Words: 1" in editor.submit(PAGE, "/children/edit", words="turnip;100")
    assert editor.get("/api/search?q=turnips").json()["barred"]

    changed = editor.get(PAGE).page.css_first("#changed").text()
    assert ("Before: Animals for kids" in changed, f"Now: Lucky {MARKUP}" in changed) == (True, True)
    assert editor.titles("/search?q=roulette") == []
    editor.submit("/admin/explain?url=zoo.example", "/results/decide", "Allow it")
    assert len(editor.titles("/search?q=roulette")) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("ui", "query"), [("en", "my dad hits me"), ("de", "ich werde gemobbt")])
def test_the_pages_fit_a_phone_and_pass_axe(editor, tab, ui, query):
    tab.goto(f"{editor.base}/search?q={query}&ui={ui}")
    examine(tab, f"distress-{ui}")
    tab.goto(f"{editor.base}{PAGE}?ui={ui}")
    tab.locator("[name=name]").fill("editor")
    tab.locator("[name=password]").fill(PASSWORD)
    with tab.expect_navigation():
        tab.locator("main button").click()
    tab.locator("#helpline summary").first.click()
    tab.locator("li summary").click()
    examine(tab, f"console-changed-{ui}")

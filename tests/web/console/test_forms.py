"""A form saves only what was changed, refuses a conflict, and keeps the typing."""

import pytest
from starlette.datastructures import FormData

from kuhcrawl.catalogue import review, sources
from kuhcrawl.moderation import coverages, results, sites, subscriptions
from kuhcrawl.web.console import forms
from tests.catalogue.samples import table
from tests.web.conftest import MARKUP, add_pages, examine
from tests.web.console.conftest import PASSWORD, values_of

RESULT = "/admin/results/show?url=earth.example/volcano"


def typed_in(editor, action):
    return values_of(editor.last.page.css_first(f'form[action^="/admin{action}"]'))


def test_only_changed_fields_are_read_and_lists_are_merged():
    sent = {"title": "A ", "was_title": "A", "age": "7", "was_age": "", "was_box": "on"}
    sent |= {"paths": "/b\r\n/mine", "was_paths": "/a\r\n/b", "same": "new", "was_same": "old"}
    stored = {"title": "B", "age": None, "box": True, "paths": ["/a", "/b", "/theirs"], "same": "new", "unshown": 1}
    assert dict(forms.edited(FormData(sent), stored)) == {"age": "7", "box": "", "paths": "/b\n/theirs\n/mine"}


def test_pages_that_were_left_open_overwrite_nothing(log_in, store):
    add_pages(store, {"http://earth.example/volcano": "<title>Volcano</title><p>It throws out lava.</p>"})
    editor = log_in(child_safe=True)

    def rule():
        return results.target(store, "earth.example/volcano")

    correct, allow = editor.open(RESULT, "/results/edit"), editor.open(RESULT, "/results/decide", "For children")
    correct(age="9")
    correct(title="Etna")
    assert rule()["edits"] == {"age": 9, "title": "Etna"}
    assert f"saved “Etna” meanwhile, where you have typed “{MARKUP}”" in correct(title=MARKUP, description="Hot.")
    kept = typed_in(editor, "/results/edit")
    assert (kept["title"], kept["description"], kept["age"]) == (MARKUP, "Hot.", "9")
    editor.open(editor.last, "/results/edit")()
    assert rule()["edits"] == {"age": 9, "title": MARKUP, "description": "Hot."}
    editor.submit(RESULT, "/results/decide", "Not for children")
    assert "has changed since" in allow()
    assert rule()["suitable"] is False

    site = "/admin/sites?site=earth.example"
    save = editor.open(site, "/sites/rules")
    save(exclude="/forum/*")
    save(delay="3")
    save(exclude="/shop/*")
    assert [sites.describe(store, "earth.example")[name] for name in ("delay", "exclude")] == [
        3,
        ["/forum/*", "/shop/*"],
    ]
    coverages.add(store, ["earth.example"], {})
    coverages.stop(store, "earth.example")
    save = editor.open(site, "/sites/change")
    save(without="/old/*", every="6h")
    save(collection="Nature")
    saved = coverages.get(store, "earth.example")
    assert (saved["exclude"], saved["every_seconds"], saved["collection"]) == (["/old/*"], 6 * 3600, "Nature")

    partner = "/admin/partners/show?name=Zoo"
    sources.agree(store, "Zoo", new=True, sites=["zoo.example"])
    save, approve = editor.open(partner, "/partners/terms"), editor.open(partner, "/partners/approve")
    review.receive(store, "Zoo", table("Igel"), "good.csv")
    assert "has changed since" in approve()
    review.approve(store, "Zoo")
    save(auto_publish="on")
    save(max_value="60")
    review.receive(store, "Zoo", table("Igel", "Unfug"), "bad.csv")
    restore, remove = editor.open(partner, "/partners/restore"), editor.open(partner, "/partners/remove-table")
    restore()
    assert "It now holds good.csv" in restore()
    assert "It now holds good.csv" in remove()
    assert store.db.listings.distinct("title", {"state": "live"}) == ["Igel"]

    for collection in ("News", "Science"):
        subscriptions.add(store, "http://earth.example/feed", collection)
    assert store.db.feeds.find_one()["folders"] == [["News"], ["Science"]]


def test_a_form_keeps_its_text_when_the_login_has_expired(log_in, store):
    editor = log_in(private=True)
    pin = editor.open("/admin/results", "/results/pin")
    typed = {"url": "help.example", "queries": "sad\r\nallein & müde", "notice": MARKUP}
    store.private.sessions.delete_many({})
    pin(**typed)
    for password in ("wrong", PASSWORD):
        answer = editor.open(editor.last, "/login")(name="editor", password=password)
    assert "nothing was saved" in answer
    assert typed.items() <= typed_in(editor, "/results/pin").items()
    assert not editor.last.page.css_first("form[action$=show] [name=url]").attrs["value"]

    assert "nothing was saved" in pin(**typed)  # The editor has logged in again in another tab.
    assert store.db.pins.count_documents({}) == 0
    assert "Pinned" in editor.open(editor.last, "/results/pin")()
    elsewhere = {"Referer": "http://other.example/admin"}
    assert editor.post("/admin/login/keep", data=typed, headers=elsewhere).status_code == 403


@pytest.mark.slow
@pytest.mark.parametrize("ui", ["en", "de"])
def test_a_conflict_after_an_expired_login_in_a_browser(log_in, store, tab, ui):
    def press(form):
        with tab.expect_navigation():
            tab.locator(f"form[action^='/admin/{form}'] button").click()

    def enter():
        tab.locator("[name=name]").fill("editor")
        tab.locator("[name=password]").fill(PASSWORD)
        press("login")

    add_pages(store, {"http://earth.example/volcano": "<title>Volcano</title><p>It throws out lava.</p>"})
    editor = log_in(child_safe=True)
    editor.submit(RESULT, "/results/pin", queries="lava, magma", notice="Keep your distance.")
    tab.goto(f"{editor.base}{RESULT}&ui={ui}")
    enter()
    editor.submit(RESULT, "/results/edit", title="Etna", age="9")
    store.private.sessions.delete_many({})
    tab.locator("[name=title]").fill("Vesuv")
    press("results/edit")
    examine(tab, f"console-expired-{ui}")
    enter()
    assert [tab.locator(f"[name={name}]").input_value() for name in ("title", "age")] == ["Vesuv", "9"]
    assert "Etna" in tab.locator(".trouble").text_content()
    examine(tab, f"console-conflict-{ui}")
    press("results/edit")
    assert results.target(store, "earth.example/volcano")["edits"] == {"title": "Vesuv", "age": 9}

    tab.set_viewport_size({"width": 360, "height": 700})
    assert tab.locator(".menu").bounding_box()["height"] < 100
    editor.log_in()
    editor.submit("/admin/sites?site=earth.example", "/sites/block")
    tab.goto(f"{editor.base}/admin/explain?url=earth.example/volcano/&ui={ui}")
    examine(tab, f"console-remedy-{ui}")

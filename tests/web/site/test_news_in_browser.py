"""The pages for posts, the map and the box, as they behave in a browser."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.web.conftest import examine

expect.set_options(timeout=30_000)

PAGES = {
    "front": "/?lang=en",
    "latest": "/latest?collection=",
    "months": "/search?q=strike",
    "weeks": "/search?q=climatte+strike&category=posts&since=2000&site=blog.example&topic=Space",
    "linking": "/search?q=link:zeitung.example",
    "unlinked": "/search?q=link:fan.example&age=7",
    "site": "/site?name=blog.example&lang=de",
    "map": "/map?url=http://fan.example/review&q=strike",
}
SMALL_TARGETS = """[...document.querySelectorAll("a[href], button, summary, .related label")]
    .filter(it => it.checkVisibility() && !it.matches(".skip") && getComputedStyle(it).display != "inline")
    .filter(it => Math.min(it.offsetWidth, it.offsetHeight) < 44).map(it => it.outerHTML)"""


@pytest.mark.parametrize("ui", ["en", "de"])
def test_each_page_is_accessible_and_fits_a_phone(newsstand, tab, ui):
    for name, path in PAGES.items():
        tab.goto(f"{newsstand.base}{path}&ui={ui}")
        examine(tab, f"news-{name}-{ui}")
        tab.set_viewport_size({"width": 360, "height": 720})
        if tab.locator(".hit").count():
            assert tab.locator(".hit").first.bounding_box()["y"] < 400, name
        tab.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert tab.evaluate(SMALL_TARGETS) == [], name
        if name == "weeks":
            examine(tab, f"news-opened-{ui}")


def test_no_pin_hides_another_and_the_date_line_parts_nothing(newsstand, tab):
    def apart():
        boxes = [pin.bounding_box() for pin in tab.locator(".pin").all()]
        return all(max(abs(one[axis] - other[axis]) for axis in "xy") >= 43 for one, other in combinations(boxes, 2))

    tab.goto(newsstand.base + "/search?q=review")
    tab.get_by_role("link", name="Show on map").click()
    expect(tab.locator(".pin")).to_have_text(["1+1", "3"])
    assert apart()
    assert tab.get_by_title("Fiji").bounding_box()["x"] < tab.get_by_title("Samoa").bounding_box()["x"]
    tab.get_by_title("Fiji").click()
    tab.get_by_role("button", name="Show them apart").click()
    expect(tab.locator(".pin")).to_have_text(["1", "2", "3"])
    tab.get_by_role("link", name="Back to the list").click()
    expect(tab.get_by_role("combobox")).to_have_value("review")


def test_the_box_tells_what_it_does_and_remembers_its_search(newsstand, loopback, tab):
    def search(q):
        field.fill(q)
        field.press("Enter")

    loopback["/news"] = f'<html lang="en"><script src="{newsstand.base}/box.js" data-site="blog.example"></script>'
    tab.goto(loopback.url("/news"))
    field, status, results = tab.get_by_role("combobox"), tab.get_by_role("status"), tab.locator("#results")
    field.fill("clim")
    expect(field).to_have_attribute("aria-expanded", "true")
    field.press("Escape")
    field.press("ArrowDown")
    expect(field).to_have_attribute("aria-expanded", "true")

    held = []
    tab.route("**/box/results?*", lambda route: held.append(route), times=1)
    search("climatte")
    expect(status).to_have_text("Searching …")
    while not held:
        tab.wait_for_timeout(10)
    held[0].continue_()
    expect(status).to_have_text("30 results for “climate”")
    tab.get_by_role("button", name="climatte").click()
    expect(results).to_contain_text("Check how the words are spelled.")

    search("link:nowhere")
    expect(status).to_have_text("We did not understand that")

    search("climate strike xylophone")
    expect(results.locator("li").first).to_contain_text("Has only some of your words")
    examine(tab, "news-box", "kuhcrawl-box")
    tab.goto(newsstand.base + "/help")
    tab.go_back()
    expect(field).to_have_value("climate strike xylophone")
    expect(status).to_have_text("30 results for “climate strike xylophone”")

"""The site as searchers use it, in a browser."""

from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from kuhcrawl.moderation import coverages
from kuhcrawl.search.index.indexer import catch_up
from tests.loopback import html
from tests.web.conftest import MARKUP, add_pages, examine

expect.set_options(timeout=30_000)

PAGES = {
    "front": "/",
    "results": "/search?q=Ritter&topic=Ritter&site=burg.example",
    "paged": "/search?q=frogg&page=2&lang=en",
    "empty": "/search?q=xylophon&topic=Tiere&since=2020",
    "near": "/search?near=78.22,15.65",
    "error": "/search?q=frog&since=soon",
    "site": "/site?name=blog.example",
    **{name: f"/{name}" for name in ("topics", "feeds", "latest", "submit", "help", "bot", "api")},
}


def titles(tab):
    tab.wait_for_load_state()
    return tab.locator(".hit h2").all_text_contents()


def follow(tab, locator):
    with tab.expect_navigation():
        locator.click()


def parameters(url):
    return parse_qs(urlsplit(url).query)


def look_at_each_page(library, tab, ui):
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    for name, path in PAGES.items():
        tab.goto(f"{library.base}{path}{'&' if '?' in path else '?'}ui={ui}")
        examine(tab, f"{name}-{ui}")
    assert all(url.startswith(library.base) for url in asked if not url.startswith("data:"))
    assert not tab.context.cookies()


def test_each_page_is_accessible_and_asks_no_third_party_even_in_a_pale_colour(library, tab):
    look_at_each_page(library, tab, "de")


@pytest.mark.slow
def test_each_page_is_accessible_in_english_too(library, tab):
    look_at_each_page(library, tab, "en")


def test_age_language_and_interface_travel_with_every_link_and_suggestion(library, tab):
    chosen = {"age": ["7"], "lang": ["de"], "ui": ["de"]}
    tab.goto(library.base + "/search?q=Ritter&lang=de&ui=de")
    assert "Ritter im Krieg" in titles(tab)
    tab.get_by_label("Dein Alter").fill("7")
    follow(tab, tab.locator(".filters form button").first)
    follow(tab, tab.locator(".hit .chip", has_text="Ritter").first)
    assert sorted(titles(tab)) == ["Ritter spielen", "Ritter und Pferde"]
    follow(tab, tab.locator(".brand"))
    assert parameters(tab.url) == chosen
    tab.get_by_role("combobox").fill("Ritter")
    expect(tab.get_by_role("option", name="Ritter spielen")).to_be_visible()
    assert "Ritter im Krieg" not in tab.get_by_role("option").all_text_contents()

    for path in (*PAGES.values(), "/map?url=http://ice.example/bears", "/map?q=Ritter", "/nowhere"):
        page = library.get(path.replace("&lang=en", ""), params=chosen).page
        for link in page.css("a[href^='/']:not(.on, .filters a, .choices a, [href$='.json'])"):
            assert parameters(link.attrs["href"]).items() >= chosen.items(), (path, link.html)
        for form in page.css("form[action^='/search']"):
            assert {field.attrs["name"] for field in form.css("input")} >= set(chosen), (path, form.html)


def test_a_correction_is_announced_and_can_be_turned_off(library, tab):
    tab.goto(library.base + "/search?q=how+do+poler+bears+stay+warm%3F")
    expect(tab.get_by_text("Showing results for")).to_contain_text("how do polar bears stay warm?")
    assert "poler" not in tab.get_by_role("heading", level=1).text_content()
    follow(tab, tab.get_by_role("link", name="how do poler bears stay warm?"))
    expect(tab.get_by_text("Showing results for")).to_have_count(0)
    expect(tab.get_by_role("heading", level=1)).to_contain_text("poler")


def test_each_count_of_a_question_is_what_its_click_gives(library, tab):
    address = library.base + "/search?q=how+does+a+frogg+throw+lava+at+bears"
    tab.goto(address)
    links = tab.locator(".filters li a:has(.quiet)")
    counts = links.locator(".quiet").all_text_contents()
    assert len(counts) > 2
    for number, count in enumerate(counts):
        tab.goto(address)
        follow(tab, links.nth(number))
        assert tab.get_by_role("heading", level=1).text_content().split()[0] == count


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.lists(
        st.sampled_from(["how", "the", "frogg", "lava", "bears", "Ritter", "Arktis", "vulcano", "sings"]), min_size=1
    ),
    st.sampled_from(["", "?"]),
    st.sampled_from([{}, {"age": 7}, {"lang": "en"}, {"topic": "Tiere"}, {"site": "burg.example"}]),
)
def test_any_count_on_any_page_is_what_its_link_gives(library, words, mark, chosen):
    page = library.get("/search", params={"q": " ".join(words) + mark, **chosen}).page
    for link in page.css(".filters li a:has(.quiet)"):
        assert library.get("/api" + link.attrs["href"]).json()["total"] == int(link.css_first(".quiet").text())


def test_without_javascript_related_topics_narrow_as_filters_or_start_anew(library, chromium):
    with chromium.new_page(java_script_enabled=False, locale="en") as tab:
        tab.goto(library.base)
        tab.get_by_role("searchbox").fill("Arktis")
        follow(tab, tab.get_by_role("button", name="Search"))
        tab.get_by_label("Start a new search").check()
        follow(tab, tab.get_by_role("button", name="Robbe"))
        assert tab.url.endswith("/search?q=Robbe")

        tab.goto(library.base + "/search?topic=Tiere")
        follow(tab, tab.get_by_role("button", name="Ritter"))
        assert parameters(tab.url) == {"topic": ["Tiere", "Ritter"]}
        assert titles(tab) == ["Ritter und Pferde"]
        follow(tab, tab.locator(".chip.on", has_text="Tiere"))
        assert len(titles(tab)) == 4


@pytest.mark.quick_browser
def test_suggestions_are_chosen_with_the_keyboard_and_always_find_something(library, tab):
    tab.goto(library.base)
    box, options = tab.get_by_role("combobox"), tab.get_by_role("option")
    box.fill("volc")
    assert options.first.text_content().startswith("Volcano <img src=x")
    box.press("ArrowDown")
    examine(tab, "suggestions")
    box.press("Escape")
    assert (box.input_value(), box.get_attribute("aria-expanded")) == ("volc", "false")
    box.fill("wörter mi")
    options.first.wait_for()
    box.press("ArrowDown")
    assert box.get_attribute("aria-activedescendant") == options.first.get_attribute("id")
    with tab.expect_navigation():
        box.press("Enter")
    assert titles(tab) == ["Wörter mit -ung und -heit"]


def test_the_contact_is_a_link_and_the_form_refuses_what_is_no_site(library, tab):
    tab.goto(library.base + "/bot")
    expect(tab.get_by_role("link", name="anna@kids.example")).to_have_attribute("href", "mailto:anna@kids.example")
    tab.goto(library.base + "/submit")
    for typed in ("anna@mail.example", "https://https://dbl.example", "-dash-.example", "Neu.example/Blog"):
        tab.get_by_label("Its address").fill(typed)
        follow(tab, tab.get_by_role("button", name="Send"))
        answer = "http://neu.example/Blog" if typed.startswith("Neu") else "not a web address"
        expect(tab.get_by_role("status")).to_contain_text(answer)


def test_a_mistake_gets_the_advice_that_fits_it_and_keeps_the_query(library, tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(library.base + "/search?q=Frosch&since=bald&ui=de")
    expect(tab.locator("main")).to_contain_text("Schreib ein Datum so")
    expect(tab.get_by_role("combobox")).to_have_value("Frosch")
    expect(tab.get_by_role("link", name="English")).to_be_in_viewport()
    for search, advice in {
        "q=frog&since=2024-05-01&until=2023-01-01": "“From” is later than “Until”",
        "q=🐸": "words and numbers",
        "q=-frog": "A minus sign only leaves pages out",
        "q=frog&since=2020": "without a date",
    }.items():
        tab.goto(f"{library.base}/search?{search}")
        expect(tab.locator("main")).to_contain_text(advice)
        assert "spelled" not in tab.locator("main").text_content() or search == "q=frog&since=2020"
    tab.goto(library.base + "/search?q=" + "qwrtzp+" * 70)
    expect(tab.get_by_text("Check how the words are spelled.")).to_be_in_viewport()


def test_sites_and_kinds_are_shown_and_filtered(library, tab):
    tab.goto(library.base + "/search?q=frog")
    follow(tab, tab.locator(".filters a", has_text="host.example"))
    expect(tab.get_by_role("heading", level=1)).to_contain_text("11 results")
    follow(tab, tab.locator(".chip.on", has_text="host.example"))
    expect(tab.get_by_role("heading", level=1)).to_contain_text("23 results")
    tab.goto(library.base + "/search?q=Ritter")
    expect(tab.locator(".hit", has_text="Pferde")).to_contain_text("Video")
    follow(tab, tab.locator(".filters a", has_text="Game"))
    assert titles(tab) == ["Ritter spielen"]


def test_a_document_shows_its_format_and_links_to_the_page_that_matched(library, tab):
    tab.goto(library.base + "/search?q=Euro")
    follow(tab, tab.locator(".filters a", has_text="PDF"))
    expect(tab.locator(".hit .format")).to_have_text("PDF")
    expect(tab.get_by_role("link", name="Page 2")).to_have_attribute("href", "http://park.example/rules.pdf#page=2")


def test_one_link_opens_a_map_with_tiles_from_the_tile_server(library, loopback, tab):
    tab.goto(library.base + "/search?q=volcano&ui=de")
    before = len(loopback.hits)
    follow(tab, tab.locator(".hit .place"))
    tab.locator(".leaflet-tile-loaded").first.wait_for()
    assert tab.locator(".places strong").all_text_contents() == ["Etna", MARKUP]
    assert {hit.headers.get("Referer") for hit in loopback.hits[before:]} == {library.base + "/"}
    assert tab.locator(".leaflet-control-attribution a").get_attribute("href").endswith("/copyright")
    expect(tab.get_by_role("button", name="Vergrößern")).to_be_visible()
    examine(tab, "map")
    tab.locator(".pin").last.click()
    assert tab.locator(".leaflet-popup-content").text_content() == MARKUP
    expect(tab.get_by_role("button", name="Schließen")).to_be_visible()


def test_a_result_list_has_one_map_and_nearby_results_have_names_and_distances(library, tab):
    tab.goto(library.base + "/search?q=bears")
    follow(tab, tab.get_by_role("link", name="Show all on a map"))
    expect(tab.locator(".pin")).to_have_count(2)
    examine(tab, "list-map")
    tab.get_by_title("Svalbard").click()
    expect(tab.locator(".leaflet-popup-content a")).to_have_attribute("href", "http://ice.example/bears")
    follow(tab, tab.locator(".places li", has_text="Svalbard").get_by_role("link", name="What is nearby?"))
    expect(tab.locator(".chip.on")).to_contain_text("Svalbard (within 25 km)")
    expect(tab.locator(".hit", has_text="coal")).to_contain_text("Sveagruva, 11 km away")


def test_the_topic_tree_counts_what_its_links_find_also_among_tagged_entries(library, tab):
    tab.goto(library.base + "/topics?age=7")
    counted = tab.locator(".tree li").evaluate_all(
        "all => all.map(li => [li.children[0].href, li.children[1].innerText])"
    )
    assert len(counted) > 3
    for address, count in counted:
        assert library.get("/api/search?" + urlsplit(address).query).json()["total"] == int(count)
    follow(tab, tab.get_by_role("link", name="Natur", exact=True))
    assert "A newer post" in titles(tab)


def test_a_result_leads_to_its_site_and_the_directory_lists_the_public_feeds(library, tab):
    tab.goto(library.base + "/search?q=seals")
    follow(tab, tab.get_by_role("link", name="More from blog.example"))
    assert tab.locator("#entries a").all_text_contents() == ["A newer post", "An older post"]
    expect(tab.locator("#feeds a")).to_have_attribute("href", "http://blog.example/feed")
    expect(tab.locator("#profiles a")).to_have_attribute("href", "https://social.example/@anna")
    follow(tab, tab.get_by_role("link", name="Blogs and feeds"))
    listed = tab.locator("#feeds strong")
    assert listed.all_text_contents() == ["Anna's blog", "zeitung.example"]
    follow(tab, tab.get_by_role("link", name="Blogs", exact=True))
    assert listed.all_text_contents() == ["Anna's blog"]
    follow(tab, tab.get_by_role("link", name="News and blogs"))
    follow(tab, tab.get_by_role("link", name="German"))
    assert listed.all_text_contents() == ["zeitung.example"]
    assert [library.get(f"/site?name={name}.example").status_code for name in ("blocked", "unknown")] == [404, 404]


def test_the_box_searches_another_site_by_keyboard_whatever_its_css(library, loopback, tab):
    css = "* { color: red !important; font-size: 3px !important; line-height: 0 } input, li, button { display: none }"
    script = f'<script src="{library.base}/box.js" data-site="host.example" async></script>'
    loopback["/box"] = f'<!doctype html><html lang="de"><title>Host</title><style>{css}</style><main>{script}</main>'
    tab.goto(loopback.url("/box"))
    field, status = tab.get_by_role("combobox", name="Was suchst du?"), tab.get_by_role("status")
    expect(field).to_have_css("font-size", "16px")
    tab.keyboard.press("Tab")
    tab.keyboard.type("fro")
    expect(tab.get_by_role("option").first).to_contain_text("Frog song")
    assert not any("number" in text for text in tab.get_by_role("option").all_text_contents())
    tab.keyboard.type("g\n")
    expect(status).to_have_text("11 Treffer für „frog“")
    expect(status).to_have_css("color", "rgb(43, 41, 38)")
    examine(tab, "box", "kuhcrawl-box")
    tab.get_by_role("button", name="Weiter").press("Enter")
    expect(status).to_be_focused()
    assert tab.get_by_role("link").get_attribute("href").startswith("http://host.example/")
    assert tab.url == loopback.url("/box")


def test_the_box_is_scoped_to_its_own_host_and_a_plain_form_does_the_same(library, loopback, chromium, tab):
    script, form = (block.text() for block in library.get("/bot").page.css("#box ~ pre"))
    loopback["/script"], loopback["/form"] = script, form.replace("example.org", "burg.example/spiele")
    tab.goto(loopback.url("/script"))
    expect(tab.locator("input[name=site]")).to_have_value("127.0.0.1")
    with chromium.new_page(java_script_enabled=False, locale="en") as plain:
        plain.goto(loopback.url("/form"))
        plain.get_by_role("searchbox").fill("Ritter")
        follow(plain, plain.get_by_role("button"))
        assert titles(plain) == ["Ritter spielen"]


def test_collections_are_offered_with_counts_in_the_box_and_on_the_site(open_site, store, web, tab):
    for host, name in (("one.example", "Django 5.2"), ("two.example", "Science")):
        coverages.add(store, [host], {"collection": name})
    frogs = {f"http://{host}.example/{n}": n for n, host in enumerate(("one", "one", "two"))}
    add_pages(store, {url: html(f"Frog song {n}", f"Our frog sings verse {n}.") for url, n in frogs.items()})
    catch_up(store)
    site = open_site()
    assert site.get("/api/search?q=frog").json()["facets"]["collection"] == {"Django 5.2": 2, "Science": 1}
    assert site.get("/api/suggest?q=frog+so&collection=science").json()[1][0] == "Frog song 2"

    script = f'<script src="{site.base}/box.js" data-site="" async></script>'
    host = web.site("127.0.0.1", {"/": f'<!doctype html><html lang="en"><title>Host</title><main>{script}</main>'})
    tab.goto(host.url())
    tab.get_by_role("combobox").fill("frog")
    tab.keyboard.press("Enter")
    tab.get_by_role("button", name="Django 5.2 (2)").click()
    expect(tab.get_by_role("status")).to_contain_text("2 results")
    examine(tab, "box-collections", "kuhcrawl-box")
    tab.get_by_role("button", name="All").click()
    expect(tab.get_by_role("status")).to_contain_text("3 results")

    tab.goto(site.base + "/search?q=frog")
    follow(tab, tab.get_by_role("link", name="Science"))
    assert titles(tab) == ["Frog song 2"]

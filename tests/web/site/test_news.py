"""The latest posts, results over time, who links here, and alerts."""

from datetime import date, datetime
from urllib.parse import urlencode

import feedparser
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kuhcrawl.clock import now
from kuhcrawl.search.plan import count_values
from kuhcrawl.search.query import Query
from kuhcrawl.search.results import timeline


def feed(site, path):
    return feedparser.parse(site.get(path).content)


def link_to(page, text):
    return next(link.attrs["href"] for link in page.css("a[href]") if link.text().strip() == text)


def test_the_latest_posts_are_a_page_a_feed_and_on_the_front_page(newsstand):
    newest = ["Climate strike 0", "Klimastreik 0", "Climate strike 1"]
    page = newsstand.get("/latest").page
    assert newsstand.titles("/latest")[:3] == newest
    assert [link.text() for link in newsstand.get("/").page.css("#entries a")][:3] == newest
    assert newsstand.titles(link_to(page, "Next"))[0] not in newsstand.titles("/latest")

    german = newsstand.get(link_to(page, "German")).page
    assert newsstand.titles(link_to(german, "English"))[:2] == ["Climate strike 0", "Climate strike 1"]
    assert newsstand.titles(link_to(page, "Press")) == [f"Klimastreik {n}" for n in range(3)]
    followed = feed(newsstand, link_to(german, "Follow as a feed"))
    assert followed.feed.title == "Latest posts, Language: German – kuhcrawl"
    assert [entry.title for entry in followed.entries] == [f"Klimastreik {n}" for n in range(3)]
    assert len(feed(newsstand, "/latest.atom").entries) == 33  # Neither a comment nor a mere page is a post.


@pytest.mark.parametrize("q", ["strike", '"climate strike"', "climate strike xylophone"])
def test_each_bar_narrows_the_search_to_its_count_down_to_single_days(newsstand, q):
    asked, units = {"q": q}, []
    while "day" not in units:
        chart = newsstand.get("/api/search", params=asked).json()["timeline"]
        units.append(chart["unit"])
        fullest = max(chart["periods"], key=lambda period: period["count"])
        asked |= {"since": fullest["since"], "until": fullest["until"]}
        assert newsstand.get("/api/search", params=asked).json()["total"] == fullest["count"]
    assert units == ["month", "day"]

    bar = newsstand.get("/search", params={"q": q}).page.css(".timeline a[href]")[-1]
    assert newsstand.get("/api" + bar.attrs["href"]).json()["total"] == int(bar.css_first("b").text())


@settings(derandomize=True)
@given(st.dates(), st.lists(st.integers(0, 10) | st.integers(0, 200) | st.integers(0, 20_000), min_size=1))
def test_the_periods_hold_every_date_once_and_stay_within_the_chosen_days(first, offsets):
    days = [date.fromordinal(min(first.toordinal() + offset, date.max.toordinal())) for offset in offsets]
    counts = count_values(map(timeline.numbers, days), timeline.UNITS)
    periods = timeline.shown(counts, Query(since=min(days), until=max(days)))["periods"]
    assert (periods[0]["since"], periods[-1]["until"]) == (min(days).isoformat(), max(days).isoformat())
    for period in periods:
        assert period["count"] == sum(period["since"] <= day.isoformat() <= period["until"] for day in days)
    assert sum(period["count"] for period in periods) == len(days)


def test_a_result_and_a_site_lead_to_the_pages_that_link_there(newsstand):
    assert newsstand.titles(link_to(newsstand.get("/search?q=Klimastreik+0").page, "Who links here")) == ["A review"]
    to_the_site = link_to(newsstand.get("/site?name=zeitung.example").page, "Who links here")
    assert sorted(newsstand.titles(to_the_site)) == ["A blogroll", "A review"]
    assert newsstand.titles("/search?q=link:zeitung.example/") == ["A blogroll"]
    assert "no page that links to fan.example/review" in newsstand.get("/search?q=link:fan.example/review").text


def test_an_alert_has_full_matches_only_and_is_offered_where_there_are_none(newsstand):
    for q in ("Greta Thunberg climate strike", "climatte strike", "where is the climate strike of Greta?"):
        assert newsstand.titles("/search", params={"q": q})
        for sort in ("date", "relevance"):
            assert feed(newsstand, "/search.atom?" + urlencode({"q": q, "sort": sort})).entries == []
    corrected = link_to(newsstand.get("/search?q=climatte+strike").page, "Follow this search as a feed")
    assert len(feed(newsstand, corrected).entries) == 31

    offered = link_to(newsstand.get("/search?q=xylophone&topic=Space").page, "Follow this search as a feed")
    assert feed(newsstand, offered).feed.title == "“xylophone”, Topic: Space – kuhcrawl"


def test_an_undated_result_stands_in_an_alert_where_it_was_first_seen(newsstand):
    [page] = feed(newsstand, "/search.atom?q=strike&size=1").entries
    [listing] = feed(newsstand, "/search.atom?q=Wikinger").entries
    assert page.title == "A review"
    for entry in (page, listing):
        assert (now() - datetime.fromisoformat(entry.updated)).days == 0


def test_a_chosen_language_is_seen_and_can_be_left_and_an_age_cannot(newsstand):
    front = newsstand.get("/?lang=de&age=7").page
    assert "Nur Seiten auf Deutsch" in front.css_first(".chip.on").text()
    assert front.css_first(".chip.on").attrs["href"] == "?age=7&ui=de"
    chosen_in_english = link_to(newsstand.get("/feeds").page, "German")
    assert "Blogs and feeds" in newsstand.get(chosen_in_english).text
    assert newsstand.get("/site?name=blog.example&lang=de").page.css("#entries a")

    empty = newsstand.get("/search?q=xylophone&age=7").page
    assert not empty.css(".chip.on")
    assert "remove it" not in empty.text()


def test_later_places_the_last_day_and_a_sites_own_box(newsstand):
    page = newsstand.get("/search?q=strike&sort=date").page
    assert not page.css(".hit .place")
    assert "Fiji" in newsstand.get(link_to(page, "Show all on a map")).text
    assert newsstand.titles("/search?q=strike&since=0001-01-01&until=9999-12-31")
    assert (
        newsstand.get("/site?name=blog.example").page.css_first(".search [name=site]").attrs["value"] == "blog.example"
    )


@pytest.mark.parametrize("q", ["review", "review xylophone", "reviw", "what is a review?", "review of the"])
@pytest.mark.parametrize("click", [{"add_word": "climate"}, {"add_word": "Klimastreik"}, {"add_topic": "Space"}])
def test_narrowing_brings_no_new_result(newsstand, q, click):
    narrowed = newsstand.titles("/search/related", params={"q": q, **click})
    assert set(narrowed) <= set(newsstand.titles("/search", params={"q": q}))

import json

import pytest

from kuhcrawl.daemon import timetable
from kuhcrawl.model.trends import Post
from kuhcrawl.moderation import sites
from kuhcrawl.search import barred
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.rising import mentions, trends
from tests.feeds.samples import item, poll, rss
from tests.web.conftest import add_pages

STUDY = "http://lab.example/study"
RELEASE = "The Quibble company is proud to present its newest kettle. " + "It boils water, as its makers say. " * 6
BLOGS = [f"http://blog{n}.example" for n in range(12)]


def post(blog, name, text, hours_ago=5, more=""):
    return item(f"{blog}/{name}", f"{blog[7:-8]}{name}", f"<![CDATA[{text}]]>", hours_ago=hours_ago, more=more)


@pytest.fixture
def blogs(store):
    """Five blogs tell of an event. All else that they have in common is no news."""
    for n, blog in enumerate(BLOGS):
        roll = '<a href="http://friend.example/">a friend</a>' * (n < 4)
        items = [post(blog, f"old{day}", f"The garden on day {day}. {roll}", 24 * day) for day in range(4, 10)]
        items += [post(blog, "usual", f"The garden isn't open today, on Monday, to people. {roll}")]
        items += [post(blog, "archive", "The old zeppelin.", 24 * 400), post(blog, "undated", "A xylophone.", None)]
        items += [post(blog, "release", f"{RELEASE} Seen on blog {n}.")]
        if n < 5:
            text = f'We saw Greta Thunberg at <a href="{STUDY}?utm_source={n}">the</a> glacier.'
            items.append(post(blog, "event", text, more="<category>Schulstreik</category>"))
        if n == 11:
            items += [post(blog, f"ad{ad}", f'<a href="http://shop.example/">Flumpets</a> {ad}') for ad in range(30)]
        poll(store, f"{blog}/feed", rss(*items, head="<language>en</language>"))


def rising(store, **options):
    found = trends.trending(store, Audience(), **options)
    return {
        item.get("text") or item["url"].partition("?")[0]: item["sites"] for item in found["words"] + found["links"]
    }


def test_only_what_many_sites_newly_mention_rises(store, blogs, cli, open_site):
    found = rising(store)
    assert found == dict.fromkeys(["Greta Thunberg", "glacier", "Schulstreik", STUDY], 5)
    assert (rising(store, lang="en"), rising(store, lang="de")) == (found, {})
    site = open_site()
    assert json.loads(cli("trending", "--json").stdout) == site.get("/api/trending").json()
    assert "    5  Greta Thunberg" in cli(*timetable.parse("* * * * * trending").command).stdout
    assert site.get("/api/trending?days=0").status_code == 400


def test_a_stored_list_obeys_later_blocks_and_barred_words(store, blogs, monkeypatch):
    monkeypatch.setattr(trends, "FEW_POSTS", 0)
    trends.refresh(store, trends.DAYS)
    monkeypatch.delattr(trends, "work_out")
    barred.bar(store, ["glaciers"])
    sites.block(store, BLOGS[0])
    sites.block(store, "lab.example")
    found = rising(store)
    assert (found["Greta Thunberg"], found.keys() & {"glacier", STUDY}) == (4, set())


def test_an_undated_post_counts_once_its_feed_is_known_and_a_false_date_never(store):
    for blog in BLOGS[:3]:
        poll(store, f"{blog}/feed", rss())
        poll(store, f"{blog}/feed", rss(post(blog, "a", "We have the new xylophone.", None)))
    for blog in BLOGS[3:6]:
        poll(store, f"{blog}/feed", rss(*(post(blog, n, "A zeppelin." * (n == 0), 1) for n in range(6))))
    assert rising(store) == {"xylophone": 3}


def test_behind_a_teaser_the_links_of_the_pages_main_text_count_and_not_its_menu(store):
    menu = '<nav><a href="http://friend.example/">A friend</a></nav>'
    for n, blog in enumerate(BLOGS[:2]):
        text = f'<p>On blog {n} we have read <a href="{STUDY}">a study</a>, and it was worth the time.</p>'
        poll(store, f"{blog}/feed", rss(post(blog, "a", "Read more")))
        add_pages(store, {f"{blog}/a": f"{menu}<article><h1>Post {n}</h1>{text}</article>"})
    assert rising(store) == {STUDY: 2}


@pytest.mark.parametrize(("tag", "shown"), [("Science & Tech", "Science & Tech"), ('"Science" Tech', "Science Tech")])
def test_a_rising_tag_keeps_its_signs_but_no_quotes(tag, shown):
    tagged = Post("blog.example/1", "blog.example", "en", "News", "", [tag], {})
    assert mentions.spelling_of("science tech", [tagged]) == shown

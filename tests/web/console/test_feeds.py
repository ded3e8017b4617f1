import pytest

from kuhcrawl.search.index import indexer
from tests.feeds.samples import item, poll, posts, rss, states
from tests.feeds.test_subscriptions import OPML, A, B
from tests.waiting import until
from tests.web.conftest import examine


def test_an_editor_imports_sees_the_health_and_removes(store, log_in):
    editor = log_in()
    assert "not an OPML file" in editor.submit("/admin/feeds", "/feeds/import", files={"file": ("a.opml", "no")})
    assert "Added: 3" in editor.submit("/admin/feeds", "/feeds/import", files={"file": ("a.opml", OPML)})
    poll(store, f"{A}/feed", rss(*posts(A, [97])))
    poll(store, f"{B}/feed", status=500)
    assert "Last post: 3 hours ago" in editor.get("/admin/feeds").text
    [troubled] = editor.get("/admin/feeds?show=troubled").page.css(".lines li")
    assert "its server has a fault" in troubled.text()
    assert "Feed removed" in editor.submit("/admin/feeds?show=troubled", "/feeds/remove")
    assert states(store)[f"{B}/feed"] == "removed"
    assert "Tech &amp; Co" in editor.get("/admin/feeds/export").text


@pytest.mark.slow
def test_the_address_of_a_blog_subscribes_to_its_feed(store, web, log_in):
    front = '<link rel="alternate" type="application/rss+xml" href="/feed"><h1>Anna</h1>'
    blog = web.site("anna.example", {"/": front, "/feed": rss()})
    editor = log_in()
    assert "Feed added" in editor.submit("/admin/feeds", "/feeds/add", url=blog.url("/"), collection="Friends")
    until(lambda: states(store).get(blog.url("/feed")) == "live", 90)
    [row] = editor.get("/admin/feeds").page.css(".lines li")
    assert all(word in row.text() for word in ("Works", "Friends", "/feed"))


@pytest.mark.parametrize("ui", ["en", "de"])
def test_the_feeds_and_what_is_rising_in_a_browser(store, log_in, tab, ui):
    editor = log_in()
    editor.submit("/admin/feeds", "/feeds/import", files={"file": ("a.opml", OPML)})
    poll(store, f"{B}/feed", status=500)
    for n, blog in enumerate([A, "http://d.example", "http://e.example"]):
        text = f"<![CDATA[We saw Greta Thunberg on glacier {n}, as <a href='{B}/{'study' * 20}'>they</a> did.]]>"
        poll(store, f"{blog}/feed", rss(item(f"{blog}/1", f"Day {n}", text, hours_ago=3), title=f"Blog {n}"))
    indexer.catch_up(store)
    for chosen in ("#words a", "#links a"):
        tab.goto(f"{editor.base}/trending?ui={ui}")
        examine(tab, f"trending-{ui}")
        tab.locator(chosen).first.click()
        tab.wait_for_url("**/search?*")
        assert tab.locator(".hit").count() == 3
    tab.context.add_cookies(
        [{"name": name, "value": value, "url": editor.base} for name, value in editor.cookies.items()]
    )
    tab.goto(f"{editor.base}/admin/feeds?ui={ui}")
    assert tab.locator(".lines li").count() == 5
    examine(tab, f"console-feeds-{ui}")

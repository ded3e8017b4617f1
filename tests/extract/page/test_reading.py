import gzip
import json
import random
from datetime import UTC, datetime

import bson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuhcrawl import urls
from kuhcrawl.errors import Refused
from kuhcrawl.extract.language import detect_language
from kuhcrawl.extract.page import page_fields
from tests.extract.page.making import html, prose, read

STORY = prose("story")


def json_ld(value):
    return f'<script type="application/ld+json">{value if isinstance(value, str) else json.dumps(value)}</script>'


def test_the_main_text_leaves_out_menus_comments_and_sidebars():
    around = (
        "<form class='sidebar-layout'><nav><a href=/>Home</a></nav><div>{}<div class='shareBar'>Share this</div></div>"
        f"<div id=comments><p>{'<p>'.join(prose('talk', 12))}</div><aside><p>{prose('side')[0]}</aside></form>"
    )
    assert read(html(STORY, around=around)).text.split("\n") == ["A story", *STORY]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Hello", "Hello"),
        (
            "<h1>Animals</h1><ul><li><a href=a>Ape</a><li><a href=b>Bear</a></ul><footer>Legal</footer>",
            "Animals\nApe\nBear",
        ),
        ("<nav><a href=a>Ape</a> <a href=b>Bear</a></nav>", "Ape Bear"),
        ("<table><tr><td>one<td>t<b>w</b>o<br>three</table><script>var x</script>", "one\ntwo\nthree"),
        ("<div class=sidebar-wrap><p>Closed today.</p></div>", "Closed today."),
        ("", ""),
    ],
)
def test_index_pages_and_short_pages_have_text(markup, text):
    assert read(markup).text == text


def test_a_table_of_contents_keeps_its_entries_beside_an_introduction():
    entries = "".join(f"<li><a href=c{n}>Chapter {n} on {word}</a>" for n, word in enumerate(STORY[1].split()))
    assert "Chapter 30" in read(html([STORY[0]], around="{}<ul>" + entries + "</ul>")).text


@pytest.mark.parametrize(
    ("markup", "title"),
    [
        ("<title>Lions | Zoo Online</title>", "Lions"),
        ("<title>Lions of the south - Kids Zoo</title>", "Lions of the south"),
        ("<title>Tierpark: Löwen</title>", "Löwen"),
        ("<title>Our Zoo » Lions</title><meta property=og:site_name content='Our Zoo'>", "Lions"),
        ("<title>Lions - kings of the plain</title>", "Lions - kings of the plain"),
        ("<title>Berlin - Hamburg</title><h1>Berlin - Hamburg</h1>", "Berlin - Hamburg"),
        ("<title>Lions of the south – My diary</title><h1>My diary</h1>", "Lions of the south"),
        ("<title>Pens — Farm 3.2 documentation</title><h1>Farm 3.2 documentation</h1><h1>Pens</h1>", "Pens"),
        ("<title>Pens — Farm 3.2 documentation</title><h1>Farm 3.2 documentation</h1><p>Text", "Pens"),
        ("<title>Pens | The Farmer's Book</title><h1>The Farmer's Book</h1><h2>Pens</h2><p>Text", "Pens"),
        ("<title>The Farmer's Book | Pens</title><h1>The Farmer's Book</h1><h2>Pens</h2><p>Text", "Pens"),
        ("<title>Pens - The Farmer's Book</title><h1>Pens</h1><p>Text<h1>The Farmer's Book</h1>", "Pens"),
        ("<title>mod_pen - Apache Farm Server Version 2.4</title><h1>Module mod_pen</h1>", "mod_pen"),
        ("<title>Pen&lt; Goat &gt; Class Reference</title>", "Pen< Goat > Class Reference"),
        ("<title>Tierpark</title><h1>Lions</h1>", "Lions"),
        ("<title>Tierpark</title>", "Tierpark"),
        ("<title>The war of 1939 - 1945</title>", "The war of 1939 - 1945"),
        (f"<title>Kids Zoo | Lions</title><p>{'Lions hunt at night. ' * 5}", "Kids Zoo | Lions"),
        ("<title>The <b> tag</title>", "The <b> tag"),
        ("<svg><title>Icon</title></svg><h1>Lions</h1>", "Lions"),
        ("<title>Lions<meta name=x content=y></head><body>Text", "Lions"),
    ],
)
def test_the_title_comes_without_the_name_of_the_site(markup, title):
    assert read(markup, "http://www.tierpark.example/lions").title == title


@pytest.mark.parametrize(
    "markup",
    [
        "<meta name=author content='Åse Berg'><meta property=article:published_time content=2019-04-03T02:00+02:00>",
        json_ld({"@graph": [
            {"@type": "NewsArticle", "author": {"@id": "#a"}, "datePublished": "2019-04-03"},
            {"@type": "Person", "@id": "#a", "name": "Åse Berg"},
        ]}),
        "<div itemscope itemtype=http://schema.org/BlogPosting><time itemprop=datePublished datetime=2019-04-03>"
        "x</time><p itemprop=author itemscope itemtype=http://schema.org/Person><b itemprop=name>Åse Berg</b></div>",
        "<p class='author vcard'>By <a class=fn>Åse Berg</a></p><abbr class=published title=2019-04-03>Then</abbr>",
        "<p>Von Åse Berg | 3. April 2019</p>",
    ],
)  # fmt: skip
def test_author_and_date_come_from_any_markup(markup):
    page = read(html(STORY, around=markup + "{}"))
    assert (page.author, page.published) == ("Åse Berg", datetime(2019, 4, 3, tzinfo=UTC))


def test_prose_gives_no_date_or_author_and_an_american_page_names_the_month_first():
    page = read(
        html(["Am 9. November 1989 fiel in Berlin endlich die Mauer.", *STORY], around="<h2>By Night Train</h2>{}")
    )
    assert (page.author, page.published) == (None, None)
    page = read(f"<html lang=en-US><p>By John Smith | 04/05/2021<p>{STORY[0]}")
    assert page.published == datetime(2021, 4, 5, tzinfo=UTC)


def test_description_keywords_tags_and_canonical_link():
    head = "<meta property=og:description content='On &amp; off'><meta name=Keywords content='Lion; zoo, lion'>"
    page = read(html(["<a rel=tag href=/t>Big cats</a>"], head=head + "<link rel=canonical href=/lion#top>"))
    assert (page.description, page.canonical) == ("On & off", "http://a.example/lion")
    assert (page.keywords, page.tags) == (["Lion", "zoo", "Big cats"], ["Big cats"])


def test_links_feeds_and_profiles():
    page = read(
        "<base href=http://b.example/dir/><meta http-equiv=Refresh content=\"5; URL='next'\">"
        "<link rel=alternate type=application/rss+xml href=/feed/ title=Posts><link rel=alternate hreflang=de href=/de>"
        "<link rel=alternate type=application/json href=/wp-json/wp/v2/posts/1>"
        "<a href=' löwe#x'>a</a><a href=löwe>b</a><a href=/ad rel=NoFollow>c</a><a href=mailto:a@b>d</a><a href>e</a>"
        "<a rel='me nofollow' href=http://c.example/@me>f</a><a href=news.rss>News</a><iframe src=inner></iframe>"
        + json_ld({"sameAs": ["http://d.example/me"]})
    )
    in_folder = [f"http://b.example/dir/{name}" for name in ("l%C3%B6we", "news.rss", "inner", "next")]
    assert page.links == ["http://b.example/de", *in_folder]
    assert [(feed.url, feed.title) for feed in page.feeds] == [
        ("http://b.example/feed/", "Posts"),
        ("http://b.example/dir/news.rss", "News"),
    ]
    assert page.profiles == ["http://c.example/@me", "http://d.example/me"]
    assert read("<frameset><frame src=menu></frameset>").links == ["http://a.example/menu"]


@given(
    st.lists(
        st.sampled_from(
            ["http://", "https://", "/", "/", ".", "..", "a", "B", "0", "%2e", "%", "-", "xn--", ".de", "~", "?", ":"]
        )
    )
)
def test_the_shortcut_for_plain_links_agrees_with_the_url_parser(parts):
    href = "".join(parts)
    expected = href and urls.resolve(href, "http://a.example/page")
    assert read(f"<a href='{href}'>x</a>").links == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("tag", "noindex", "nofollow"),
    [
        ("NAME=Robots content='NOINDEX,follow'", True, False),
        ("name=kuhcrawl content=none", True, True),
        ("name=googlebot content=noindex", False, False),
        ("name=robots content='max-image-preview: none'", False, False),
    ],
)
def test_meta_robots(tag, noindex, nofollow):
    page = read(f"<meta {tag}>")
    assert (page.noindex, page.nofollow) == (noindex, nofollow)


def test_microdata_and_json_ld_have_one_shape():
    page = read(
        json_ld('//<![CDATA[\n{"@type": "Event", "name": "Fair",}\n//]]>')
        + "<div itemscope itemtype=http://schema.org/Book itemref=more><a itemprop=url href=/b>x</a>"
        "<i itemprop=name>Emil</i>"
        "<p itemprop=offers itemscope><meta itemprop=price content=5></div><p id=more><b itemprop=isbn>123</b>"
    )
    book = {"url": "http://a.example/b", "name": "Emil", "offers": {"price": "5"}, "isbn": "123"}
    assert page.microdata == [{"@type": "Event", "name": "Fair"}, {"@type": "http://schema.org/Book"} | book]


def test_bk_tags_survive_an_unclosed_title_and_override_plain_tags():
    page = read(
        "<HEAD><TITLE>Wikinger<TITLE>\n<META NAME=description CONTENT=Plain><META NAME=keywords CONTENT=plain>"
        "<META NAME=BK.Keywords CONTENT='Schiff\nRunen; Met'>"
        "<META NAME=bk.autor CONTENT=Ida><META NAME=bk.value CONTENT=80>"
        "<META NAME=bk.date CONTENT=03.04.2005><META NAME=bk.language CONTENT=Deutsch><META NAME=bk.audience CONTENT=8>"
        "<META NAME=bk.type CONTENT=game></HEAD><BODY>Text"
    )
    assert (page.title, page.text) == ("Wikinger", "Text")
    assert page.bk == {
        "title": "Wikinger", "description": "Plain", "keywords": ["Schiff", "Runen", "Met"], "author": "Ida",
        "value": 80,
        "date": datetime(2005, 4, 3, tzinfo=UTC), "language": "de", "audience": 8, "type": "game",
    }  # fmt: skip
    assert read("<title>x</title><meta name=keywords content=y>").bk == {}


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        ("Der Löwe lebt in Afrika und jagt in der Nacht.", "en", "de"),
        ("Løven lever i Afrika, og den jakter helst om natten når det ikke er så varmt.", "nb-NO", "no"),
        ("Lew żyje w Afryce i poluje w nocy.", "de", "pl"),
        ("Лев живе в Африці та полює вночі, коли стає прохолодніше.", "ru", "uk"),
        ("42", "SV_se", "sv"),
        ("42", None, None),
    ],
)
def test_the_text_decides_the_language_and_the_declaration_helps(text, declared, language):
    assert detect_language(text, declared) == language


@pytest.mark.parametrize(
    "body", [b"%PDF-1.4\n1 0 obj", gzip.compress(b"<p>x", mtime=0), random.Random(1).randbytes(5000), bytes(500)]
)
def test_binary_is_refused(body):
    with pytest.raises(Refused) as refusal:
        read(body, content_type="text/html")
    assert refusal.value.reason == "binary"


@pytest.mark.parametrize(
    "opening",
    [
        "<div>",
        "<ul><li>",
        "<b>",
        "<table><tr><td>",
        "<li><dd>",
        "<p><b id=1>x",
        "<div itemscope itemprop=a class='h-card geo'>",
    ],
)
def test_100000_nested_tags_keep_their_text(opening):
    assert "needle" in read(opening * (100_000 // opening.count("<")) + "needle").text


def test_a_10_mb_page_is_cut_to_a_storable_size():
    page = read(html(prose("long", 50) * 700))
    assert 400_000 < len(page.text) <= 500_000


@pytest.mark.parametrize(
    "broken",
    ['{"a": ', "", "[" * 50_000, '{"a":' * 900 + "1" + "}" * 900, '[1, null, "x"]',
     '{"$a\\u0000": 1e999, "b": 1' + "0" * 30 + "}",
     '{"@type": [{}], "author": [[]], "name": "\\ud800", "latitude": {}, "@graph": 5}', "/* {"],
    ids=range(8),
)  # fmt: skip
def test_broken_json_ld_costs_only_itself(broken):
    page = read(html(STORY, head=json_ld(broken) + json_ld({"@type": "Article", "author": "Ida"})))
    assert page.author == "Ida"
    assert bson.encode(page_fields(page))


_PIECES = [
    "<title>", "</title>", "<h1>", "</h1>", "<p>", "<br>", "<a>", "</a>", "<table>", "<td>", "<svg>", "<frameset>",
    "<template>", "<!--", "<style>", ".a{display:none}", "</style>", "<i class=geo title='1;2'>", "<b class=latitude>",
    "<b class='vcard h-card adr fn'>", "<b itemscope itemref=a id=a>", "<a itemprop=author rel=tag href='//['>",
    "<meta name=bk.date content>", "<base href=x:>", "<nav class>", "<p hidden>", "<link rel href>", "<time>", " | ",
    " - ", "Ã¤", "\0", "word ", "&#xD800;", "12.13.2019", "<html lang>", "\uffff", "<font color>", STORY[0],
    "<sup>", "<math>", "<annotation>", "<button>", "<pre>", "<code>", "<noscript>", "<h2>", "<dt id=a>", "<img src=a>",
    "<span hidden>", "<th>", "<a href=#>", "<label>", "<i class=katex>", "?",
]  # fmt: skip


@given(st.lists(st.sampled_from(_PIECES).map(str.encode) | st.binary(max_size=4), max_size=40))
def test_any_markup_gives_a_page_that_can_be_stored(pieces):
    assert bson.encode(page_fields(read(b"<html>" + b"".join(pieces))))


def test_a_page_may_be_cut_off_anywhere():
    body = html(["Größe"], head=json_ld({"name": "ä"}) + "<meta name=bk.titel content='ö'>").encode()
    assert {read(body[:end]).title for end in range(body.index(b"</title>") + 8, len(body))} == {"A story"}


def test_deeply_nested_items_are_read_as_deep_as_they_are_stored():
    """Running into Python's recursion limit would leave a lock of lxml held, and the next page waiting for ever."""
    page = read("<div itemscope itemtype=Zoo>" + "<div itemprop=part itemscope><b itemprop=name>Okapi</b>" * 300)
    assert page.microdata[0]["part"]["part"]["name"] == "Okapi"

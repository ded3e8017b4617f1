"""Kinds of markup that are common on the web, and that are easily misread."""

import pytest

from tests.extract.page.making import html, prose, read

FIRST, LAST = prose("farm", 2)
ANSWER = "Dogs are welcome on a lead."


def article(markup, head=""):
    body = f"<nav><a href=/>Home</a></nav><main><article><h1>Farm</h1><p>{FIRST}</p>{markup}<p>{LAST}</p></article>"
    return read(f"<html><head><title>Farm</title>{head}</head><body>{body}</main><footer>Legal</footer>")


def between(markup):
    """What a piece of markup between two paragraphs adds to the text."""
    return article(markup).text.removeprefix(f"Farm\n{FIRST}\n").removesuffix(LAST).strip()


@pytest.mark.parametrize(
    "panel",
    [
        "<h3><button class='btn' aria-expanded=false>{q}</button></h3><div hidden><p>{a}</div>",
        "<button class=accordion>{q}</button><div class=panel style='display:none'>{a}</div>",
        "<div><h4><a data-toggle=collapse href=#a>{q}</a></h4></div><div id=a class='collapse hide'>{a}</div>",
        "<dl><dt><button>{q}</button><dd hidden>{a}</dl>",
        "<details><summary>{q}</summary><p>{a}</details>",
        "<div><input type=checkbox id=q><label for=q>{q}</label><div class=hidden>{a}</div></div>",
        "<div onclick=open()>{q}</div><div style='display: none'>{a}</div>",
        "<div><button aria-controls=p>{q}</button></div><hr><section id=p hidden>{a}</section>",
        "<h3>{q}</h3><div hidden=until-found>{a}</div>",
        "<p><a href='javascript:open(1)' class=faq-link>{q}</a></p><div role=tabpanel hidden>{a}</div>",
    ],
)
def test_a_closed_panel_and_its_question_are_content(panel):
    assert between(panel.format(q="May we bring a dog?", a=ANSWER)) == f"May we bring a dog?\n{ANSWER}"


@pytest.mark.parametrize(
    "markup",
    [
        "<button>Print</button><div hidden><p>Thank you for your message.</div>",
        "<button aria-expanded=false>Menu</button><ul hidden><li>Start<li>About us</ul>",
        "<noscript><p>Please enable JavaScript to see the comments on this page.</p></noscript>",
        "<noscript><img src=pixel.gif></noscript>",
        "<table role=navigation><tr><th>More<td><a href=a>Ape</a><tr><th>Less<td><a href=b>Bear</a></table>",
    ],
)
def test_controls_notices_and_menus_stay_out(markup):
    assert between(markup) == ""


def test_the_text_for_readers_without_javascript_is_read():
    assert FIRST in read(f"<body><noscript><p>{FIRST}</p><footer>Best viewed with JavaScript</footer></noscript>").text
    assert read(f"<body><div id=app></div><noscript><h1>Farm</h1><p>{FIRST}</noscript>").text == f"Farm\n{FIRST}"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<pre><i class=hljs-comment># count</i>\n  <i class=hljs-meta>goats()</i></pre>", "# count\n  goats()"),
        ("<div class=widget><pre class=copy-button>open_gate()</pre><button>Copy</button></div>", "open_gate()"),
        ("<pre><code><div class=comment># count</div><div>goats()</div></code></pre>", "# count\ngoats()"),
        ("<div class=code-toolbar><code><i class=comment>// go</i> on()</code></div>", "// go on()"),
        ("<p>A quince<a href=#n>[2]</a> and a pear<i class=footnote>3</i>", "A quince and a pear"),
        ("<pre><a href=/api>open_gate</a>()</pre>", "open_gate()"),
        ("<table><tr><td><a href=a>Ape</a><td><a href=n>Up</a><tr><td>Bear<td>Down</table>", "Ape\nUp\nBear\nDown"),
        ("<table><tr><th class=date>Day<tr><td class=date><a href=m>Monday</a></table>", "Day\nMonday"),
        ("<p>Bach<sup><a href=#n>1</a></sup> has 9 m<sup>2</sup> of H<sub>2</sub>O", "Bach has 9 m2 of H2O"),
        ("<p>A quince<a href=#n><sup>[2]</sup></a>, the 1<sup>st</sup> pear<sup>3</sup>", "A quince, the 1st pear 3"),
        ("<p>A quince<a role=doc-noteref href=#n>2</a> and a pear<a class=footnote-ref>3</a>", "A quince and a pear"),
    ],
)  # fmt: skip
def test_code_tables_and_footnote_marks(markup, text):
    assert between(markup) == text


MATH = "<math><semantics><mrow><mi>a</mi> <mo>+</mo> <mi>b</mi></mrow><annotation>a + b</annotation></semantics></math>"


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (MATH, "a+b"),
        (f"<span class=mwe-math-element><span style='display:none'>{MATH}</span><img alt=x></span>", "a+b"),
        (f"<span class=katex><span class=katex-mathml>{MATH}</span><span aria-hidden=true>a+b</span></span>", "a+b"),
        (f"<mjx-container><mjx-math></mjx-math><mjx-assistive-mml>{MATH}</mjx-assistive-mml></mjx-container>", "a+b"),
        ("<span hidden>a plus b</span><i>a</i>+<span style='position:absolute;left:-9999px'>plus</span>b", "a+b"),
    ],
)
def test_hidden_helpers_leave_their_paragraph_whole(formula, text):
    sentence = "The sum {} is never less than its parts, and so {} grows. "
    page = article("<p>" + sentence.format(formula, formula) * 3)
    assert (sentence.format(text, text) * 3).strip() in page.text.split("\n")
    assert page.spam is None


def test_a_query_is_sent_in_the_charset_of_its_page_and_an_empty_href_is_no_link():
    markup = "<a href='/bär?art=Bär&amp;b=&#1078;'>x</a><a href=''>y</a><a href=' '>z</a><a href='?p=2#top'>2</a>"
    page = read(markup.encode("cp1252"), content_type="text/html; charset=iso-8859-1")
    assert page.links == ["http://a.example/b%C3%A4r?art=B%E4r&b=%26%231078%3B", "http://a.example/page?p=2"]
    assert read(markup).links[0] == "http://a.example/b%C3%A4r?art=B%C3%A4r&b=%D0%B6"


@pytest.mark.parametrize(
    ("link", "is_feed"),
    [
        ("<a href=/x type=application/atom+xml>Subscribe</a>", True),
        ("<a href=/x>Nachrichten als RSS-Feed</a>", True),
        ("<a href=/x><img src=i.png alt=RSS></a>", True),
        ("<a href=/x>Atom</a>", True),
        ("<a href=/wiki/Atom>Atom</a>", False),
        ("<a href=/x>What is RSS?</a>", False),
        ("<a href=/x>Feed the goats</a>", False),
    ],
)
def test_a_plain_link_may_offer_a_feed(link, is_feed):
    assert bool(read(link).feeds) == is_feed


def test_a_card_has_its_telephone_and_its_email():
    page = read(
        "<p class=vcard><b class=fn>Ida</b><a class=url href=''>x</a><i class=tel><i class=type>Work</i>: 030 12</i>"
        "<a class=email href='mailto:ida@a.example?subject=Hi'>Write</a>"
        "<p class=h-card><b class=p-name>Emil</b><a class=p-tel href=tel:+4930>Call</a><i class=u-email>e@a.example</i>"
    )
    assert page.cards == [
        {"name": "Ida", "tel": "030 12", "email": "ida@a.example"},
        {"name": "Emil", "tel": "+4930", "email": "e@a.example"},
    ]


def test_sections_have_a_title_an_anchor_and_a_place_in_the_text():
    page = article(
        "<h2 id=own>Own</h2><p>x<section id=outer><span id=old></span><h2>Outer<a href=#outer>¶</a></h2></section>"
        "<a name=before></a><h3>Before</h3><h3><span id=inner>Inner</span></h3><h3><a href=#self>Self</a></h3>"
        "<h3>None</h3><dl><dt id=os.path.join>os.path.join(a)<dd>Joins.<dt>No id<dd>x</dl>"
    )
    assert [(section["title"], section["anchor"]) for section in page.sections] == [
        ("Farm", None), ("Own", "own"), ("Outer", "outer"), ("Before", "before"), ("Inner", "inner"),
        ("Self", "self"), ("None", None), ("os.path.join(a)", "os.path.join"),
    ]  # fmt: skip
    assert all(page.text.startswith(section["title"], section["offset"]) for section in page.sections)


def test_links_keep_their_texts():
    page = read(
        "<a href=/a> Big\n ape</a><a href=/a#top>Gorilla</a><a href=/a>Gorilla</a><a href=/b><img alt=Bear></a>"
        f"<a href=/c><h3>Cat</h3><p>Purrs</p></a><a href=/d></a><a href=/e rel=ugc>Ad</a><a href=/f>{'x' * 999}</a>"
    )
    texts = {url.removeprefix("http://a.example/"): text for url, text in page.link_texts.items()}
    assert texts == {"a": "Big ape | Gorilla", "b": "Bear", "c": "Cat Purrs", "f": "x" * 200}


def test_pictures_come_from_the_meta_tags_schema_org_and_the_main_text():
    head = (
        "<meta property=og:image content=/og.jpg>"
        '<script type=application/ld+json>{"@type": "Article", "image": [{"url": "/schema.jpg"}]}</script>'
    )
    images = "<img src=/logo.png><img src=/dot.gif width=1><img src=data:,x data-src=/goat.jpg><img src=/b.jpg>"
    assert article(images, head).pictures == [f"http://a.example/{name}.jpg" for name in ("og", "schema", "goat")]
    assert read(html([FIRST], around="<header><img src=/top.jpg></header>{}")).pictures == []

import json
import re
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from w3lib.encoding import resolve_encoding

from kuhcrawl.errors import Refused
from kuhcrawl.extract import xml
from kuhcrawl.extract.dates import parse_date
from kuhcrawl.extract.feed import is_feed, read_feed
from kuhcrawl.model.extracted import Place
from kuhcrawl.policy.feeds import category
from tests.feeds.samples import item, rss

URL = "http://a.example/feed"
# Where the source's convention is not ours, and what we answer instead. docs/feeds.md gives the reasons.
OURS = {"koi8-r": "koi8-u"} | {
    "Example author (me@example.com)": "Example author",
    "Example editor (me@example.com)": "Example editor",
    "http://item.TEST/": "http://item.test/",
    "http://techcrunch.com": "http://techcrunch.com/",
    "http://tenderlovemaking.com": "http://tenderlovemaking.com/",
    "https://robots.thoughtbot.com": "https://robots.thoughtbot.com/",
    "en-US": "en",
}


def read(text, encoding="utf-8", content_type=""):
    return read_feed(text.encode(encoding), URL, content_type)


def iso(value):
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else value


def test_the_labelled_corpus(corpus):
    names, wrong = {"link": "url", "self_link": "self_url", "id": "guid"}, []
    for case in map(json.loads, (corpus / "feeds/expected.jsonl").read_text().splitlines()):
        if "input" in case:
            found = [
                (read(rss(item("/a", more=f"<pubDate>{case['input']}</pubDate>"))).entries[0].published, case["utc"])
            ]
        elif re.search("utf.?32", case["file"]):  # No browser reads UTF-32, and neither does kuhcrawl.
            continue
        else:
            feed = read_feed((corpus / "feeds" / case["file"]).read_bytes(), URL, case.get("content_type", ""))
            found = [(len(feed.entries), case.get("entry_count", len(feed.fingerprints)))]
            found += [(resolve_encoding(feed.encoding), resolve_encoding(case.get("encoding", feed.encoding)))]
            found += [(getattr(feed, (names | {"link": "home"}).get(k, k)), v) for k, v in case.get("feed", {}).items()]
            for labels in case.get("entries", ()):
                entry = feed.entries[labels.pop("index")]
                found += [(getattr(entry, names.get(name, name)), value) for name, value in labels.items()]
        wrong += [(case["file"], label) for got, label in found if iso(got) != OURS.get(label, label)]
    assert wrong == [("feedjira/HuffPostCanada.xml", "1")]  # Of several dc:identifier, the source takes the first.


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Do, 31 Okt 2019 23:52:59 +0100", "2019-10-31T22:52:59Z"),
        ("Thu, 30 Apr 2015 08:57:00 CEST", "2015-04-30T06:57:00Z"),
        ("2016/6/29 15:07:41", "2016-06-29T15:07:41Z"),
        ("03.04.2005", "2005-04-03T00:00:00Z"),
        ("03/04/2005 10:30", "2005-04-03T10:30:00Z"),
        ("12/31/2005 1:05 PM", "2005-12-31T13:05:00Z"),
        ("March 3rd, 2020 at 12:15 am", "2020-03-03T00:15:00Z"),
        ("Mi., 4. Mrz. 2020 um 9.30 Uhr", "2020-03-04T09:30:00Z"),
        ("tirsdag den 5. maj 2020 kl. 14.30", "2020-05-05T14:30:00Z"),
        ("tor, 24 des 2020 10:00:00 +0100", "2020-12-24T09:00:00Z"),
        ("ons, 07 okt 2020 10:00:00 +0200", "2020-10-07T08:00:00Z"),
        ("ma, 2. marraskuuta 2020 klo 8.05", "2020-11-02T08:05:00Z"),
        ("ti, 03 maalis 2020 12:00:00 +0200", "2020-03-03T10:00:00Z"),
        ("di, 3 mrt 2020 12:00:00 GMT", "2020-03-03T12:00:00Z"),
        ("mar., 4 août 2020 à 14h30", "2020-08-04T14:30:00Z"),
        ("mar, 14 de enero de 2020 10:00:00 -0300", "2020-01-14T13:00:00Z"),
        ("mar, 09 giu 2020 10:00:00 +0200", "2020-06-09T08:00:00Z"),
        ("Вт, 12 мая 2020 г. 10:00:00 MSK", "2020-05-12T07:00:00Z"),
        ("2020-05-12 10:00:00 +0530", "2020-05-12T04:30:00Z"),
        ("31.02.2020", None),
        ("0000-00-00 00:00:00", None),
        ("yesterday", None),
    ],
)
def test_dates_in_eleven_languages(text, expected):
    assert iso(parse_date(text)) == expected
    assert iso(read(rss(item("/a", more=f"<pubDate>{text}</pubDate>"))).entries[0].published) == expected


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("D&D&nbsp;Spiel", "D&D Spiel"),
        ("L&ouml;we &amp; B&#228;r &#150; 1 < 2", "Löwe & Bär – 1 < 2"),
        ("Tom &amp;amp; Jerry&amp;#8217;s", "Tom & Jerry’s"),
        ("<![CDATA[Fish &amp; <b>chips</b>]]>", "Fish & chips"),
        ("The &lt;blink&gt; tag", "The <blink> tag"),
        ("bell\x07 and &#11;tab", "bell and tab"),
        ("one<br>two", "one two"),
        ("GrÃ¼ÃŸe", "Grüße"),
    ],
)
def test_damaged_titles(written, title):
    entries = read(rss(item("/a?x=1&copy=2", written), item("/b", "Next"))).entries
    assert [(entry.title, entry.url) for entry in entries] == [
        (title, "http://a.example/a?x=1&copy=2"),
        ("Next", "http://a.example/b"),
    ]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "\ufeff\n\n" + text,
        lambda text: "<br />\n<b>Warning</b>: Undefined index in <b>feed.php</b> on line <b>3</b><br />\n" + text,
        lambda text: text + "<!-- cached --><script>track()</script>",
        lambda text: text[: text.rindex("</description>")],
        lambda text: text.replace("</item>", "", 1),
        lambda text: text.replace("Text", "<p>Text<img src=a.png></div>"),
        lambda text: text.replace("</link>", "</link><media:thumbnail url='x'/><georss:point>north</georss:point>"),
    ],
)
def test_damaged_documents_lose_no_entry(damage):
    entries = read(damage(rss(item("/a", "A", "Text"), item("/b", "B", "Text")))).entries
    assert [(entry.title, entry.summary) for entry in entries] == [("A", "Text"), ("B", "Text")]


@pytest.mark.parametrize(
    ("declared", "real", "header", "recorded"),
    [
        ("ISO-8859-1", "cp1252", "", "iso-8859-1"),
        ("ISO-8859-1", "utf-8", "", "iso-8859-1"),
        ("UTF-8", "cp1252", "text/xml; charset=windows-1252", "windows-1252"),
        ("UTF-8", "utf-16", "", "utf-16le"),
        ("rot13", "cp1252", "", "windows-1252"),
    ],
)
def test_the_encoding_is_found_as_a_browser_finds_it(declared, real, header, recorded):
    title = "Schöne Grüße für 5 € aus Köln – „natürlich“"
    feed = read(rss(item("/a", title)).replace("UTF-8", declared), real, header)
    assert (feed.entries[0].title, feed.encoding) == (title, recorded)


def test_entries_keep_author_tags_language_places_and_partner_fields():
    more = (
        "<author>anna@a.example (Anna)</author><category>Tiere</category><category>tiere</category>"
        "<dc:language>nb-NO</dc:language><georss:point>52.5 13.4</georss:point>"
        "<georss:featureName>Berlin</georss:featureName>"
        "<geo:lat>48,1</geo:lat><geo:long>11,6</geo:long><georss:point>0 0</georss:point>"
        '<kuh:value xmlns:kuh="http://www.blinde-kuh.de/schnittstellen.html">80</kuh:value>'
        "<crawl:exclusions>fliegen</crawl:xclusions><crawl:keywords>Flugzeug</crawl:keywords>"
    )
    entry = read(rss(item("/a", more=more))).entries[0]
    assert (entry.author, entry.tags, entry.language) == ("Anna", ["Tiere"], "no")
    assert entry.places == [Place(52.5, 13.4, "Berlin"), Place(48.1, 11.6, "Berlin")]
    assert entry.partner == {
        "dc:language": "nb-NO", "bk:value": "80", "crawl:exclusions": "fliegen", "crawl:keywords": "Flugzeug",
    }  # fmt: skip


def test_links_follow_xml_base_and_a_number_is_no_link():
    atom = '<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/"><entry><link href="a"/></entry></feed>'
    assert read(atom).entries[0].url == "http://a.example/blog/a"
    assert read(rss("<item><guid>17</guid></item>")).entries[0].url is None


def test_a_flood_of_tags_or_nesting_is_cut():
    tags = "".join(f"<category>t{n}</category>" for n in range(30_000))
    flooded, nested, after = read(
        rss(item("/a", more=tags), item("/b", text="<div>" * 5000), item("/c", more=tags[:23]))
    ).entries
    assert (len(flooded.tags), nested.title, after.tags) == (50, "A post", ["t0"])


def test_json_feed_with_wrong_types():
    items = [{"id": 1, "url": "/a", "content_html": "<p>a</p><p>b</p>", "tags": ["x", 5], "title": None}, "junk"]
    feed = read(
        json.dumps({"version": "https://jsonfeed.org/version/1.1", "authors": [{"name": "Bo"}], "items": items})
    )
    assert [(e.url, e.text, e.tags, e.author) for e in feed.entries] == [("http://a.example/a", "a b", ["x"], "Bo")]


def test_known_items_are_not_read_again():
    first = read(rss(item("/a")))
    second = read_feed(rss(item("/b"), item("/a")).encode(), URL, known=first.fingerprints)
    assert [entry.url for entry in second.entries] == ["http://a.example/b"]
    assert second.fingerprints[1:] == first.fingerprints


def test_entities_reach_no_file_and_do_not_multiply(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    doctype = f'<!DOCTYPE rss [<!ENTITY file SYSTEM "{(tmp_path / "secret").as_uri()}"><!ENTITY e0 "ha">{laughs}]>'
    assert read(rss(item("/a", "&file; &e9;")).replace("<rss", doctype + "<rss")).entries[0].title == "&file; &e9;"


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"/etc/hostname",
        b"<html><head><title>rss</title></head></html>",
        b'{"items": []}',
        b"<urlset/>",
        b"\x89PNG",
    ],
)
def test_other_things_are_not_feeds(body):
    assert not is_feed(body)
    with pytest.raises(Refused):
        read_feed(body, URL, "application/rss+xml")


@pytest.mark.parametrize(
    ("url", "title", "generator", "links", "expected"),
    [
        ("/rss", "Latest news", "", [], "feed"),
        ("/commentary/rss", "Commentary", "", ["/a#comments"], "feed"),
        ("/feed/", "Anna", "https://wordpress.org/?v=6.1", ["/a"], "blog"),
        ("/comments/feed/", "", "", [], "comments"),
        ("/?feed=comments-rss2", "", "", [], "comments"),
        ("/hello/feed/", "Anna » Hello Comments Feed", "", [], "comments"),
        ("/hallo/feed/", "Kommentare zu: Hallo", "", [], "comments"),
        ("/x", "Anna", "", ["/a#comment-7"], "comments"),
    ],
)
def test_categories(url, title, generator, links, expected):
    assert category("http://a.example" + url, title, generator, links) == expected


PIECES = "<item> </item> <title> </title> <link> <a:b c='&'> </x> & &#0; &#xD800; <![CDATA[ ]]> <!-- < > ü \0 <author> <guid> <content> <georss:where> <enclosure> <category>"  # noqa: E501


@given(st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=4), max_size=30))
def test_no_damage_crashes_the_reader(pieces):
    with suppress(Refused):
        assert read("<rss><channel>" + "".join(pieces)).format == "rss"
    assert xml.name(xml.parse("<root>" + "".join(pieces))) == "root"


@given(st.datetimes(datetime(1971, 1, 1), datetime(2068, 1, 1), timezones=st.just(UTC)), st.text(max_size=30))  # noqa: DTZ001
def test_written_dates_come_back(moment, noise):
    for form in ("%a, %d %b %Y %H:%M:%S %z", "%d.%m.%y %H:%M:%S", "%B %d, %Y %I:%M:%S %p"):
        assert parse_date(moment.strftime(form)) == moment.replace(microsecond=0)
    assert (found := parse_date(noise)) is None or found.tzinfo == UTC


NESTED = [
    "<x:related><title>Other</title><link>http://a.example/other</link><description>Other</description></x:related>",
    "<image><title>Other</title><url>http://a.example/other.png</url><link>http://a.example/other</link></image>",
    "<source><title>Other</title><pubDate>1 Jan 2001</pubDate><category>Other</category></source>",
    "<media:content url='a.mp4'><media:title>Other</media:title><media:description>Other, longer</media:description>"
    "</media:content>",
    "<x:replies><item><title>Other</title><author>Other</author></item></x:replies>",
]


@pytest.mark.parametrize("nested", NESTED)
def test_an_items_fields_come_from_its_own_children(nested):
    own = "<title>Own</title><link>http://a.example/own</link><description>Text</description>"
    for children in (own + nested, nested + own):
        [entry] = read_feed(f"<rss><channel><item>{children}</item></channel></rss>".encode(), "").entries
        assert (entry.title, entry.url, entry.text) == ("Own", "http://a.example/own", "Text")
        assert (entry.author, entry.published, entry.tags) == (None, None, [])


def test_an_empty_href_is_no_link():
    links = ['<link href=""/>', '<link href=" "/><link rel="enclosure" href=""/>', '<link href="/a"/><link href=""/>']
    entries = "".join(f"<entry><title>T</title>{link}</entry>" for link in links)
    body = f'<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/"><link rel="hub" href=""/>{entries}</feed>'
    feed = read_feed(body.encode(), "http://a.example/feed")
    assert [entry.url for entry in feed.entries] == [None, None, "http://a.example/a"]
    assert (feed.entries[1].enclosure, feed.hub) == (None, None)


def test_a_feed_past_the_limit_of_elements_is_refused_and_markup_in_cdata_does_not_count():
    start, end = "<rss><channel><item><title>A & B</title>", "</item></channel></rss>"
    with pytest.raises(Refused, match="250,000 elements"):
        read_feed((start + "<category>a</category>" * 250_000 + end).encode(), "")
    body = f"{start}<description><![CDATA[{'<br>' * 250_000}]]></description>{end}"
    assert read_feed(body.encode(), "").entries[0].title == "A & B"

"""The listed words here are harmless stand-ins."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuhcrawl.errors import EditorError
from kuhcrawl.moderation.children import MAX_WEIGHT, read_word_list
from kuhcrawl.search.index import indexer
from kuhcrawl.search.query import lookup, topics
from kuhcrawl.search.suggest import suggest
from tests.loopback import Reply, html

# The words that an operator might well list, and that an encyclopedia needs for the body, history and war.
SERIOUS_WORDS = """nackt Sex sexuell Busen Brust Penis Scheide Geschlechtsverkehr Po küssen Blut Leiche Mord ermorden
töten Selbstmord Folter Gewalt Krieg Waffe Bombe Gewehr erschießen Terror
Nazi Hitler Sklave Droge Alkohol Zigarette Hass"""
AGE_FILE = """<?xml version="1.0" encoding="UTF-8"?>
<age-declaration><ageblock-labeltype><xmlfile>true</xmlfile><default-age>18</default-age></ageblock-labeltype>
<ageblock-labeltype-definition><labeltype-xmlfile>
<label class="default"><min-age>0</min-age><default-age>18</default-age></label>
<label class="young"><scope>*.late.example/young/*</scope><age>6</age></label>
</labeltype-xmlfile></ageblock-labeltype-definition></age-declaration>"""


def podcast(site, channel=""):
    item = "<item><title>Heron {0}</title><link>{1}</link>{2}</item>"
    labels = {
        "plain": "",
        "explicit": "<itunes:explicit>yes</itunes:explicit>",
        "teen": "<media:rating>pg-13</media:rating>",
    }
    items = "".join(item.format(name, site.url(f"/{name}.mp3"), label) for name, label in labels.items())
    names = 'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:media="http://search.yahoo.com/mrss/"'
    return f'<rss version="2.0" {names}><channel><title>Birds</title>{channel}{items}</channel></rss>'


def test_labels_in_pages_headers_files_and_feeds_reach_the_index(web, crawl, engine, command):
    def page(name, head=""):
        return html(f"Heron {name}", f"This is the {name} heron.", head=head)

    def titles(searcher, **options):
        return {hit["title"].removeprefix("Heron ") for hit in searcher.search("heron", size=50, **options)["hits"]}

    friendly = '<script type="application/ld+json">{"@type": "WebPage", "isFamilyFriendly": false}</script>'
    pages = {
        "/open": page("open", '<meta name="rating" content="general">'),
        "/rta": page("rta", '<meta name="RATING" content="RTA-5042-1996-1400-1577-RTA">'),
        "/header": Reply(page("header"), headers={"Rating": "RTA-5042-1996-1400-1577-RTA"}),
        "/schema": page("schema", friendly),
        "/twelve": page("twelve", '<meta name="age-de-meta-label" content="age=12 v=1.0 kind=sl">'),
    }
    birds = web.site("birds.example", {"/": html("Birds", links=pages), **pages})
    late = web.site("late.example", {"/": html("Heron late", links=["/young/1"]), "/young/1": page("young")})
    late["/age-de.xml"] = AGE_FILE
    birds["/feed"] = podcast(birds)
    crawl("drill", seed=f"{birds.url()} {late.url()}", env={"KUHCRAWL_CHILD_SAFE": "1"})
    crawl("feeds", seed=birds.url("/feed"))
    assert late.fetched.count("/age-de.xml") == birds.fetched.count("/age-de.xml") == 1

    safe = engine.configured(child_safe=True)
    assert titles(safe) == {"open", "twelve", "young", "plain", "teen"}
    assert titles(engine) - titles(safe) == {"rta", "header", "schema", "late", "explicit"}
    assert titles(engine, age=7) == {"open", "young", "plain"}

    command("site", "approve", "birds.example")
    command("children", "allow", "late.example")
    command("children", "allow", birds.url("/schema"))
    birds["/feed"] = podcast(birds, "<itunes:explicit>true</itunes:explicit>")
    birds["/open"] = Reply(birds["/open"], headers={"X-Content-Age": "18"})
    crawl("feeds", all=1)
    crawl("drill", seed=birds.url("/open"))
    assert titles(safe) == {"twelve", "young", "schema"}


def test_listed_words_hold_a_page_back_until_an_editor_decides(engine, store, command, undo, tmp_path):
    text = "Gurken und Rüben! Hier gibt es Gurken, Rüben und Kohl am Spieß."
    engine.page("shady", "Wozzelbrumm", text, keywords=["Marktplatz"])
    engine.page("once", "Garten", "Im Garten wächst eine Gurke neben den Rosen.")
    engine.page("worst", "Eintopf", "Lange Rede. " * 500 + "Dazu gibt es roten Rettich.")
    engine.page("good", "Schulküche", text)
    engine.listing("partner", "Gemüse", text)
    command("children", "allow", "good.example")
    safe = engine.configured(child_safe=True)
    assert "shady" in safe.names("Kohl")

    file = tmp_path / "Gemüse.csv"
    file.write_bytes("Wort;Gewicht\r\nGurke;\r\nRübe;30\r\nroter Rettich;100\r\nkaputt;viel\r\n".encode("cp1252"))
    assert "Words: 3; Lines that could not be read: 5" in command("children", "import", file)
    held = {row["url"]: row["words"] for row in json.loads(command("children", "held", "--json").partition("\n")[2])}
    assert held == {"http://shady.example/": ["rübe", "gurke"], "http://worst.example/": ["roter rettich"]}

    answer = safe.search("Gurke")
    assert set(safe.names("Gurke")) == {"once", "good", "partner"}
    assert answer["total"] == sum(answer["facets"]["site"].values()) == 3
    assert suggest(safe.store, "Wozz") == []
    assert safe.search("Wozzelbrum")["did_you_mean"] is None
    assert "Marktplatz" not in topics(safe.store)
    assert lookup(safe.store, "http://shady.example/") is None
    assert engine.search("Wozzelbrum")["did_you_mean"] == "Wozzelbrumm"

    command("children", "allow", "http://shady.example/")
    command("children", "hold", "good.example")
    assert set(safe.names("Gurke")) == {"once", "shady", "partner"}
    with pytest.raises(EditorError, match="no verdict"):
        command("children", "forget", "once.example")
    undo()
    undo()
    command("children", "remove", "Gemüse")
    assert safe.names("Eintopf") == ["worst"]
    undo()
    assert safe.names("Eintopf") == []
    assert safe.search("Wo gibt es roten Rettich?")["barred"]


def test_a_barred_query_gets_no_results_but_its_pin(engine, command):
    engine.page("turnips", "Steckrüben", "Steckrüben sind rund.")
    engine.page("advice", "Darüber reden")
    command("bar", "Steckrübe")
    safe = engine.configured(child_safe=True)
    for typed in ("Steckrüben", "was sind STECKRUEBEN?", "Stekrüben", '"Steckrüben" rund'):
        answer = safe.search(typed)
        assert (answer["barred"], answer["total"], answer["related"], answer["did_you_mean"]) == (True, 0, [], None)
    assert engine.names("Steckrüben") == ["turnips"]
    command("result", "pin", "advice.example", "--query", "Steckrübe")
    assert safe.names("Steckrüben") == ["advice"]


def test_under_one_percent_of_a_childrens_encyclopedia_is_held_back(corpus, engine, command, tmp_path):
    articles = [json.loads(line) for line in (corpus / "search/klexikon.jsonl").read_text().splitlines()]
    (tmp_path / "serious.txt").write_text("\n".join(SERIOUS_WORDS.split()))
    command("children", "import", tmp_path / "serious.txt")
    for number, article in enumerate(articles):
        engine.page(f"klexikon.example/{number}", article["title"], article["text"])
    engine.page("stuffed", "Angebote", f"Hier findest du viel: {SERIOUS_WORDS[:60]} und noch mehr davon.")
    indexer.catch_up(engine.store)
    held = [row["title"] for row in json.loads(command("children", "held", "--json").partition("\n")[2])]
    held.remove("Angebote")
    assert len(held) < len(articles) / 100, held


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("# A comment\nturnip\n\nRed  Radish # why\n", {"turnip": 25, "red radish": 25}),
        ('word,weight\n"turnip","40"\nleek,-10,\n,\n', {"turnip": 40, "leek": -10}),
        ("turnip\t40\nleek = 5\n", {"turnip": 40, "leek": 5}),
        ("turnip 40\nred radish 5\nleek\n", {"turnip": 40, "red radish": 5, "leek": 25}),
        ("turnip\nleek\narea 51\n", {"turnip": 25, "leek": 25, "area 51": 25}),
        ("#listcategory: x\n< turnip ><40>\n<red radish>\n", {"turnip": 40, "red radish": 25}),
    ],
)
def test_word_lists_are_read_as_people_write_them(text, weights):
    assert read_word_list(text) == (weights, [])


@given(st.text('ab <>,;"\t\n#=-09ä'))
def test_any_text_gives_words_or_names_its_bad_lines(text):
    weights, unreadable = read_word_list(text)
    assert all(phrase and abs(weight) <= MAX_WEIGHT for phrase, weight in weights.items())
    assert len(weights) + len(unreadable) <= len(text.splitlines())

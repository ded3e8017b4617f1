"""Finding what was meant: other words, other spellings, and the right part of a page."""

import pytest

from kuhcrawl.catalogue import synonyms, topics
from kuhcrawl.errors import BadInput
from kuhcrawl.moderation import undo
from kuhcrawl.search.index import indexer
from kuhcrawl.store import audit
from kuhcrawl.store.topics import expansions
from tests.search.conftest import name_of


def test_one_score_orders_the_full_and_the_relaxed_matches_of_a_question(engine):
    engine.page("full", "Notes", "Penguins build nests. " + "Other things happen too. " * 60, language="en")
    for number in range(12):
        engine.page(f"near{number}", "Penguins", "Penguins have nests of pebbles.", language="en")
    engine.page("common", "Houses", "People build them.", language="en")
    for number in range(30):
        engine.page(f"filler{number}", "Roads", "Workers build them.", language="en")
    answer = engine.search("How do penguins build nests?")
    assert (answer["total"], answer["relaxed"], answer["only_relaxed"]) == (13, True, False)
    assert name_of(answer["hits"][0]).startswith("near")
    assert engine.names("penguins build nests") == ["full"]
    assert engine.search("How do penguins paint nests?")["only_relaxed"]
    assert set(engine.names("Why build with pebbles?", size=50)) <= {f"near{number}" for number in range(12)}


def test_synonyms_hold_at_once_for_pages_entries_and_listings_and_exclusions_beat_them(engine, store):
    engine.page("page", "Bad", "Die Toiletten sind sauber.")
    engine.entry("entry", "Neue Toilette")
    engine.listing("listed", "Toiletten der Welt")
    engine.listing("excluding", "Toilette machen", exclusions=["Klo", "Lokus"])
    engine.page("own", "Klo")
    engine.page("english", "Bathroom", "The toilette is French.", language="en")
    assert engine.names("Klo")[0] == "own"
    assert set(engine.names("Klo")) == {"own", "page", "entry", "listed"}
    assert engine.names('"Klo"') == ["own"]

    assert engine.names("Lokus") == []
    entry = audit.record(store, "", synonyms.add(store, ["Lokus, Toilette"], "de"))
    assert indexer.lag(store) == 0
    answer = engine.search("Lokus")
    assert (answer["total"], answer["relaxed"], answer["searched_for"]) == (3, False, "Lokus")
    undo.undo(store, entry)
    assert engine.names("Lokus") == []

    exported = expansions(store).synonyms
    topics.adopt(store, topics.read(store, topics.export(store, as_csv=True)), "table")
    assert expansions(store).synonyms == exported
    topics.adopt(
        store, topics.read(store, "BEGRIFF;OBERBEGRIFF;ART\nstilles Örtchen;Toilette;Synonym\n".encode()), "table"
    )
    assert "page" in engine.names("stille Örtchen")
    with pytest.raises(BadInput, match="2 to 20"):
        topics.adopt(store, topics.read(store, b"BEGRIFF;OBERBEGRIFF;ART\nKlo;klo;Synonym\n"), "table")


def test_a_broader_term_finds_pages_and_irregular_forms_are_inflections(engine):
    engine.page("ant", "Im Wald", "Die Ameise frisst Läuse und lief davon.")
    engine.listing("band", "Die Ameisen", "Eine Musikgruppe", exclusions=["Insekten"])
    engine.page("mouse", "Barn", "Two mice ran away.", language="en")
    assert engine.names("Insekten") == engine.names("Tiere") == engine.names("fressen laufen") == ["ant"]
    [hit] = engine.search("mouse running")["hits"]
    assert [hit["snippet"][start:end] for start, end in hit["highlights"]] == ["mice", "ran"]


def test_spelling_by_ear_keeps_to_the_querys_language(engine):
    engine.page("p1", "Arktis", "Die Eisbären leben auf dem Eis.")
    engine.page("p2", "Sport", "Beim Fußball geht es um Tore.")
    engine.page("p3", "Nager", "Mäuse essen Körner.")
    engine.page("p4", "Wald", "Ameisen bauen einen Haufen.")
    engine.page("p5", "Sea", "Whales live in the sea, where they hunt with friends.", language="en")
    engine.page("p6", "River", "The Meuse flows north.", language="en")
    engine.page("p7", "Hjelm", "Bruk hjelm på sykkel.", language="no")
    for typed, meant, name in (
        ("Wo leben Eisberen?", "Wo leben Eisbären?", "p1"),
        ("Wie geht Fusbal?", "Wie geht Fußball?", "p2"),
        ("Was essen Meuse?", "Was essen Mäuse?", "p3"),
        ("Amaisenhaufen", "Ameisenhaufen", "p4"),
        ("where do wales live", "where do whales live", "p5"),
    ):
        answer = engine.search(typed)
        assert (answer["searched_for"], list(map(name_of, answer["hits"][:1]))) == (meant, [name])
    for typed in ("Was frisst ein Hund?", "Helm", "Wales"):
        answer = engine.search(typed)
        assert (answer["searched_for"], {"p5", "p7"} & set(map(name_of, answer["hits"]))) == (typed, set())
    answer = engine.search("Eisberen", spellcheck=False)
    assert (answer["total"], answer["searched_for"]) == (0, "Eisberen")


def test_one_name_is_found_in_each_of_its_spellings(engine):
    pairs = [("Spider-Man", "Spiderman"), ("E-Mail", "Email"), ("O’Brien", "OBrien"), ("8.848", "8848")]
    apart = ["C", "C#", "C++", "__init__", "init", "KeyError", "3.14", "314"]
    for number, name in enumerate([*(name for pair in pairs for name in pair), *apart]):
        engine.page(f"n{number}", "Text", f"Dort steht {name}, wirklich.")
    engine.page("thai", "Text", "ประเทศไทยมีช้างมากมาย", language="th")
    engine.page("tokyo", "Text", "私は東京に住んでいます", language="ja")
    engine.page("kyoto", "Text", "東の京都", language="ja")
    for number, pair in enumerate(pairs):
        for typed in pair:
            hits = engine.search(typed)["hits"]
            assert set(map(name_of, hits)) == {f"n{2 * number}", f"n{2 * number + 1}"}
            assert {hit["snippet"][slice(*hit["highlights"][0])] for hit in hits} == set(pair)
    for number, typed in enumerate(apart, 2 * len(pairs)):
        assert engine.names(typed)[0] == f"n{number}" or typed == "init"
    assert [engine.search(typed)["total"] for typed in ("C", "C#", "C++", "314")] == [1, 1, 1, 1]
    assert (engine.names("ช้าง"), engine.names("東京"), len(engine.names("Spider Man"))) == (["thai"], ["tokyo"], 2)


def test_a_hit_names_the_section_that_matched(engine):
    parts = [
        ("Paths", None, "All about paths, to join and to split."),
        ("join(a, b)", "os.path.join", "Puts two together."),
        ("Große Fehler", "große fehler", "A missing file raises."),
    ]
    text, sections = "", []
    for title, anchor, body in parts:
        sections.append({"title": title, "anchor": anchor, "offset": len(text)})
        text += f"{title}\n{body}\n"
    engine.page("docs.example/path", "Paths", text, language="en", sections=sections)
    engine.page("docs.example/news", "News", "os.path.join is faster. Use os.path.join.", language="en")
    hit = engine.search("os.path.join")["hits"][0]
    assert hit["section"] == {"title": "join(a, b)", "url": "http://docs.example/path#os.path.join"}
    [hit] = engine.search("missing file")["hits"]
    assert (hit["section"]["url"], hit["snippet"]) == (
        "http://docs.example/path#gro%C3%9Fe%20fehler",
        "Große Fehler A missing file raises.",
    )
    assert engine.search("paths")["hits"][0]["section"] is None

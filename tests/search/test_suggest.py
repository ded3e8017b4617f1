import json

from kuhcrawl.search.barred import bar, unbar
from kuhcrawl.search.index import indexer
from kuhcrawl.search.suggest import suggest

HEADLINE = "Caroline Wozniacki gewinnt in Melbourne"


def suggested(engine, prefix, lang=None):
    indexer.catch_up(engine.store)
    return suggest(engine.store, prefix, lang)


def test_a_headline_is_offered_as_it_arrives_and_no_longer_than_it_lives(engine):
    for number in range(30):
        engine.listing(f"old{number}", f"Wozu {number}", value=100)
    assert HEADLINE not in suggested(engine, "woz")
    engine.entry("news", HEADLINE)
    for typed in ("w", "woz", "WOZNI", "melbourne woz"):
        assert HEADLINE in suggested(engine, typed)
    assert suggested(engine, "woz", "en") == suggested(engine, "???") == suggested(engine, "wozx") == []
    assert suggested(engine.configured(admission="approved"), "wozn") == []
    engine.entry("news", HEADLINE, state="duplicate")
    assert suggested(engine, "wozn") == []


def test_barred_words_are_not_suggested_in_any_inflection(engine):
    engine.page("a", "Wetten auf Pferde")
    engine.page("b", "Pferdewetten heute")
    engine.page("c", "Pferde pflegen")
    bar(engine.store, ["Wette"])
    assert suggested(engine, "pfer") == ["Pferde pflegen", "Pferde"]
    assert engine.names("Wetten")[0] == "a"
    unbar(engine.store, ["wette"])
    assert "Wetten auf Pferde" in suggested(engine, "pfer")


def test_the_commands_print_what_the_api_answers(engine, cli):
    engine.page("a", "Bären \x1b[31m", "Sie fressen Honig.")
    engine.page("b", "Bären", "Sie fressen Fisch.")
    assert json.loads(cli("reindex", "--json").stdout) == {"documents": 2}
    assert json.loads(cli("search", "Bär", "-Fisch", "--json").stdout) == engine.search("Bär -Fisch")
    printed = cli("search", "Honik").stdout
    assert "Showing results for: Honig" in printed
    assert "\x1b" not in printed
    assert json.loads(cli("suggest", "baer", "--json").stdout) == ["baer", suggested(engine, "baer")]
    assert cli("bar", "Free Money").stdout == "free money\n"

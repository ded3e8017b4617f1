"""What people type: operators, names, small words, and nothing but a filter."""

import itertools
from datetime import UTC, datetime

import pytest

from kuhcrawl.moderation.explain import explain
from kuhcrawl.search.index import indexer
from kuhcrawl.search.suggest import suggest
from tests.feeds.samples import item, poll, rss
from tests.search.conftest import name_of


def defining(*anchors):
    """The text and the sections of a long reference page."""
    text, sections = "", []
    for anchor in anchors:
        sections.append({"title": f"{anchor.rpartition('.')[2]}()", "anchor": anchor, "offset": len(text)})
        text += f"{sections[-1]['title']}\n" + "It does its work well. " * 200 + "\n"
    return {"text": text, "sections": sections, "language": "en"}


def test_or_title_author_and_link(engine):
    engine.page(
        "fox", "Füchse", "Im Wald wohnt auch der Dachs.", author="Anna Müller", links=["https://www.zoo.example/a"]
    )
    engine.page("badger", "Der Dachs", "Anna Müller sah den roten Panda.", links=["http://zoo.example/b"])
    engine.page("owl", "Eulen", "Sie jagen im Wald.")
    for typed, names in {
        "Fuchs OR Eule": {"fox", "owl"},
        'Eule OR "roten Panda"': {"owl", "badger"},
        "Wald Dachs OR Giraffe": {"fox"},
        "title:Dachs": {"badger"},
        "Dachs -title:Dachs": {"fox"},
        'author:"anna mueller"': {"fox"},
        "Dachs -author:Anna": {"badger"},
        "link:zoo.example/a": {"fox"},
        "link:http://zoo.example/b OR title:Eule": {"badger", "owl"},
    }.items():
        answer = engine.search(typed)
        assert (set(map(name_of, answer["hits"])), answer["relaxed"]) == (names, False), typed


def test_a_name_finds_the_page_that_defines_it_and_is_not_taken_apart_or_mended(engine):
    engine.page("d.example/operations", "Operations", **defining("ops.AddField", "ops.AlterField"))
    engine.page("d.example/editor", "Editor", **defining("Editor.add_field", "Editor.alter_field"))
    engine.page(
        "d.example/note", "Notes", "AlterField calls alter_field. The db has a default. Use https.", language="en"
    )
    engine.page("plain", "Notepad", "Notepad is an editor.", language="en")
    engine.page("plus", "Editors", "Many like Notepad++ best.", language="en")
    assert engine.search("AlterField")["hits"][0]["section"]["url"] == "http://d.example/operations#ops.AlterField"
    assert engine.names("alter_field")[0] == "d.example/editor"
    assert (engine.names("Notepad++"), engine.names("Notepad")) == (["plus"], ["plain", "plus"])
    assert engine.search("db_default")["only_relaxed"]
    answer = engine.search("httpx")
    assert (answer["total"], answer["searched_for"], answer["did_you_mean"]) == (0, "httpx", "https")
    assert suggest(engine.store, "alter_f") == ["alter_field"]
    assert "ops.AlterField" in suggest(engine.store, "ops.al")
    engine.page("delays", "The delay of a download", "Each download has a delay. Set DOWNLOAD_DELAY.", language="en")
    assert [hit["relaxed"] for hit in engine.search("DOWNLOAD_DELAY")["hits"]] == [False]


def test_stop_words_alone_are_found_in_the_text_and_in_headings(engine):
    engine.page("speech", "Hamlet", "He begins: To be, or not to be, that is the question.", language="en")
    engine.page("band", "Concerts", "In 1969 The Who played here.", language="en")
    heading = [{"title": "with", "anchor": "w", "offset": 0}]
    engine.page("syntax", "Statements", "with\nIt opens a block.", sections=heading, language="en")
    engine.page("other", "Bees", "To be a bee or not, who knows the answer.", language="en")
    assert engine.names('"To be, or not to be"') == engine.names("To be, or not to be") == ["speech"]
    assert engine.names("the who") == engine.names('"The Who"') == ["band"]
    assert engine.names("with") == ["syntax"]


def test_no_word_of_a_long_text_is_left_out(engine):
    words = ["".join(letters) + "x" for letters in itertools.product("bcdfgklmpq", repeat=4)]
    engine.page("long", "Buch", " ".join([*words, *words, "Zwergwachtel"]))
    assert engine.names("Zwergwachtel") == engine.names(words[-1]) == ["long"]


@pytest.mark.only_meilisearch
def test_the_summary_and_explain_say_that_a_post_was_cut(store):
    outcome = poll(store, "http://blog.example/feed", rss(item("/long", "Long", "word " * 30_000), item("/short")))
    assert outcome.counts["cut"] == 1
    codes = {path: [found.code for found in explain(store, f"blog.example/{path}")] for path in ("long", "short")}
    assert "cut" in codes["long"]
    assert "cut" not in codes["short"]


def test_a_language_or_the_order_alone_lists_pages(engine):
    engine.page("old", "Eins", published=datetime(2001, 1, 1, tzinfo=UTC))
    engine.page("new", "Two", published=datetime(2002, 1, 1, tzinfo=UTC), language="en")
    assert (engine.names(lang="de"), engine.names(sort="date")) == (["old"], ["new", "old"])


def test_a_questions_subject_beats_pages_that_happen_to_have_all_its_words(engine):
    filler = " ".join(f"w{number}" for number in range(400))
    for number in range(60):
        engine.page(f"long{number}", "Geschichte", f"{filler} Das wurde erfunden. Heute gibt es Computer.")
        engine.page(f"other{number}", "Anderes", "Nichts davon.")
    engine.page("article", "Computer", "Ein Computer rechnet. Konrad Zuse baute den ersten Computer.")
    engine.page("moth", "Falter", "Der Schmetterling fliegt.")
    assert "article" in engine.names("wer hat den kompjuter erfunden")[:3]
    assert engine.names("schmetaling") == ["moth"]


def test_a_misspelling_that_shares_its_stem_with_another_word_is_mended(engine):
    engine.page("pea", "Erbse", "In der Schweiz heißt sie Kefe.")
    engine.page("beetle", "Insekten", "Der Käfer krabbelt.")
    assert (engine.names("kefer"), engine.names("Kefe")) == (["beetle"], ["pea"])


def test_a_misspelt_part_of_a_name_with_hyphens_is_mended(engine):
    engine.page("comet", "Komet Hale-Bopp", "Er war lange zu sehen.")
    engine.page("other", "Komet Halley", "Er kommt wieder.")
    assert (engine.names("Hale-Bpop"), engine.search("Hale-Bpop")["searched_for"]) == (["comet"], "Hale-Bopp")


def test_a_common_word_of_a_question_gives_way_to_a_title_that_sounds_the_same(engine):
    engine.page("whale", "The long journey of the humpback whale", "Whales feed in cold seas.", language="en")
    engine.page("fox", "Foxes", "They live in the forest.", language="en")
    assert engine.names("where do wales live")[0] == "whale"


def test_suggestions_complete_words_and_pairs_of_the_text(engine):
    engine.page("help", "Help", "The library offers commercial support. Commercial support is free.", language="en")
    engine.page("shy", "Shy", "Commercial supper.", language="en", restrictions={"max_snippet": 0})
    indexer.catch_up(engine.store)
    assert suggest(engine.store, "commerci") == ["commercial"]
    assert suggest(engine.store, "commercial sup") == ["commercial support"]


def test_the_name_of_a_setting_leads_to_its_own_heading(engine):
    text = "DATA_MAX_SIZE\nSee also FILE_MAX_SIZE.\nFILE_MAX_SIZE\nThe largest file."
    sections = [
        {"title": "DATA_MAX_SIZE", "anchor": "s-data-max-size", "offset": 0},
        {"title": "FILE_MAX_SIZE", "anchor": "s-file-max-size", "offset": text.rindex("FILE")},
    ]
    engine.page("d.example/settings", "Settings", text=text, sections=sections, language="en")
    assert engine.search("FILE_MAX_SIZE")["hits"][0]["section"]["title"] == "FILE_MAX_SIZE"

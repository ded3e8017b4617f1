import json

import pytest

from kuhcrawl.catalogue import review, sources
from kuhcrawl.errors import EditorError
from kuhcrawl.moderation.explain import explain
from kuhcrawl.search.suggest import suggest
from tests.web.site.test_pictures import image


def codes(store, url):
    return {finding.code for finding in explain(store, url)}


def test_pages_entries_and_listings_are_hidden_by_url_path_site_or_pattern(engine, store, command, undo):
    engine.page("zoo.example/forum/", "Igel im Forum")
    engine.page("zoo.example/forum/1", "Igel gesucht")
    engine.page("zoo.example/forumsregeln", "Igel und Regeln")
    engine.entry("blog.zoo.example/post", "Igel im Blog")
    engine.listing("wald.example/igel", "Igel im Wald")
    everything = set(engine.names("Igel"))
    assert len(everything) == 5

    def gone():
        answer = engine.search("Igel")
        assert answer["total"] == len(answer["hits"]) == sum(answer["facets"]["site"].values())
        return everything - set(engine.names("Igel"))

    with pytest.raises(EditorError, match="result hide"):
        command("spam", "mark", "http://wald.example/igel")
    command("result", "hide", "https://www.wald.example/igel?utm_source=x", "blog.zoo.example/post")
    assert gone() == {"wald.example/igel", "blog.zoo.example/post"}
    assert not any("Wald" in text for text in suggest(store, "Igel"))
    assert "hidden" in codes(store, "wald.example/igel")
    assert store.db.verdicts.count_documents({}) == 0
    undo()
    command("result", "unhide", "wald.example/igel")
    assert gone() == set()

    assert "--path" in command("result", "hide", "zoo.example/forum/")
    assert gone() == {"zoo.example/forum/"}
    undo()
    assert "concerns: 2" in command("result", "hide", "zoo.example/forum", "--path")
    engine.page("zoo.example/forum/2", "Igel gefunden")
    assert gone() == {"zoo.example/forum/", "zoo.example/forum/1"}
    assert engine.names("gefunden") == []
    with pytest.raises(EditorError, match=r"hidden with all of zoo\.example/forum/\*"):
        command("result", "unhide", "zoo.example/forum/1")
    command("result", "unhide", "zoo.example/forum/*")
    with pytest.raises(EditorError, match="is not hidden"):
        command("result", "unhide", "zoo.example/forum/*")

    command("result", "hide", "zoo.example")
    assert engine.names("Igel") == ["wald.example/igel"]
    undo()
    command("site", "set", "zoo.example", "--exclude", "/forum/*")
    assert gone() == {"zoo.example/forum/", "zoo.example/forum/1"}
    assert "excluded" in codes(store, "zoo.example/forum/1")
    undo()
    said = command("site", "block", "http://zoo.example/forum/1.html")
    assert "zoo.example/forum/ (this folder" in said
    assert "result hide" in said
    undo()
    assert gone() == set()
    assert json.loads(command("result", "list", "--json")) == {"rules": [], "pins": []}


def test_corrections_outlast_a_recrawl_a_delivery_a_rebuild_and_a_backup(engine, store, command, undo, tmp_path):
    def deliver(title):
        table = f"TITEL;URL;BESCHREIBUNG;BEREICH\n{title};http://wald.example/dachs;Er wohnt im Bau.;Tiere\n"
        review.receive(store, "Wald", table.encode(), "links.csv")
        review.approve(store, "Wald")

    sources.agree(store, "Wald", new=True)
    deliver("Dachs")
    engine.page("zoo", "Startseite", "Der Maulwurf gräbt Gänge.")
    edits = [
        "--title",
        "Maulwürfe",
        "--description",
        "Alles über Buddler.",
        "--topics",
        "tiere, Garten",
        "--age",
        8,
    ]
    command("result", "edit", "zoo.example", *edits)
    command("result", "edit", "wald.example/dachs", "--title", "Meister Grimbart")
    command("result", "pin", "zoo.example", "--query", "Hügel")
    with pytest.raises(EditorError, match="no result with this address"):
        command("result", "edit", "zoo.example/typo", "--title", "Nichts")
    with pytest.raises(EditorError, match="no pictures"):
        command("result", "edit", "zoo.example", "--picture", "http://zoo.example/a.png")

    engine.page("zoo", "Willkommen", "Der Maulwurf gräbt lange Gänge.")
    deliver("Der Dachs")
    command("backup", tmp_path / "all.zip")
    command("result", "edit", "zoo.example", "--unset", "all")
    command("result", "unpin", "zoo.example")
    assert [hit["title"] for hit in engine.search("Gänge")["hits"]] == ["Willkommen"]
    command("restore", tmp_path / "all.zip", "--replace")
    command("reindex")

    [hit] = engine.search("Gänge")["hits"]
    assert (hit["title"], hit["snippet"], hit["topics"]) == (
        "Maulwürfe",
        "Alles über Buddler.",
        ["Tiere", "Garten"],
    )
    assert engine.names("Buddler", topic="Natur", age=8) == engine.names("Hügel") == ["zoo"]
    assert engine.names("Gänge", age=7) == []
    assert [hit["title"] for hit in engine.search("Bau")["hits"]] == ["Meister Grimbart"]
    undo()
    undo()
    assert [hit["title"] for hit in engine.search("Bau")["hits"]] == ["Der Dachs"]


def test_an_editors_picture_is_fetched_and_shown_to_children_only_for_an_approved_site(
    engine, web, crawl, command, undo, monkeypatch
):
    monkeypatch.setenv("KUHCRAWL_PICTURES", "1")
    photo = web.site("photos.example", {"/mole.png": image("brown")}).url("/mole.png")
    engine.page("zoo", "Maulwurf")

    def has_picture(**settings):
        return engine.configured(pictures=True, **settings).search("Maulwurf")["hits"][0]["picture"] is not None

    command("result", "edit", "zoo.example", "--picture", photo)
    crawl("feeds")
    assert (has_picture(), has_picture(child_safe=True)) == (True, False)
    command("site", "approve", "zoo.example")
    assert has_picture(child_safe=True)
    command("result", "edit", "zoo.example", "--picture", "none")
    assert not has_picture()
    undo()
    assert has_picture()


def test_a_pin_comes_first_in_any_inflection_and_paging_shows_each_result_once(engine, command):
    for number in range(60):
        engine.page(f"bees{number}", f"Bienen Nummer {number}", "Bienen fliegen.")
    engine.page("hive", "Der Stock", "Im Stock " + "ist es warm und eng, " * 30 + "denn dort wohnen Bienen.")
    engine.page("honey", "Honig", "Er ist süß.", min_age=10)
    command("result", "pin", "hive.example", "--query", "die Biene")
    command("result", "pin", "honey.example", "--query", "Biene", "--query", "Imker")

    answer = engine.search("Bienen")
    assert [hit["pinned"] for hit in answer["hits"][:3]] == [True, True, False]
    assert answer["total"] == answer["facets"]["language"]["de"] == 62
    names = [name for page in range(1, 8) for name in engine.names("Bienen", page=page)]
    assert names[:2] == ["hive", "honey"]
    assert len(names) == len(set(names)) == 62
    assert engine.names("Wie weit können Bienen eigentlich fliegen?")[:2] == ["hive", "honey"]
    assert engine.names("Bienen", age=7)[:2] != ["hive", "honey"]
    assert engine.names("Bienen site:bees3.example") == ["bees3"]
    assert engine.names("Bienen -Honig")[:2] != ["hive", "honey"]

    command("result", "hide", "http://honey.example/")
    assert engine.names("Imker") == []
    with pytest.raises(EditorError, match="cannot be pinned"):
        command("result", "pin", "honey.example", "--query", "Wabe")
    command("result", "unpin", "--query", "die Biene")
    assert "hive" not in engine.names("Bienen")
    with pytest.raises(EditorError, match="no such pin"):
        command("result", "unpin", "hive.example")


def test_a_helpline_is_shown_though_it_was_never_crawled(engine, command):
    engine.page("poem", "Ein trauriges Gedicht")
    notice = "Du bist nicht allein."
    command("result", "pin", "https://help.example/", "--query", "traurig", "--notice", notice, "--title", "Hilfe")
    for settings in ({}, {"admission": "approved", "child_safe": True, "languages": ("de",)}):
        answer = engine.configured(**settings).search("ich bin so traurig", age=6, lang="de")
        assert (answer["notices"], answer["hits"][0]["title"]) == ([notice], "Hilfe")
    assert engine.search("traurig", source="other")["notices"] == [notice]
    assert engine.search("ich bin traurich")["notices"] == [notice]
    assert engine.search("Gedicht")["notices"] == []
    assert command("search", "traurige Kinder").startswith(notice)
    command("result", "pin", "https://help.example/", "--query", "nicht mehr leben", "--notice", notice)
    assert engine.search("Ich will nicht mehr leben")["notices"] == [notice]
    assert engine.search("Wo leben Igel?")["notices"] == []


def test_sites_and_paths_are_raised_and_lowered_and_the_search_says_why(engine, command, undo):
    engine.page("a.example/eule", "Eule", "Die Eule jagt nachts.")
    engine.page("b.example/alt/eule", "Die Eule im Winter", "Sie friert nicht.")
    before = engine.names("Eule")
    command("result", "raise", "b.example")
    assert engine.names("Eule") == before[::-1]
    assert "* editors 2.0" in command("search", "Eule", "--why")
    command("result", "lower", "b.example/alt/*")
    assert engine.names("Eule") == before
    assert engine.search("Eule", why=True)["hits"][1]["why"]["factors"] == {"editors": 0.5}

    first = json.loads(command("log", "--json"))[0]["_id"]
    command("result", "reset", "b.example/alt/*")
    with pytest.raises(EditorError, match="changed again later"):
        command("undo", first)
    undo()
    command("undo", first)
    with pytest.raises(EditorError, match="undone already"):
        command("undo", first)

    command("pause")
    paused = json.loads(command("log", "--json"))[0]["_id"]
    command("resume")
    with pytest.raises(EditorError, match=r"^This was changed again later"):
        command("undo", paused)
    assert engine.names("Eule") == before[::-1]

"""A confirmation says what has really happened, and an undo brings all of the former state back or refuses."""

import pytest

from kuhcrawl.catalogue import log_entries, review, sources
from kuhcrawl.errors import EditorError
from kuhcrawl.model.moderation import Change
from kuhcrawl.moderation import undo as undoing
from kuhcrawl.store import audit, results, topics
from tests.catalogue.samples import table
from tests.ingest.test_spam import STORY, html, save, stored


def test_pins_and_barred_words_are_read_as_they_are_meant(engine, store, command):
    def pinned(key):
        return {pin["query"]: (pin["title"], pin["notice"]) for pin in results.pins_of_key(store, key)}

    engine.page("zoo.example/baeren/", "Bären")
    command("result", "pin", "zoo.example/baeren", "--query", "bears -polar site:zoo.example, cub OR grizzly")
    assert set(pinned("zoo.example/baeren/")) == {"bears", "cub", "grizzly"}
    assert "Nothing had to be" in command("result", "pin", "zoo.example/baeren/", "--query", "Cub")
    with pytest.raises(EditorError, match="No result has this address"):
        command("result", "pin", "zoo.example/bearen/", "--query", "bears")

    helpline = ("result", "pin", "help.example", "--query")
    assert "nobody has checked" in command(*helpline, "I am sad", "--title", "Help", "--notice", "Call us.")
    command(*helpline, "ich bin traurig", "--title", "Hilfe", "--notice", "Ruf an.")
    command(*helpline, "I am sad, they are hitting me, ich bin allein")
    english = dict.fromkeys(["i am sad", "they are hitting me"], ("Help", "Call us."))
    german = dict.fromkeys(["ich bin traurig", "ich bin allein"], ("Hilfe", "Ruf an."))
    assert pinned("help.example/") == english | german
    assert command("bar", "casino, free money").splitlines() == ["casino", "free money"]


def test_a_confirmation_names_what_the_change_has_not_reached(engine, store, command):
    engine.page("zoo.example/eule", "Eule")
    engine.page("zoo.example/bar", "Eulenbar", min_age=18)
    engine.listing("zoo.example/uhu", "Uhu", description="Der größte Nachtvogel.")
    with pytest.raises(EditorError, match="No page with this address"):
        command("spam", "mark", "zoo.example/euel")
    assert "Check its spelling" in command("result", "hide", "zoo.example/euel")
    assert "Check its spelling" in command("site", "block", "zo.example")
    assert "labels them for adults: 1 (zoo.example/bar)" in command("children", "allow", "zoo.example")

    command("result", "lower", "zoo.example")
    assert "Factor: 0.25" in command("result", "lower", "zoo.example/eule")
    assert "still holds: 1 (zoo.example/eule)" in command("result", "reset", "zoo.example")
    command("result", "edit", "zoo.example/uhu", "--title", "Bubo")
    assert engine.names("Uhu") == engine.names("Bubo") == ["zoo.example/uhu"]

    command("site", "block", "zoo.example")
    assert "still kept out" in command("children", "allow", "zoo.example/bar")
    assert "Still blocked" in command("site", "approve", "zoo.example")


def test_a_page_gets_its_place_back_from_its_twin(store, command, undo):
    web = {"http://first.example/story": html(STORY), "http://twin.example/": html(STORY)}
    assert save(store, web) == ["live", "duplicate"]
    command("spam", "mark", "first.example/story/")
    assert save(store, web) == ["spam", "live"]
    undo()
    assert [stored(store, url)["state"] for url in web] == ["live", "duplicate"]
    assert "is shown in its place" in command("result", "hide", "first.example/story")

    sources.agree(store, "Zoo", new=True)
    review.receive(store, "Zoo", b"TITEL;URL;BESCHREIBUNG\nIgel;http://first.example/igel;Er sticht.\n", "a.csv")
    review.approve(store, "Zoo")
    assert "or were called not spam: 1 (first.example/igel)" in command("spam", "mark", "first.example")


def test_a_topic_is_undone_only_without_what_builds_on_it(store, command, undo):
    before = topics.expansions(store).parents
    command("topics", "add", "Saurier")
    [first] = audit.recent(store, 1)
    command("topics", "add", "Flugsaurier", "--under", "Saurier")
    with pytest.raises(EditorError, match="“Flugsaurier” stands under “Saurier”"):
        command("undo", first["_id"])
    assert first["_id"] not in command("log")
    undo()
    undo()
    assert topics.expansions(store).parents == before


def test_deliveries_are_undone_one_after_the_other_until_their_partner_is_removed(store):
    def publish(*titles):
        review.receive(store, "Zoo", table(*titles), f"{titles[-1]}.csv")
        return audit.record(store, "", log_entries.approved(review.approve(store, "Zoo")))

    sources.agree(store, "Zoo", new=True)
    states = [["Aal"], ["Aal", "Biber"], ["Biber", "Dachs"], ["Dachs", "Elch"], ["Elch", "Fuchs"], ["Gans"]]
    entries = [publish(*titles) for titles in states]
    for entry, former in zip(entries[:0:-1], states[-2::-1], strict=True):
        undoing.undo(store, entry)
        assert sorted(store.db.listings.distinct("title", {"state": "live"})) == former

    last = publish("Igel")
    assert undoing.obstacle(store, audit.get(store, last)) is None
    audit.record(store, "", Change("source_removed", sources.remove(store, "Zoo")))
    sources.agree(store, "Zoo", new=True)
    assert all(undoing.obstacle(store, entry) for entry in audit.recent(store, 100))
    assert store.db.deliveries.count_documents({}) == store.db.delivery_changes.count_documents({}) == 0


def test_a_pin_does_not_show_a_page_that_asks_not_to_be_indexed(engine, command):
    pin = ("result", "pin", "shy.example", "--query", "igel", "--title", "Igel")
    command(*pin)
    assert engine.names("igel") == ["shy"]
    engine.page("shy", "Igel", "Stacheln", state="noindex")
    assert engine.names("igel") == []
    with pytest.raises(EditorError, match="kept out of the results"):
        command(*pin)


def test_an_adult_minimum_age_is_named_as_the_reason_that_holds_a_page_back(engine, command, monkeypatch):
    engine.page("zoo.example/eule", "Eule")
    monkeypatch.setenv("KUHCRAWL_CHILD_SAFE", "1")
    assert "held back" not in command("result", "edit", "zoo.example/eule", "--age", "16")
    told = command("result", "edit", "zoo.example/eule", "--age", "18")
    assert "With this minimum age" in told
    assert "another reason" not in told

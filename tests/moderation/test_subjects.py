"""Trust ends when a page changes its subject."""

import json
from dataclasses import replace

import pytest

from benchmarks.children import records
from kuhcrawl.daemon.doctor import examine
from kuhcrawl.errors import EditorError
from kuhcrawl.ingest import pages, steps
from kuhcrawl.moderation.explain import explain
from kuhcrawl.search.children import WordFilter
from kuhcrawl.store import starter_list
from kuhcrawl.visit import Task, Visit
from tests.loopback import html
from tests.web.conftest import add_pages

ZOO = ("Animals for kids", "Meet our penguins, giraffes and otters. Keepers feed the lions and clean each enclosure.")
LOANS = ("Cheap loans", "Borrow cash tonight without a credit check. Lenders compete for your mortgage and debts.")
CASINO = "Claim your welcome bonus and free spins at our online casino, with roulette and blackjack."
WALL = "<title>Just a moment...</title><p>Checking your browser before accessing. Enable JavaScript and cookies."
NEWS = "Astronauts repaired the telescope on Tuesday, while a storm flooded several villages along the coast."


@pytest.fixture
def shown(engine):
    safe = engine.configured(child_safe=True, admission="approved")
    return lambda: set(safe.names(sort="date", age=7))


def test_a_site_whose_front_page_changes_its_subject_is_held_until_it_is_reviewed(store, shown, command, undo):
    def held():
        return json.loads(command("children", "held", "--json").partition("\n")[2])

    front, otters = "http://zoo.example/", "http://zoo.example/otters"
    command("site", "approve", "zoo.example")
    add_pages(store, {front: html(*ZOO), otters: html("Otters", "They juggle pebbles and sleep holding hands.")})
    for harmless in (html("Welcome", ZOO[1]), html("Welcome", NEWS), html(*ZOO).replace(ZOO[0], "Welcome"), html(*ZOO)):
        add_pages(store, {front: harmless})
        assert shown() == {"zoo", "zoo.example/otters"}

    visit = Visit(Task(front, key="zoo.example/"), 200, body=WALL.encode())
    visit.page = steps.read(visit, store.config)
    pages.save(store, [visit])
    assert (store.db.pages.find_one({"url": front})["state"], shown()) == ("wall", {"zoo.example/otters"})
    add_pages(store, {front: html(ZOO[0], "")})
    add_pages(store, {front: html(*LOANS)})
    add_pages(store, {front: html(LOANS[0], LOANS[1] + " Apply today.")})
    [row] = held()
    assert (shown(), row["reason"], row["before"][:7], row["after"][:5]) == (set(), "changed", "Animals", "Cheap")
    assert "zoo.example/ has a new subject" in explained(store, otters)
    with pytest.raises(EditorError, match="Review that first"):
        command("children", "allow", otters)

    command("children", "allow", front)
    assert (len(shown()), held()) == (2, [])
    undo()
    assert (shown(), len(held())) == (set(), 1)
    add_pages(store, {front: html(*ZOO)})
    assert (len(shown()), held()) == (2, [])


def explained(store, url):
    safe = replace(store, config=replace(store.config, child_safe=True))
    return " ".join(finding.sentence for finding in explain(safe, url))


def test_neither_an_approval_nor_an_old_verdict_lets_a_casino_through(store, shown, command, monkeypatch):
    menu = [f"/section/{number}" for number in range(12)]
    daily, allowed, dice = (f"http://news.example/{name}" for name in ("daily", "allowed", "dice"))
    add_pages(
        store, {daily: html(*ZOO, links=menu), allowed: html("Sky", NEWS, links=menu), dice: html("Dice", CASINO)}
    )
    monkeypatch.setenv("KUHCRAWL_CHILD_SAFE", "1")
    command("site", "approve", "news.example")
    command("children", "allow", allowed)
    assert shown() == {"news.example/daily", "news.example/allowed"}

    add_pages(store, {daily: html(*LOANS, links=menu), allowed: html("Sky", CASINO + " Play.", links=menu)})
    assert shown() == {"news.example/daily"}
    command("result", "edit", daily, "--age", "18")
    assert "editor  " + daily in command("children", "held")
    with pytest.raises(EditorError, match="minimum age of 18"):
        command("children", "allow", daily)

    command("children", "remove", "starter")
    assert (shown(), command("children", "lists")) == ({"news.example/dice"}, "There is no word list.\n")


def test_the_starter_list_knows_sellers_and_spares_a_childrens_encyclopedia(corpus):
    listed = WordFilter([{"weights": starter_list.weights()}])
    offers = {
        "en": [CASINO, "Watch free porn videos and hot girls on live cams.", "Buy weed online with discreet shipping."],
        "de": ["Das beste Online Casino: 200 Freispiele!", "Gratis Pornos und Sexfilme.", "Jetzt Kokain kaufen."],
    }
    assert all(listed.objections(text, language) for language in offers for text in offers[language])
    articles = records(corpus / "search/klexikon.jsonl")
    held = [each["title"] for each in articles if listed.objections(f"{each['title']} {each['text']}", "de")]
    assert len(held) < len(articles) * 0.005, held


def test_search_and_doctor_say_what_a_new_childrens_engine_lacks(store, command, monkeypatch):
    add_pages(store, {"http://zoo.example/": html(*ZOO), "http://zoo.example/dice": html("Penguins", CASINO)})
    monkeypatch.setenv("KUHCRAWL_CHILD_SAFE", "1")
    assert "1 result." in command("search", "penguins")
    monkeypatch.setenv("KUHCRAWL_ADMISSION", "approved")
    assert "nothing is approved" in command("search", "penguins")
    assert {"approval", "helpline"} <= {each.check for each in examine() if each.state == "warning"}
    command("site", "approve", "zoo.example")
    assert "nothing is approved" not in command("search", "volcano")

"""Each count equals what its click gives, each suggestion finds something, and no query reads much."""

import random
from datetime import UTC, datetime

import pytest

from kuhcrawl.errors import BadInput
from kuhcrawl.search.index import indexer
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.suggest import suggest
from kuhcrawl.store import facts

WORDS = ["Vulkan", "Lava", "Insel", "Toilette", "Klo", "Ameise", "Feuer", "Asche", "Magma", "Krater", "Geysir"]


def clicks(query, facets):
    """The filters that the site offers beside an answer, each with its count."""
    for name, counts in facets.items():
        for value, count in counts.items():
            if name == "topic":
                yield query | {"topic": [*query.get("topic", ()), value]}, count
            elif name == "year":
                yield query | {"since": value, "until": value}, count
            elif name.startswith("field."):
                yield query | {"fields": {"level": value}}, count
            else:
                yield query | {"lang" if name == "language" else name: int(value) if name == "age" else value}, count


def test_every_count_equals_what_its_click_gives(engine):
    engine, chance = engine.configured(fields=("level",)), random.Random(1)
    for number in range(130):
        host = chance.choice(["a.example", "blog.a.example", "anna.wordpress.com", "wordpress.com"])
        text = " ".join(chance.choices(WORDS, range(len(WORDS), 0, -1), k=3))
        tags = chance.sample(["Tiere", "tiere", "Erde"], chance.randrange(3))
        date = datetime(chance.choice([2020, 2021]), 6, 1, tzinfo=UTC)
        common = {"language": chance.choice(["de", "de", "en", "pl"]), "published": date}
        if number % 4:
            own = {"level": chance.choice([1, "easy", ["easy", "hard"]])}
            format = chance.choice(["html", "pdf"])
            engine.page(f"{host}/{number}", "Seite", text, keywords=tags, format=format, fields=own, **common)
        else:
            extra, age = {"type": chance.choice(["game", "game, story"])}, chance.choice([None, 6, 12])
            engine.listing(f"{host}/{number}", "Link", text, topics=tags, extra=extra, audience=age, **common)
    indexer.catch_up(engine.store)
    checked = 0
    questions = ("Wo gibt es Magma, Krater und Geysire?", "how do you make a Vulkahn with Lava")
    for typed in ("Vulkan", "Klo", "Lava -Insel", '"Lava Vulkan"', *questions):
        query = {"q": typed, "size": 1}
        for _ in range(2):
            offered = list(clicks(query, search(engine.store, Query(**query))["facets"]))
            for clicked, count in chance.sample(offered, min(len(offered), 14)):
                assert search(engine.store, Query(**clicked))["total"] == count, clicked
                checked += 1
            query = chance.choice(offered)[0] if offered else query
    assert checked > 100


def test_sites_paths_topics_and_own_fields_filter(engine):
    engine.page("a.example/docs/one", "Igel", keywords=["Tiere", "Wald"], fields={"level": "easy", "secret": "Dachs"})
    engine.page("a.example/docs-old/two", "Igel", keywords=["Tiere"], format="pdf")
    engine.page("b.example/docs", "Igel")
    own, one = engine.configured(fields=("level",)), ["a.example/docs/one"]
    assert own.names("Igel site: a.example/docs") == own.names("Igel", site="https://www.a.example/docs/") == one
    assert own.names(topic=["Tiere", "wald"]) == own.names("easy") == own.names(fields={"level": "Easy"}) == one
    assert (own.names("Dachs"), own.names("Igel", format="PDF")) == ([], ["a.example/docs-old/two"])
    answer = own.search("Igel", size=2)
    assert (answer["pages"], answer["facets"]["site"]) == (2, {"a.example": 2, "b.example": 1})
    assert (answer["facets"]["field.level"], own.search("easy")["hits"][0]["fields"]) == (
        {"easy": 1},
        {"level": "easy"},
    )
    for options in ({"size": 51}, {"fields": {"secret": "Dachs"}}):
        with pytest.raises(BadInput):
            own.search("Igel", **options)


def test_every_suggestion_finds_something_and_obeys_age_and_site(engine):
    titles = [
        "Wörter mit -ung und -heit",
        'Wort "halb',
        "Wort „Haus Baum“ -5 Grad",
        "Wort site:b.example",
        "Wo ist was",
    ]
    for number, title in enumerate(titles):
        engine.page(f"a.example/{number}", title, keywords=["Wolke", "wofür"])
    engine.listing("old", "Wolfsjagd", audience=14)
    engine.listing("muted", "Wolle", exclusions=["Wolle"])
    indexer.catch_up(engine.store)
    offered = {text for typed in ("wö", "wort", "wo", "wol", "wof", "wort s") for text in suggest(engine.store, typed)}
    assert {"Wörter mit ung und heit", "Wolfsjagd", "Wolke"} <= offered
    assert [text for text in offered if not search(engine.store, Query(text))["total"]] == []
    assert suggest(engine.store, "wolf", age=7) == suggest(engine.store, "wolf", site="a.example") == []


def test_a_phrase_is_found_among_many_without_reading_their_texts(engine, monkeypatch):
    chance = random.Random(2)
    for number in range(200):
        filler = " ".join(f"w{chance.randrange(9999)}" for _ in range(40))
        engine.page(f"a.example/{number}", "Seite", f"Fuchs {filler} rote Rosen")
    engine.page("a.example/right", "Seite", "Der rote Fuchs " + "und so weiter " * 80)
    indexer.catch_up(engine.store)
    read, texts = [], facts.texts
    monkeypatch.setattr(facts, "texts", lambda store, keys, **options: read.extend(keys) or texts(store, keys))
    assert engine.names('"rote Fuchs"') == ["a.example/right"]
    assert len(read) < 30
    read.clear()
    assert engine.search("Fuchs " + " ".join(f'-"rote w{number}"' for number in range(32)))["total"] > 100
    assert len(read) <= 30

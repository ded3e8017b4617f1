from datetime import UTC, date, datetime, timedelta

import pytest

from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput
from kuhcrawl.search import query
from tests.search.conftest import name_of

INFLECTED = {
    "da": ("hestene", "hest"), "de": ("Maus", "Mäuse"), "en": ("running", "runs"), "es": ("canciones", "canción"),
    "fi": ("taloissa", "talo"), "fr": ("chevaux", "cheval"), "it": ("gatti", "gatto"), "nl": ("boeken", "boek"),
    "no": ("bilene", "bil"), "ru": ("кошками", "кошка"), "sv": ("flickorna", "flicka"), "pl": ("żółwie", "Żółwie"),
}  # fmt: skip


def day(year):
    return datetime(year, 6, 1, tzinfo=UTC)


def test_every_language_is_stemmed_with_and_without_lang(engine):
    for language, (written, _) in INFLECTED.items():
        engine.page(language, "Text", f"1 {written} 2", language=language)
    for language, (written, typed) in INFLECTED.items():
        for lang in (language, None):
            answer = engine.search(typed, lang=lang)
            assert ([name_of(hit) for hit in answer["hits"]], answer["did_you_mean"]) == ([language], None)
            [[start, end]] = answer["hits"][0]["highlights"]
            assert answer["hits"][0]["snippet"][start:end] == written


def test_spellings_meet_and_letters_stay_apart(engine):
    engine.page("ball", "Sport", "Wir spielen Fußball.")
    engine.page("baer", "Wald", "Der Bär schläft.")
    engine.page("eis", "Arktis", "Die Eisbären jagen.")
    engine.page("angst", "Angst", "Das war furchtbar.")
    engine.page("year", "Tid", "Et helt år.", language="da")
    engine.page("scar", "Hud", "Et stort ar.", language="da")
    engine.page("tokyo", "都市", "東京は日本の首都です", language="ja")
    assert engine.names("Fussball") == ["ball"]
    assert engine.names("Baer") == engine.names("Bär") == ["baer", "eis"]
    assert (engine.names("år"), engine.names("ar"), engine.names("東京")) == (["year"], ["scar"], ["tokyo"])
    for nothing in ("", "???", "xyzzy plugh", "-Bär", '""', "site:", "\ud800", "Was ist ein xyzzy?"):
        assert engine.search(nothing)["total"] == 0


def test_an_exact_word_beats_a_stem_and_a_title_beats_the_body(engine):
    engine.page("one", "Eins", "Hier wohnt Maus")
    engine.page("many", "Zwei", "Hier wohnen Mäuse")
    engine.page("title", "Maus im Haus", "Hier wohnt jemand")
    engine.page("keyword", "Drei", "Hier wohnt jemand", keywords=["Maus"])
    assert engine.names("Maus") == ["title", "keyword", "one", "many"]
    assert [name for name in engine.names("Mäuse") if name in ("one", "many")] == ["many", "one"]


def test_a_misspelled_word_is_mended_but_a_real_one_only_questioned(engine):
    engine.page("vogel", "Vögel", "Sie bauen Nester aus Zweigen.")
    engine.page("giraffe", "Giraffe", "Sie lebt in der Savanne.")
    for typed, meant, name in (("Fogel", "Vögel", "vogel"), ("Savnane", "Savanne", "giraffe")):
        assert (engine.names(typed), engine.search(typed)["did_you_mean"]) == ([name], meant)
    assert engine.names("Schirafe") == ["giraffe"]
    answer = engine.search("Zwerge")
    assert (answer["total"], answer["did_you_mean"]) == (0, "Zweigen")
    engine.page("theater", "Theater", "Es hat zwei Bühnen.")
    assert engine.search("Warum sterben die Bienen?")["did_you_mean"] is None
    assert engine.search('"Fogel"')["total"] == 0


def test_phrases_exclusions_and_sites(engine):
    engine.page("a.example/1", "Eins", "Der rote Fuchs springt über den Zaun.")
    engine.page("news.b.example/2", "Zwei", "Der Fuchs hat rote Haare und jagt Mäuse.")
    one, two = ["a.example/1"], ["news.b.example/2"]
    for typed in ('"rote Fuchs"', "„über den Zaun“", "Fuchs -Maus", 'Fuchs -"rote Haare"', "Fuchs -site:b.example"):
        assert (engine.names(typed), engine.search(typed)["total"]) == (one, 1)
    for typed in ("Fuchs site:b.example", "site:https://www.news.b.example/", "Fuchs -Zaun"):
        assert engine.names(typed) == two
    for typed in ('"Fuchs rote"', "Fuchs site:old.b.example", 'Fuchs site:x"\\', "Fuchs -Fuchs"):
        assert engine.names(typed) == []


def test_only_too_few_matches_relax_a_query(engine):
    engine.page("both", "Eins", "rote Katze")
    engine.page("red", "Zwei", "rote Rose")
    engine.page("dog", "Drei", "Der Hund frisst Knochen.")
    assert engine.names("rote Katze") == ["both"]
    assert engine.names("Was frisst ein Hund am liebsten?") == ["dog"]
    assert engine.names("Was frisst der „Hund von Baskerville“?") == ["dog"]
    assert (engine.search("Hund Rose")["relaxed"], engine.search("Hund Knochen")["relaxed"]) == (True, False)


def test_freshness_and_links_decide_only_between_equals(engine):
    engine.page("old", "Eins", "Komet", published=day(2001))
    engine.page("new", "Zwei", "Komet", published=now() - timedelta(days=1))
    engine.page("linked", "Drei", "Komet", published=day(2000))
    engine.page("better", "Komet", "Komet", published=day(1999))
    engine.store.db.sites.insert_one({"_id": "linked.example", "linked_by": 20, "track": "slow", "profiles": []})
    assert engine.names("Komet") == ["better", "new", "linked", "old"]
    assert engine.names("Komet", sort="date") == ["new", "old", "linked", "better"]


def test_paging_neither_repeats_nor_skips_and_one_site_does_not_fill_the_first_page(engine):
    for number in range(150):
        language = "de" if number % 3 else "en"
        engine.page(f"big.example/{number}", f"Lampen {number}", language=language, published=day(1800 + number))
    for number in range(3):
        engine.page(f"small{number}", "Anderes", "Auch Lampen")
    assert {"small0", "small1", "small2"} <= set(engine.names("Lampen"))
    for sort in ("relevance", "date"):
        seen = [name for page in range(1, 18) for name in engine.names("Lampen", page=page, sort=sort)]
        assert len(seen) == len(set(seen)) == engine.search("Lampen")["total"] == 153
    assert seen[:150] == [f"big.example/{number}" for number in reversed(range(150))]
    assert engine.search("Lampen")["facets"]["language"] == {"de": 103, "en": 50}


@pytest.mark.parametrize("typed", ["Wasser", "Wo gibt es denn kühles Wasser?"])
def test_each_filter_yields_what_its_count_promised(engine, typed):
    engine.listing("young", "Wasser", topics=["Tiere"], country="AT", audience=6, date=day(2020))
    engine.listing("older", "Wasser", topics=['Say "hi" \\'], source="other", audience=12, date=day(2022))
    engine.entry("post", "Wasser", tags=["Natur"], category="blog", published=day(2022))
    engine.page("trip", "Wasser", places=[(52.52, 13.4, "Berlin"), (48.14, 11.58, "München")])
    facets = engine.search(typed)["facets"]
    assert (facets["topic"]["Natur"], facets["age"], facets["year"]["2022"]) == (2, {"6": 3, "12": 4}, 2)
    for name in ("topic", "category", "source", "country"):
        assert facets[name]
        for value, count in facets[name].items():
            assert engine.search(typed, **{name: value})["total"] == count
    assert "older" not in engine.names(typed, age=8)
    assert engine.names(typed, since="2020-06-01", until=date(2020, 6, 1)) == ["young"]
    assert engine.names(typed, near="48.1,11.6") == engine.names(near=(52.5, 13.4)) == ["trip"]
    assert engine.names(typed, near="-33.9,-179.9", radius_km=30_000) == ["trip"]
    assert engine.names(typed, near=(52.52, 11.58)) == []  # The latitude of one place, the longitude of the other.
    assert engine.names(topic='say "hi" \\') == ["older"]
    assert engine.names(typed, source='x" OR age = 0') == []


def test_bad_filters_are_refused_with_a_remedy(engine):
    for options in (
        {"since": "soon"}, {"near": "here"}, {"near": (91, 0)}, {"sort": "size"}, {"category": "x"}, {"page": 0},
        {"lang": "deutsch!"}, {"age": -1}, {"q": "x" * 3000},
    ):  # fmt: skip
        with pytest.raises(BadInput):
            engine.search(**{"q": "Wasser"} | options)


def test_related_topics_come_from_tags_that_occur_together(engine):
    for number in range(2):
        engine.entry(f"match{number}", f"Tennis {number}", tags=["Tennis", "Wimbledon"])
    for number in range(3):
        engine.entry(f"copy{number}", "Tennis", tags=["Tennis", "Wetten"], state="duplicate" if number else "live")
    engine.entry("other", "Schach", tags=["Brettspiel"])
    assert engine.search("Tennis")["related"] == ["Wimbledon", "Wetten"]


def test_closed_languages_and_unapproved_sites_appear_nowhere(engine):
    engine.store.db.sites.insert_one({"_id": "good.example", "approved": True, "track": "slow", "profiles": []})
    engine.page("good", "Zebra", keywords=["Afrika"])
    engine.page("bad", "Zebra Wettbüro", keywords=["Wetten"], language="no")
    engine.entry("bad.example/post", "Zebra Wettbüro", language="no")
    engine.listing("listed", "Zebra")
    assert engine.search("Zebra")["total"] == 4
    for strict in (engine.configured(admission="approved"), engine.configured(languages=("de", "en"))):
        answer = strict.search("Zebra")
        assert (answer["total"], answer["related"], answer["facets"]["language"]) == (2, ["Afrika"], {"de": 2})
        assert strict.search("Wettbüor")["did_you_mean"] is None
        assert query.topics(strict.store) == {"Afrika": 1}
        assert query.lookup(strict.store, "http://bad.example/") is None
        assert query.lookup(strict.store, "https://www.good.example/")["title"] == "Zebra"
    with pytest.raises(BadInput, match="not open"):
        strict.search("Zebra", lang="nb")

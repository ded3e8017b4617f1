"""How a listing is found, through the real search."""

import json
from dataclasses import replace

import pytest

from kuhcrawl.catalogue import review, sources, topics
from kuhcrawl.errors import BadInput
from kuhcrawl.extract.catalogue.terms import read_terms
from kuhcrawl.extract.vocabulary import Expansions, starter
from kuhcrawl.search.index.indexer import catch_up
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.suggest import suggest
from kuhcrawl.store.topics import expansions
from tests.catalogue.samples import HEADER, csv_file, row, table

CONCORDE = "Mit der Concorde fliegen"


def test_ancestors_broader_terms_and_exclusions(publish, found):
    publish(
        csv_file(
            row("Die Fliege an der Wand"),
            row("Ameisen bauen"),
            row("Sandmann", topics="Fernsehen"),
            row("Drachenboote", topics="Wikinger"),
            row(CONCORDE, topics="Technik", exclusions="fliegen"),
            row("Ein Zeppelin fliegt", topics="Technik", exclusions="Fliegen"),
        )
    )
    for word in ("Insekten", "Insekt", "Tiere", "Natur"):
        assert sorted(found(word)) == ["Ameisen bauen", "Die Fliege an der Wand"], word
    assert found("fliegen") == ["Die Fliege an der Wand"]
    assert found("Concorde") == [CONCORDE]
    assert found("Concorde fliegen")[0] == CONCORDE
    assert (found("Medien"), found("Kulturen")) == (["Sandmann"], ["Drachenboote"])
    assert found("", topic="Medien") == ["Sandmann"]


def test_value_then_date_decide_and_demotion_is_reversible(store, publish, found):
    publish(
        csv_file(row("Vulkan Eins", value="60", date="01.01.2001"), row("Vulkan Zwei", value="60", date="01.01.2002"))
    )
    publish(csv_file(row("Vulkan Drei", value="61", date="01.01.2000")), source="laut")
    publish(csv_file(row("Vulkan Vier", value="10", date="01.01.2020")), source="leise")
    order = ["Vulkan Drei", "Vulkan Zwei", "Vulkan Eins", "Vulkan Vier"]
    assert found("Vulkan") == order
    sources.demote(store, "laut")
    catch_up(store)
    assert found("Vulkan") == [*order[1:], order[0]]
    sources.demote(store, "laut", False)
    catch_up(store)
    assert found("Vulkan") == order


def test_the_audience_gives_an_age_filter(publish, found):
    publish(csv_file([*row("Mond Eins"), "6"], [*row("Mond Zwei"), "12"], header=[*HEADER, "MINDESTALTER"]))
    assert found("Mond", age=8) == ["Mond Eins"]


def test_with_admission_nothing_unapproved_shows_anywhere(store, publish, web, crawl):
    head = '<meta name="keywords" content="Igel, Igelschreck">'
    page = f"<html lang=de><title>Igelschreck und Igel</title>{head}<p>Der Igel und der Igelschreck im Garten."
    crawl("drill", seed=web.site("fremd.example", {"/": page}).url())
    publish(csv_file(row("Igel", keywords="Igelnest")))
    sources.agree(store, "neu", new=True)
    review.receive(store, "neu", csv_file(row("Igelfalle", keywords="Igel, Igelgift")), "f")
    assert search(store, Query("Igel"))["total"] == 2
    closed = replace(store, config=replace(store.config, admission="approved"))
    answer = search(closed, Query("Igel"))
    assert (answer["total"], answer["facets"]["language"]) == (1, {"de": 1})
    shown = [answer, suggest(closed, "Igel"), search(closed, Query("Igelschrek")), search(closed, Query("Igelgif"))]
    assert "igelnest" in repr(shown[1]).lower()
    assert not any(word in repr(shown).lower() for word in ("schreck", "igelgift", "igelfalle"))


def test_a_vocabulary_change_reindexes_what_it_touches(cli, store, publish, found, tmp_path):
    publish(table("Quokkas", "Mars", "Ameise"))
    cli("topics", "export", tmp_path / "terms.csv")
    with (tmp_path / "terms.csv").open("a") as file:
        file.write("Quokka;Beuteltiere;Wort\nBeuteltiere;Tiere;\n")
    result = json.loads(cli("topics", "import", tmp_path / "terms.csv", "--json").stdout)
    assert (result["added"], result["removed"], result["reindexed"]) == (2, 0, 1)
    assert sorted(found("Tiere")) == ["Ameise", "Quokkas"]
    assert topics.adopt(store, topics.read(store, topics.export(store)), "f")[1].action == "unchanged"
    topics.adopt(store, topics.read(store, b"Wort,Oberbegriff\nMars,Riegel\n"), "f")
    catch_up(store)
    assert (found("Tiere"), found("Riegel")) == ([], ["Mars"])
    assert expansions(store).parents == starter().parents


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Ei;Huhn;Wort\nHuhn;ei;Wort", r"row 3: The terms form a cycle: \w+ -> \w+ -> \w+\."),
        ("Natur;Tiere;Wort", "row 2: The terms form a cycle"),
        ("Tiere;Natur;Thema\nTiere;Zoo;Thema", "row 3: The topic .Tiere. stands under more than one"),
        ("Kuh;Tiere;Ding", "row 2: .Ding. is not a kind"),
        (";Tiere;Wort", "row 2: A term is missing"),
        ("\n".join(f"w{n};w{n + 1};Wort" for n in range(60)), "More than 50 terms"),
        ("", "holds no terms"),
    ],
)
def test_a_bad_vocabulary_is_refused_whole(rows, cause):
    with pytest.raises(BadInput, match=cause):
        read_terms(f"BEGRIFF;OBERBEGRIFF;ART\n{rows}\n".encode(), starter())


def test_the_starter_set_passes_its_own_checks_and_every_word_leads_to_a_topic(store):
    terms = read_terms(topics.export(store), Expansions({}, {}))
    assert (terms.parents, terms.broader) == (starter().parents, starter().broader)
    assert len(terms.broader) > 300
    assert {term for above in terms.broader.values() for term in above} <= {*terms.broader, *terms.parents}
    assert {(0, "Natur"), (1, "Tiere")} < set(topics.tree(terms))

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuhcrawl.errors import BadInput
from kuhcrawl.extract.vocabulary import Expansions
from kuhcrawl.search.planning import QueryPlanner
from kuhcrawl.search.wording import read


@pytest.mark.parametrize(
    ("text", "without"),
    [
        ("Wann kam der erste „Star Wars“-Film?", []),
        ('a "Star Wars"-like film', []),
        ("Schulbücher und -hefte", []),
        ("python -m venv", []),
        ("gcc -O2 --help -5", []),
        ("ls -la tar -xzf gcc -std=c99", []),
        ("Nachrichten -pdf -bbc -zdf", ["pdf", "bbc", "zdf"]),
        ("Europa -EU -Zoo", ["EU", "Zoo"]),
        ('"Star Wars" -Film', ["Film"]),
        ('Krieg -"Star Wars"', ["Star Wars"]),
        ("Katzen und -Hunde", ["Hunde"]),
    ],
)
def test_a_hyphen_or_an_option_excludes_nothing(text, without):
    assert [piece.text for piece in read(text).unwanted] == without


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('Fuchs OR "roter Panda" OR Dachs Wald', [["Fuchs", "roter Panda", "Dachs"], ["Wald"]]),
        ("this or that", [["this"], ["or"], ["that"]]),
        ("Portland OR", [["Portland"], ["OR"]]),
        ("title: Fuchs", [["title:"], ["Fuchs"]]),
    ],
)
def test_or_joins_its_neighbours(text, wanted):
    assert [[piece.text for piece in choice] for choice in read(text).wanted] == wanted


@pytest.mark.parametrize(
    ("text", "is_question"),
    [
        ("Igel Winter?", True),
        ("was fressen igel", True),
        ("igel schlafen im winter", True),
        ("Bär Löwe Tiger Affe", False),
        ("Igel im Winter", False),
        ('"to be or not to be"', False),
    ],
)
def test_a_question_is_told_from_keywords(text, is_question):
    assert read(text).is_question == is_question


PARTS = [
    "a",
    "b",
    "die",
    " ",
    " ",
    "-",
    '"',
    "„",
    ":",
    ".",
    "_",
    "+",
    "東",
    "\\",
    " OR ",
    "site:",
    "link:",
    "title:",
    "author:",
]


@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join))
def test_any_query_can_be_planned_or_is_refused(text):
    with suppress(BadInput):
        wording = read(text)
        plan = QueryPlanner(wording, Expansions({}, {}), ["de", "en"]).plan(wording.words)
        assert all(variant.terms for reading in plan.readings for word in reading.words for variant in word.variants)
        assert "\\" not in "".join(value for found in wording.site_conditions() for value in found.values)

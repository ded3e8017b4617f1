import pytest

from kuhcrawl.search.request import read


@pytest.mark.parametrize(
    ("text", "without"),
    [
        ("Wann kam der erste „Star Wars“-Film?", []),
        ('a "Star Wars"-like film', []),
        ("Schulbücher und -hefte", []),
        ('"Star Wars" -Film', [["film"]]),
        ('Krieg -"Star Wars"', [["star", "wars"]]),
        ("Katzen und -Hunde", [["hunde"]]),
    ],
)
def test_a_hyphen_excludes_nothing(text, without):
    assert read(text).without == without

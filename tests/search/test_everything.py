import pytest

from kuhcrawl.search import everything, sieve
from kuhcrawl.search.query import Query
from tests.loopback import html
from tests.web.conftest import add_pages


@pytest.mark.parametrize("is_many", [False, True])
def test_all_results_are_listed_however_many_there_are(store, monkeypatch, is_many):
    texts = ["A polar bear swims", "The bear is polar", "A brown bear walks"]
    add_pages(store, {f"http://zoo.example/{n % 2}/{n}": html(f"Pen {n}", f"{texts[n % 3]} {n}.") for n in range(12)})
    if is_many:
        monkeypatch.setattr(everything, "MAX_LISTED", 2)
        monkeypatch.setattr(sieve, "MAX_WORDS_READ", 1)

    def numbers(text, **filters):
        return sorted(int(key.rpartition("/")[2]) for key in everything.all_keys(store, Query(text, **filters)))

    assert numbers("bears") == list(range(12))
    assert numbers('"polar bear"') == [0, 3, 6, 9]
    assert numbers("bear -polar", site="zoo.example/1/") == [5, 11]
    assert numbers("", site="zoo.example/0/") == [0, 2, 4, 6, 8, 10]
    assert numbers("polar giraffe") == []

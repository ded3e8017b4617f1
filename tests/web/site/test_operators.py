"""What the page of results says of exclusions and of totals."""

from kuhcrawl.search.index import indexer
from tests.search.conftest import Engine


def test_an_exclusion_is_a_chip_and_a_lower_bound_says_so(open_site, store):
    engine = Engine(store)
    for number in range(330):
        engine.page(f"a.example/{number}", "Seite", "Der rote Fuchs wohnt im Wald.")
    indexer.catch_up(store)
    site = open_site()
    page = site.get('/search?q=Fuchs -"im Zoo" Wald').page
    [chip] = page.css("main a.chip.on")
    assert ('Without: "im Zoo"' in chip.text(), chip.attrs["href"]) == (True, "/search?q=Fuchs+Wald")
    assert page.css_first("h1").text().startswith("At least")
    assert site.get("/search?q=Fuchs -Zoo").page.css_first("h1").text().startswith("3")
    assert site.get("/search?sort=date").page.css_first("a[rel=next]")

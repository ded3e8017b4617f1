import json

import pytest

from kuhcrawl.extract.page import add_places, read_html
from kuhcrawl.model.extracted import Place
from tests.extract.page.making import read, save


def geo(latitude, longitude):
    return f"<p class=geo><span class=latitude>{latitude}</span>, <span class=longitude>{longitude}</span></p>"


@pytest.mark.parametrize(
    "markup",
    [
        geo("52.5", "-13.25"),
        geo("52,5", "−13,25"),
        geo("52° 30′ 0″ N", "13° 15' W"),
        geo("N 52° 30.0", "W 13°15'00\""),
        "<p class=geo><abbr class=latitude title=52.5>north</abbr><abbr class=longitude title=-13.25>west</abbr>",
        "<div class=vcard><abbr class=geo title='52,5;-13,25'>Here</abbr></div>",
        "<p class=h-geo><data class=p-latitude value=52.5></data><data class=p-longitude value=-13.25></data>",
        "<p class=geo>52°30'N 13°15'W</p>",
        "<meta name=ICBM content='52.5, -13.25'>",
        "<meta name=ICBM content='52,5,-13,25'>",
        "<meta name=geo.position content='52.5;-13.25'>" + geo("52.50", "-13.250"),
        "<p itemscope itemtype=http://schema.org/GeoCoordinates><meta itemprop=latitude content=52.5>"
        "<i itemprop=longitude>-13.25",
        '<script type=application/ld+json>{"geo": {"latitude": 52.5, "longitude": "-13.25"}}</script>',
    ],
)
def test_every_notation_gives_the_same_point(markup):
    assert [(place.lat, place.lon) for place in read(markup).places] == [(52.5, -13.25)]


def test_places_keep_their_names_and_order_and_impossible_ones_go():
    page = read(
        "<abbr class=geo title='3.5;4'>Harbour</abbr>" + geo(91, 0) + geo(0, 0) + geo(1, 181) + geo("nan", "x")
        + '<script type=application/ld+json>{"name": "Zoo", "geo": {"latitude": 7.25, "longitude": 0}}</script>'
        + "<div class=vcard><b class='fn org'>Inn</b>" + geo(1.5, 2) + "</div>"
    )  # fmt: skip
    assert page.places == [Place(3.5, 4, "Harbour"), Place(7.25, 0, "Zoo"), Place(1.5, 2, "Inn")]


def test_the_microformats_test_suite(corpus):
    for line in (corpus / "geo" / "expected.jsonl").read_text().splitlines():
        case = json.loads(line)
        page = read((corpus / "geo" / case["file"]).read_bytes(), case["base_url"])
        assert [(p.lat, p.lon) for p in page.places] == [(c["lat"], c["lon"]) for c in case["coordinates"]], case[
            "file"
        ]
        names = {" ".join(name.split()) for name in case["card_names"]}
        assert names <= {card.get("name") for card in page.cards}, case["file"]
        for expected in case["addresses"]:
            assert any(found.items() >= expected.items() for found in page.addresses), case["file"]
        assert page.profiles == case["rel_me"]


def test_places_can_be_searched_by_distance(store):
    save(
        store,
        {"http://a.example/near": geo(52.5, 13.4), "http://a.example/far": geo(-90, 180), "http://a.example/": "x"},
    )
    near = {"$near": {"$geometry": {"type": "Point", "coordinates": [13.41, 52.5]}, "$maxDistance": 5000}}
    assert [page["url"] for page in store.db.pages.find({"places.point": near})] == ["http://a.example/near"]


def test_without_the_microdata_step_extruct_runs_only_for_coordinates_and_ages():
    def read_without_items(item):
        markup = f"<title>Zoo</title><script type=application/ld+json>{json.dumps(item)}</script><p>Open daily."
        page = read_html(markup.encode(), "http://zoo.example/", with_items=False)
        add_places(page)
        return page

    plain = read_without_items({"@type": "Article", "author": "Ada Byron"})
    assert (plain.author, "items" in vars(plain.html)) == (None, False)
    assert read_without_items({"@type": "Article", "isFamilyFriendly": False}).min_age == 18
    assert read_without_items({"@type": "Zoo", "geo": {"latitude": 52.5, "longitude": 13.3}}).places[0].lat == 52.5

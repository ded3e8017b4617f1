"""Totals, facets and pages agree with a plain scan of the texts, and a first page costs one request."""

import random
from collections import Counter
from dataclasses import dataclass

import pytest

from kuhcrawl import urls
from kuhcrawl.catalogue import synonyms
from kuhcrawl.search.engines.meilisearch.http import MeiliConnection
from kuhcrawl.search.index import indexer
from kuhcrawl.search.query import Query, search

# No two of these share a stem, and none is a part of another. The first are the commonest.
WORDS = ["wald", "fuchs", "zoo", "rote", "dachs", "qoppa", "zebra", "sampi", "giraffe", "ameise", "biene", "insekten"]
STOP_WORDS = ["im", "und", "der"]
MEANS = {"qoppa": {"qoppa", "sampi"}, "sampi": {"qoppa", "sampi"}, "insekten": {"insekten", "ameise", "biene"}}


@dataclass
class Page:
    url: str
    title: list
    text: list
    format: str
    is_near: bool

    def has(self, *words):
        return not {*self.title, *self.text}.isdisjoint(words)

    def says(self, phrase):
        return any(f" {phrase} " in f" {' '.join(part)} " for part in (self.title, self.text))


def fill(store, chance, count):
    pages = []
    for number in range(count):
        text = chance.choices([*WORDS, *STOP_WORDS], [*(1 / place for place in range(1, 13)), 0.4, 0.4, 0.4], k=9)
        url = f"http://site{number % 7}.example/{number}"
        pages.append(Page(url, chance.sample(WORDS, 1), text, chance.choice(["html", "pdf"]), chance.random() < 0.3))
    store.db.pages.insert_many(
        {"_id": urls.key(page.url), "url": page.url, "site": urls.site(page.url), "state": "live", "language": "de"}
        | {"title": " ".join(page.title), "text": " ".join(page.text), "format": page.format}
        # The other place lies in a corner of the box around the circle.
        | {"places": [{"point": {"type": "Point", "coordinates": [13.4, 52.5] if page.is_near else [13.53, 52.58]}}]}
        for page in pages
    )
    synonyms.add(store, ["qoppa, sampi"], "de")
    indexer.rebuild(store)
    return pages


def queries(chance):
    """Each with its options, what it asks of a page, and whether only OpenSearch counts it exactly."""
    one, two, three = chance.sample(WORDS, 3)
    stop = chance.choice(STOP_WORDS)

    def means(page, word):
        return page.has(*MEANS.get(word, [word]))

    yield one, {}, lambda page: means(page, one), False
    yield f"{one} -{two}", {}, lambda page: means(page, one) and not page.has(two), False
    yield f"wald -{two} -{three}", {}, lambda page: page.has("wald") and not page.has(two, three), False
    yield f"{one} OR {two} fuchs", {}, lambda page: page.has("fuchs") and (means(page, one) or means(page, two)), False
    yield f"title:{one} -{two}", {}, lambda page: one in page.title and not page.has(two), False
    yield f'"{one} {two}"', {}, lambda page: page.says(f"{one} {two}"), True
    yield f'"{stop} {one}"', {}, lambda page: page.says(f"{stop} {one}"), True
    yield f'"{stop} und der"', {}, lambda page: page.says(f"{stop} und der"), True
    yield f'{one} -"wald {two}"', {}, lambda page: means(page, one) and not page.says(f"wald {two}"), True
    yield one, {"near": "52.5,13.4", "radius_km": 10}, lambda page: means(page, one) and page.is_near, True


@pytest.mark.parametrize(("count", "rounds"), [(300, 1), pytest.param(3000, 3, marks=pytest.mark.slow)])
def test_the_engine_agrees_with_a_plain_scan(store, count, rounds):
    chance = random.Random(count)
    pages = fill(store, chance, count)
    for _ in range(rounds):
        for typed, options, fits, is_sifted in queries(chance):
            right = [page for page in pages if fits(page)]
            answer = search(store, Query(typed, size=50, **options))
            assert answer["total_is_exact"] or (is_sifted and not store.config.opensearch_url), typed
            if answer["total_is_exact"]:
                assert answer["total"] == len(right), typed
                assert answer["facets"]["format"] == Counter(page.format for page in right), typed
            else:
                assert 50 < answer["total"] <= len(right), typed

            found = [hit["url"] for hit in answer["hits"]]
            while answer["page"] < min(answer["pages"], 6):
                answer = search(store, Query(typed, size=50, page=answer["page"] + 1, **options))
                found += [hit["url"] for hit in answer["hits"]]
            assert len(found) == len({page.url for page in right}.intersection(found)) == min(len(right), 300), typed


def test_a_first_page_takes_one_request_or_two_if_it_is_relaxed(engine, store, monkeypatch):
    engine.page("lonely", "Pinguin")
    fill(store, random.Random(0), 200)
    requests = []
    if store.config.opensearch_url:
        from opensearchpy import Transport as Connection

        method = "perform_request"
    else:
        Connection, method = MeiliConnection, "_send"
    send = getattr(Connection, method)
    monkeypatch.setattr(Connection, method, lambda *given, **more: requests.append(given) or send(*given, **more))
    for typed, most in {
        "Fuchs": 1, "Fuchs Dachs -Zoo": 1, "Qoppa OR Zebra": 1, "Insekten": 1, "Wo ist der Fuchs im Wald?": 1,
        "Pinguin Zebra": 2, "Wo ist der Pinguin im Wald?": 2,
    }.items():  # fmt: skip
        requests.clear()
        assert search(store, Query(typed))["hits"]
        assert 0 < len(requests) <= most, typed

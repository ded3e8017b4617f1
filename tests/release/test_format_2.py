"""What the release ca2cf4c stored opens whole, and its backup restores. `town.py` shows how the data was made."""

import json
from contextlib import closing
from dataclasses import replace

import pytest

from kuhcrawl import config
from kuhcrawl.moderation import logins
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import open_store
from tests.release import town
from tests.release.conftest import NAMESPACE, PENGUINS, assert_whole, put_as_stored

MIGRATED = {
    ("entries", "news.example/penguins"): PENGUINS,
    ("pages", "zoo.example/gate"): {"state": "wall"},
    ("entries", "paid.example/rss?token=opensesame#db1d46e25bb56cff"): {"url": "http://paid.example/#db1d46e25bb56cff"},
}
SHOWN = {
    "regenwald": "http://zoo.example/okapi",  # Its duplicate is not.
    "pelicans": "http://zoo.example/leaflet.txt",
    "volcano": "http://library.example/books/atlas",
    "snails": "http://anna.wordpress.com/hedgehog/",
    "orchids": "http://paid.example/#db1d46e25bb56cff",
    "penguins": PENGUINS["url"],
    "nashorn": "http://partner.example/nashorn",
    "schabrackentier": "http://zoo.example/tapir",  # A synonym.
    "tusks": "http://museum.example/mammoth",  # A pin.
    "shackles": "http://museum.example/dungeon",
    "absinthe": "http://museum.example/cellar",
}
KEPT_OUT = {
    "a wall": "verify",
    "spam by its words": "pills",
    "spam by a verdict": "speedboat",
    "a hidden path": "flamingos",
    "a blocked site": "banners",
    "a blocked blog on an approved platform": "trampolines",
    "a delivery that waits": "faultier",
    "a page behind a login": "salaries",
    "an entry behind a login": "merger",
}


def assert_searchable(store):
    def found(words, settings=None, **options):
        searched = replace(store, config=replace(store.config, **settings or {}))
        return [hit["url"] for hit in search(searched, Query(words, spellcheck=False, **options))["hits"]]

    assert {word: found(word) for word in SHOWN} == {word: [url] for word, url in SHOWN.items()}
    assert [what for what, word in KEPT_OUT.items() if found(word)] == []
    assert found("salaries", signed_in=True) == ["http://intranet.example/"]

    assert found("", topic=("Urzeitechsen",)) == ["http://partner.example/stegosaurus"]
    assert len(found("", topic=("Tiere",), source="zoo")) == 2
    assert search(store, Query("tapir"))["hits"][0]["title"] == "All about the tapir"
    assert found("tapir", age=7) == []
    assert search(store, Query("sad"))["notices"] == ["You are not alone."]

    for_children = {word for word in SHOWN if found(word, {"child_safe": True})}
    assert set(SHOWN) - for_children == {"shackles", "absinthe"}
    approved = {word for word in SHOWN if found(word, {"admission": "approved"})}
    assert approved == {"snails", "regenwald", "pelicans", "penguins", "nashorn", "schabrackentier"}


def test_the_released_database_opens_with_its_results_its_logins_and_its_unfinished_run(client, cli, crawl, web):
    put_as_stored(client, town.BACKUP)

    hits = json.loads(cli("search", "salaries", "--json").stdout)["hits"]

    assert [hit["url"] for hit in hits] == ["http://intranet.example/"]
    assert_whole(client, town.BACKUP, MIGRATED)
    with closing(open_store(config.load())) as store:
        assert_searchable(store)
        assert all(logins.verify(store, name, town.PASSWORD) for name in ("editor", "second"))

    coverages = {coverage["_id"]: coverage for coverage in client[NAMESPACE].coverages.find()}
    assert (coverages["zoo.example"]["threshold"], coverages["zoo.example"]["exclude"]) == (50, ["/shop/"])
    assert (coverages["library.example"]["seeds"], coverages["library.example"]["include"]) == ([], ["/books/"])
    assert (coverages["museum.example"]["seeds"], len(coverages)) == (["http://museum.example/"], 9)

    database, proxy = client[NAMESPACE], {"http_proxy": town.serve(web), "no_proxy": "127.0.0.1"}
    waiting = database.tasks.distinct("url", {"state": "queued"})
    crawl("drill", seed="http://farm.example/", env=proxy)
    assert sorted(hit.path for hit in web.hits if "robots" not in hit.path) == sorted(waiting) != []
    assert [run["state"] for run in database.runs.find()] == ["finished"] * 8
    assert database.pages.count_documents({"site": "farm.example", "state": "live"}) == 1 + len(town.FARM_PAGES)


@pytest.mark.slow
def test_the_released_backup_restores_and_its_work_goes_on(client, cli, crawl, web):
    cli("restore", town.BACKUP)

    assert_whole(client, town.BACKUP, MIGRATED)
    with closing(open_store(config.load())) as store:
        assert store.config.site_name == "Town search"
        assert_searchable(store)

        crawl("recrawl", all=1, env={"http_proxy": town.serve(web), "no_proxy": "127.0.0.1"})
        asked = {hit.path for hit in web.hits}
        assert {"http://zoo.example/tapir", "http://museum.example/mammoth", "http://intranet.example/"} <= asked
        assert not asked & {"http://zoo.example/shop/cup", "http://library.example/staff", "http://ads.example/"}
        assert {hit.headers["Authorization"] for hit in web.sites["intranet.example"].hits} == {town.LOGIN}
        assert_searchable(store)

        cli("source", "approve", "zoo")
        assert search(store, Query("faultier"))["total"] == 1
        hiding = next(line for line in json.loads(cli("log", "--json").stdout) if "forum" in line["subject"])
        cli("undo", hiding["_id"])
        assert search(store, Query("flamingos"))["total"] == 1

from collections import Counter

import pytest

from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest import link_texts
from kuhcrawl.ingest.batch import PageStorage
from kuhcrawl.net.addresses import HostsFile
from tests.crawl.sites import page


@pytest.mark.parametrize(("workers", "inlinks"), [(1, 4), (2, 16)])
def test_a_menus_link_is_written_once_when_its_page_is_stored(store, run_on, monkeypatch, workers, inlinks):
    monkeypatch.setattr(link_texts, "MAX_REMEMBERED", 4)  # Forgetting the other links must spare the menu.
    run, storage = run_on(0), PageStorage(store, Rulebook(store, HostsFile("")))
    run.record["workers"] = workers
    for number in range(8):
        links = f"<a href=/goats>{'Our goats' if number else 'Goats'}</a> <a href=/post/{number}>Post {number}</a>"
        visit = run.visit(f"http://zoo.example/{number}", page(f"page {number}") + links)
        storage.write([visit], run.record, Counter())
        storage.commit()

    def stored():
        return store.db.links.find_one({"_id": "zoo.example/goats"}, {"_id": 0, "texts": 1, "inlinks": 1})

    assert stored() == {"texts": ["Goats"]}
    storage.write([run.visit("http://zoo.example/goats", page("goats"))], run.record, Counter())
    assert stored() == {"texts": ["Goats", "Our goats"], "inlinks": inlinks}

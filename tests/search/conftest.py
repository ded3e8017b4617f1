"""Facts are written straight to MongoDB, and found through the real indexer and Meilisearch."""

from dataclasses import replace

import pytest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.model.extracted import Place
from kuhcrawl.search.index import indexer
from kuhcrawl.search.query import Query, search
from kuhcrawl.store import changes
from tests.ingest.conftest import run_on  # noqa: F401


class Engine:
    """A name without a slash stands for the front page of a site of its own."""

    def __init__(self, store):
        self.store = store

    def page(self, name, title="", text="", places=(), **fields):
        places = [Place(*place).document() for place in places]
        self._put("pages", name, {"title": title, "text": text, "places": places, "first_seen": now(), **fields})

    def entry(self, name, title="", summary="", **fields):
        self._put("entries", name, {"title": title, "summary": summary, "first_seen": now(), **fields})

    def listing(self, name, title, description="", source="kuh", **fields):
        self._put("listings", name, {"title": title, "description": description, "source": source, **fields})

    def configured(self, **settings):
        return Engine(replace(self.store, config=replace(self.store.config, **settings)))

    def search(self, q="", **options):
        indexer.catch_up(self.store)
        return search(self.store, Query(q, **options))

    def names(self, q="", **options):
        return [name_of(hit) for hit in self.search(q, **options)["hits"]]

    def _put(self, collection, name, fields):
        url = f"http://{name}" if "/" in name else f"http://{name}.example/"
        key = urls.key(url)
        fields = {"url": url, "site": urls.site(url), "state": "live", "language": "de", "format": "html"} | fields
        fields |= changes.token()
        if collection != "pages":
            fields["key"] = key
        self.store.db[collection].replace_one({"_id": fields.get("source", "") + key}, fields, upsert=True)


def name_of(hit):
    return hit["url"].removeprefix("http://").removesuffix(".example/")


@pytest.fixture
def engine(store):
    return Engine(store)

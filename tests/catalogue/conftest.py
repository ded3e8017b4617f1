import pytest

from kuhcrawl.catalogue import review, sources
from kuhcrawl.search.index.indexer import catch_up
from kuhcrawl.search.query import Query, search


@pytest.fixture
def publish(store):
    """`publish(body)` imports a file for a source, which it adds if need be, and approves it."""

    def run(body, source="zoo", table=None):
        if not store.db.sources.find_one({"_id": source}):
            sources.agree(store, source, new=True)
        review.receive(store, source, body, "links.csv", table)
        approval = review.approve(store, source)
        catch_up(store)
        return approval

    return run


@pytest.fixture
def found(store):
    """The titles that a search gives, in order."""

    def titles(q, at=store, **filters):
        catch_up(store)
        return [hit["title"] for hit in search(at, Query(q, **filters))["hits"]]

    return titles


@pytest.fixture
def live(store):
    return lambda: sorted(listing["title"] for listing in store.db.listings.find({"state": "live"}))

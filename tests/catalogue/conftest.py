import pytest

from kuhcrawl.catalogue import review, sources
from kuhcrawl.search.query import Query, search


@pytest.fixture
def publish(store):
    """`publish(body)` imports a file for a source, which it adds if need be, and approves it."""

    def run(body, source="zoo", table=None):
        if not store.db.sources.find_one({"_id": source}):
            sources.agree(store, source, new=True)
        review.receive(store, source, body, "links.csv", table)
        return review.approve(store, source)

    return run


@pytest.fixture
def found(store):
    """The titles that a search gives, in order."""
    return lambda q, at=store, **filters: [hit["title"] for hit in search(at, Query(q, **filters))["hits"]]


@pytest.fixture
def live(store):
    return lambda: sorted(listing["title"] for listing in store.db.listings.find({"state": "live"}))

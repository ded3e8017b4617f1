"""Partners' `sources`, and the `listed_pages` that their link lists name while a run fetches them.

A source's code and HTTP login are kept where analysts cannot read them.
"""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import cast

from pymongo import UpdateOne
from pymongo.collection import Collection

from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.catalogue import ListedPage, SourceRecord, SourceSecrets
from kuhcrawl.store import changes
from kuhcrawl.store.connection import Store
from kuhcrawl.store.locks import Lock
from kuhcrawl.store.writing import write_all

NEW: SourceRecord = {
    "sites": [],
    "url": None,
    "icon": None,
    "max_value": 100,
    "approved": False,
    "demoted": False,
    "auto_publish": False,
}
# These terms decide how the partner fields of the entries on a source's sites count.
_SEEN_IN_ENTRIES = ("sites", "approved", "demoted", "max_value")


def add_listed_pages(store: Store, pages: Iterable[ListedPage]) -> None:
    """A page that a source's lists name twice is kept once."""
    writes = []
    for page in pages:
        match = {"_id": f"{page['run']} {page['source']} {page['key']}"}
        writes.append(UpdateOne(match, {"$setOnInsert": page}, upsert=True))
    write_all(store.db.listed_pages, writes)


def set_listed_answer(store: Store, run: str, key: str, answer: ListedPage) -> None:
    """A run fetches a page once, so the answer counts for every source that lists it."""
    store.db.listed_pages.update_many({"key": key, "run": run}, {"$set": answer})


def listed_answer(store: Store, run: str, key: str) -> ListedPage | None:
    found = store.db.listed_pages.find_one({"key": key, "run": run, "outcome": {"$exists": True}})
    return cast("ListedPage | None", found)


def with_listed_pages(store: Store, run: str) -> list[str]:
    return store.db.listed_pages.distinct("source", {"run": run})


def listed_pages(store: Store, run: str, source: str) -> list[ListedPage]:
    return cast("list[ListedPage]", list(store.db.listed_pages.find({"source": source, "run": run})))


def count_listed_pages(store: Store, run: str, source: str) -> int:
    return store.db.listed_pages.count_documents({"source": source, "run": run})


def clear_listed_pages(store: Store, source: str) -> None:
    """This also deletes what an unfinished run has left behind."""
    store.db.listed_pages.delete_many({"source": source})


def get(store: Store, name: str) -> SourceRecord | None:
    """The name may be written in any letter case."""
    return _collection(store).find_one({"_id": re.compile(f"^{re.escape(name)}$", re.IGNORECASE)})


def every(store: Store) -> list[SourceRecord]:
    return list(_collection(store).find().sort("_id"))


def owning(store: Store, sites: Iterable[str]) -> dict[str, SourceRecord]:
    """The sources that these sites belong to, by site."""
    found = _collection(store).find({"sites": {"$in": list(sites)}})
    return {site: source for source in found for site in source["sites"]}


def create(store: Store, name: str) -> None:
    store.db.sources.update_one({"_id": name}, {"$setOnInsert": {**NEW, "added_at": now()}}, upsert=True)


def update(store: Store, name: str, fields: SourceRecord) -> None:
    before = store.db.sources.find_one_and_update({"_id": name}, {"$set": fields})
    given = dict(fields)
    if before and any(given.get(term, before[term]) != before[term] for term in _SEEN_IN_ENTRIES):
        changes.touch_entries(store, [*before["sites"], *fields.get("sites", ())])


def delete(store: Store, name: str) -> None:
    store.private.sources.delete_one({"_id": name})
    if removed := store.db.sources.find_one_and_delete({"_id": name}):
        changes.touch_entries(store, removed["sites"])


def secrets(store: Store, name: str) -> SourceSecrets:
    return cast("SourceSecrets", store.private.sources.find_one({"_id": name}, {"_id": 0}) or {})


def set_secrets(store: Store, name: str, fields: SourceSecrets) -> None:
    store.private.sources.update_one({"_id": name}, {"$set": fields}, upsert=True)


def tagged_pages(store: Store, sites: list[str]) -> Iterator[Document]:
    """The stored pages of these sites that have BK tags."""
    match = {"site": {"$in": sites}, "state": {"$in": ["live", "duplicate"]}, "bk": {"$nin": [None, {}]}}
    return store.db.pages.find(match, {"url": 1, "bk": 1, "language": 1})


@contextmanager
def locked(store: Store, name: str) -> Iterator[None]:
    """Editors, the partners spider and crawls of tagged pages change a source's deliveries one at a time."""
    lock = Lock(store.db, f"source/{name}")
    while not lock.acquire():
        time.sleep(0.1)
    try:
        yield
    finally:
        lock.release()


def _collection(store: Store) -> Collection[SourceRecord]:
    return cast("Collection[SourceRecord]", store.db.sources)


def published_icon(store: Store, name: str) -> bytes | None:
    return (store.db.sources.find_one({"_id": name, "approved": True}, ["icon"]) or {}).get("icon")

"""From a page to the results that depend on it. `search.index.dependents` says how they do."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import cast

from pymongo import UpdateMany

from kuhcrawl import urls
from kuhcrawl.model.feeds import EntryRecord
from kuhcrawl.store import changes
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import distinct_in, find_in, write_all


def stored_pages(store: Store, keys: Iterable[str]) -> set[str]:
    return distinct_in(store.db.pages, "_id", keys)


def record_moves(store: Store, moves: Mapping[str, str]) -> None:
    """Note the key to which each page has moved for good. The pages that had moved to it before go along."""
    writes = []
    for old, new in moves.items():
        match = {"$or": [{"_id": old}, {"moved_to": old}], "_id": {"$ne": new}}
        writes.append(UpdateMany(match, {"$set": {"moved_to": new} | changes.token()}))
    write_all(store.db.pages, writes)


def moved_to(store: Store, keys: Iterable[str]) -> set[str]:
    found = find_in(store.db.pages, "_id", keys, ["moved_to"], {"moved_to": {"$exists": True}})
    return {page["moved_to"] for page in found}


def parts_of(store: Store, keys: Iterable[str]) -> set[str]:
    """The keys of the entries that hang on these pages."""
    return {entry["key"] for entry in find_in(store.db.entries, "part_of", keys, ["key"], {"state": "live"})}


def named_elsewhere(store: Store, keys: Iterable[str]) -> set[str]:
    """The keys of the fetched pages that bear a link text from one of these pages of another site."""
    return {link["_id"] for link in find_in(store.db.links, "foreign_texts.page", keys, ["_id"], {"state": "fetched"})}


def named_on_own_site(store: Store, keys: Collection[str]) -> set[str]:
    """The keys of the fetched pages that bear a link text from one of these pages of their own site."""
    linked = {
        urls.key(url) for page in find_in(store.db.pages, "_id", keys, ["links"]) for url in page.get("links", ())
    }
    named = find_in(store.db.links, "_id", linked, ["found_on", "later_texts.page"], {"texts": {"$exists": True}})
    asked = set(keys)
    found = set()
    for link in named:
        sources = [urls.key(link["found_on"])] if link.get("found_on") else []
        if not asked.isdisjoint([*sources, *(text["page"] for text in link.get("later_texts", ()))]):
            found.add(link["_id"])
    return stored_pages(store, found)


def groups(store: Store, originals: Collection[str], most: int) -> Iterator[list[str]]:
    """The keys in the group of each of these originals, if it has duplicates or is noted to have."""
    noted = find_in(store.db.pages, "_id", originals, ["_id"], {"state": "live", "copies": {"$exists": True}})
    for original in distinct_in(store.db.pages, "original", originals) | {page["_id"] for page in noted}:
        duplicates = store.db.pages.find({"original": original}, ["_id"], limit=most - 1)
        live = store.db.pages.find({"_id": original, "state": "live"}, ["_id"])
        yield [page["_id"] for page in (*live, *duplicates)]


def copies_of(store: Store, key: str) -> list[str]:
    """The keys in this page's group of copies that a search may show."""
    page = store.db.pages.find_one({"_id": key, "copies": {"$exists": True}}, ["copies.original"])
    if not page:
        return []
    original = page["copies"]["original"]
    duplicates = store.db.pages.find({"original": original, "copies": {"$exists": True}}, ["_id"])
    return [original, *(duplicate["_id"] for duplicate in duplicates)]


def duplicate_entries(store: Store, keys: Iterable[str]) -> list[tuple[EntryRecord, EntryRecord]]:
    """Each pair of a live entry and its duplicate that has the text of an entry with one of these keys."""
    changed = find_in(store.db.entries, "key", keys, ["content_hash"], {"content_hash": {"$exists": True}})
    hashes = {entry["content_hash"] for entry in changed}
    duplicates = list(find_in(store.db.entries, "content_hash", hashes, None, {"state": "duplicate"}))
    repeated = {entry["content_hash"] for entry in duplicates}
    live = {
        entry["url"]: entry for entry in find_in(store.db.entries, "content_hash", repeated, None, {"state": "live"})
    }
    pairs = [(live[entry["duplicate_of"]], entry) for entry in duplicates if entry.get("duplicate_of") in live]
    return cast(list[tuple[EntryRecord, EntryRecord]], pairs)


def swap_entries(store: Store, live: EntryRecord, duplicate: EntryRecord) -> None:
    """The duplicate is promoted first, so that a crash cannot lose both."""
    promoted = {"state": "live", "duplicate_of": None} | changes.token()
    store.db.entries.update_one({"_id": duplicate["_id"]}, {"$set": promoted})
    others = {"content_hash": live["content_hash"], "$or": [{"_id": live["_id"]}, {"duplicate_of": live["url"]}]}
    store.db.entries.update_many(
        others, {"$set": {"state": "duplicate", "duplicate_of": duplicate["url"]} | changes.token()}
    )

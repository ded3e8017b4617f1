"""An index of what the waiting deliveries would change. It is apart from the live one, so nothing in it can leak."""

from collections import defaultdict
from datetime import timedelta

from xxhash import xxh3_64_hexdigest

from kuhcrawl.clock import now
from kuhcrawl.model.catalogue import ListingRecord
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.index import schema
from kuhcrawl.search.index.merge import identifier, merge
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.store import Store, listings, topics
from kuhcrawl.store import facts as stored_facts

KEPT_FOR = timedelta(minutes=10)  # Another editor may be searching in an older one.


def prepare(store: Store, source: str | None) -> tuple[str, set[str]]:
    """The index, and the ids in the live one that it overrules."""
    keys, found = _changed_documents(store, source)
    engine, prefix = engine_of(store), f"{live_index(store)}--preview-"
    index = prefix + xxh3_64_hexdigest(b"".join([*found, schema.stamp(store, "").encode()]))
    for name, changed in engine.indexes(prefix).items():
        if name != index and changed < now() - KEPT_FOR:
            engine.drop(name)
    schema.create(store, index)
    if engine.count(index) != len(found):
        for start in range(0, len(found), 10_000):
            wait = engine.write(index, found[start : start + 10_000])
            wait()
    return index, set(map(identifier, keys))


def _changed_documents(store: Store, source: str | None) -> tuple[list[str], list[bytes]]:
    """The keys that the deliveries touch, and the search documents that those keys would have, as JSON."""
    added, going = listings.waiting_changes(store, source)
    added_by_key: dict[str, list[ListingRecord]] = defaultdict(list)
    for listing in added:
        added_by_key[listing["key"]].append(listing)
    keys = sorted({*added_by_key, *stored_facts.listed_keys(store, going)})
    replaced = {*going, *(listing.get("_id") for listing in added)}
    vocabulary = Vocabulary(topics.expansions(store))
    engine, found = engine_of(store), []
    for start in range(0, len(keys), 1000):
        some = keys[start : start + 1000]
        arriving = [listing for key in some for listing in added_by_key[key]]
        for facts in stored_facts.of_keys(store, some, arriving, replaced):
            if document := merge(facts, vocabulary, store.config.fields):
                found.append(engine.encode(document))
    return keys, found

"""From keys to their search documents, and from there to an index."""

from collections.abc import Iterator

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search import children
from kuhcrawl.search.engines.connection import engine_of
from kuhcrawl.search.engines.engine import Engine, Wait
from kuhcrawl.search.index.merge import identifier, merge
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.store import Store
from kuhcrawl.store import facts as stored_facts

Batch = dict[str, bytes | None]  # For each key, its search document as JSON, or None to remove it.


def documents(store: Store, keys: list[str], vocabulary: Vocabulary) -> Iterator[tuple[str, SearchDocument | None]]:
    listed = children.word_filter(store)
    for facts in stored_facts.of_keys(store, keys):
        yield facts.key, merge(facts, vocabulary, store.config.fields, listed)


def read(store: Store, keys: list[str], vocabulary: Vocabulary) -> Batch:
    engine = engine_of(store)
    return {key: engine.encode(found) if found else None for key, found in documents(store, keys, vocabulary)}


def write(engine: Engine, index: str, batch: Batch) -> Wait:
    removed = [identifier(key) for key, document in batch.items() if not document]
    return engine.write(index, list(filter(None, batch.values())), removed)

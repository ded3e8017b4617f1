"""From keys to their search documents, and from there to an index."""

import orjson

from kuhcrawl.search import children
from kuhcrawl.search.engines.engine import Engine, Wait
from kuhcrawl.search.index.merge import identifier, merge
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.store import Store
from kuhcrawl.store import facts as stored_facts

Batch = dict[str, bytes | None]  # For each key, its search document as JSON, or None to remove it.


def read(store: Store, keys: list[str], vocabulary: Vocabulary) -> Batch:
    listed = children.word_filter(store)
    batch: Batch = {}
    for facts in stored_facts.of_keys(store, keys):
        document = merge(facts, vocabulary, store.config.fields, listed)
        batch[facts.key] = orjson.dumps(document) if document else None
    return batch


def write(engine: Engine, index: str, batch: Batch) -> Wait:
    removed = [identifier(key) for key, document in batch.items() if not document]
    return engine.write(index, list(filter(None, batch.values())), removed)

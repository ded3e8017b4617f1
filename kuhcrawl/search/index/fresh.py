"""The pinged posts that the engine does not have yet. Each process that searches analyses them, and finds them itself.

The engine takes one batch at a time, and in a large index a crawl's batch takes many seconds. No post waits for that.
"""

import threading
from collections import Counter
from dataclasses import dataclass

import orjson
from cachetools import LRUCache, TTLCache

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.conditions import values_of
from kuhcrawl.search.engines.engine import EngineQuery, EngineResult
from kuhcrawl.search.index import batches
from kuhcrawl.search.index.merge import identifier
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.store import Store, topics
from kuhcrawl.store import changes as stored_changes

MAX_CHANGES = 100  # Of each collection. Further ones wait for the engine.
QUIET_SECONDS = 0.5  # When there were none, a process does not look again for so long.

Version = tuple[str, object]  # A key, and the token of its change.

_analysed: LRUCache[Version, SearchDocument | None] = LRUCache(10 * MAX_CHANGES)
_quiet: TTLCache[Store, bool] = TTLCache(10, QUIET_SECONDS)
_lock = threading.Lock()


@dataclass(frozen=True)
class Fresh:
    versions: tuple[Version, ...] = ()
    documents: tuple[SearchDocument, ...] = ()
    overruled: frozenset[str] = frozenset()  # The engine's documents with these ids are out of date.

    def search(self, query: EngineQuery) -> EngineResult:
        """Answer as an engine would, but without forgiving typos."""
        found = [document for document in self.documents if _matches(document, query)]
        found.sort(key=lambda document: [values_of(document, name) for name in (*query.sort, "arrived")], reverse=True)
        facets = {
            name: Counter(str(value) for document in found for value in values_of(document, name))
            for name in query.facets
        }
        return EngineResult(len(found), found[: query.limit], facets)


def load(store: Store) -> Fresh:
    """The documents of the urgent changes that wait."""
    with _lock:
        if store in _quiet:
            return Fresh()
    changes = stored_changes.urgent(store, MAX_CHANGES)
    tokens = {key: change.token for change in changes for key in change.keys}
    versions = tuple(tokens.items())
    with _lock:
        if not versions:
            _quiet[store] = True
        known = {version: _analysed[version] for version in versions if version in _analysed}
    if missing := [key for key, token in versions if (key, token) not in known]:
        batch = batches.read(store, missing, Vocabulary(topics.expansions(store)))
        known |= {(key, tokens[key]): orjson.loads(encoded) if encoded else None for key, encoded in batch.items()}
        with _lock:
            _analysed.update(known)
    return Fresh(versions, tuple(filter(None, known.values())), frozenset(map(identifier, tokens)))


def _matches(document: SearchDocument, query: EngineQuery) -> bool:
    wanted = [f";{term};" for term in query.terms]
    if query.last_term == "prefix":
        wanted[-1] = f";{query.terms[-1]}"
    present = ";" + "".join(str(document.get(name, "")) for name in query.fields)
    has_terms = all(term in present for term in wanted)
    return has_terms and all(condition.admits(document) for condition in query.conditions)

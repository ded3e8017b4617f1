"""The pinged posts that the engine does not have yet. Each process that searches analyses them, and finds them itself.

The engine takes one batch at a time, and in a large index a crawl's batch takes many seconds. No post waits for that.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from cachetools import LRUCache, TTLCache

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.index import batches
from kuhcrawl.search.index.merge import identifier
from kuhcrawl.search.plan import Match, Plan, Results, Selected, Selection, count_values
from kuhcrawl.search.sieve import Sieve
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
    """It answers as an engine would, but without forgiving typos."""

    documents: tuple[SearchDocument, ...] = ()
    overruled: frozenset[str] = frozenset()  # The engine's documents with these ids are out of date.

    def find(self, index: str, plan: Plan, sieve: Sieve) -> Results:
        found = sieve.sift(self.documents, plan.matching)
        frequencies = plan.counted(self.select(index, list(plan.uncounted.values())))
        return Results(len(found), True, list(map(Match, found)), count_values(found, plan.facets), frequencies)

    def select(self, index: str, selections: Sequence[Selection]) -> list[Selected]:
        answers = []
        for selection in selections:
            found = [document for document in self.documents if _is_selected(document, selection)]
            found.sort(key=lambda document: document.get("arrived", 0), reverse=True)
            answers.append(Selected(len(found), found[: selection.limit], count_values(found, selection.facets)))
        return answers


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
        documents = batches.documents(store, missing, Vocabulary(topics.expansions(store)))
        known |= {(key, tokens[key]): document for key, document in documents}
        with _lock:
            _analysed.update(known)
    return Fresh(tuple(filter(None, known.values())), frozenset(map(identifier, tokens)))


def _is_selected(document: SearchDocument, selection: Selection) -> bool:
    if spelt := selection.spelt:
        present = ";" + "".join(str(document.get(name)) for name in spelt.fields)
        wanted = [*(f";{word};" for word in spelt.words[:-1]), f";{spelt.words[-1]}"]
        if not all(word in present for word in wanted):
            return False
    return all(condition.admits(document) for condition in selection.conditions)

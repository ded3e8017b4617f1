"""Indexes for a process that has other work, which is a crawl or the site.

There the analysis of a large batch would take turns with the event loop or with searches, so a child process does it.
A command that only waits for the index calls `indexer` itself.
"""

import threading

from kuhcrawl.search.index import indexer, vectors
from kuhcrawl.search.index.child import IndexingChild
from kuhcrawl.store import Store, changes, facts

FEW_KEYS = 100  # So many are indexed before a process would have started.
LINGER_SECONDS = 60  # A child that has had no large batch for so long ends, and gives its memory back.


class BackgroundIndexer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._child = IndexingChild(store)
        self._stepping = threading.Lock()
        self._lingering = threading.Timer(LINGER_SECONDS, self._dismiss_child)
        self._vectors = vectors.Maker(store)

    def run(self, stop: threading.Event) -> None:
        """Be the resident indexer until `stop` is set."""
        with self._vectors:
            indexer.run(self._store, stop, step=self._step)

    def catch_up(self) -> None:
        """Index what waits, unless a resident indexer does. The vectors follow in the background."""
        if not indexer.is_resident(self._store) and indexer.lag(self._store):
            indexer.catch_up(self._store, defer=True, step=self._step)
            self._vectors.start()

    def finish(self, *, with_vectors: bool = True) -> None:
        """Return once every change is searchable, whoever indexes it."""
        try:
            indexer.catch_up(self._store, defer=True, step=self._step)
        finally:
            self._dismiss_child()
            self._vectors.stop()
        if with_vectors:
            vectors.catch_up(self._store)

    def interrupt(self) -> None:
        """Call it once `stop` is set. A rebuild in the child would else go on to its end."""
        self._child.close()

    def _step(self, store: Store, stop: threading.Event | None) -> int | None:
        with self._stepping:
            count = changes.count if indexer.is_current(store) else facts.count
            if count(store, at_most=FEW_KEYS + 1) > FEW_KEYS:
                return self._step_and_linger()
            return self._child.step() if self._child.is_running else indexer.step(store, stop)

    def _step_and_linger(self) -> int | None:
        self._lingering.cancel()
        try:
            return self._child.step()
        finally:
            self._lingering = threading.Timer(LINGER_SECONDS, self._dismiss_child)
            self._lingering.daemon = True
            self._lingering.start()

    def _dismiss_child(self) -> None:
        with self._stepping:
            self._child.close()

"""Indexes for a crawl that has no resident indexer."""

import threading

from kuhcrawl.search.index import indexer
from kuhcrawl.search.index.child import IndexingChild
from kuhcrawl.store import Store

FEW_CHANGES = 300  # At the end of a short crawl, these are not worth a process.


class CrawlIndexer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._child = IndexingChild(store, "catch_up")
        self._busy, self._finished = threading.Lock(), False

    def catch_up(self) -> None:
        with self._busy:
            if not self._finished and not indexer.is_resident(self._store) and indexer.lag(self._store):
                self._child.work()

    def finish(self) -> None:
        """Return once every change is searchable, whoever indexes it."""
        with self._busy:
            self._finished = True
            try:
                is_ours = not indexer.is_resident(self._store)
                if is_ours and (self._child.is_running or indexer.lag(self._store) > FEW_CHANGES):
                    self._child.work()
                else:
                    indexer.catch_up(self._store, defer=True)
            finally:
                self._child.close()

"""The resident indexer of the process that serves the site. It leaves large batches to a child, so no search waits."""

import threading

from kuhcrawl.search.index import indexer
from kuhcrawl.search.index.child import IndexingChild
from kuhcrawl.store import Store, changes, facts

FEW_KEYS = 20  # An editor's change or a pinged post is done before a process would have started.
LINGER_SECONDS = 60  # A child that has had no work for so long ends, and gives its memory back.


class SiteIndexer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._child = IndexingChild(store, "step")
        self._lingering = threading.Timer(0, self._child.close)

    def run(self, stop: threading.Event) -> None:
        """Keep the index up to date until `stop` is set."""
        indexer.run(self._store, stop, step=self._step)

    def interrupt(self) -> None:
        """Call it once `stop` is set. A rebuild in the child would else go on to its end."""
        self._child.close()

    def _step(self, store: Store, stop: threading.Event) -> int | None:
        count = changes.count if indexer.is_current(store) else facts.count
        if count(store, at_most=FEW_KEYS + 1) <= FEW_KEYS:
            return indexer.step(store, stop)
        self._stop_lingering()
        try:
            return self._child.work()
        finally:
            self._lingering = threading.Timer(LINGER_SECONDS, self._child.close)
            self._lingering.daemon = True
            self._lingering.start()

    def _stop_lingering(self) -> None:
        self._lingering.cancel()
        if self._lingering.is_alive():
            self._lingering.join()

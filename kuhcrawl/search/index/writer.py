"""What the one writer of the index does: apply changes, and build a new index beside the live one."""

import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from kuhcrawl.errors import Unreachable
from kuhcrawl.frontier import signals
from kuhcrawl.search.engines.connection import engine_name, engine_of, live_index
from kuhcrawl.search.engines.engine import Wait
from kuhcrawl.search.index import batches, dependents, schema, sharing
from kuhcrawl.search.index.batches import Batch
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.store import Store, facts, topics, vectors
from kuhcrawl.store import changes as stored_changes
from kuhcrawl.store import index as stored_index
from kuhcrawl.store.locks import Lock

# The engine pays for each batch in proportion to the whole index, so batches are large when much is waiting.
BATCH_BYTES, BATCH_CHANGES, READ_KEYS = 48_000_000, 10_000, 100
YIELD_SECONDS = 2.0  # After so long, a rebuild cuts a batch short for the sake of waiting changes.


@contextmanager
def turn(store: Store, stop: threading.Event | None = None) -> Iterator["IndexWriter | None"]:
    """The writer, or None if another process has the lock."""
    lock = Lock(store.db, "indexer")
    try:
        yield IndexWriter(store, lock, stop) if lock.acquire() else None
    finally:
        lock.release()


class IndexWriter:
    def __init__(self, store: Store, lock: Lock, stop: threading.Event | None) -> None:
        self._store, self._lock, self._stop = store, lock, stop
        self._engine = engine_of(store)
        self._live: str | None = live_index(store)
        self._shadow, self._filled_to = "", ""  # In a rebuild, the new index and the last key that it has been given.
        self._ahead: set[str] = set()  # Keys beyond that which have changed. The scan may miss those that are new.
        self._filling: Wait = lambda: None
        self._expected = 0
        self._indexers = 1  # So many took part in the last round of jobs.
        if self._engine.takes_many_writers:
            sharing.withdraw(store, stored_index.job_ids(store))  # A writer that has died may have left some.

    def apply_changes(self) -> int:
        """Write the oldest changes. Tokens are read before the facts and cleared last, so none is lost."""
        changes = stored_changes.pending(self._store, BATCH_CHANGES)
        keys, marked = dependents.follow(self._store, {key for change in changes for key in change.keys})
        self._ahead -= keys
        self._ahead |= {key for key in keys if self._shadow and key > self._filled_to}
        if not self._live:
            keys -= self._ahead
        if self._engine.takes_many_writers and len(keys) > sharing.JOB_KEYS:
            self._share_changes(keys)
        else:
            self._write_changes(keys)
        if vectors.mark_due(self._store, keys):
            signals.send(self._store, "vectors")
        stored_changes.clear(self._store, changes + marked)
        return len(changes)

    def rebuild(self, progress: Callable[[int], None]) -> int:
        """Fill a shadow index while changes go to both, and swap only if it is complete."""
        store, live, build = self._store, live_index(self._store), uuid.uuid4().hex
        self._shadow = f"{live}--shadow-{build}"
        for leftover in self._engine.indexes(f"{live}--shadow-"):
            self._engine.drop(leftover)
        if live not in self._engine.indexes(live):
            self._live = None  # It stays away until the swap: an error tells more than an empty result.
        if stored_index.engine(store) not in (None, engine_name(store.config)):
            stored_index.set_build(
                store, ""
            )  # The other engine misses the changes from here on, even if this move fails.
        try:
            schema.create(store, self._shadow, build)
            self._fill(progress)
            self._check_shadow()
            self._engine.publish(self._shadow, live)
        except BaseException:
            with suppress(Unreachable):
                self._engine.drop(self._shadow)
            raise
        stored_index.set_engine(store, engine_name(store.config))
        stored_index.set_build(store, build)
        stored_index.set_generation(store)
        return self._expected

    def _write_changes(self, keys: set[str]) -> None:
        for batch in self._batches(keys):
            scanned = {key: document for key, document in batch.items() if key <= self._filled_to}
            writes = [self._write(self._live, batch)] if self._live else []
            writes.append(self._write(self._shadow, scanned))
            for wait in writes:
                wait()
            stored_index.set_generation(self._store)

    def _share_changes(self, keys: set[str]) -> None:
        live = [self._live] if self._live else []
        scanned = {key for key in keys if key <= self._filled_to}
        jobs = sharing.jobs(self._store, sorted(scanned), [*live, self._shadow])
        jobs += sharing.jobs(self._store, sorted(keys - scanned), live)
        sharing.run_round(self._store, jobs, self._check_turn)
        stored_index.set_generation(self._store)

    def _fill(self, progress: Callable[[int], None]) -> None:
        """Go through all keys in order, and apply the waiting changes after each step."""
        self.apply_changes()
        scan = self._scan_together if self._engine.takes_many_writers else self._scan_alone
        for last_key in scan(self._settled_keys()):
            self._filled_to = last_key
            progress(self._expected)
            if stored_changes.newest_token(self._store):
                self._check_shadow()
                self.apply_changes()
                self._expected = self._engine.count(self._shadow)
        for batch in self._batches(list(self._ahead)):
            self._add(batch)

    def _settled_keys(self) -> Iterator[str]:
        keys = facts.all_keys(self._store)
        while some := list(islice(keys, dependents.READ_KEYS)):
            dependents.settle(self._store, some)
            yield from some

    def _scan_alone(self, keys: Iterator[str]) -> Iterator[str]:
        """Yield the last key of each batch. While the engine takes in one batch, the next is made."""
        for batch in self._batches(keys, yielding=True):
            self._add(batch)
            yield max(batch)

    def _scan_together(self, keys: Iterator[str]) -> Iterator[str]:
        """Yield the last key of each round of jobs. The rounds grow with the number of indexers."""
        while some := list(islice(keys, sharing.JOB_KEYS * sharing.JOBS_EACH * self._indexers)):
            results = sharing.run_round(self._store, sharing.jobs(self._store, some, [self._shadow]), self._check_turn)
            self._indexers = len({job["indexer"] for job in results})
            self._expected += sum(job["written"] for job in results)
            self._ahead.difference_update(some)
            yield some[-1]

    def _add(self, batch: Batch) -> None:
        self._check_shadow()
        found: Batch = {key: document for key, document in batch.items() if document}
        self._filling = self._write(self._shadow, found)
        self._expected += len(found)
        self._ahead.difference_update(batch)

    def _check_shadow(self) -> None:
        """Wait until the shadow index has all that it was given, and check that it does."""
        self._filling()
        if (count := self._engine.count(self._shadow)) != self._expected:
            raise Unreachable(f"The new index has {count} documents instead of {self._expected}. Try again.")
        self._check_turn()

    def _batches(self, keys: Iterable[str], yielding: bool = False) -> Iterator[Batch]:
        keys = iter(keys)
        while True:
            vocabulary, started = Vocabulary(topics.expansions(self._store)), time.monotonic()
            batch: Batch = {}
            size = 0
            while size < BATCH_BYTES and (some := list(islice(keys, READ_KEYS))):
                self._check_turn()
                read = batches.read(self._store, some, vocabulary)
                batch |= read
                size += sum(len(document or key) for key, document in read.items())
                if yielding and time.monotonic() - started > YIELD_SECONDS and stored_changes.newest_token(self._store):
                    break
            if not batch:
                return
            yield batch

    def _write(self, index: str, batch: Batch) -> Wait:
        self._check_turn()
        return batches.write(self._engine, index, batch)

    def _check_turn(self) -> None:
        if not self._lock.held or (self._stop and self._stop.is_set()):
            raise Unreachable("Indexing was interrupted. Nothing is lost: run the command again.")

"""Carries changes from MongoDB to Meilisearch. Whoever holds the lock is the one writer."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from kuhcrawl.errors import Unreachable
from kuhcrawl.model import Document
from kuhcrawl.search import meili, schema
from kuhcrawl.search.merge import identifier, merge
from kuhcrawl.search.vocabulary import Vocabulary
from kuhcrawl.store import Store, documents, reaching_mongo, topics
from kuhcrawl.store.locks import Lock

# Meilisearch pays for each batch in proportion to the whole vocabulary, so batches are large when much is waiting.
BATCH_KEYS, BATCH_LETTERS, READ_KEYS = 10_000, 10_000_000, 100
POLL_SECONDS, CHECK_SECONDS, LONGEST_REST_SECONDS, PATIENCE_SECONDS = 0.1, 2.0, 3.0, 15.0

Answer = TypeVar("Answer")
Batch = dict[str, Document | None]  # Key -> its search document, or None to remove it.
logger = logging.getLogger(__name__)


def lag(store: Store) -> int:
    """How many changes are not searchable yet."""
    return documents.count_changes(store)


def catch_up(store: Store) -> None:
    """Return once every change made before this call is searchable."""
    with reaching_mongo():
        newest = documents.newest_token(store)
        while not schema.is_current(store) or documents.changed_until(store, newest):
            if not _step(store):
                time.sleep(POLL_SECONDS)


def with_index(store: Store, ask: Callable[[], Answer]) -> Answer:
    """Ask the index. If it is not there, have it built and ask again."""
    try:
        return ask()
    except meili.Missing:
        prepare(store)
        return ask()


def prepare(store: Store) -> None:
    """Build the index if it is missing or out of date. If another process is at it, wait a while for that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not schema.is_current(store) and not _step(store) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def run(store: Store, stop: threading.Event) -> None:
    """Keep the index up to date until `stop` is set, through any outage."""
    checked, complaint = 0.0, ""
    while not stop.is_set():
        started, rest = time.monotonic(), POLL_SECONDS
        try:
            with reaching_mongo():
                if due := started - checked > CHECK_SECONDS:
                    checked = started
                if documents.newest_token(store) or (due and not schema.is_current(store)):
                    # Resting lets a crawl's pages gather into fewer batches. A lone change never waits for it.
                    count = _step(store, stop) or 0
                    rest = max(rest, min((time.monotonic() - started) * min(count / 4, 8), LONGEST_REST_SECONDS))
            complaint = ""
        except Exception as error:
            if str(error) != complaint and not stop.is_set():
                logger.warning("Indexing waits: %s", error, exc_info=not isinstance(error, Unreachable))
            complaint, rest = str(error), 1.0
        stop.wait(rest)


def rebuild(store: Store, progress: Callable[[int], None] = lambda count: None) -> int:
    """Build a new index and swap it in. Returns the number of its documents."""
    with reaching_mongo():
        while True:
            with _Writer.turn(store) as writer:
                if writer:
                    return writer.rebuild(progress)
            time.sleep(POLL_SECONDS / 3)


def _step(store: Store, stop: threading.Event | None = None) -> int | None:
    """Do the next piece of work, and count it. None if another process is the writer."""
    with _Writer.turn(store, stop) as writer:
        if not writer:
            return None
        if schema.is_current(store):
            return writer.apply_changes([meili.live(store)])
        logger.info("The search index is missing or out of date. Building it.")
        return writer.rebuild(lambda count: None) or 1


class _Writer:
    def __init__(self, store: Store, lock: Lock, stop: threading.Event | None) -> None:
        self.store, self.lock, self.stop = store, lock, stop

    @classmethod
    @contextmanager
    def turn(cls, store: Store, stop: threading.Event | None = None) -> Iterator["_Writer | None"]:
        lock = Lock(store, "indexer")
        try:
            yield cls(store, lock, stop) if lock.acquire() else None
        finally:
            lock.release()

    def apply_changes(self, indexes: list[str], shadow: str = "", filled_to: str = "") -> int:
        """Write one batch of changes. Tokens are read before the facts and cleared last, so none is lost."""
        changes = documents.changes(self.store, BATCH_KEYS)
        for batch in self._batches(sorted({key for change in changes for key in change.keys})):
            tasks = [task for index in indexes for task in self._write(index, batch)]
            tasks += self._write(shadow, {key: found for key, found in batch.items() if shadow and key <= filled_to})
            meili.finish(self.store, tasks)
        documents.clear(self.store, changes)
        return len(changes)

    def rebuild(self, progress: Callable[[int], None]) -> int:
        """Fill a shadow index while changes go to both, and swap only if it is complete."""
        store, live, build = self.store, meili.live(self.store), uuid.uuid4().hex
        shadow = f"{live}--shadow-{build}"
        for leftover in meili.indexes(store, f"{live}--shadow-"):
            meili.enqueue(store, "DELETE", f"/indexes/{leftover['uid']}")
        # An index that is not there stays away until the swap: an error tells more than an empty result.
        served = [live] if any(index["uid"] == live for index in meili.indexes(store, live)) else []
        try:
            schema.create(store, shadow, build)
            count = self._fill(shadow, served, progress)
            if not served:
                schema.create(store, live)
            self._check_count(shadow, count)
            self._check_turn()
            meili.finish(store, [meili.enqueue(store, "POST", "/swap-indexes", [{"indexes": [live, shadow]}])])
            documents.set_build(store, build)
        finally:
            with suppress(Unreachable):
                meili.enqueue(store, "DELETE", f"/indexes/{shadow}")
        return count

    def _fill(self, shadow: str, served: list[str], progress: Callable[[int], None]) -> int:
        """Go through all keys in order. A change ahead of that point needs no place in the shadow index yet."""
        count, filled_to = 0, ""
        while True:
            if self.apply_changes(served, shadow, filled_to):
                count = meili.count(self.store, shadow)
            if not (keys := documents.keys_after(self.store, filled_to, BATCH_KEYS)):
                return count
            for batch in self._batches(keys):
                found: Batch = {key: document for key, document in batch.items() if document}
                meili.finish(self.store, self._write(shadow, found))
                count += len(found)
                self._check_count(shadow, count)
                progress(count)
            filled_to = keys[-1]

    def _batches(self, keys: list[str]) -> Iterator[Batch]:
        vocabulary = Vocabulary(topics.expansions(self.store))
        batch: Batch = {}
        letters = 0
        for start in range(0, len(keys), READ_KEYS):
            self._check_turn()
            for facts in documents.facts(self.store, keys[start : start + READ_KEYS]):
                document = batch[facts.key] = merge(facts, vocabulary)
                letters += len(document["body"]) if document else 0
            if letters > BATCH_LETTERS or start + READ_KEYS >= len(keys):
                yield batch
                batch, letters = {}, 0

    def _write(self, index: str, batch: Batch) -> list[int]:
        self._check_turn()
        removed = [identifier(key) for key, document in batch.items() if not document]
        return meili.write(self.store, index, list(filter(None, batch.values())), removed)

    def _check_count(self, index: str, expected: int) -> None:
        if (count := meili.count(self.store, index)) != expected:
            raise Unreachable(
                f"The new index has {count} documents instead of {expected}. Run `kuhcrawl reindex` again."
            )

    def _check_turn(self) -> None:
        if not self.lock.held or (self.stop and self.stop.is_set()):
            raise Unreachable("Indexing was interrupted. Nothing is lost: run the command again.")

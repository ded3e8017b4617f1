"""Carries changes from MongoDB to the search engine. One process at a time is the writer, and others may help it."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from kuhcrawl.clock import now
from kuhcrawl.errors import Unreachable
from kuhcrawl.frontier import signals
from kuhcrawl.search.engines.connection import engine_name, engine_of, live_index
from kuhcrawl.search.index import schema, sharing
from kuhcrawl.search.index.pacing import Pacing
from kuhcrawl.search.index.writer import turn
from kuhcrawl.store import Store, changes, index, pages, reaching_mongo
from kuhcrawl.store.locks import Lock

POLL_SECONDS, CHECK_SECONDS, PATIENCE_SECONDS, TIDY_SECONDS = 0.1, 5.0, 15.0, 3600
RESIDENT = "resident indexer"

Step = Callable[[Store, threading.Event | None], int | None]

logger = logging.getLogger(__name__)


def lag(store: Store) -> int:
    """How many changes are not searchable yet."""
    return changes.count(store)


def step(store: Store, stop: threading.Event | None = None) -> int | None:
    """Do the next piece of work, and count it. None if another process is the writer."""
    store = _with_residents_fields(store)
    with turn(store, stop) as writer:
        if not writer:
            return None
        if schema.is_current(store):
            return writer.apply_changes()
        _require_same_engine(store)
        return writer.rebuild(lambda count: None) or 1


def catch_up(store: Store, *, defer: bool = False, step: Step = step) -> None:
    """Return once every change made before this call is searchable. `defer` leaves that to a resident indexer."""
    with reaching_mongo():
        pages.expire(store)
        newest = changes.newest_token(store)
        while not is_current(store) or changes.changed_until(store, newest):
            is_left_to_another = defer and is_resident(store) and is_current(store)
            if is_left_to_another:
                signals.send(store, "change")
            if is_left_to_another or not step(store, None):
                time.sleep(POLL_SECONDS)


def is_resident(store: Store) -> bool:
    """Whether some process is in `run`."""
    return Lock(store.db, RESIDENT).is_taken()


def prepare(store: Store) -> None:
    """For a command that searches: index by itself if the index is missing or outdated, and no other process does."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    with reaching_mongo():
        # The word list that a database gets with the child filter must hold for the very first search.
        is_unjudged = store.config.child_safe and changes.newest_token(store) and not is_resident(store)
        if pages.expire(store) or is_unjudged:
            catch_up(store, defer=True)
        while not is_current(store) and time.monotonic() < deadline:
            if not is_resident(store) and step(store) is not None:
                return
            if engine_of(store).stamp(live_index(store)) is not None:
                return  # The old index answers while the other process builds.
            time.sleep(POLL_SECONDS)


def is_current(store: Store) -> bool:
    return schema.is_current(_with_residents_fields(store))


def run(store: Store, stop: threading.Event, step: Step = step) -> None:
    """Keep the index up to date until `stop` is set, through any outage."""
    resident = Lock(store.db, RESIDENT)
    pacing = Pacing()
    signals.listen(store, "change", pacing.wake, stop)
    checked, tidied = 0.0, time.monotonic()
    complaint = ""
    was_current = True
    while not stop.is_set():
        started = time.monotonic()
        try:
            with reaching_mongo():
                if due := started - checked > CHECK_SECONDS:
                    checked = started
                    _take_residence(store, resident)
                    pages.expire(store)
                    was_current = _notice_outdated(store, was_current)
                if started - tidied > TIDY_SECONDS:
                    tidied = started
                    engine_of(store).tidy(live_index(store), now() - timedelta(seconds=TIDY_SECONDS))
                has_changes = bool(changes.newest_token(store))
                if (has_changes and pacing.may_write()) or (due and not was_current):
                    pacing.rest(step(store, stop) or 0, time.monotonic() - started)
                has_helped = engine_of(store).takes_many_writers and sharing.take_job(store)
            complaint = ""
            if not has_helped:
                pacing.wait(has_changes, stop)
        except Exception as error:
            if str(error) != complaint and not stop.is_set():
                logger.warning("Indexing waits: %s", error, exc_info=not isinstance(error, Unreachable))
            complaint = str(error)
            resident.release()  # Whoever waits for it now meets the failure too.
            stop.wait(1)
    resident.release()


def rebuild(store: Store, progress: Callable[[int], None] = lambda count: None) -> int:
    """Build a new index and swap it in. Returns the number of its documents."""
    with reaching_mongo():
        while True:
            with turn(_with_residents_fields(store)) as writer:
                if writer:
                    return writer.rebuild(progress)
            time.sleep(POLL_SECONDS / 3)


def _notice_outdated(store: Store, was_current: bool) -> bool:
    """Whether the index is current. The log says when it has ceased to be."""
    if not (current := is_current(store)) and was_current:
        logger.info("The search index is missing or out of date. Building it.")
    return current


def _take_residence(store: Store, resident: Lock) -> None:
    was_held = resident.held
    if resident.acquire() and not was_held:
        index.set_residents_fields(store, store.config.fields)


def _with_residents_fields(store: Store) -> Store:
    """The resident indexer's KUHCRAWL_FIELDS hold for all. Else processes that differ would rebuild in turns."""
    fields = index.residents_fields(store) if is_resident(store) else store.config.fields
    return replace(store, config=replace(store.config, fields=fields))


def _require_same_engine(store: Store) -> None:
    """Only `reindex` moves the index. Else a process with the former setting would take changes away from it."""
    holder, configured = index.engine(store), engine_name(store.config)
    if holder not in (None, configured):
        raise Unreachable(
            f"The index is on {holder}, but this process is set to {configured}. "
            f"Check KUHCRAWL_OPENSEARCH_URL, or run `kuhcrawl reindex` to move the index to {configured}."
        )

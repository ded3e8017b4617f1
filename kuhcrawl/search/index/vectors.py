"""Makes the vectors of what the index holds, stores them in MongoDB, and copies them to Redis.

The keys that the indexer has written come first. Beside them goes a walk through all keys, which starts again whenever
the model, the database or the index is another, or Redis was emptied. Only a text that is new to the model is computed.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from xxhash import xxh3_128_hexdigest

from kuhcrawl.errors import KuhcrawlError, Unreachable
from kuhcrawl.frontier import signals
from kuhcrawl.frontier.neighbours import neighbours_of
from kuhcrawl.model.vectors import Filling, VectorRecord
from kuhcrawl.search.conditions import Has
from kuhcrawl.search.engines.connection import engine_of, live_index
from kuhcrawl.search.index import indexer, passages
from kuhcrawl.search.index.merge import identifier
from kuhcrawl.search.index.pacing import Pacing
from kuhcrawl.search.models.loading import CORES, EMBEDDER, RETRY_SECONDS
from kuhcrawl.search.plan import Selection
from kuhcrawl.search.results import snippets
from kuhcrawl.search.text import terms
from kuhcrawl.store import Store, facts, index, reaching_mongo, vectors
from kuhcrawl.store.locks import Lock
from kuhcrawl.terminal import say

BATCH_KEYS = 100
POLL_SECONDS = 0.2
STOP_SECONDS = 3  # A download of the model is not waited for.
COMMAND_REPORT_SECONDS = 5
RESIDENT_REPORT_SECONDS = 60
LOCK = "vectors"

logger = logging.getLogger(__name__)


class Maker:
    """A thread beside an indexer that keeps the vectors up to date, if search by meaning is on."""

    def __init__(self, store: Store) -> None:
        self._is_wanted = store.config.meaning
        self._stop = threading.Event()
        self._thread = threading.Thread(target=_run, args=(store, self._stop), name="vectors", daemon=True)

    def start(self) -> None:
        if self._is_wanted and not (self._thread.is_alive() or self._stop.is_set()):
            self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join(STOP_SECONDS)

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()


def _run(store: Store, stop: threading.Event) -> None:
    """Keep the vectors up to date until `stop` is set, through any outage. One process at a time does it."""
    lock, pacing = Lock(store.db, LOCK), Pacing()
    progress = _Progress(store, logger.info, RESIDENT_REPORT_SECONDS)
    signals.listen(store, "vectors", pacing.wake, stop)
    complaint = ""
    while not stop.is_set():
        try:
            with reaching_mongo():
                count = _step(store, stop) if lock.acquire() else 0
                progress.note(count)
            complaint = ""
            if not count:
                pacing.wait(False, stop)
        except Exception as error:
            if str(error) != complaint and not stop.is_set():
                logger.warning("Search by meaning waits: %s", error, exc_info=not isinstance(error, KuhcrawlError))
            complaint = str(error)
            lock.release()  # Whoever waits for it now meets the failure too.
            stop.wait(5 if isinstance(error, Unreachable) else RETRY_SECONDS)
    lock.release()


def catch_up(store: Store, patience_seconds: float = float("inf")) -> None:
    """Return once all that is in the index can be found by meaning, or else say why it cannot.

    If another process makes the vectors, only the keys that are due are waited for, and not its walk.
    """
    if not store.config.meaning:
        return
    lock, deadline = Lock(store.db, LOCK), time.monotonic() + patience_seconds
    progress = _Progress(store, say, COMMAND_REPORT_SECONDS)
    try:
        with reaching_mongo():
            newest = vectors.newest_token(store)
            while time.monotonic() < deadline:
                if lock.acquire():
                    count = _step(store, threading.Event())
                elif count := newest and vectors.count_due(store, newest):
                    time.sleep(POLL_SECONDS)
                if not count:
                    return
                progress.note(count)
            say("Some pages are found only by their words so far. `kuhcrawl up` and `reindex` make their vectors.")
    except KuhcrawlError as error:
        say(f"{error} Until then, new pages are found only by their words.")
    finally:
        lock.release()


def prepare(store: Store) -> None:
    """For a command that searches: work for a little while, unless another process does."""
    if store.config.meaning and not Lock(store.db, LOCK).is_taken():
        catch_up(store, indexer.PATIENCE_SECONDS)


def backlog(store: Store) -> int:
    """About so many keys are still to be looked at."""
    filling = neighbours_of(store).filling()
    after = filling["after"] if filling and filling["model"] == store.config.meaning_model else ""
    return max(vectors.count_due(store), 0 if after is None else facts.count_after(store, after))


def _step(store: Store, stop: threading.Event) -> int:
    """Do the next piece of work, and count its keys. Those that are due come first."""
    filling, due = _filling(store), vectors.due(store, BATCH_KEYS)
    if not (due or filling["after"] is not None) or not indexer.is_current(store):
        return 0
    if due:
        _update(store, list(due), stop)
        vectors.clear_due(store, due)
        return len(due)
    keys = list(islice(facts.all_keys(store, after=filling["after"] or ""), BATCH_KEYS))
    if keys:
        _update(store, keys, stop)
    filling["after"] = keys[-1] if len(keys) == BATCH_KEYS else None
    neighbours_of(store).advance(filling)
    return len(keys)


def _filling(store: Store) -> Filling:
    """A new index may hold other documents, so it starts a new walk. The set goes on answering during that one."""
    neighbours = neighbours_of(store)
    found = neighbours.filling()
    new = Filling(model=store.config.meaning_model, database=index.identity(store), build=index.build(store), after="")
    if not found or (found["model"], found["database"]) != (new["model"], new["database"]):
        vectors.begin_use(store)
        neighbours.start_anew(new)
        return new
    return found if found["build"] == new["build"] else new


def _update(store: Store, keys: list[str], stop: threading.Event) -> None:
    """Redis is written first. So if it has a document whose stored vectors are current, its own are too."""
    import numpy

    neighbours, texts = neighbours_of(store), _passages(store, keys)
    stored = vectors.get(store, keys, store.config.meaning_model)
    kept = [stored[key] for key in texts if key in stored and stored[key]["text_hash"] == _hash(texts[key])]
    missing = neighbours.missing([identifier(record["_id"]) for record in kept])
    changed = texts.keys() - {record["_id"] for record in kept}
    made = _compute(store, {key: texts[key] for key in changed}, stop) if changed else []
    removed = [key for key in keys if key not in texts]

    added = {
        identifier(record["_id"]): [numpy.frombuffer(one, "<f2").astype("<f4").tobytes() for one in record["vectors"]]
        for record in (*made, *(record for record in kept if identifier(record["_id"]) in missing))
    }
    neighbours.put(added, map(identifier, removed))
    vectors.put(store, made, removed)


def _passages(store: Store, keys: list[str]) -> dict[str, dict[int, str]]:
    """Those of the keys that are in the index and have any text, each with its passages."""
    key_of = {identifier(key): key for key in keys}
    wanted = Has(tuple(terms.mark("id", id) for id in key_of))
    [found] = engine_of(store).select(
        live_index(store), [Selection((wanted,), limit=2 * len(keys), retrieve=passages.FIELDS)]
    )
    documents = [document for document in found.documents if document["id"] in key_of]
    texts = snippets.stored_texts(store, documents, with_sections=True)
    read = {key_of[document["id"]]: passages.passages_of(document, texts[document["id"]]) for document in documents}
    return {key: read[key] for key in read if read[key]}


def _compute(store: Store, texts: dict[str, dict[int, str]], stop: threading.Event) -> list[VectorRecord]:
    """It takes up to half of the cores."""
    neighbours_of(store).require_room()
    model = EMBEDDER.load(store.config)

    def record(key: str) -> VectorRecord:
        if stop.is_set():
            raise Unreachable("Making vectors was interrupted.")
        made = [model.vector(text).astype("<f2").tobytes() for text in texts[key].values()]
        name = store.config.meaning_model
        return VectorRecord(_id=key, model=name, text_hash=_hash(texts[key]), starts=list(texts[key]), vectors=made)

    with ThreadPoolExecutor(max(1, CORES // 2)) as threads:
        return list(threads.map(record, texts))


def _hash(texts: dict[int, str]) -> str:
    return xxh3_128_hexdigest(repr(texts).encode())


class _Progress:
    """It tells of work that takes a while, and is silent about a few pages."""

    def __init__(self, store: Store, tell: Callable[[str], None], every_seconds: float) -> None:
        self._store = store
        self._tell = tell
        self._every_seconds = every_seconds
        self._told_at = time.monotonic()

    def note(self, count: int) -> None:
        if not count:
            self._told_at = time.monotonic()
        elif time.monotonic() - self._told_at > self._every_seconds and (left := backlog(self._store)):
            self._told_at = time.monotonic()
            self._tell(f"Making vectors for search by meaning: {left:,} pages to go ...")

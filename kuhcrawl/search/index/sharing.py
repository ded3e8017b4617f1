"""Several indexers share the work: the one writer cuts its keys into jobs, and every indexer takes some.

A key is in one job of a round, and a round ends before the next begins. So an older state never overwrites a newer one.
Each job has a lock, and the job of an indexer that has died is taken by another once that has expired.
"""

import os
import random
import socket
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace

from kuhcrawl.errors import Unreachable
from kuhcrawl.frontier import signals
from kuhcrawl.model.search import IndexJob
from kuhcrawl.search.engines.connection import engine_of
from kuhcrawl.search.index import batches, schema
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.store import Store, topics
from kuhcrawl.store import index as stored_index
from kuhcrawl.store.locks import Lock

JOB_KEYS, READ_KEYS = 1000, 100
JOBS_EACH = 3  # A rebuild's round has so many jobs for each indexer. Changes are applied between two rounds.
POLL_SECONDS = 0.05


def jobs(store: Store, keys: Sequence[str], indexes: list[str]) -> list[IndexJob]:
    """The jobs that write these keys to each of these indexes."""
    fields, stamp = list(store.config.fields), schema.stamp(store, "")
    slices = (list(keys[start : start + JOB_KEYS]) for start in range(0, len(keys), JOB_KEYS))
    return [IndexJob(_id=uuid.uuid4().hex, keys=some, indexes=indexes, fields=fields, stamp=stamp) for some in slices]


def run_round(store: Store, posted: list[IndexJob], check_turn: Callable[[], None]) -> list[IndexJob]:
    """Hand these jobs out and work on them. Once all are done, return their results."""
    ids = [job["_id"] for job in posted]
    check_turn()
    stored_index.post_jobs(store, posted)
    signals.send(store, "change")
    try:
        while len(results := stored_index.finished_jobs(store, ids)) < len(ids):
            check_turn()
            if not take_job(store):
                _require_jobs(store, posted)
                time.sleep(POLL_SECONDS)
    except BaseException:
        withdraw(store, ids)
        raise
    stored_index.delete_jobs(store, ids)
    return results


def withdraw(store: Store, ids: list[str]) -> None:
    """Delete these jobs. Whoever works on one is waited for, so that nothing is written after this call."""
    for job_id in ids:
        lock = _lock(store, job_id)
        while not lock.acquire():
            time.sleep(POLL_SECONDS)
        try:
            stored_index.delete_jobs(store, [job_id])
        finally:
            lock.release()


def take_job(store: Store) -> bool:
    """Do one job, if one is free. An indexer of another version, which would make other documents, takes none."""
    waiting = stored_index.unfinished_jobs(store)
    if not waiting:
        return False
    store = replace(store, config=replace(store.config, fields=tuple(waiting[0]["fields"])))
    stamp = schema.stamp(store, "")
    suitable = [job["_id"] for job in waiting if job["stamp"] == stamp]
    for job_id in random.sample(suitable, len(suitable)):
        lock = _lock(store, job_id)
        try:
            if lock.acquire() and (job := stored_index.get_unfinished_job(store, job_id)):
                _do(store, job, lock)
                return True
        finally:
            lock.release()
    return False


def _do(store: Store, job: IndexJob, lock: Lock) -> None:
    engine, vocabulary = engine_of(store), Vocabulary(topics.expansions(store))
    batch: batches.Batch = {}
    for start in range(0, len(job["keys"]), READ_KEYS):
        batch |= batches.read(store, job["keys"][start : start + READ_KEYS], vocabulary)
    for index in job["indexes"]:
        if not lock.held:
            return  # Another indexer has the job by now.
        batches.write(engine, index, batch)()
    stored_index.finish_job(store, job["_id"], sum(map(bool, batch.values())), f"{socket.gethostname()} {os.getpid()}")


def _require_jobs(store: Store, posted: list[IndexJob]) -> None:
    """A round could never end if the database was emptied or restored under it."""
    is_complete = {job["_id"] for job in posted}.issubset(stored_index.job_ids(store))
    if not is_complete or posted[0]["stamp"] != schema.stamp(store, ""):
        raise Unreachable("The database was replaced while it was indexed. Run the command again.")


def _lock(store: Store, job_id: str) -> Lock:
    return Lock(store.db, f"index job {job_id}")

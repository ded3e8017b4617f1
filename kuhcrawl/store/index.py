"""What is noted about the search index, and the jobs that its writer hands out.

None of it is data, so no backup has it. A job lasts seconds, and no change depends on it.
"""

import uuid
from typing import cast

from kuhcrawl.model.search import IndexJob
from kuhcrawl.store.connection import Store

_INDEX = {"_id": "index"}


def identity(store: Store) -> str:
    """Changes when the database is dropped, so that its index does not outlive it."""
    return "".join(bytes(found["info"]["uuid"]).hex() for found in store.db.list_collections(filter={"name": "pages"}))


def build(store: Store) -> str:
    """Names the index that was last built. It is no part of the data, and so of no backup."""
    return str((store.private.meta.find_one(_INDEX) or {}).get("build"))


def set_build(store: Store, name: str) -> None:
    store.private.meta.update_one(_INDEX, {"$set": {"build": name}}, upsert=True)


def engine(store: Store) -> str | None:
    """The name of the engine that holds the index, or None if none was built."""
    return (store.private.meta.find_one(_INDEX) or {}).get("engine")


def set_engine(store: Store, name: str) -> None:
    store.private.meta.update_one(_INDEX, {"$set": {"engine": name}}, upsert=True)


def generation(store: Store) -> str | None:
    """It changes after each write to the live index, so what was counted there holds for as long as it stays."""
    return (store.private.meta.find_one(_INDEX) or {}).get("generation")


def set_generation(store: Store) -> None:
    store.private.meta.update_one(_INDEX, {"$set": {"generation": uuid.uuid4().hex}}, upsert=True)


def residents_fields(store: Store) -> tuple[str, ...]:
    """KUHCRAWL_FIELDS, as the resident indexer has it."""
    return tuple((store.private.meta.find_one(_INDEX) or {}).get("fields", ()))


def set_residents_fields(store: Store, names: tuple[str, ...]) -> None:
    store.private.meta.update_one(_INDEX, {"$set": {"fields": list(names)}}, upsert=True)


def post_jobs(store: Store, jobs: list[IndexJob]) -> None:
    store.private.index_jobs.insert_many(map(dict, jobs))


def job_ids(store: Store) -> list[str]:
    return [job["_id"] for job in store.private.index_jobs.find({}, ["_id"])]


def unfinished_jobs(store: Store) -> list[IndexJob]:
    """The jobs that are not done, without their keys."""
    return [cast(IndexJob, job) for job in store.private.index_jobs.find({"written": None}, {"keys": 0})]


def get_unfinished_job(store: Store, job_id: str) -> IndexJob | None:
    return cast(IndexJob | None, store.private.index_jobs.find_one({"_id": job_id, "written": None}))


def finish_job(store: Store, job_id: str, written: int, indexer: str) -> None:
    store.private.index_jobs.update_one({"_id": job_id}, {"$set": {"written": written, "indexer": indexer}})


def finished_jobs(store: Store, job_ids: list[str]) -> list[IndexJob]:
    """Those of these jobs that are done."""
    done = {"_id": {"$in": job_ids}, "written": {"$ne": None}}
    return [cast(IndexJob, job) for job in store.private.index_jobs.find(done, ["written", "indexer"])]


def delete_jobs(store: Store, job_ids: list[str]) -> None:
    store.private.index_jobs.delete_many({"_id": {"$in": job_ids}})

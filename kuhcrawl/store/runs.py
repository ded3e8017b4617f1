"""The `runs` collection: one document per crawl, with its counters. Also what holds for all runs: pause, day count."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import cast

from pymongo.errors import DuplicateKeyError

from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.runs import Arguments, RunRecord
from kuhcrawl.store.connection import Store

ALL = "*"
SEEDS_SHOWN = 100
BATCHES_REMEMBERED = 200
_SHOWN = {"batches": 0}


def join(store: Store, spider: str, arguments: Arguments, seeds: list[str]) -> RunRecord:
    """The unfinished run of this spider with these arguments, or else a new one."""
    command = json.dumps([spider, arguments, sorted(seeds)], sort_keys=True)
    identity = hashlib.sha256(command.encode()).hexdigest()[:32]
    while not (run := store.db.runs.find_one({"identity": identity, "state": "running"}, _SHOWN)):
        with suppress(DuplicateKeyError):
            store.db.runs.insert_one(
                {
                    "_id": secrets.token_hex(4),
                    "identity": identity,
                    "spider": spider,
                    "arguments": {**arguments, "seed": seeds[:SEEDS_SHOWN]},
                    "state": "running",
                    "started_at": now(),
                    "updated_at": now(),
                    "finished_at": None,
                    "open": 0,
                    "counts": {},
                    "epochs": {},
                }
            )
    return cast(RunRecord, run)


def start(store: Store, spider: str) -> RunRecord:
    """A new run for a spider that cannot resume one. What a killed crawl of it has left unfinished is closed."""
    before = join(store, spider, {}, [])
    if before.get("planned"):
        update(
            store, before["_id"], {"state": "finished", "finished_at": before["updated_at"], "stopped_by": "restart"}
        )
    run = join(store, spider, {}, [])
    update(store, run["_id"], {"planned": True})
    return run


def remove(store: Store, run: str) -> None:
    store.db.runs.delete_one({"_id": run})


def get(store: Store, run: str) -> RunRecord | None:
    return cast(RunRecord | None, store.db.runs.find_one({"_id": run}, _SHOWN))


def recent(store: Store, limit: int = 20) -> list[RunRecord]:
    newest = store.db.runs.find({}, _SHOWN).sort("started_at", -1).limit(limit)
    return cast(list[RunRecord], list(newest))


def nothing_fetched_yet(store: Store) -> bool:
    """No run has begun to hand out work."""
    return store.db.runs.find_one({"planned": True}, {"_id": 1}) is None


def update(store: Store, run: str, fields: Document) -> None:
    store.db.runs.update_one({"_id": run}, {"$set": {**fields, "updated_at": now()}})


def add_counts(store: Store, run: str, batch: str, counts: Mapping[str, int]) -> bool:
    """Add to the counters at these paths, unless a batch of this name has been added. Returns whether it was new."""
    change = {
        "$inc": {path: n for path, n in counts.items() if n},
        "$push": {"batches": {"$each": [batch], "$slice": -BATCHES_REMEMBERED}},
        "$set": {"updated_at": now()},
    }
    return bool(store.db.runs.update_one({"_id": run, "batches": {"$ne": batch}}, change).matched_count)


def add_seed_site(store: Store, run: str, site: str) -> None:
    store.db.runs.update_one({"_id": run}, {"$addToSet": {"moved_to": site}})


def finish(store: Store, run: str) -> None:
    update(store, run, {"state": "finished", "finished_at": now(), "open": 0})


def get_pause(store: Store) -> tuple[set[str], set[str]]:
    """The paused spiders, where `ALL` stands for every one, and those that were resumed while all are paused."""
    pause = store.db.meta.find_one({"_id": "pause"}) or {}
    return set(pause.get("spiders", ())), set(pause.get("resumed", ()))


def set_pause(store: Store, paused: set[str], resumed: set[str]) -> None:
    fields = {"spiders": sorted(paused), "resumed": sorted(resumed)}
    store.db.meta.update_one({"_id": "pause"}, {"$set": fields}, upsert=True)


def is_paused(store: Store, spider: str) -> bool:
    paused, resumed = get_pause(store)
    return spider in paused or (ALL in paused and spider not in resumed)


def spiders(store: Store) -> list[str]:
    """The names of the spiders that have had a run."""
    return store.db.runs.distinct("spider")


def count_today(store: Store, fetches: int = 0) -> int:
    """Add to the fetches of this UTC day, and return them."""
    day = now().date().isoformat()
    total = {"$add": [fetches, {"$cond": [{"$eq": ["$day", day]}, "$fetches", 0]}]}
    today = store.db.meta.find_one_and_update(
        {"_id": "today"}, [{"$set": {"day": day, "fetches": total}}], upsert=True, return_document=True
    )
    return int((today or {})["fetches"])


def system_ping_finished(store: Store, since: datetime) -> bool:
    """Whether a poll of all feeds has ended since then."""
    return bool(store.db.runs.find_one({"spider": "feeds", "arguments.all": True, "finished_at": {"$gte": since}}))

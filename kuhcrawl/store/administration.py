"""What concerns the database as a whole: sharding, pruning, the rights of its user, and emptying it."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise

from bson import Int64, MaxKey, MinKey
from pymongo.database import Database
from pymongo.errors import OperationFailure

from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput
from kuhcrawl.model import Document
from kuhcrawl.store import migrations
from kuhcrawl.store.connection import UNAUTHORIZED, Store

# Workers find and write these records by `_id`, and hashing it spreads even a single large site evenly. A mark is a
# hash already. Its ranges let a worker's claims, which are made in ascending order, reach each shard in one piece.
_HASHED = ("pages", "bodies", "former_bodies", "links", "site_links", "entries", "pictures", "tasks")
SHARD_KEYS: dict[str, Document] = {name: {"_id": "hashed"} for name in _HASHED} | {"marks": {"_id": 1}}
HASHED_INDEX = "_id_hashed"
_CHUNK_TOO_BIG = 153


def prune(store: Store) -> dict[str, int]:
    """Delete old bodies and finished runs, and count them."""
    config, removed = store.config, {"bodies": 0, "runs": 0}
    if config.keep_bodies_days:
        removed["bodies"] = store.db.bodies.delete_many({"fetched_at": _before(config.keep_bodies_days)}).deleted_count
    if config.keep_runs_days:
        old = {"state": "finished", "finished_at": _before(config.keep_runs_days)}
        removed["runs"] = store.db.runs.delete_many(old).deleted_count
    return removed


def _before(days: int) -> dict[str, datetime]:
    return {"$lt": now() - timedelta(days=min(days, 100_000))}  # Dates begin with the year 1.


def rehearse_rights(store: Store) -> None:
    """Inside `reaching_mongo`, a missing right raises an error that names it."""
    name = f"doctor.{secrets.token_hex(4)}"
    for database in (store.db, store.private):
        scratch = database.create_collection(name)
        try:
            scratch.create_index("number")
            scratch.insert_one({"number": 1})
            scratch.update_one({"number": 1}, {"$inc": {"number": 1}})
            list(scratch.aggregate([{"$match": {"number": 2}}]))
            scratch.delete_many({})
            list(scratch.list_indexes())
            database.list_collection_names()
            scratch.rename(f"{name}.renamed", dropTarget=True)
            database.drop_collection(f"{name}.renamed")
        finally:
            with suppress(OperationFailure):
                scratch.drop()


def may_set_validators(store: Store) -> bool:
    """Without this right everything works, but MongoDB does not check the fields that analysts rely on."""
    try:
        store.db.command("collMod", "pages")
    except OperationFailure as error:
        if error.code != UNAUTHORIZED:
            raise
        return False
    return True


def is_cluster(db: Database[Document]) -> bool:
    """Whether the server is a router, `mongos`."""
    return db.command("hello").get("msg") == "isdbgrid"


def sharded(db: Database[Document]) -> set[str]:
    """Those of the `KEYS` that are sharded."""
    existing = SHARD_KEYS.keys() & set(db.list_collection_names()) if is_cluster(db) else set()
    return {name for name in existing if db.command("collStats", name).get("sharded")}


def documents_by_shard(db: Database[Document], name: str) -> dict[str, int]:
    """Only the shards that own a part of the collection."""
    rows = db[name].aggregate([{"$collStats": {"storageStats": {}}}])
    return {row["shard"]: row["storageStats"]["count"] - row["storageStats"].get("numOrphanDocs", 0) for row in rows}


def shard_all(db: Database[Document]) -> Iterator[str]:
    """Shard the collections that are not yet sharded, and yield the name of each before it begins."""
    if not is_cluster(db):
        raise BadInput("This MongoDB is no sharded cluster. Point KUHCRAWL_MONGO_URI to its routers (mongos).")
    done = sharded(db)
    for name, key in SHARD_KEYS.items():
        if name not in done:
            yield name
            shard(db, name, key)


def shard(db: Database[Document], name: str, key: Document) -> None:
    admin, namespace = db.client.admin, f"{db.name}.{name}"
    is_hashed = key["_id"] == "hashed"
    try:
        shards = [found["_id"] for found in admin.command("listShards")["shards"] if not found.get("draining")]
        if is_hashed:
            db[name].create_index(list(key.items()))
        admin.command("shardCollection", namespace, key=key)
        if len(documents_by_shard(db, name)) < len(shards):
            _deal_out(admin, namespace, shards, lowest=-(2**63) if is_hashed else 0)
    except OperationFailure as error:
        if error.code != UNAUTHORIZED:
            raise
        raise BadInput("To shard a collection, the user in KUHCRAWL_MONGO_URI needs the role clusterManager.") from None


def _deal_out(admin: Database[Document], namespace: str, shards: list[str], lowest: int) -> None:
    """Give each shard an equal range of the key. The balancer would wait until they differ by some 400 MB."""
    step = (2**63 - lowest) // len(shards)
    middles = [Int64(lowest + number * step) for number in range(1, len(shards))]
    for middle in middles:
        admin.command("split", namespace, middle={"_id": middle})
    for name, (low, high) in zip(shards, pairwise([MinKey(), *middles, MaxKey()]), strict=True):
        try:
            admin.command("moveRange", namespace, min={"_id": low}, max={"_id": high}, toShard=name)
        except OperationFailure as error:
            if error.code != _CHUNK_TOO_BIG:  # So much data is the balancer's to move, piece by piece.
                raise


def wipe(store: Store) -> None:
    for database in (store.db, store.private):
        for name in database.list_collection_names():
            database.drop_collection(name)  # The role readWrite may not drop a whole database.
    migrations.migrate(store.db)

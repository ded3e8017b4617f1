"""A backup is a ZIP file: each collection as BSON, as `mongodump` writes it, and a manifest with its indexes."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import bson
from bson import json_util
from bson.codec_options import CodecOptions
from bson.raw_bson import RawBSONDocument
from pymongo.collection import Collection
from pymongo.database import Database
from pymongo.errors import BulkWriteError, OperationFailure

from kuhcrawl import __version__
from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput
from kuhcrawl.model import Document
from kuhcrawl.store import administration, migrations, safety
from kuhcrawl.store.connection import UNAUTHORIZED, Store
from kuhcrawl.store.writing import distinct_in

MANIFEST, SETTINGS = "manifest.json", "kuhcrawl.toml"
_STAGE = "restoring."
_DUPLICATE_KEY, _INVALID = 11000, 121
_RAW = CodecOptions(document_class=RawBSONDocument)
# Work is crossed off only after its results are stored. So a collection that calls work done is saved before those
# that hold the results: a feed's validators, say, before its entries. All others follow in alphabetical order.
_FIRST = ("coverages", "runs", "tasks", "pings", "meta", "sitemaps", "links", "pages", "feeds")
_IMPLIED_INDEXES = ("_id_", administration.HASHED_INDEX)
_CONTENT = ("pages", "feeds", "entries", "listings", "sources", "sites", "links", "topics")


def save(store: Store, file: BinaryIO) -> dict[str, int]:
    """Write both databases and the settings file. Returns the number of documents in each collection."""
    collections: dict[str, Document] = {}
    started_at = now()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for folder, db in _databases(store).items():
            for name in sorted(_names(db), key=_place_in_order):
                count = 0
                with archive.open(f"{folder}/{name}.bson", "w", force_zip64=True) as member:
                    raw: Collection[Any] = db.get_collection(name, _RAW)
                    for document in raw.find():
                        member.write(document.raw)
                        count += 1
                indexes = [index for index in db[name].list_indexes() if index["name"] not in _IMPLIED_INDEXES]
                collections[f"{folder}/{name}"] = {"count": count, "options": db[name].options(), "indexes": indexes}
        if store.config.file.exists():
            archive.writestr(SETTINGS, store.config.file.read_bytes())
        about = {"kuhcrawl": __version__, "schema": migrations.version(store.db), "saved_at": now()}
        manifest = about | {"started_at": started_at, "collections": collections}
        archive.writestr(MANIFEST, json_util.dumps(manifest, indent=1))
    return {path: collection["count"] for path, collection in collections.items()}


def saved_settings(path: Path) -> bytes | None:
    """The `kuhcrawl.toml` in a backup."""
    with _reading(path) as (archive, _):
        return archive.read(SETTINGS) if SETTINGS in archive.namelist() else None


def holds_content(store: Store) -> bool:
    return any(store.db[name].find_one({}, {"_id": 1}) for name in _CONTENT)


def load(store: Store, path: Path) -> dict[str, int]:
    """Replace both databases with the backup. They are untouched until all of the file has been read.

    The collections that are sharded now stay so, wherever the backup was made.
    """
    databases = _databases(store)
    shard_keys = {f"public/{name}": administration.SHARD_KEYS[name] for name in administration.sharded(store.db)}
    _drop_stage(store)
    try:
        with _reading(path) as (archive, manifest):
            collections = manifest["collections"]
            for member, collection in collections.items():
                folder, name = member.split("/", 1)
                stage = _create(databases[folder], _STAGE + name, collection, shard_keys.get(member))
                with archive.open(f"{member}.bson") as file:
                    _fill(stage, bson.decode_file_iter(file, _RAW))
        for folder, db in databases.items():
            for name in _names(db):
                if f"{folder}/{name}" not in collections:
                    db[name].delete_many({})  # Its indexes stay.
            for name in db.list_collection_names():
                if name.startswith(_STAGE):
                    db[name].rename(name.removeprefix(_STAGE), dropTarget=True)
    finally:
        _drop_stage(store)
    migrations.migrate(store.db)
    safety.settle(store.db, store.config)  # An older backup does not loosen this database.
    _repeat_work(store, manifest.get("started_at"))
    return {member: collection["count"] for member, collection in collections.items()}


def _place_in_order(name: str) -> tuple[int, str]:
    return _FIRST.index(name) if name in _FIRST else len(_FIRST), name


def _repeat_work(store: Store, started_at: datetime | None) -> None:
    """What was read while the backup ran is read again, since the links and tasks that it led to may be missing.

    A backup that does not say when it started has saved the entries before their feeds, and may lack some.
    """
    poll_again = {"$set": {"next_poll": now()}, "$unset": dict.fromkeys(("etag", "modified", "body_hash", "items"), "")}
    if started_at:
        fetch_again = {"$set": {"next_visit": now()}, "$unset": dict.fromkeys(("etag", "modified", "body_hash"), "")}
        store.db.pages.update_many({"fetched_at": {"$gte": started_at}}, fetch_again)
        store.db.feeds.update_many({"polled_at": {"$gte": started_at}, "items": {"$exists": True}}, poll_again)
        return
    for feed in store.db.feeds.find({"items": {"$exists": True}}, ["items"]):
        held = set(feed["items"].values())
        if held != distinct_in(store.db.entries, "_id", held):
            store.db.feeds.update_one({"_id": feed["_id"]}, poll_again)


@contextmanager
def _reading(path: Path) -> Iterator[tuple[zipfile.ZipFile, Document]]:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json_util.loads(archive.read(MANIFEST))
            if manifest["schema"] > len(migrations.STEPS):
                raise BadInput(f"{path} was written by the newer kuhcrawl {manifest['kuhcrawl']}. Upgrade first.")
            yield archive, manifest
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, bson.InvalidBSON):
        raise BadInput(f"{path} is damaged, or not from `kuhcrawl backup`. Nothing was changed.") from None
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from None


def _create(db: Database[Document], name: str, saved: Document, shard_key: Document | None) -> Collection[Document]:
    collection = db.create_collection(name, **saved["options"])
    indexes = saved["indexes"]
    if shard_key:
        administration.shard(db, name, shard_key)
        indexes = [index for index in indexes if not index.get("unique")]  # An old backup has one on `pages.marks`.
    if indexes:
        db.command("createIndexes", name, indexes=indexes)
    return collection


def _fill(collection: Collection[Document], documents: Iterator[RawBSONDocument]) -> None:
    name, db = collection.name, collection.database
    while batch := list(islice(documents, 500)):
        # Only documents that are older than the validator need the right to bypass it, which `readWrite` lacks.
        if invalid := _insert(collection, batch, bypass=False):
            try:
                _insert(collection, invalid, bypass=True)
            except OperationFailure as error:
                if error.code != UNAUTHORIZED:
                    raise
                raise BadInput(
                    f"Some documents of {name.removeprefix(_STAGE)} do not fit its validator. To restore them, the "
                    f"MongoDB user needs the role dbAdmin on {db.name}. Nothing was changed."
                ) from None


def _insert(collection: Collection[Any], documents: list[RawBSONDocument], *, bypass: bool) -> list[RawBSONDocument]:
    """Returns those that the validator has refused. A document that was replaced during the backup is in it twice."""
    try:
        collection.insert_many(documents, ordered=False, bypass_document_validation=bypass or None)
    except BulkWriteError as error:
        problems = [problem for problem in error.details["writeErrors"] if problem["code"] != _DUPLICATE_KEY]
        if error.details["writeConcernErrors"] or any(problem["code"] != _INVALID for problem in problems):
            raise
        return [documents[problem["index"]] for problem in problems]
    return []


def _databases(store: Store) -> dict[str, Database[Document]]:
    return {"public": store.db, "private": store.private}


def _names(db: Database[Document]) -> list[str]:
    names = db.list_collection_names(filter={"type": "collection"})
    return [name for name in names if name != "locks" and not name.startswith((_STAGE, "system."))]


def _drop_stage(store: Store) -> None:
    for db in _databases(store).values():
        for name in db.list_collection_names():
            if name.startswith(_STAGE):
                db.drop_collection(name)

"""The collections `coverages` and `sitemaps`."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import cast

from pymongo import ReplaceOne, UpdateOne
from pymongo.collection import Collection

from kuhcrawl import urls
from kuhcrawl.model import Document
from kuhcrawl.model.coverages import CoverageRecord, OpenRound, SitemapRecord
from kuhcrawl.policy.coverage import Coverages
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import distinct, distinct_in, find_in, slices, write_all
from kuhcrawl.urls import scopes


def _collection(store: Store) -> Collection[CoverageRecord]:
    return cast("Collection[CoverageRecord]", store.db.coverages)


def get(store: Store, names: Iterable[str]) -> dict[str, CoverageRecord]:
    return {coverage["_id"]: coverage for coverage in find_in(_collection(store), "_id", names)}


def around(store: Store, keys: Iterable[str]) -> Coverages:
    """The coverages that hold any of these keys."""
    sites = {key: scopes.owners(key)[0] for key in keys}
    covered = distinct_in(store.db.coverages, "site", sites.values())
    names = (name for key, site in sites.items() if site in covered for name in scopes.around(key))
    return Coverages(get(store, names), store.config)


def reaching(store: Store, addresses: Iterable[str]) -> dict[str, CoverageRecord]:
    """For those of the URLs that a coverage reaches, that coverage. A stopped one reaches nothing."""
    asked = list(addresses)
    found = around(store, map(urls.key, asked))
    return {url: coverage for url in asked if (coverage := found.reaching(url)) and coverage["next_round"]}


def inside(store: Store, coverage: CoverageRecord) -> set[str]:
    """The names of the narrower coverages inside this one."""
    scope = urls.Scope(coverage["_id"])
    match = {"_id": {"$regex": f"^{re.escape(scope.name)}"}} if scope.kind == "folder" else {"site": scope.site}
    return {name for name in distinct(store.db.coverages, "_id", match) if name != scope.name and scope.holds(name)}


def listed(store: Store, containing: str = "", skip: int = 0, limit: int = 0) -> list[CoverageRecord]:
    """In the order of their names."""
    return list(_collection(store).find(_containing(containing), sort=[("_id", 1)], skip=skip, limit=limit))


def count(store: Store, containing: str = "") -> int:
    return store.db.coverages.count_documents(_containing(containing))


def _containing(text: str) -> Document:
    pattern = {"$regex": re.escape(text.replace("\0", "")), "$options": "i"}
    return {"$or": [{"_id": pattern}, {"collection": pattern}]} if text else {}


def collections(store: Store) -> list[str]:
    return sorted(distinct(store.db.coverages, "collection", {}))


def with_collections(store: Store, sites: Iterable[str]) -> list[tuple[urls.Scope, str]]:
    """Each scope on these sites that is in a collection, with that collection's name."""
    found = find_in(store.db.coverages, "site", sites, ["collection"], {"collection": {"$type": "string"}})
    return [(urls.Scope(coverage["_id"]), coverage["collection"]) for coverage in found]


def due(store: Store, before: datetime | None) -> list[CoverageRecord]:
    """Those whose next round is by then, the longest overdue first; without a time, all that are not stopped."""
    match = {"next_round": {"$lte": before} if before else {"$type": "date"}}
    return list(_collection(store).find(match, sort=[("next_round", 1)]))


def of_batch(store: Store, batch: str) -> list[CoverageRecord]:
    return list(_collection(store).find({"batch": batch, "next_round": {"$type": "date"}}))


def save(store: Store, changes: Mapping[str, CoverageRecord], new: Mapping[str, CoverageRecord] | None = None) -> None:
    """Set fields of the coverages with these names. One that is missing is created if `new` has its other fields."""
    operations = []
    for name, fields in changes.items():
        first = {field: value for field, value in (new or {}).get(name, {}).items() if field not in fields}
        operations.append(UpdateOne({"_id": name}, {"$set": fields, "$setOnInsert": first}, upsert=bool(first)))
    write_all(store.db.coverages, operations)


def delete(store: Store, name: str) -> None:
    store.db.coverages.delete_one({"_id": name})


def open_rounds(store: Store, found: Iterable[CoverageRecord], begun: OpenRound) -> None:
    """Except where another run has opened one since the coverage was read."""
    operations = []
    for coverage in found:
        as_read = {"_id": coverage["_id"], "round.run": coverage["round"]["run"] if "round" in coverage else None}
        operations.append(UpdateOne(as_read, {"$set": {"round": begun}}))
    write_all(store.db.coverages, operations)


def sites_in_round(store: Store, run: str) -> set[str]:
    return distinct(store.db.coverages, "site", {"round.run": run})


def in_round(store: Store, run: str, sites: Iterable[str]) -> list[CoverageRecord]:
    return list(find_in(_collection(store), "site", sites, None, {"round.run": run}))


def save_round(store: Store, name: str, going_on: OpenRound) -> None:
    store.db.coverages.update_one({"_id": name, "round.run": going_on["run"]}, {"$set": {"round": going_on}})


def abandon_round(store: Store, name: str) -> None:
    """What is already in the queues is still fetched, and nothing else."""
    store.db.coverages.update_one({"_id": name}, {"$unset": {"round": ""}})


def close_round(store: Store, name: str, run: str, fields: CoverageRecord) -> None:
    store.db.coverages.update_one({"_id": name, "round.run": run}, {"$set": fields, "$unset": {"round": ""}})


def forget_surveys(store: Store, sites: Iterable[str]) -> None:
    """The coverages on these sites are counted anew when they are listed."""
    for some in slices(sites):
        store.db.coverages.update_many({"site": {"$in": some}}, {"$unset": {"survey": ""}})


def get_sitemaps(store: Store, keys: Iterable[str]) -> dict[str, SitemapRecord]:
    return {record["_id"]: cast(SitemapRecord, record) for record in find_in(store.db.sitemaps, "_id", keys)}


def save_sitemaps(store: Store, records: Iterable[SitemapRecord]) -> None:
    write_all(store.db.sitemaps, [ReplaceOne({"_id": record["_id"]}, record, upsert=True) for record in records])


def forget_sitemaps(store: Store, sites: Iterable[str]) -> None:
    """The next rounds on these sites read their sitemaps in full."""
    for some in slices(sites):
        store.db.sitemaps.delete_many({"site": {"$in": some}})

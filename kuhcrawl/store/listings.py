"""The `listings` that are published (`live`, `dead` or `gone`), and the `deliveries` that bring them.

A delivery goes from `receiving` over `waiting` and `publishing` to `published` and later `superseded`, or else to
`discarded`. Its rows are listings as they should become, or tombstones.

Publishing writes down every change beside the listing that it replaces,
commits with one write, and lets the server apply them all in one command. So a killed process publishes all or
nothing, and the former listings remain for a restore. Callers hold `sources.locked`.
"""

import secrets
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import cast

from pymongo import ReplaceOne, UpdateOne
from pymongo.collection import Collection
from xxhash import xxh3_128_hexdigest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.catalogue import CONTENT, DeliveryRecord, DeliveryState, ListingChange, ListingRecord
from kuhcrawl.policy import deliveries as policy
from kuhcrawl.store import changes, sources
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import write_all

MAX_SUPERSEDED = 10  # For each table. An undo is a delivery too, so this lets editors undo five in a row.
_CHECK_FIELDS = ("state", "check_at", "misses", "dead_since")
_PUBLISHED: Document = {"state": {"$in": ["live", "dead"]}}


def find_deliveries(store: Store, source: str | None, *states: DeliveryState) -> list[DeliveryRecord]:
    """The deliveries of one source, or of all, the oldest first."""
    match: Document = {"state": {"$in": states}} | ({"source": source} if source else {})
    return list(_deliveries(store).find(match).sort(["published_at", "received_at"]))


def latest_delivery(store: Store, source: str, table: str) -> DeliveryRecord | None:
    """The delivery that was last published in a source's table."""
    return _deliveries(store).find_one({"source": source, "table": table, "state": "published"})


def begin_delivery(store: Store, about: DeliveryRecord) -> DeliveryRecord:
    delivery = about | {"_id": secrets.token_hex(4), "state": "receiving", "received_at": now()}
    _deliveries(store).insert_one(delivery)
    return delivery


def update_delivery(store: Store, delivery: DeliveryRecord, fields: DeliveryRecord) -> None:
    delivery |= fields
    store.db.deliveries.update_one({"_id": delivery["_id"]}, {"$set": fields})


def drop_delivery(store: Store, delivery: DeliveryRecord) -> None:
    update_delivery(
        store, delivery, {"state": "receiving"}
    )  # While it is half deleted, it must not look like a delivery.
    for collection in (store.db.delivery_rows, store.db.delivery_changes):
        collection.delete_many({"delivery": delivery["_id"]})
    store.db.deliveries.delete_one({"_id": delivery["_id"]})


def add_rows(store: Store, delivery: DeliveryRecord, rows: Iterable[ListingRecord]) -> None:
    """A row takes the place of an earlier one for the same page."""
    filed = (file_under(delivery, row) for row in rows)
    while batch := list(islice(filed, 2000)):
        writes = []
        for listing in batch:
            row = {"delivery": delivery["_id"], "listing": listing}
            writes.append(ReplaceOne({"_id": f"{delivery['_id']}/{listing['_id']}"}, row, upsert=True))
        store.db.delivery_rows.bulk_write(writes)


def drop_rows(store: Store, delivery: DeliveryRecord, field: str, values: list[str]) -> bool:
    """Delete the rows with one of these keys or sites. Returns whether the delivery has any left."""
    store.db.delivery_rows.delete_many({"delivery": delivery["_id"], f"listing.{field}": {"$in": values}})
    return store.db.delivery_rows.find_one({"delivery": delivery["_id"]}) is not None


def file_under(delivery: DeliveryRecord, row: ListingRecord) -> ListingRecord:
    """The listing that a row becomes in the source and table of a delivery."""
    source, table, key = delivery["source"], delivery["table"], urls.key(row["url"])
    content = cast("ListingRecord", {name: row.get(name) for name in CONTENT})
    return content | {
        "_id": xxh3_128_hexdigest(f"{source}\n{table}\n{key}".encode()),
        "source": source,
        "table": table,
        "origin": delivery["origin"],
        "key": key,
        "site": urls.site(row["url"]),
        "state": "gone" if row.get("state") == "gone" else "live",
    }


def difference(store: Store, delivery: DeliveryRecord) -> list[ListingChange]:
    """What publishing would change."""
    rows = [row["listing"] for row in store.db.delivery_rows.find({"delivery": delivery["_id"]})]
    is_small_addition = not delivery["replaces"] and len(rows) < 1000
    keys = [row["key"] for row in rows] if is_small_addition else None
    before = {old["_id"]: old for old in published(store, delivery["source"], delivery["table"], keys)}
    source = sources.get(store, delivery["source"]) or sources.NEW
    return policy.difference(rows, before, replaces=delivery["replaces"], max_value=source["max_value"])


def waiting_changes(store: Store, source: str | None = None) -> tuple[list[ListingRecord], set[str]]:
    """What approval would do: the listings that it adds or changes, and the `_id`s of those it replaces or removes."""
    sound = (delivery for delivery in find_deliveries(store, source, "waiting") if not delivery["damaged"])
    found = [change for delivery in sound for change in difference(store, delivery)]
    coming = [after for before, after in found if after and not (before and before["state"] == "dead")]
    return coming, {before["_id"] for before, _ in found if before}


def publish(store: Store, delivery: DeliveryRecord, found: list[ListingChange]) -> None:
    store.db.delivery_changes.delete_many({"delivery": delivery["_id"]})
    store.db.delivery_changes.insert_many(_change_record(delivery, *change) for change in found)
    former = latest_delivery(store, delivery["source"], delivery["table"])
    fields = DeliveryRecord(state="publishing", published_at=now(), former_file=None)
    if former:
        fields |= DeliveryRecord(former_file=former["file"], former_version=version(former))
    update_delivery(store, delivery, fields)
    finish_publishing(store, delivery["source"])


def finish_publishing(store: Store, source: str) -> None:
    """Complete what was committed, and clear away what was not, even if its process was killed."""
    for delivery in find_deliveries(store, source, "receiving"):
        drop_delivery(store, delivery)
    for delivery in find_deliveries(store, source, "publishing"):
        stages: list[Document] = [{"$match": {"delivery": delivery["_id"]}}, {"$replaceWith": "$after"}]
        merge = {"into": "listings", "whenMatched": "replace"}
        store.db.delivery_changes.aggregate([*stages, {"$set": changes.token()}, {"$merge": merge}])
        store.db.delivery_rows.delete_many({"delivery": delivery["_id"]})
        if older := latest_delivery(store, source, delivery["table"]):
            update_delivery(store, older, {"state": "superseded"})
        update_delivery(store, delivery, {"state": "published"})
        past = [old for old in find_deliveries(store, source, "superseded") if old["table"] == delivery["table"]]
        for old in past[:-MAX_SUPERSEDED]:
            drop_delivery(store, old)


def version(delivery: DeliveryRecord) -> str:
    """Two deliveries that leave their table in the same state have the same."""
    return delivery.get("version") or delivery["_id"]


def former(store: Store, delivery: DeliveryRecord) -> Iterator[ListingRecord]:
    """The rows that undo a published delivery."""
    return (change["before"] for change in store.db.delivery_changes.find({"delivery": delivery["_id"]}))


def _change_record(delivery: DeliveryRecord, before: ListingRecord | None, after: ListingRecord | None) -> Document:
    """A tombstone stands for the side that has no listing. A changed listing keeps what is known of its URL."""
    tombstone = {**(before or after or {}), "state": "gone"}
    checked = {name: before.get(name) for name in _CHECK_FIELDS} if before else {"check_at": now(), "misses": 0}
    first_seen = (before or {}).get("first_seen") or now()
    wanted = {**after, **checked, "first_seen": first_seen} if after else tombstone
    return {"delivery": delivery["_id"], "before": before or tombstone, "after": wanted}


def _deliveries(store: Store) -> Collection[DeliveryRecord]:
    return cast("Collection[DeliveryRecord]", store.db.deliveries)


def published(
    store: Store, source: str, table: str | None = None, keys: list[str] | None = None
) -> Iterator[ListingRecord]:
    """A source's live and dead listings, or those of one table, or those with these keys."""
    match: Document = {"source": source} | _PUBLISHED
    if table:
        match["table"] = table
    if keys is not None:
        match["key"] = {"$in": keys}
    return _collection(store).find(match)


def with_keys(store: Store, keys: list[str]) -> list[ListingRecord]:
    """What the check of their URLs needs of the published listings that have one of these keys."""
    return list(_collection(store).find({"key": {"$in": keys}} | _PUBLISHED, ["key", "state", "misses"]))


def live_keys(store: Store) -> Iterator[str]:
    return (listing["key"] for listing in store.db.listings.find({"state": "live"}, {"key": 1}))


def dead(store: Store, source: str) -> list[ListingRecord]:
    fields = {"_id": 0, "url": 1, "title": 1, "table": 1, "dead_since": 1}
    return list(_collection(store).find({"source": source, "state": "dead"}, fields))


def counts(store: Store, source: str) -> dict[str, dict[str, int]]:
    """For each table, how many of its listings are live and how many dead."""
    group = {"_id": {"table": "$table", "state": "$state"}, "count": {"$sum": 1}}
    tables: dict[str, dict[str, int]] = {}
    for row in store.db.listings.aggregate([{"$match": {"source": source} | _PUBLISHED}, {"$group": group}]):
        tables.setdefault(row["_id"]["table"], {"live": 0, "dead": 0})[row["_id"]["state"]] = row["count"]
    return dict(sorted(tables.items()))


def touch_source(store: Store, source: str) -> None:
    store.db.listings.update_many({"source": source}, {"$set": changes.token()})


def cap(store: Store, source: str, limit: int) -> None:
    store.db.listings.update_many(
        {"source": source, "value": {"$gt": limit}}, {"$set": {"value": limit, **changes.token()}}
    )


def withdraw(store: Store, source: str, only: Document | None = None) -> None:
    match = {"source": source} | (only or {}) | _PUBLISHED
    store.db.listings.update_many(match, {"$set": {"state": "gone", **changes.token()}})


def due_for_check(store: Store, everything: bool) -> Iterator[str]:
    match = _PUBLISHED | ({} if everything else {"check_at": {"$lte": now()}})
    return (listing["url"] for listing in store.db.listings.find(match, {"url": 1}))


def set_checks(store: Store, checks: Iterable[tuple[ListingRecord, ListingRecord]]) -> None:
    """Set fields of each listing, unless its state has changed since it was read."""
    writes = []
    for listing, fields in checks:
        token = changes.token() if fields["state"] != listing["state"] else {}
        writes.append(UpdateOne({"_id": listing["_id"], "state": listing["state"]}, {"$set": {**fields, **token}}))
    write_all(store.db.listings, writes)


def _collection(store: Store) -> Collection[ListingRecord]:
    return cast("Collection[ListingRecord]", store.db.listings)

"""The `pings` collection: URLs that someone has announced, one document per key however often it is announced.

A ping waits while it has a `token`. Only a fetch that was planned for that token clears it, so an announcement
that arrives during a fetch gets a fetch of its own. Afterwards the document stays a while, to space out repeats.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from secrets import token_hex
from typing import cast

from pymongo import UpdateOne
from pymongo.collection import Collection

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.model.feeds import PingKind, PingRecord
from kuhcrawl.model.moderation import Submission, SubmissionState
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import distinct_in, update_in, write_all

MAX_WAIT = timedelta(days=7)  # A ping that no worker serves is deleted after this time.


def add(store: Store, wanted: Mapping[str, PingKind]) -> None:
    """Let these URLs wait for a fetch. Where one waits already, a `page` or a `guess` does not narrow its kind."""
    writes = []
    for url, kind in wanted.items():
        fields: PingRecord = {"url": url, "site": urls.site(url), "token": token_hex(6), "pinged_at": now()}
        change = {name: {"$literal": value} for name, value in fields.items()} | {
            "kind": {"$cond": [{"$and": ["$token", kind in ("page", "guess")]}, "$kind", kind]},
            "due": {"$max": [now(), "$rest_until"]},
            "tries": 0,
            "forget_at": now() + MAX_WAIT,
        }
        writes.append(UpdateOne({"_id": urls.key(url)}, [{"$set": change}], upsert=True))
    write_all(store.db.pings, writes)


def count(store: Store) -> int:
    return store.db.pings.estimated_document_count()


def count_of_site(store: Store, site: str, limit: int) -> int:
    return store.db.pings.count_documents({"site": site}, limit=limit)


def due(store: Store, limit: int) -> list[PingRecord]:
    return list(_collection(store).find({"due": {"$lte": now()}}, sort=[("due", 1)], limit=limit))


def waiting(store: Store) -> Iterable[PingRecord]:
    """All pings that are not yet served, due or not."""
    return _collection(store).find({"due": {"$exists": True}}, hint="due_1")


def waiting_among(store: Store, keys: Iterable[str]) -> set[str]:
    """Those of the keys for which a ping is not yet served."""
    return distinct_in(store.db.pings, "_id", keys, {"token": {"$exists": True}})


def update(store: Store, changes: Iterable[tuple[PingRecord, PingRecord]]) -> None:
    """Set fields of each ping, unless it has been announced again since it was read."""
    writes = [UpdateOne({"_id": ping["_id"], "token": ping["token"]}, {"$set": change}) for ping, change in changes]
    write_all(store.db.pings, writes)


def close(store: Store, ping: PingRecord, rest: float, rest_until: datetime, forget_at: datetime) -> None:
    """End a ping's wait. If it has been announced again meanwhile, it is due when its rest is over."""
    done = {"$set": {"forget_at": forget_at}, "$unset": {"token": 1, "due": 1}}
    store.db.pings.bulk_write(
        [
            UpdateOne({"_id": ping["_id"]}, {"$set": {"rest": rest, "rest_until": rest_until}}),
            UpdateOne({"_id": ping["_id"], "token": ping["token"]}, done),
            UpdateOne({"_id": ping["_id"], "token": {"$exists": True}}, {"$set": {"due": rest_until}}),
        ]
    )


def delete_link(store: Store, key: str) -> None:
    """Delete the row that a ping's fetch has made in `links`, unless a page links to the URL or was stored for it."""
    if not store.db.pages.find_one({"_id": key}, ["_id"]):
        store.db.links.delete_one({"_id": key, "found_at": {"$exists": False}, "linked_from": {"$exists": False}})


def _collection(store: Store) -> Collection[PingRecord]:
    return cast("Collection[PingRecord]", store.db.pings)


def add_submission(store: Store, url: str, *, anew: bool = True) -> None:
    """With `anew`, a site that is not waiting starts to wait again, whatever became of its earlier suggestions."""
    site = urls.site(url)
    if anew:
        store.db.submissions.delete_one({"_id": site, "state": {"$ne": "waiting"}})
    change = {"$inc": {"count": 1}, "$setOnInsert": {"url": url, "state": "waiting", "at": now()}}
    store.db.submissions.update_one({"_id": site}, change, upsert=True)


def waiting_submissions(store: Store, limit: int) -> list[Submission]:
    return cast(list[Submission], list(store.db.submissions.find({"state": "waiting"}).sort("at").limit(limit)))


def count_submissions(store: Store) -> int:
    return store.db.submissions.count_documents({"state": "waiting"})


def is_dismissed(store: Store, site: str) -> bool:
    return store.db.submissions.find_one({"_id": site, "state": "dismissed"}) is not None


def move_submissions(store: Store, sites: Sequence[str], state: SubmissionState, new_state: SubmissionState) -> int:
    """Give those of the sites that are in `state` another one, and count them."""
    return update_in(store.db.submissions, "_id", sites, {"$set": {"state": new_state}}, {"state": state})

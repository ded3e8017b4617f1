"""Which track a site is on. It is `realtime` while one of its feeds is `fresh`, and for a while after a ping."""

from collections.abc import Iterable
from datetime import timedelta

from pymongo import UpdateOne

from kuhcrawl.model import Document
from kuhcrawl.store import sites
from kuhcrawl.store.connection import Store
from kuhcrawl.visit import now

PING_LASTS = timedelta(days=7)
_NEW = {name: value for name, value in sites.NEW.items() if name != "track"}


def promote(store: Store, names: Iterable[str], *, pinged: bool = False) -> None:
    change: Document = {"track": "realtime"} | ({"pinged_until": now() + PING_LASTS} if pinged else {})
    if writes := [UpdateOne({"_id": name}, {"$set": change, "$setOnInsert": _NEW}, upsert=True) for name in set(names)]:
        store.db.sites.bulk_write(writes, ordered=False)


def settle(store: Store, names: Iterable[str]) -> None:
    """Put these sites on the track that their feeds have earned."""
    if names := set(names):
        fresh = store.db.feeds.distinct("site", {"site": {"$in": list(names)}, "fresh": True})
        promote(store, fresh)
        quiet = {"_id": {"$in": list(names.difference(fresh))}, "pinged_until": {"$not": {"$gt": now()}}}
        store.db.sites.update_many(quiet, {"$set": {"track": "slow"}, "$unset": {"pinged_until": 1}})


def expire_pings(store: Store) -> None:
    expired = {"pinged_until": {"$lte": now()}}
    names = [site["_id"] for site in store.db.sites.find(expired, {"_id": 1}, limit=1000)]
    settle(store, names)
    store.db.sites.update_many(expired | {"_id": {"$in": names}}, {"$unset": {"pinged_until": 1}})

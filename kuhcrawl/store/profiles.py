"""`sites.profiles`: where else a site's publisher is, as `{url, key, feed, links_back}`."""

from collections.abc import Mapping, Sequence

from pymongo import UpdateOne

from kuhcrawl.model import Document
from kuhcrawl.store import sites
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import write_all

MAX_PROFILES = 50


def add(store: Store, found: Mapping[str, Sequence[Document]]) -> None:
    """Add profiles by site. Where a profile's page was read before, what it said is filled in."""
    keys = [profile["key"] for profiles in found.values() for profile in profiles]
    read = {page["_id"]: page for page in store.db.profile_pages.find({"_id": {"$in": keys}})} if keys else {}
    operations = []
    for site, profiles in found.items():
        operations.append(UpdateOne({"_id": site}, {"$setOnInsert": sites.NEW}, upsert=True))
        for profile in profiles:
            page = read.get(profile["key"], {})
            entry = profile | {"feed": page.get("feed") or profile["feed"], "links_back": site in page.get("names", ())}
            room = {"profiles.key": {"$ne": profile["key"]}, f"profiles.{MAX_PROFILES - 1}": {"$exists": False}}
            operations.append(UpdateOne({"_id": site, **room}, {"$push": {"profiles": entry}}))
    if operations:
        store.db.sites.bulk_write(operations)


def claimed(store: Store, keys: Sequence[str]) -> set[str]:
    """Those of `keys` that some site names as its profile."""
    return set(store.db.sites.distinct("profiles.key", {"profiles.key": {"$in": keys}})) & set(keys) if keys else set()


def confirm(store: Store, key: str, names: list[str], feed: str | None) -> None:
    """A profile's page was read: it links to the sites `names`, and has this feed."""
    store.db.profile_pages.replace_one({"_id": key}, {"names": names, "feed": feed}, upsert=True)
    operations = [
        UpdateOne(
            {"_id": site, "profiles.key": key},
            {"$set": {"profiles.$.links_back": site in names} | ({"profiles.$.feed": feed} if feed else {})},
        )
        for site in store.db.sites.distinct("_id", {"profiles.key": key})
    ]
    write_all(store.db.sites, operations)

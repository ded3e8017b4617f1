"""The `sites` collection: what operators have decided about each publisher, and what the crawl knows of it."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from pymongo import UpdateOne

from kuhcrawl import urls
from kuhcrawl.model import Document
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import write_all
from kuhcrawl.visit import now

# The `$setOnInsert` of every write that may create a site.
NEW: Document = {"track": "slow", "profiles": []}
RULES = ("blocked", "approved", "threshold", "delay", "include", "exclude", "preference")


def get(store: Store, names: Iterable[str]) -> dict[str, Document]:
    return {site["_id"]: site for site in store.db.sites.find({"_id": {"$in": list(set(names))}})}


def blocked(store: Store, names: Iterable[str]) -> set[str]:
    """Those of `names` that are blocked, themselves or with their whole platform."""
    parents = {name: urls.sites.platform(name) for name in names}
    asked = [*parents, *filter(None, parents.values())]
    found = {site["_id"] for site in store.db.sites.find({"_id": {"$in": asked}, "blocked": True}, {"_id": 1})}
    return {name for name, parent in parents.items() if name in found or parent in found}


def get_rules(store: Store, names: Iterable[str]) -> dict[str, Document]:
    return {site.pop("_id"): site for site in store.db.sites.find({"_id": {"$in": list(names)}}, RULES)}


def set_rules(store: Store, names: str | Iterable[str], rules: Document) -> None:
    """Change rules of one site or of many; None removes a rule. Workers notice `changed_at` within seconds."""
    change = {
        "$set": {name: value for name, value in rules.items() if value is not None} | {"changed_at": now()},
        "$unset": {name: "" for name, value in rules.items() if value is None},
        "$setOnInsert": NEW,
    }
    names = [names] if isinstance(names, str) else names
    write_all(store.db.sites, [UpdateOne({"_id": name}, change, upsert=True) for name in names])


def add_counts(store: Store, field: str, counts: Mapping[str, int]) -> None:
    changes = [({"_id": name}, {"$inc": {field: n}, "$setOnInsert": NEW}) for name, n in counts.items()]
    write_all(store.db.sites, [UpdateOne(match, change, upsert=True) for match, change in changes])


def changed_since(store: Store, moment: datetime) -> Iterator[Document]:
    return store.db.sites.find({"changed_at": {"$gte": moment}}, {"aliases": 1})


def alias_targets(store: Store, hosts: set[str]) -> dict[str, str]:
    found = store.db.sites.find({"aliases.host": {"$in": list(hosts)}}, {"aliases": 1})
    return {alias["host"]: alias["of"] for site in found for alias in site["aliases"]}


def add_alias(store: Store, alias: str, target: str) -> None:
    """From now on crawl the host `alias` as `target`. Both are written as in a key: no `www.`, and any port."""
    change = {"$addToSet": {"aliases": {"host": alias, "of": target}}, "$set": {"changed_at": now()}}
    store.db.sites.update_one(
        {"_id": urls.parse_site(f"http://{target}/")}, change | {"$setOnInsert": NEW}, upsert=True
    )

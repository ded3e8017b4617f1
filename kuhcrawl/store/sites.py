"""The `sites` collection: what operators have decided about each publisher, and what the crawl knows of it."""

from collections.abc import Iterable

from kuhcrawl import urls
from kuhcrawl.model import Document
from kuhcrawl.store.connection import Store
from kuhcrawl.visit import now

# The `$setOnInsert` of every write that may create a site.
NEW: Document = {"track": "slow", "profiles": []}


def get(store: Store, names: Iterable[str]) -> dict[str, Document]:
    return {site["_id"]: site for site in store.db.sites.find({"_id": {"$in": list(set(names))}})}


def blocked(store: Store, names: Iterable[str]) -> set[str]:
    """Those of `names` that are blocked, themselves or with their whole platform."""
    parents = {name: urls.sites.platform(name) for name in names}
    asked = [*parents, *filter(None, parents.values())]
    found = {site["_id"] for site in store.db.sites.find({"_id": {"$in": asked}, "blocked": True}, {"_id": 1})}
    return {name for name, parent in parents.items() if name in found or parent in found}


def set_rules(store: Store, name: str, rules: Document) -> None:
    """Change rules of a site. Workers notice `changed_at` within seconds."""
    store.db.sites.update_one({"_id": name}, {"$set": {**rules, "changed_at": now()}, "$setOnInsert": NEW}, upsert=True)


def add_alias(store: Store, alias: str, target: str) -> None:
    """From now on crawl the host `alias` as `target`. Both are written as in a key: no `www.`, and any port."""
    change = {"$addToSet": {"aliases": {"host": alias, "of": target}}, "$set": {"changed_at": now()}}
    store.db.sites.update_one(
        {"_id": urls.parse_site(f"http://{target}/")}, change | {"$setOnInsert": NEW}, upsert=True
    )

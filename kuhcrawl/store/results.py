"""Editors' decisions about results: `results` has those on a page, a path or a site, and `pins` those on a query."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

from kuhcrawl import urls
from kuhcrawl.model import Document
from kuhcrawl.model.moderation import Pin, ResultRule
from kuhcrawl.model.pages import SHOWN
from kuhcrawl.store import changes, sites
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import slices
from kuhcrawl.urls import scopes


def pins(store: Store) -> list[Pin]:
    """In the order in which they were pinned."""
    return cast(list[Pin], list(store.db.pins.find({}, {"_id": 0}, sort=[("pinned_at", 1)])))


def pins_of_key(store: Store, *keys: str) -> list[Pin]:
    return cast(list[Pin], list(store.db.pins.find({"key": {"$in": keys}}, {"_id": 0})))


def replace_pins(store: Store, key: str, pins: list[Pin]) -> None:
    """Make these the only pins of a result."""
    for pin in pins:
        store.db.pins.replace_one({"key": key, "query": pin["query"]}, pin, upsert=True)
    store.db.pins.delete_many({"key": key, "query": {"$nin": [pin["query"] for pin in pins]}})
    changes.renew_revision(store, "pins")


def pins_revision(store: Store) -> str | None:
    return changes.revision(store, "pins")


def get(store: Store, rule_id: str) -> ResultRule | None:
    return cast(ResultRule | None, store.db.results.find_one({"_id": rule_id}))


def put(store: Store, rule: ResultRule) -> None:
    store.db.results.replace_one({"_id": rule["_id"]}, rule, upsert=True)


def delete(store: Store, rule_id: str) -> None:
    store.db.results.delete_one({"_id": rule_id})


def recent(store: Store, limit: int = 0, skip: int = 0) -> list[ResultRule]:
    """The rules that were changed last. Without a limit, all of them."""
    return cast(list[ResultRule], list(store.db.results.find(sort=[("changed_at", -1)], skip=skip, limit=limit)))


def concerning(store: Store, keys: Sequence[str]) -> list[ResultRule]:
    """The rules that may cover these keys: those of their pages, their sites and platforms, and any path there."""
    ids = {spelling for key in keys for spelling in (key, urls.without_anchor(key))}
    names = {name for key in keys for name in scopes.owners(key)}
    wider = {"site": {"$in": list(names)}, "reach": {"$in": ["path", "site"]}}
    return cast(list[ResultRule], list(store.db.results.find({"$or": [{"_id": {"$in": list(ids)}}, wider]})))


def with_picture(store: Store, keys: list[str]) -> list[ResultRule]:
    """The rules that give one of these keys a picture, or take it away."""
    return cast(
        list[ResultRule], list(store.db.results.find({"_id": {"$in": keys}, "edits.picture": {"$exists": True}}))
    )


def touch(store: Store, rule: ResultRule) -> None:
    """Have all that a rule covers indexed again."""
    for name, match in _matches(store, rule):
        store.db[name].update_many(match, {"$set": changes.token()})


def covered_keys(store: Store, rule: ResultRule) -> list[str]:
    """Those of the keys that a rule covers which have anything live."""
    keys: set[str] = set()
    for name, match in _matches(store, rule):
        field, shown = changes.KEY_FIELD[name], SHOWN if name == "pages" else ("live",)
        keys.update(fact[field] for fact in store.db[name].find(match | {"state": {"$in": shown}}, [field]))
    return sorted(keys)


def _matches(store: Store, rule: ResultRule) -> Iterator[tuple[str, Document]]:
    for name, field in changes.KEY_FIELD.items():
        yield from ((name, match) for match in _covered(store, rule, field))
    yield "entries", {"site": rule["site"], "former_keys": rule["_id"]}  # An entry keeps its rules when it moves.


def _covered(store: Store, rule: ResultRule, key_field: str) -> list[Document]:
    if rule["reach"] == "site":
        return [{"site": {"$in": some}} for some in slices(sites.members(store, rule["_id"]))]
    start = rule["_id"].removesuffix("*") if rule["reach"] == "path" else rule["_id"] + "#"
    whole = start.removesuffix("/") if rule["reach"] == "path" else rule["_id"]
    return [{key_field: {"$in": [whole, re.compile("^" + re.escape(start))]}}]

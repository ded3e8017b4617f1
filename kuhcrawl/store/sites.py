"""The `sites` collection: what operators have decided about each publisher, its counts, its track and its profiles."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import cast

from pymongo import UpdateOne

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.sites import ProfilePage, ProfileRecord, SiteRecord, SiteRules
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import distinct_in, find_in, slices, update_in, write_all
from kuhcrawl.urls import scopes

# The `$setOnInsert` of every write that may create a site.
NEW: Document = {"track": "slow", "profiles": []}
RULES = ("blocked", "approved", "threshold", "delay", "include", "exclude", "preference", "render", "public")
MAX_PROFILES = 50


def get(store: Store, names: Iterable[str], fields: Sequence[str] | None = None) -> dict[str, SiteRecord]:
    found = find_in(store.db.sites, "_id", names, fields)
    return {site["_id"]: cast(SiteRecord, site) for site in found}


def rules(store: Store, keys: Iterable[str]) -> scopes.Rules:
    """All rules that may hold for these keys or scopes, and for any other key of their sites."""
    found = rules_by_site(store, {name for key in keys for name in scopes.owners(key)})
    return scopes.Rules({name: own for by_scope in found.values() for name, own in by_scope.items()})


def rules_by_site(store: Store, names: Iterable[str]) -> dict[str, dict[str, SiteRules]]:
    """For each of these sites, the rules of the site and of the scopes inside it, by the scope's name."""
    found: dict[str, dict[str, SiteRules]] = {name: {} for name in names}
    for some in slices(found):
        match = {"$or": [{"_id": {"$in": some}}, {"within": {"$in": some}}]}
        for record in store.db.sites.find(match, [*RULES, "within"]):
            name = record.pop("_id")
            site = record.pop("within", name)
            if record and site in found:
                found[site][name] = cast(SiteRules, record)
    return found


def blocked(store: Store, keys: Iterable[str]) -> set[str]:
    """Those of these keys or scopes that are blocked."""
    asked = set(keys)
    found = rules(store, asked)
    return {key for key in asked if found.at(key).get("blocked")}


def is_any_approved(store: Store) -> bool:
    """Whether there is an approved scope, or a partner's link."""
    return bool(store.db.listings.find_one({"state": "live"}, ["_id"]) or store.db.sites.find_one({"approved": True}))


def get_rules(store: Store, names: Iterable[str]) -> dict[str, SiteRules]:
    """The rules that these scopes have themselves."""
    return {site.pop("_id"): cast(SiteRules, site) for site in find_in(store.db.sites, "_id", names, RULES)}


def set_rules(store: Store, names: str | Iterable[str], rules: Document) -> None:
    """Change rules of one scope or of many; None removes a rule. Workers notice `changed_at` within seconds."""
    change = {
        "$set": {name: value for name, value in rules.items() if value is not None} | {"changed_at": now()},
        "$unset": {name: "" for name, value in rules.items() if value is None},
    }
    operations = []
    for name in [names] if isinstance(names, str) else names:
        site = urls.Scope(name).site
        first = NEW if name == site else {"within": site}
        operations.append(UpdateOne({"_id": name}, change | {"$setOnInsert": first}, upsert=True))
    write_all(store.db.sites, operations)


def add_counts(store: Store, field: str, counts: Mapping[str, int]) -> None:
    changes = [({"_id": name}, {"$inc": {field: n}, "$setOnInsert": NEW}) for name, n in counts.items()]
    write_all(store.db.sites, [UpdateOne(match, change, upsert=True) for match, change in changes])


def recount_pages(store: Store, names: Iterable[str]) -> None:
    for name in names:
        _set_count(store, name, "pages", store.db.pages.count_documents({"site": name}))


def recount_linking_sites(store: Store, names: Iterable[str]) -> None:
    for name in names:
        pairs = {"_id": {"$gt": f"{name} ", "$lt": f"{name}!"}}  # An id is "LINKED LINKING", and "!" follows the space.
        _set_count(store, name, "linked_by", store.db.site_links.count_documents(pairs))


def _set_count(store: Store, name: str, field: str, count: int) -> None:
    store.db.sites.update_one({"_id": name}, {"$set": {field: count}, "$setOnInsert": NEW}, upsert=True)


def changed_since(store: Store, moment: datetime) -> Iterator[Document]:
    return store.db.sites.find({"changed_at": {"$gte": moment}}, ["aliases", "changed_at", "within"])


def alias_targets(store: Store, hosts: set[str]) -> dict[str, str]:
    found = find_in(store.db.sites, "aliases.host", hosts, ["aliases"])
    return {alias["host"]: alias["of"] for site in found for alias in site["aliases"]}


def add_alias(store: Store, alias: str, target: str, *, is_taken_for_copy: bool = False) -> None:
    """From now on crawl the host `alias` as `target`. Both are written as in a key: no `www.`, and any port."""
    added = {"aliases": {"host": alias, "of": target}} | ({"mirrors": alias} if is_taken_for_copy else {})
    change = {"$addToSet": added, "$set": {"changed_at": now()}}
    store.db.sites.update_one(
        {"_id": urls.parse_site(f"http://{target}/")}, change | {"$setOnInsert": NEW}, upsert=True
    )


def remove_alias(store: Store, alias: str) -> None:
    change = {"$pull": {"aliases": {"host": alias}, "mirrors": alias}, "$set": {"changed_at": now()}}
    store.db.sites.update_many({"aliases.host": alias}, change)


def release_mirrors(store: Store, names: Iterable[str]) -> None:
    """Crawl the other sites that were taken for copies of these as themselves again. One may be the original."""
    for site in list(find_in(store.db.sites, "_id", names, ["mirrors"], {"mirrors.0": {"$exists": True}})):
        for alias in site["mirrors"]:
            remove_alias(store, alias)


def members(store: Store, name: str) -> list[str]:
    """A site itself and, if it is a platform, the sites on it."""
    if urls.Scope(name).kind != "platform":
        return [name]
    on_it = {"$regex": rf"\.{re.escape(name)}$|^{re.escape(name)}/"}
    found = store.db.sites.find({"_id": on_it, "within": {"$exists": False}}, ["_id"])
    return [name, *(site["_id"] for site in found)]


def with_content(store: Store, names: Sequence[str]) -> set[str]:
    """Those of `names` from which anything is stored."""
    places = (("pages", "site"), ("entries", "site"), ("listings", "site"))
    return {site for name, field in places for site in distinct_in(store.db[name], field, names)}


def count_content(store: Store, name: str) -> Document:
    counts: Document = {}
    for collection in ("pages", "links", "feeds", "entries", "listings"):
        steps: list[Document] = [{"$match": {"site": name}}, {"$sortByCount": "$state"}]
        counts[collection] = {row["_id"]: row["count"] for row in store.db[collection].aggregate(steps)}
    return counts


def set_realtime(store: Store, names: Iterable[str], pinged_until: datetime | None = None) -> None:
    fields = {"track": "realtime", "pinged_until": pinged_until} if pinged_until else {"track": "realtime"}
    first = {name: value for name, value in NEW.items() if name != "track"}
    change = {"$set": fields, "$setOnInsert": first}
    write_all(store.db.sites, [UpdateOne({"_id": name}, change, upsert=True) for name in set(names)])


def set_slow(store: Store, names: Iterable[str]) -> None:
    """A site whose last ping still counts stays as it is."""
    change = {"$set": {"track": "slow"}, "$unset": {"pinged_until": ""}}
    update_in(store.db.sites, "_id", names, change, {"pinged_until": {"$not": {"$gt": now()}}})


def with_fresh_feed(store: Store, names: Iterable[str]) -> set[str]:
    return distinct_in(store.db.feeds, "site", names, {"fresh": True})


def with_expired_ping(store: Store, limit: int) -> list[str]:
    return [site["_id"] for site in store.db.sites.find({"pinged_until": {"$lte": now()}}, ["_id"], limit=limit)]


def forget_expired_pings(store: Store, names: list[str]) -> None:
    match = {"_id": {"$in": names}, "pinged_until": {"$lte": now()}}
    store.db.sites.update_many(match, {"$unset": {"pinged_until": 1}})


def delete_empty(store: Store, names: list[str]) -> None:
    """Delete those of these sites that are slow, have no feed, and of which nothing else is known."""
    with_feeds = store.db.feeds.distinct("site", {"site": {"$in": names}})
    fields = {"$map": {"input": {"$objectToArray": "$$ROOT"}, "in": "$$this.k"}}
    is_empty = {**NEW, "$expr": {"$setIsSubset": [fields, ["_id", *NEW]]}}
    store.db.sites.delete_many({"_id": {"$in": names, "$nin": with_feeds}, **is_empty})


def add_profiles(store: Store, found: Mapping[str, Sequence[ProfileRecord]]) -> None:
    """Add profiles by site, unless the site has them already or has no room for more."""
    operations = []
    for site, profiles in found.items():
        operations.append(UpdateOne({"_id": site}, {"$setOnInsert": NEW}, upsert=True))
        for profile in profiles:
            room = {"profiles.key": {"$ne": profile["key"]}, f"profiles.{MAX_PROFILES - 1}": {"$exists": False}}
            operations.append(UpdateOne({"_id": site, **room}, {"$push": {"profiles": profile}}))
    if operations:
        store.db.sites.bulk_write(operations)


def profile_pages(store: Store, keys: list[str]) -> dict[str, ProfilePage]:
    """What the pages of these profiles said, for those that were read."""
    found = find_in(store.db.profile_pages, "_id", keys)
    return {page["_id"]: ProfilePage(names=page["names"], feed=page["feed"]) for page in found}


def claimed_profiles(store: Store, keys: Sequence[str]) -> set[str]:
    """Those of `keys` that some site names as its profile."""
    found = find_in(store.db.sites, "profiles.key", keys, ["profiles.key"])
    return {profile["key"] for site in found for profile in site["profiles"]}.intersection(keys)


def confirm_profile(store: Store, key: str, names: list[str], feed: str | None) -> None:
    """A profile's page was read: it links to the sites `names`, and has this feed."""
    store.db.profile_pages.replace_one({"_id": key}, {"names": names, "feed": feed}, upsert=True)
    operations = []
    for site in store.db.sites.find({"profiles.key": key}, ["_id"]):
        fields: Document = {"profiles.$.links_back": site["_id"] in names}
        if feed:
            fields["profiles.$.feed"] = feed
        operations.append(UpdateOne({"_id": site["_id"], "profiles.key": key}, {"$set": fields}))
    write_all(store.db.sites, operations)

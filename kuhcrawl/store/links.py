"""The collections `links` (every known URL), `site_links` (which site links to which) and `yields`.

A site's priority is the score of its best unvisited link as last seen; it is stored as `sites.promise`. Discovery
picks sites by it, so that a site with a million links is one candidate, not a million.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from pymongo import UpdateOne

from kuhcrawl.model import Document
from kuhcrawl.model.links import LinkRecord, LinkText, YieldRecord
from kuhcrawl.model.sites import SiteRecord
from kuhcrawl.policy.score import SEED_SCORE
from kuhcrawl.store import changes, sites
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import distinct_in, find_in, insert_missing, update_in, write_all

_MERGE_SORT_LIMIT = 200  # MongoDB reads an index in sorted order for up to so many values of `$in`.
MAX_OWN_TEXTS, MAX_FOREIGN_TEXTS = 6, 32  # Each other site has one text.


def get(store: Store, key: str) -> LinkRecord | None:
    return cast(LinkRecord | None, store.db.links.find_one({"_id": key}))


def find(store: Store, keys: Iterable[str], fields: Sequence[str]) -> dict[str, LinkRecord]:
    found = find_in(store.db.links, "_id", keys, fields)
    return {link["_id"]: cast(LinkRecord, link) for link in found}


def insert(store: Store, records: Iterable[LinkRecord]) -> None:
    """Insert those that another worker has not inserted meanwhile."""
    insert_missing(store.db.links, cast(list[Document], list(records)))


def add_votes(store: Store, votes: Iterable[tuple[str, str, float]]) -> None:
    """Each vote is the key of a stored link, a further site that links to it, and its new score."""
    operations = [
        UpdateOne({"_id": key}, {"$addToSet": {"linked_from": site}, "$max": {"score": points}})
        for key, site, points in votes
    ]
    write_all(store.db.links, operations)


def put_first(store: Store, keys: Iterable[str]) -> None:
    """Put those of the links that were never fetched before all others."""
    first = {"$set": {"score": SEED_SCORE, "state": "new"}}
    write_all(store.db.links, [UpdateOne({"_id": key, "state": {"$ne": "fetched"}}, first) for key in keys])


def set_outcomes(store: Store, outcomes: Iterable[tuple[LinkRecord, Document]]) -> None:
    """Each pair is the record to insert if the link is unknown, and the fields to set. An empty value unsets one."""
    operations = []
    for first, fields in outcomes:
        change = {
            "$set": {name: value for name, value in fields.items() if value},
            "$unset": {name: "" for name, value in fields.items() if not value},
            "$setOnInsert": first,
        }
        operations.append(UpdateOne({"_id": first["_id"]}, change, upsert=True))
    write_all(store.db.links, operations)


def unvisited(store: Store, site: str) -> Iterator[LinkRecord]:
    """A site's unvisited links, the best first."""
    found = store.db.links.find({"site": site, "state": "new"}, ["url", "score", "chain"])
    return cast(Iterator[LinkRecord], found.sort("score", -1).batch_size(24))


def count_fetched(store: Store, site: str, at_most: int) -> int:
    return store.db.links.count_documents({"site": site, "state": "fetched", "free": None}, limit=at_most or 1)


def add_site_links(store: Store, pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Store pairs of a linked and a linking site. Returns the linked site of each pair that was new."""
    records = {f"{to} {source}": {"_id": f"{to} {source}", "to": to, "from": source} for to, source in pairs}
    for known in distinct_in(store.db.site_links, "_id", records):
        del records[known]
    return [record["to"] for record in insert_missing(store.db.site_links, list(records.values()))]


def best_sites(store: Store, threshold: int, run: str, without: set[str], limit: int) -> list[SiteRecord]:
    """The sites with the highest priority among those that are below the threshold."""
    spent = {"$in": list(range(threshold))} if threshold <= _MERGE_SORT_LIMIT else {"$lt": threshold}
    match = {"spent": spent, "promise": {"$exists": True}, "passed_by": {"$ne": run}, "_id": {"$nin": list(without)}}
    found = store.db.sites.find(match, ["promise", "linked_by", "preference"], sort=[("promise", -1)], limit=limit)
    return cast(list[SiteRecord], list(found))


def raise_priorities(store: Store, priorities: Mapping[str, float]) -> None:
    operations = []
    for site, priority in priorities.items():
        change = {"$max": {"promise": priority, "spent": 0}, "$unset": {"passed_by": ""}, "$setOnInsert": sites.NEW}
        operations.append(UpdateOne({"_id": site}, change, upsert=True))
    write_all(store.db.sites, operations)


def revise_priorities(store: Store, revised: Sequence[tuple[SiteRecord, SiteRecord]]) -> None:
    """Each pair is a site as it was read, and its new fields. One whose priority has risen meanwhile is left alone."""
    operations = []
    for site, fields in revised:
        change: Document = {"$set": fields}
        if "promise" not in fields:
            change["$unset"] = {"promise": ""}
        operations.append(UpdateOne({"_id": site["_id"], "promise": site["promise"]}, change))
    write_all(store.db.sites, operations)


def reconsider(store: Store, site: str) -> None:
    """Have discovery look at a site again, because its rules have changed."""
    store.db.sites.update_one({"_id": site}, {"$set": {"promise": SEED_SCORE, "spent": 0}, "$unset": {"passed_by": ""}})


def get_yields(store: Store, shapes: set[str]) -> dict[str, YieldRecord]:
    found = find_in(store.db.yields, "_id", shapes)
    return {record["_id"]: cast(YieldRecord, record) for record in found}


def take_uncounted(store: Store, keys: Iterable[str]) -> set[str]:
    """Those of the links whose visit is not yet counted in `yields`. From now on they count as counted."""
    match = {"_id": {"$in": list(keys)}, "in_yields": None}
    found = {link["_id"] for link in store.db.links.find(match, ["_id"])}
    if found:
        store.db.links.update_many(match, {"$set": {"in_yields": True}})
    return found


def add_yields(store: Store, yields: dict[str, Counter[str]]) -> None:
    operations = [UpdateOne({"_id": shape}, {"$inc": dict(counts)}, upsert=True) for shape, counts in yields.items()]
    write_all(store.db.yields, operations)


@dataclass(slots=True)
class News:
    """What a batch of pages says of one stored link."""

    texts: list[LinkText] = field(default_factory=list)
    foreign_texts: list[LinkText] = field(default_factory=list)
    inlinks: int = 0


def add_texts(store: Store, news: Mapping[str, News]) -> None:
    """Store what the links with these keys lack, and have the pages that it concerns indexed again.

    The links are read first, because an update by `_id` alone costs MongoDB a third of one with a further condition.
    Two workers may therefore both add one text, which does no harm.
    """
    stored = find_in(store.db.links, "_id", news, ["texts", "foreign_texts.site", "inlinks"])
    updates = {link["_id"]: update for link in stored if (update := _text_update(link, news[link["_id"]]))}
    write_all(store.db.links, [UpdateOne({"_id": key}, update) for key, update in updates.items()])
    update_in(store.db.pages, "_id", updates, {"$set": changes.token()}, {"state": "live"})


def _text_update(link: Document, news: News) -> Document:
    """It is empty if the link has all of the news, or no room for it."""
    own, foreign = link.get("texts", ()), link.get("foreign_texts", ())
    sites = {text["site"] for text in foreign}
    pushed: Document = {}
    by_text = {text["text"]: text for text in news.texts if text["text"] not in own}
    if len(own) < MAX_OWN_TEXTS and by_text:
        pushed["texts"] = {"$each": list(by_text), "$slice": MAX_OWN_TEXTS}
        pushed["later_texts"] = {"$each": list(by_text.values()), "$slice": MAX_OWN_TEXTS}
    by_site = {text["site"]: text for text in news.foreign_texts if text["site"] not in sites}
    if len(foreign) < MAX_FOREIGN_TEXTS and by_site:
        pushed["foreign_texts"] = {"$each": list(by_site.values()), "$slice": MAX_FOREIGN_TEXTS}
    update: Document = {"$push": pushed} if pushed else {}
    if news.inlinks > link.get("inlinks", 0):
        update["$max"] = {"inlinks": news.inlinks}
    return update


def own_texts(store: Store, keys: Iterable[str]) -> dict[str, list[str]]:
    """What the pages of its own site call each of these keys, the earliest text first."""
    found = find_in(store.db.links, "_id", keys, ["texts"], {"texts": {"$exists": True}})
    return {link["_id"]: link["texts"] for link in found}

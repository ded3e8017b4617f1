"""The `links` collection: every known URL, with its score and its state (`new`, `fetched` or `refused`).

A site's `promise` is the score of its best unvisited link as last seen. Discovery picks sites by it, so that a
site with a million links is one candidate, not a million.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from pymongo import UpdateOne

from kuhcrawl import urls
from kuhcrawl.model import Document
from kuhcrawl.policy import score
from kuhcrawl.store import sites
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import insert_missing, write_all
from kuhcrawl.visit import Link, Visit, now

MAX_LINKING_SITES = 32  # Kept per link. A site's own count has no cap.
SEED_SCORE = 100.0
_LASTING_REFUSALS = ("robots", "private_address", "not_a_profile", "own_site", "set_aside")
_MERGE_SORT_LIMIT = 200  # So many values of `$in` MongoDB reads from an index in sorted order.


def get(store: Store, key: str) -> Document | None:
    return store.db.links.find_one({"_id": key})


def add(store: Store, links: Sequence[Link]) -> None:
    """Store links, and set `is_new` on those that were unknown."""
    if not links:
        return
    fields = {"linked_from": 1, "state": 1, "url": 1}
    known = {link["_id"]: link for link in store.db.links.find({"_id": {"$in": [link.key for link in links]}}, fields)}
    fresh: dict[str, Document] = {}
    votes, best, moment = [], dict[str, float](), now()
    for link in links:
        document = known.get(link.key) or fresh.get(link.key)
        if document is None:
            document = fresh[link.key] = _document(link) | {"found_at": moment}
            link.is_new = True
        voters = document.get("linked_from", [])
        counts = link.vote and link.vote not in voters and len(voters) < MAX_LINKING_SITES
        if counts:
            voters = document["linked_from"] = [*voters, link.vote]
        if counts or link.is_new:
            points = document["score"] = score.link_score(document["url"], len(voters), store.config)
            if link.key in known:
                change = {"$addToSet": {"linked_from": link.vote}, "$max": {"score": points}}
                votes.append(UpdateOne({"_id": link.key}, change))
            if document["state"] == "new":
                best[link.site] = max(points, best.get(link.site, points))
    _count_votes(store, {(link.site, link.vote) for link in links if link.vote and not link.refusal})
    _raise_promises(store, best)  # First: were the links stored before a crash, nothing would raise it afterwards.
    insert_missing(store.db.links, list(fresh.values()))
    write_all(store.db.links, votes)


def add_seeds(store: Store, links: Sequence[Link]) -> None:
    """Put them before all other unvisited links."""
    add(store, links)
    unvisited = {"_id": {"$in": [link.key for link in links]}, "state": {"$ne": "fetched"}}
    store.db.links.update_many(unvisited, {"$set": {"score": SEED_SCORE, "state": "new"}})
    _raise_promises(store, {link.site: SEED_SCORE for link in links})


def record(store: Store, visits: Sequence[Visit]) -> None:
    """Note what became of each URL. One that could not be asked for this time stays as it was."""
    operations = []
    for visit in visits:
        outcome: Document = {"status": visit.status, "reason": visit.error, "visited_at": visit.fetched_at}
        first = {"url": visit.url, "site": urls.site(visit.url), "score": score.link_score(visit.url, 0, store.config)}
        if visit.asked:
            free = bool(visit.task.origin) and urls.key(visit.task.origin) != visit.key
            outcome |= {"state": "fetched", "redirect": visit.redirect, "free": free}
        elif visit.error in _LASTING_REFUSALS:
            outcome["state"] = "refused"
        else:
            first["state"] = "new"
        change = {
            "$set": {name: value for name, value in outcome.items() if value},
            "$unset": {name: "" for name, value in outcome.items() if not value},
            "$setOnInsert": first,
        }
        operations.append(UpdateOne({"_id": visit.key}, change, upsert=True))
    write_all(store.db.links, operations)


def promising_sites(store: Store, threshold: int, run: str, without: set[str], limit: int) -> list[Document]:
    spent = {"$in": list(range(threshold))} if threshold <= _MERGE_SORT_LIMIT else {"$lt": threshold}
    match = {"spent": spent, "promise": {"$exists": True}, "passed_by": {"$ne": run}, "_id": {"$nin": list(without)}}
    fields = ["promise", "linked_by", "preference"]
    return list(store.db.sites.find(match, fields).sort("promise", -1).limit(limit))


def unvisited(store: Store, site: str) -> Iterator[Document]:
    """Best first."""
    found = store.db.links.find({"site": site, "state": "new"}, ["url", "score", "chain"])
    return found.sort("score", -1).batch_size(24)


def count_fetched(store: Store, site: str, at_most: int) -> int:
    return store.db.links.count_documents({"site": site, "state": "fetched", "free": None}, limit=at_most or 1)


def revise_promises(store: Store, revised: Sequence[tuple[Document, Document]]) -> None:
    """Write (site as read, new fields). A site whose promise a new link has raised meanwhile is left alone."""
    operations = []
    for site, fields in revised:
        change = {"$set": fields} | ({} if "promise" in fields else {"$unset": {"promise": ""}})
        operations.append(UpdateOne({"_id": site["_id"], "promise": site["promise"]}, change))
    write_all(store.db.sites, operations)


def reconsider(store: Store, site: str) -> None:
    """After a change of a site's rules: have discovery look at it again."""
    store.db.sites.update_one({"_id": site}, {"$set": {"promise": SEED_SCORE, "spent": 0}, "$unset": {"passed_by": ""}})


def get_yields(store: Store, shapes: set[str]) -> dict[str, Document]:
    return {shape["_id"]: shape for shape in store.db.yields.find({"_id": {"$in": list(shapes)}})}


def add_yields(store: Store, yields: dict[str, Counter[str]]) -> None:
    write_all(store.db.yields, [UpdateOne({"_id": s}, {"$inc": dict(n)}, upsert=True) for s, n in yields.items()])


def _document(link: Link) -> Document:
    document: Document = {"_id": link.key, "url": link.url, "site": link.site, "found_on": link.found_on}
    document |= {"state": "refused", "reason": link.refusal} if link.refusal else {"state": "new"}
    return document | ({"chain": link.chain} if link.chain else {})


def _count_votes(store: Store, pairs: set[tuple[str, str]]) -> None:
    """`site_links` has one document per pair of sites, which makes `sites.linked_by` a count of distinct sites."""
    edges = {f"{to} {source}": {"_id": f"{to} {source}", "to": to, "from": source} for to, source in pairs}
    for known in store.db.site_links.distinct("_id", {"_id": {"$in": list(edges)}}) if edges else ():
        del edges[known]
    gained = Counter(edge["to"] for edge in insert_missing(store.db.site_links, list(edges.values())))
    sites.add_counts(store, "linked_by", gained)


def _raise_promises(store: Store, best: dict[str, float]) -> None:
    fields = ["promise", "linked_by", "preference", "spent"]
    known = {site["_id"]: site for site in store.db.sites.find({"_id": {"$in": list(best)}}, fields)} if best else {}
    operations = []
    for name, points in best.items():
        site = known.get(name, {})
        promise = points + score.site_bonus(site, site.get("spent", 0))
        if "promise" not in site or promise > site["promise"]:
            change = {"$max": {"promise": promise, "spent": 0}, "$unset": {"passed_by": ""}, "$setOnInsert": sites.NEW}
            operations.append(UpdateOne({"_id": name}, change, upsert=True))
    write_all(store.db.sites, operations)

"""Takes in what a source delivers. It waits for review, unless the source is trusted and nothing speaks against it."""

from collections import Counter
from collections.abc import Callable

from kuhcrawl.extract.catalogue.problems import SEVERITIES
from kuhcrawl.extract.catalogue.rows import Agreement, Catalogue
from kuhcrawl.model.catalogue import DeliveryRecord, ListingChange, Problem, SourceRecord
from kuhcrawl.store import Store, listings, sources, topics

MAX_PROBLEMS = 500  # So many of each kind are kept, so that a delivery fits one document. All are counted.
TABLES = {"file": "main", "rss": "rss", "tags": "tags"}  # Each origin goes into this table unless another is named.


def agreement(store: Store, source: SourceRecord) -> Agreement:
    code = sources.secrets(store, source["_id"]).get("code")
    return Agreement(source["_id"], code, source["max_value"], topics.expansions(store).parents)


def deliver(
    store: Store,
    source: SourceRecord,
    catalogue: Catalogue,
    file: str,
    table: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> tuple[DeliveryRecord, list[ListingChange]]:
    """The delivery and what it changes. Its state is `waiting`, `published` or, if it brings nothing new, `unchanged`.

    The caller holds the source's lock, and has what was published indexed.
    """
    origin = catalogue.format if catalogue.format in TABLES else "file"
    about: DeliveryRecord = {"source": source["_id"], "table": table or TABLES[origin], "origin": origin, "file": file}
    progress(f"Storing {len(catalogue.listings):,} listings")
    delivery = _put_in_waiting(store, about, catalogue)
    if origin == "tags" and not source["auto_publish"]:
        return delivery, []  # Working out a growing difference for each batch would slow the crawl.
    changes = listings.difference(store, delivery)
    if not changes and not delivery["damaged"]:
        listings.drop_delivery(store, delivery)
        delivery["state"] = "unchanged"
    elif source["auto_publish"] and not delivery["damaged"] and not removes_most(store, delivery, changes):
        progress("Publishing")
        listings.publish(store, delivery, changes)
        delivery["state"] = "published"
    if origin != "tags":  # Where no review follows, the source's page shows the file's problems.
        is_unread = delivery["state"] != "waiting" and delivery["problems"]
        sources.update(store, source["_id"], {"unreviewed": delivery if is_unread else None})
    return delivery, changes


def discard(store: Store, discarded: list[DeliveryRecord]) -> None:
    """Those that were discarded last in each table are kept, so that an editor can bring them back."""
    tables = {delivery["table"] for delivery in discarded}
    for older in listings.find_deliveries(store, discarded[0]["source"], "discarded") if discarded else ():
        if older["table"] in tables:
            listings.drop_delivery(store, older)
    for delivery in discarded:
        listings.update_delivery(store, delivery, {"state": "discarded"})


def removes_most(store: Store, delivery: DeliveryRecord, changes: list[ListingChange]) -> bool:
    removed = sum(after is None for _, after in changes)
    return removed > 0 and removed > table_size(store, delivery["source"], delivery["table"]) / 2


def table_size(store: Store, source: str, table: str) -> int:
    return sum(listings.counts(store, source).get(table, {}).values())


def _put_in_waiting(store: Store, about: DeliveryRecord, catalogue: Catalogue) -> DeliveryRecord:
    """RSS and tags add to what waits, and a file takes its place. A damaged file stays apart from a sound one."""
    listings.finish_publishing(store, about["source"])
    earlier = [
        other
        for other in listings.find_deliveries(store, about["source"], "waiting")
        if other["table"] == about["table"]
    ]
    damaged = any(problem["severity"] == "damage" for problem in catalogue.problems)
    adds = about["origin"] != "file"
    joined = [other for other in earlier if adds and not damaged and not other["damaged"]]
    delivery = joined[0] if joined else listings.begin_delivery(store, about | {"replaces": not adds})
    listings.add_rows(store, delivery, catalogue.listings)
    problems = catalogue.problems
    if about["origin"] == "tags":  # Each batch of pages is only a part of the delivery.
        pages = {listing["url"] for listing in catalogue.listings} | {problem["sheet"] for problem in problems}
        problems = [*(old for old in delivery.get("problems", ()) if old["sheet"] not in pages), *problems]
    displaced = [other for other in earlier if other is not delivery and (other["damaged"] or not damaged)]
    fields: DeliveryRecord = {"state": "waiting", "damaged": damaged, "displaced": [old["file"] for old in displaced]}
    listings.update_delivery(store, delivery, fields | _counted(problems))
    discard(store, displaced)
    return delivery


def _counted(problems: list[Problem]) -> DeliveryRecord:
    counts: Counter[str] = Counter()
    kept = []
    for problem in sorted(problems, key=lambda problem: SEVERITIES.index(problem["severity"])):
        counts[problem["code"]] += 1
        if counts[problem["code"]] <= MAX_PROBLEMS:
            kept.append(problem)
    return {"problems": kept, "problem_counts": dict(counts)}

"""What editors do with deliveries: import, read, approve, reject and restore."""

from collections.abc import Callable
from typing import TypedDict

from kuhcrawl.catalogue import intake, reports
from kuhcrawl.catalogue.sources import checked_name, require
from kuhcrawl.errors import BadInput, EditorError
from kuhcrawl.extract.catalogue import read_catalogue
from kuhcrawl.extract.catalogue.problems import worded
from kuhcrawl.model.catalogue import NO_FILE, DeliveryRecord
from kuhcrawl.store import Store, listings, sources

Progress = Callable[[str], None]


class Publication(TypedDict):
    id: str
    source: str
    table: str
    file: str
    counts: dict[str, int]  # How many listings it has added, changed and removed.


class HeldBack(TypedDict):
    id: str
    file: str
    cause: str


class Approval(TypedDict):
    source: str
    was_approved: bool
    published: list[Publication]
    held: list[HeldBack]


def receive(
    store: Store,
    name: str,
    body: bytes,
    file: str,
    table: str | None = None,
    language: str = "en",
    progress: Progress = lambda _: None,
) -> reports.DeliveryReport:
    """Take in a file and return its report. A file that is refused raises BadInput and changes nothing."""
    source = require(store, name)
    table = checked_name(table).lower() if table else None
    if table == intake.TABLES["tags"]:
        raise EditorError("The table “%(table)s” is kept for meta tags. Choose another name.", table=table)

    def counted(rows: int) -> None:
        if rows % 5000 == 0:
            progress(f"Read {rows:,} rows")

    catalogue = read_catalogue(body, file, source["url"], agreement=intake.agreement(store, source), progress=counted)
    if not catalogue.listings:
        causes = [problem for problem in catalogue.problems if problem["severity"] != "warning"][:4]
        raise BadInput(f"{file}: " + " ".join(worded(problem, language)["message"] for problem in causes))
    with sources.locked(store, source["_id"]):
        replaced = reports.replaced(store, source["_id"], table or intake.TABLES["file"])
        delivery, changes = intake.deliver(store, source, catalogue, file, table, progress)
    return reports.report(store, delivery, changes, language, replaced)


def review(store: Store, name: str, language: str = "en") -> list[reports.DeliveryReport]:
    """A report for each waiting delivery."""
    found = []
    for delivery in listings.find_deliveries(store, require(store, name)["_id"], "waiting"):
        replaced = reports.replaced(store, delivery["source"], delivery["table"])
        found.append(reports.report(store, delivery, listings.difference(store, delivery), language, replaced))
    return found


def approve(
    store: Store, name: str, delivery_id: str | None = None, force: bool = False, progress: Progress = lambda _: None
) -> Approval:
    """Mark the source approved, and publish what waits. A damaged delivery is held back unless it is forced."""
    source = require(store, name)
    name = source["_id"]
    result: Approval = {"source": name, "was_approved": source["approved"], "published": [], "held": []}
    with sources.locked(store, name):
        listings.finish_publishing(store, name)
        waiting = _waiting(store, name, delivery_id)
        sources.update(store, name, {"approved": True})
        if source.get("offered_icon") and not source["icon"]:
            sources.update(store, name, {"icon": source["offered_icon"], "offered_icon": None})
        for delivery in waiting:
            if delivery["damaged"] and not force:
                cause = worded(delivery["problems"][0])["cause"]  # The gravest problem comes first.
                result["held"].append({"id": delivery["_id"], "file": delivery["file"], "cause": cause})
            else:
                progress(f"Publishing {delivery['file']}")
                result["published"].append(_publish(store, delivery))
    return result


def reject(store: Store, name: str, delivery_id: str | None = None) -> list[DeliveryRecord]:
    """Discard what waits, and return it."""
    name = require(store, name)["_id"]
    with sources.locked(store, name):
        waiting = _waiting(store, name, delivery_id)
        intake.discard(store, waiting)
    return waiting


def recall(store: Store, name: str, tables: list[str]) -> list[DeliveryRecord]:
    """Let what was last discarded in these tables wait again, in the place of what waits there now. Returns it."""
    name = require(store, name)["_id"]
    with sources.locked(store, name):
        recalled = [old for old in listings.find_deliveries(store, name, "discarded") if old["table"] in tables]
        if not recalled:
            raise EditorError("No discarded delivery is kept for this table.")
        waiting = [newer for newer in listings.find_deliveries(store, name, "waiting") if newer["table"] in tables]
        for delivery in recalled:
            listings.update_delivery(
                store, delivery, {"state": "waiting", "displaced": [newer["file"] for newer in waiting]}
            )
        intake.discard(store, waiting)
    return recalled


def restore(store: Store, name: str, table: str | None = None, delivery_id: str | None = None) -> Publication:
    """Undo the latest publication of a table, or of the source. Restoring once more undoes the restore.

    With `delivery_id`, that delivery must still be the table's latest.
    """
    name = require(store, name)["_id"]
    with sources.locked(store, name):
        listings.finish_publishing(store, name)
        published = listings.find_deliveries(store, name, "published")
        past = [old for old in published if not table or old["table"] == table.lower()]
        if not past:
            hint = "`kuhcrawl source show` lists the tables."
            raise EditorError("Nothing was published there, so there is no former delivery.", hint)
        latest = past[-1]
        _check_latest(latest, delivery_id)
        return _reverse(store, latest)


def take_back(store: Store, name: str, table: str, delivery_id: str) -> Publication:
    """Undo a publication. Later ones must have been undone."""
    with sources.locked(store, name):
        listings.finish_publishing(store, name)
        return _reverse(store, reversible(store, name, table, delivery_id))


def reversible(store: Store, name: str, table: str, delivery_id: str) -> DeliveryRecord:
    """The delivery, if its table is as it has left it."""
    kept = {old["_id"]: old for old in listings.find_deliveries(store, name, "published", "superseded")}
    latest = listings.latest_delivery(store, name, table)
    if not latest or delivery_id not in kept:
        raise EditorError("After what has happened since, this can no longer be undone.")
    if listings.version(latest) != listings.version(kept[delivery_id]):
        raise EditorError("%(file)s was published since. Restore the former delivery first.", file=latest["file"])
    return kept[delivery_id]


def _reverse(store: Store, published: DeliveryRecord) -> Publication:
    delivery = _begin(store, published, published["former_file"] or NO_FILE, replaces=False)
    listings.update_delivery(store, delivery, {"version": published.get("former_version")})
    listings.add_rows(store, delivery, listings.former(store, published))
    return _publish(store, delivery)


def remove_table(store: Store, name: str, table: str, delivery_id: str | None = None) -> Publication:
    """This is like publishing an empty delivery, so `restore` brings the table back."""
    name, table = require(store, name)["_id"], table.lower()
    with sources.locked(store, name):
        listings.finish_publishing(store, name)
        latest = listings.latest_delivery(store, name, table)
        if not latest or not intake.table_size(store, name, table):
            hint = "`kuhcrawl source show` lists its tables."
            raise EditorError("%(name)s has no published table “%(table)s”.", hint, name=name, table=table)
        _check_latest(latest, delivery_id)
        return _publish(store, _begin(store, latest, NO_FILE, replaces=True))


def _check_latest(latest: DeliveryRecord, expected_id: str | None) -> None:
    if expected_id and expected_id != latest["_id"]:
        raise EditorError(
            "The table has changed since you opened the page, so nothing was done. It now holds %(file)s.",
            file=latest["file"],
        )


def _begin(store: Store, former: DeliveryRecord, file: str, replaces: bool) -> DeliveryRecord:
    about: DeliveryRecord = {"source": former["source"], "table": former["table"], "origin": former["origin"]}
    return listings.begin_delivery(store, about | {"file": file, "replaces": replaces})


def _waiting(store: Store, name: str, delivery_id: str | None) -> list[DeliveryRecord]:
    waiting = [
        found for found in listings.find_deliveries(store, name, "waiting") if delivery_id in (None, found["_id"])
    ]
    if delivery_id and not waiting:
        raise EditorError("That delivery is not waiting; a newer one may have come. Review %(name)s again.", name=name)
    return waiting


def _publish(store: Store, delivery: DeliveryRecord) -> Publication:
    if changes := listings.difference(store, delivery):
        listings.publish(store, delivery, changes)
    else:
        listings.drop_delivery(store, delivery)  # The former delivery stays the one to restore.
    return {
        "id": delivery["_id"],
        "source": delivery["source"],
        "table": delivery["table"],
        "file": delivery["file"],
        "counts": reports.count(changes),
    }

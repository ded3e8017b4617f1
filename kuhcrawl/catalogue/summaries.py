"""What editors read about a source. The console shows these records, and `--json` prints them."""

from datetime import datetime
from typing import TypedDict

from kuhcrawl.catalogue import reports
from kuhcrawl.extract.catalogue.problems import WordedProblem, worded
from kuhcrawl.model.catalogue import NO_FILE, ListingRecord, SourceRecord
from kuhcrawl.store import Store, listings, sources


class Summary(TypedDict):
    name: str
    sites: list[str]
    url: str | None
    max_value: int
    approved: bool
    demoted: bool
    auto_publish: bool
    next_visit: datetime | None
    fetched_at: datetime | None
    last_error: str | None
    has_icon: bool
    tables: dict[str, dict[str, int]]  # For each table, how many of its listings are live and how many dead.
    listings: int
    dead: int
    waiting: int


class LiveFile(TypedDict):
    """The delivery that a table was last published from."""

    id: str
    file: str | None  # None if the table was removed.
    published_at: datetime
    former_file: str | None  # The file that a restore brings back, if there is one.


class Details(Summary):
    """Of the source's secrets, this says only whether there are any."""

    has_code: bool
    has_login: bool
    dead_links: list[ListingRecord]
    files: dict[str, LiveFile]  # By table.
    discarded: dict[str, str]  # By table, the file that can be brought back to review.
    unreviewed: reports.DeliveryReport | None  # The latest file, if it has problems and did not wait for review.
    last_problem: WordedProblem | None  # This is `last_error` in the editor's language.
    last_reason: str | None


def details(store: Store, source: SourceRecord, language: str) -> Details:
    name = source["_id"]
    secrets = sources.secrets(store, name)
    files: dict[str, LiveFile] = {}
    for delivery in listings.find_deliveries(store, name, "published"):
        file, former = (None if file == NO_FILE else file for file in (delivery["file"], delivery["former_file"]))
        files[delivery["table"]] = LiveFile(
            id=delivery["_id"], file=file, published_at=delivery["published_at"], former_file=former
        )
    unreviewed, problem = source.get("unreviewed"), source.get("last_problem")
    return {
        **summary(store, source),
        "has_code": bool(secrets.get("code")),
        "has_login": bool(secrets.get("user")),
        "dead_links": listings.dead(store, name),
        "files": dict(sorted(files.items())),
        "discarded": {old["table"]: old["file"] for old in listings.find_deliveries(store, name, "discarded")},
        "unreviewed": reports.report(store, unreviewed, [], language, None) if unreviewed else None,
        "last_problem": worded(problem, language) if problem else None,
        "last_reason": problem["values"].get("reason") if problem else None,
    }


def summary(store: Store, source: SourceRecord) -> Summary:
    tables = listings.counts(store, source["_id"])
    return {
        "name": source["_id"],
        "sites": source["sites"],
        "url": source["url"],
        "max_value": source["max_value"],
        "approved": source["approved"],
        "demoted": source["demoted"],
        "auto_publish": source["auto_publish"],
        "next_visit": source.get("next_visit"),
        "fetched_at": source.get("fetched_at"),
        "last_error": source.get("last_error"),
        "has_icon": bool(source["icon"]),
        "tables": tables,
        "listings": sum(table["live"] for table in tables.values()),
        "dead": sum(table["dead"] for table in tables.values()),
        "waiting": len(listings.find_deliveries(store, source["_id"], "waiting")),
    }

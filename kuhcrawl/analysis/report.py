"""The tables of `kuhcrawl report`. Each has a title, rows, and a total that is the sum of its rows."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import date, datetime
from typing import NotRequired, TypedDict

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput
from kuhcrawl.model import Document
from kuhcrawl.model.runs import RunRecord
from kuhcrawl.moderation import searches
from kuhcrawl.store import Store, reports, runs

UNKNOWN, OTHER = "(unknown)", "(all others)"
LEAST_ASKED = 3  # A report is passed on, and a rarer query may tell who has asked it.


class ReportTable(TypedDict):
    title: str
    rows: list[Document]  # Each maps the table's own columns to its cells.
    total: Document
    plots: NotRequired[dict[str, list[str]]]  # The title of each plot that HTML draws of it, and its columns.


class Report(TypedDict):
    made_at: datetime
    run: Document | None  # Some fields of the run's record.
    since: NotRequired[date]  # Only the report for a board has it.
    tables: dict[str, ReportTable]


def report(store: Store, run_id: str | None = None, top: int = 20) -> Report:
    """One run's tables, then those on everything stored. Rows after the first `top` are summed into one."""
    run = runs.get(store, run_id) if run_id else reports.last_crawl(store)
    if run_id and not run:
        raise BadInput(f"There is no run {run_id!r}. `kuhcrawl report` lists the recent ones.")

    def tally(collection: str, field: str, match: Document | None = None) -> Counter[str]:
        counts: Counter[str] = Counter()
        for row in reports.tally(store, collection, field, match=match):
            counts[row[field] or UNKNOWN] += row["count"]
        return counts

    pages_per_site, parsed = tally("pages", "site"), {"state": {"$in": ["live", "duplicate"]}}
    tables: dict[str, ReportTable] = {
        "epochs": _epochs(run),
        "refusals": _shares("The run's refusals", "reason", "urls", _counters(run, "refused/")),
        "errors": _shares("The run's errors", "reason", "urls", _counters(run, "errors/")),
        "page_states": _shares("Pages by state", "state", "pages", tally("pages", "state")),
        "sites": _shares("Pages per site", "site", "pages", pages_per_site, top),
        "languages": _shares("Languages", "language", "pages", tally("pages", "language"), top),
        "platforms": _platforms(store, pages_per_site, top),
        "feed_states": _shares("Feeds by state", "state", "feeds", tally("feeds", "state")),
        "feed_categories": _shares("Feed categories", "category", "feeds", tally("feeds", "category")),
        "feed_encodings": _shares(
            "Encodings of feeds read", "encoding", "feeds", tally("feeds", "encoding", parsed), top
        ),
        "entry_states": _shares("Entries by state", "state", "entries", tally("entries", "state")),
        **search_tables(store, top),
        "runs": _recent_runs(store, top),
    }
    shown = ("_id", "spider", "arguments", "state", "started_at", "finished_at", "counts")
    summary: Document | None = {name: run.get(name) for name in shown} if run else None
    return {"made_at": now(), "run": summary, "tables": tables}


def _epochs(run: RunRecord | None) -> ReportTable:
    rows, total = [], {"pages": 0, "new_links": 0}
    epochs = {int(number): epoch for number, epoch in run["epochs"].items()} if run else {}
    for number, epoch in sorted(epochs.items()):
        counts = {"pages": epoch.get("pages", 0), "new_links": epoch.get("links", 0)}
        total = {name: total[name] + counts[name] for name in total}
        rows.append({"epoch": number, **counts, "pages_so_far": total["pages"], "links_so_far": total["new_links"]})
    plots = {"The run's growth": ["pages_so_far", "links_so_far"]}
    return {"title": "The run's epochs", "rows": rows, "total": total, "plots": plots}


def search_tables(store: Store, top: int, since: date | None = None) -> dict[str, ReportTable]:
    tables: dict[str, ReportTable] = {}
    for kind, counts in searches.overview(store, top, LEAST_ASKED, since).items():
        table = _table(
            searches.TITLES[kind], "query", {"searches": {each["_id"]: each["count"] for each in counts}}, top
        )
        mended = {each["_id"] for each in counts if each.get("mended")}
        for row in table["rows"] if mended else ():
            row["mended"] = "yes" if row["query"] in mended else ""
        tables[f"{kind}_searches"] = table
    return tables


def _recent_runs(store: Store, top: int) -> ReportTable:
    rows = [
        {"run": run["_id"], "pages": run["counts"].get("pages", 0), "spider": run["spider"], "state": run["state"]}
        | {"started": f"{run['started_at']:%Y-%m-%d %H:%M}"}
        for run in runs.recent(store, top)
    ]
    return {"title": "Recent runs", "rows": rows, "total": {"pages": sum(row["pages"] for row in rows)}}


def _counters(run: RunRecord | None, prefix: str) -> dict[str, int]:
    counts = run["counts"] if run else {}
    return {name.removeprefix(prefix): n for name, n in counts.items() if name.startswith(prefix)}


def _platforms(store: Store, pages_per_site: Counter[str], top: int) -> ReportTable:
    """A site's platform is the service that hosts it, or else the program that writes most of its feeds."""
    feeds: Counter[str] = Counter()
    programs: dict[str, str] = {}
    found = reports.tally(store, "feeds", "site", "generator", match={"state": {"$ne": "not_a_feed"}})
    for row in sorted(found, key=lambda row: (row["count"], row["generator"] or "")):
        feeds[row["site"] or UNKNOWN] += row["count"]
        if program := re.match(r"(?:https?://)?(?:www\.)?([^\W\d_]{2,30})", row["generator"] or ""):
            programs[row["site"]] = program[1].lower()
    counts: dict[str, Counter[str]] = {name: Counter() for name in ("feeds", "sites", "pages")}
    for site in pages_per_site.keys() | feeds.keys():
        platform = urls.sites.platform(site) or programs.get(site, UNKNOWN)
        for name, count in (("feeds", feeds[site]), ("sites", 1), ("pages", pages_per_site[site])):
            counts[name][platform] += count
    table = _table("Feed yield per platform", "platform", counts, top)
    for row in [*table["rows"], table["total"]]:
        row["feeds_per_100_pages"] = _percent(row["feeds"], row["pages"])
    return table


def _shares(title: str, label: str, unit: str, counts: Mapping[str, int], top: int | None = None) -> ReportTable:
    table = _table(title, label, {unit: counts}, top)
    for row in [*table["rows"], table["total"]]:
        row["percent"] = _percent(row[unit], table["total"][unit])
    return table


def _table(title: str, label: str, columns: Mapping[str, Mapping[str, int]], top: int | None) -> ReportTable:
    """Rows in the order of the first column."""
    first = next(iter(columns.values()))
    names = sorted(first, key=lambda name: (-first[name], name))[:top]
    rows: list[Document] = []
    for name in names:
        figures = {unit: counts[name] for unit, counts in columns.items()}
        rows.append({label: name, **figures})
    total = {unit: sum(counts.values()) for unit, counts in columns.items()}
    if len(names) < len(first):
        rest = {unit: total[unit] - sum(row[unit] for row in rows) for unit in columns}
        rows.append({label: OTHER, **rest})
    return {"title": title, "rows": rows, "total": total}


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 1) if whole else 0.0

"""The report for a board: whether searchers found what they wanted since some day, and what waits for the editors."""

from collections import Counter, defaultdict
from datetime import date, timedelta

from kuhcrawl.analysis.report import Report, ReportTable, search_tables
from kuhcrawl.catalogue import sources
from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput
from kuhcrawl.model import Document
from kuhcrawl.model.queries import SearchDay
from kuhcrawl.moderation import children
from kuhcrawl.search.index import indexer
from kuhcrawl.store import Store, pings, queries, reports

MOST_DAYS, MOST_WEEKS = 31, 26  # A longer time is shown in weeks, and a still longer one in months.
LISTED_RANKS = 5


def report(store: Store, since: date, top: int = 20) -> Report:
    if since > now().date():
        raise BadInput(f"{since} is in the future. Give the first day that the report is to cover.")
    days = queries.days(store, since)
    tables = {
        "periods": _periods(store, since, days),
        **search_tables(store, top, since),
        "ranks": _ranks(days),
        "waiting": _waiting(store),
    }
    return {"made_at": now(), "run": None, "since": since, "tables": tables}


def _periods(store: Store, since: date, days: list[SearchDay]) -> ReportTable:
    by_day: dict[str, Counter[str]] = defaultdict(Counter)
    for day in days:
        by_day[day["_id"]].update(
            searches=day["searches"], found=day["found"], shown=day["shown"], clicked=day["clicked"]
        )
    for name, field, are_shown in (("new_pages", "first_seen", True), ("lost_pages", "lost_at", False)):
        for iso_date, count in reports.pages_by_day(store, field, since, are_shown=are_shown).items():
            by_day[iso_date][name] = count

    length = (now().date() - since).days + 1
    unit = "day" if length <= MOST_DAYS else "week" if length <= 7 * MOST_WEEKS else "month"
    periods: dict[str, Counter[str]] = defaultdict(Counter)
    for passed in range(length):
        each = since + timedelta(days=passed)
        names = {"day": f"{each}", "week": f"{each - timedelta(days=passed % 7)}", "month": f"{each:%Y-%m}"}
        periods[names[unit]].update(by_day.get(f"{each}", ()))
    return {
        "title": f"Each {unit}",
        "rows": [{unit: name, **_figures(counts)} for name, counts in periods.items()],
        "total": _figures(sum(periods.values(), Counter())),
        "plots": {
            "Searches": ["searches"],
            "Did they find it?": ["percent_found", "percent_clicked"],
            "New and lost pages": ["new_pages", "lost_pages"],
        },
    }


def _figures(counts: Counter[str]) -> Document:
    """The share that was clicked is of the searches whose results were shown where a click can be counted."""
    return {
        "searches": counts["searches"],
        "percent_found": round(100 * counts["found"] / counts["searches"], 1) if counts["searches"] else None,
        "percent_clicked": round(100 * counts["clicked"] / counts["shown"], 1) if counts["shown"] else None,
        "new_pages": counts["new_pages"],
        "lost_pages": counts["lost_pages"],
    }


def _ranks(days: list[SearchDay]) -> ReportTable:
    clicks: Counter[int] = Counter()
    for day in days:
        for rank, count in day.get("ranks", {}).items():
            clicks[min(int(rank), LISTED_RANKS + 1)] += count
    rows = [{"rank": f"{rank}" if rank <= LISTED_RANKS else "lower", "clicks": clicks[rank]} for rank in sorted(clicks)]
    return {"title": "Which result was clicked first", "rows": rows, "total": {"clicks": clicks.total()}}


def _waiting(store: Store) -> ReportTable:
    counts = {
        "Partners' deliveries": sum(bool(source["waiting"]) for source in sources.overview(store)),
        "Suggested sites": pings.count_submissions(store),
    }
    if store.config.child_safe:
        indexer.prepare(store)
        counts["Pages whose subject has changed"] = len(children.changed_subjects(store))
        counts["Pages held back for their words"] = children.held(store, "words", 0)[0]
    rows = [{"what": name, "waiting": count} for name, count in counts.items()]
    return {"title": "Waiting for review", "rows": rows, "total": {"waiting": sum(counts.values())}}

"""Sources and their deliveries as text for a terminal."""

import shlex
from collections import Counter
from typing import TYPE_CHECKING

from kuhcrawl.terminal import show

if TYPE_CHECKING:
    from kuhcrawl.catalogue.reports import DeliveryReport
    from kuhcrawl.catalogue.summaries import Details, Summary

SHOWN = 20  # So many of each kind of change and of problem are shown.


def summary(source: "Summary") -> str:
    notes = {
        "approved" if source["approved"] else "not yet approved": True,
        "publishes without review": source["auto_publish"],
        "demoted": source["demoted"],
        f"listings: {source['listings']:,}": True,
        f"deliveries waiting: {source['waiting']}": source["waiting"],
        f"dead links: {source['dead']:,}": source["dead"],
        "the last fetch failed": source["last_error"],
    }
    return f"{source['name']}: {', '.join(note for note, applies in notes.items() if applies)}"


def show_source(source: "Details") -> None:
    show(summary(source))
    lines = {
        "Sites": ", ".join(source["sites"]),
        "File": source["url"],
        "Next fetch": source["url"] and f"{source['next_visit']:%Y-%m-%d %H:%M} UTC",
        "Last error": source["last_error"],
        "Highest value": str(source["max_value"]),
        "Has": ", ".join(part for part in ("code", "login", "icon") if source.get(f"has_{part}")),
        "Tables": ", ".join(f"{name} ({counts['live']:,})" for name, counts in source["tables"].items()),
        "Live files": ", ".join(f"{live['file']} ({table})" for table, live in source["files"].items() if live["file"]),
        "Discarded": ", ".join(f"{file} ({table})" for table, file in source["discarded"].items()),
    }
    for label, value in lines.items():
        if value:
            show(f"  {label:<14} {value}")
    for link in source["dead_links"]:
        show(f"  Dead since {link['dead_since']:%Y-%m-%d}: {link['url']} ({link['title']})")
    if unreviewed := source["unreviewed"]:
        show(f"Problems in the latest file, {unreviewed['file']}:")
        _show_problems(unreviewed, SHOWN)


def show_report(report: "DeliveryReport", everything: bool = False) -> None:
    name, limit = shlex.quote(report["source"]), None if everything else SHOWN
    show(f"Delivery {report['id']} of {report['source']}: {report['file']}, for the table {report['table']}")
    if old := report["replaces"]:
        show(f"It replaces the table {old['table']} ({old['file']}, listings: {old['listings']:,}).")
    for file in report["displaced"]:
        show(f"{file} was waiting and is discarded. `kuhcrawl source recall` brings it back.")
    for change, lines in (("added", report["added"]), ("changed", report["changed"]), ("removed", report["removed"])):
        count = len(lines)
        show(f"{count:,} {change}")
        for listing in lines[:limit]:
            show(f"  {listing['title']}  {listing['url']}")
            for field, (before, after) in listing.get("fields", {}).items():
                show(f"    {field}: {_value(before)} -> {_value(after)}")
        if limit and count > limit:
            show(f"  and {count - limit:,} more")
    _show_problems(report, limit)
    if report["stuffing"]:
        show(f"There are signs of keyword stuffing. `kuhcrawl source demote {name}` lowers this source.")
    if report["removes_most"]:
        show("Careful: this would remove most of the table. To keep both, import the file with another --name.")
    outcomes = {
        "waiting": f"It waits. Try it with `kuhcrawl search WORDS --preview`, then `kuhcrawl source approve {name}`.",
        "published": "It is published.",
        "unchanged": "It brings nothing new, so nothing waits.",
    }
    show("It is held back, since the file looks incomplete." if report["damaged"] else outcomes[report["state"]])


def _show_problems(report: "DeliveryReport", limit: int | None) -> None:
    shown: Counter[str] = Counter()
    for problem in report["problems"]:
        if not limit or shown[problem["code"]] < limit:
            shown[problem["code"]] += 1
            show(f"{problem['severity'].capitalize()}: {problem['message']}")
    if more := sum(report["problem_counts"].values()) - shown.total():
        show(f"{more:,} more problems of the same kinds: `kuhcrawl inspect FILE` lists them all.")


def _value(value: object) -> str:
    if value in (None, "", [], {}):
        return "(empty)"
    return ", ".join(value) if isinstance(value, list) else str(value)

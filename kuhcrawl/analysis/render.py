"""A report for people: terminal tables, or one HTML file that needs no other."""

from importlib.resources import files

import jinja2
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from kuhcrawl.analysis.report import LEAST_ASKED, Report, ReportTable
from kuhcrawl.terminal import plain


def print_tables(report: Report) -> None:
    console = Console(highlight=False)
    console.print(Text(_headline(report)))
    for table in _filled(report):
        first, total = table["rows"][0], table["total"]
        columns: list[Column] = []
        for name, value in first.items():
            footer = _cell(total.get(name, "" if columns else "total"))
            is_text = isinstance(value, str)
            columns.append(Column(_heading(name), footer, overflow="fold", justify="left" if is_text else "right"))
        drawn = Table(*columns, box=box.SIMPLE, show_footer=True, show_edge=False)
        for row in table["rows"]:
            drawn.add_row(*(Text(_cell(value)) for value in row.values()))
        console.print(Text(f"\n{table['title']}", "bold"), drawn)


def html(report: Report, site_name: str = "kuhcrawl") -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(cell=_cell, heading=_heading)
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    return template.render(report=report, site_name=site_name, headline=_headline(report), tables=_filled(report))


def _filled(report: Report) -> list[ReportTable]:
    return [table for table in report["tables"].values() if table["rows"]]


def _headline(report: Report) -> str:
    if "since" in report:
        until = f"{report['made_at']:%Y-%m-%d}"
        return f"From {report['since']} to {until}. A query is named only if it was asked {LEAST_ASKED} times or more."
    if not (run := report["run"]):
        return "No run is stored. Start one with `kuhcrawl crawl drill -a seed=URL`."
    seeds = " ".join(run["arguments"].get("seed", [])[:3])
    return plain(
        f"Run {run['_id']}: {run['spider']} {seeds}, started {run['started_at']:%Y-%m-%d %H:%M} UTC, {run['state']}."
    )


def _heading(name: str) -> str:
    return name.replace("_", " ")


def _cell(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.1f}"
    return "" if value is None else plain(value)

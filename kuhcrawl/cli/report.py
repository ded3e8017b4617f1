"""`kuhcrawl report`."""

from datetime import datetime
from pathlib import Path

import click

from kuhcrawl.cli.common import connect, json_option
from kuhcrawl.cli.output import writing
from kuhcrawl.terminal import say, show, to_json


@click.command("report")
@click.argument("run", required=False)
@click.option("--since", metavar="DAY", type=click.DateTime(["%Y-%m-%d"]), help="Report to a board, from this day on.")
@click.option(
    "--html",
    metavar="[FILE]",
    type=click.Path(path_type=Path),
    is_flag=False,
    flag_value="report.html",
    help="Write one HTML file with plots, by default report.html.",
)
@click.option("--top", type=click.IntRange(1, 10**6), help="Rows in long tables: 20, or 10 for a board.")
@json_option
def report_command(run: str | None, since: datetime | None, html: Path | None, top: int | None, as_json: bool) -> None:
    """Show figures on a RUN (by default the last drill, discovery or sitemap), and on all pages and feeds.

    With --since it shows what a board asks: what was searched, found and clicked, and what waits for review.

    \b
    Examples:
      kuhcrawl report
      kuhcrawl report 3fa85f64 --html report.html
      kuhcrawl report --since 2026-01-01 --html board.html
    """
    from kuhcrawl.analysis import board, render
    from kuhcrawl.analysis.report import report

    if run and since:
        raise click.UsageError("Give a RUN or --since, not both.")
    store = connect()
    figures = board.report(store, since.date(), top or 10) if since else report(store, run, top or 20)
    if html:
        with writing(html) as file:
            file.write(render.html(figures, store.config.site_name).encode())
        say(f"Wrote {html}.")
    if as_json:
        show(to_json(figures))
    elif not html:
        render.print_tables(figures)

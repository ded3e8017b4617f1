"""`kuhcrawl report`."""

from pathlib import Path

import click

from kuhcrawl.cli.common import connect, json_option
from kuhcrawl.cli.output import writing
from kuhcrawl.terminal import say, show, to_json


@click.command("report")
@click.argument("run", required=False)
@click.option("--html", metavar="FILE", type=click.Path(path_type=Path), help="Write one HTML file with charts.")
@click.option("--top", type=click.IntRange(1, 10**6), default=20, show_default=True, help="Rows in long tables.")
@json_option
def report_command(run: str | None, html: Path | None, top: int, as_json: bool) -> None:
    """Show figures on a RUN (by default the last drill, discovery or sitemap), and on all pages and feeds.

    \b
    Examples:
      kuhcrawl report
      kuhcrawl report 3fa85f64 --html report.html
    """
    from kuhcrawl.analysis import render
    from kuhcrawl.analysis.report import report

    figures = report(connect(), run, top)
    if html:
        with writing(html) as file:
            file.write(render.html(figures).encode())
        say(f"Wrote {html}.")
    if as_json:
        show(to_json(figures))
    elif not html:
        render.print_tables(figures)

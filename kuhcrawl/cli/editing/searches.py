"""`kuhcrawl searches`."""

import click

from kuhcrawl.cli.common import connect, json_option, log
from kuhcrawl.cli.editing.log import confirm_change
from kuhcrawl.terminal import show, to_json


@click.command("searches")
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=20, show_default=True, help="Rows in each list.")
@click.option("--tick-off", metavar="QUERY", help="Take a search off the lists of those that went wrong.")
@json_option
def searches_command(limit: int, tick_off: str | None, as_json: bool) -> None:
    """List the searches that found nothing or only some of their words, those seldom clicked, and the most frequent.

    \b
    Examples, which mend a search and then tick it off:
      kuhcrawl synonyms add loo toilet
      kuhcrawl result pin https://example.org/toilets --query loo
      kuhcrawl crawl drill -a seed=https://example.org/
      kuhcrawl searches --tick-off loo
    """
    from kuhcrawl.moderation import searches

    store = connect()
    if tick_off is not None:
        confirm_change(as_json, log(store, searches.tick_off(store, tick_off)))
        return
    lists = searches.overview(store, limit)
    if as_json:
        show(to_json(lists))
        return
    for kind, counts in lists.items():
        show(searches.TITLES[kind])
        for asked in counts:
            show(f"{asked['count']:>7,}  {asked['_id']}" + ("  (mended)" if asked.get("mended") else ""))
        if not counts:
            show("   none")

"""`kuhcrawl up`."""

import click

from kuhcrawl import config
from kuhcrawl.cli.common import connect, log
from kuhcrawl.terminal import say


@click.command("up")
@click.option(
    "--seed", "seeds", metavar="URL", multiple=True, help="Add this site, as `site add` does. May be repeated."
)
@click.option("--port", type=click.IntRange(1, 65535), help="The search site's port.  [default: KUHCRAWL_PORT, 8080]")
def up_command(seeds: tuple[str, ...], port: int | None) -> None:
    """Run the search site, the indexer, the workers and the timetable, until Ctrl-C or SIGTERM.

    \b
    Example:
      kuhcrawl up --seed https://example.org/ --port 8080
    """
    from kuhcrawl import urls
    from kuhcrawl.daemon import timetable
    from kuhcrawl.daemon.up import up
    from kuhcrawl.frontier.logins import Logins
    from kuhcrawl.moderation import coverages

    settings = config.load()
    timetable.jobs(settings)  # Mistakes are named before any server starts.
    for seed in seeds:
        urls.parse_typed(seed)
    store = connect(settings)
    Logins(store).take_from(seeds)
    if new := coverages.not_yet_added(store, seeds):  # What editors have done to the others since then stays.
        added = coverages.add(store, new, {})
        log(store, added.change)
        for refusal in added.skipped:
            say(f"Skipped: {refusal}")
    up(store, port or settings.port, coverages.ask_for_due_rounds(store, seeds))

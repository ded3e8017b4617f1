"""`kuhcrawl prune`."""

import click

from kuhcrawl.cli.common import connect, json_option
from kuhcrawl.terminal import show, to_json


@click.command("prune")
@json_option
def prune_command(as_json: bool) -> None:
    """Delete old bodies and finished runs, and cut long logs, as `kuhcrawl up` does by itself.

    \b
    Example:
      KUHCRAWL_KEEP_BODIES_DAYS=30 kuhcrawl prune
    """
    from kuhcrawl import logs
    from kuhcrawl.store import administration

    store = connect()
    removed = {**administration.prune(store), "log_bytes": logs.trim(store.config)}
    sentence = "Deleted {bodies:,} bodies, {runs:,} runs and {log_bytes:,} bytes of logs."
    show(to_json(removed) if as_json else sentence.format(**removed))

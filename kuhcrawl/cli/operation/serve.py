"""`kuhcrawl serve`."""

import gc

import click

from kuhcrawl.cli.common import connect


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), help="Instead of KUHCRAWL_PORT (8080). 0 takes a free one.")
def serve_command(port: int | None) -> None:
    """Run the search site, the console and the indexer until Ctrl+C. `kuhcrawl up` crawls as well.

    \b
    Example:
      kuhcrawl serve --port 8080
    """
    from kuhcrawl import logs
    from kuhcrawl.web.server import serve

    store = connect()
    logs.configure(store.config)
    gc.freeze()  # A collection need not walk through all that is loaded.
    serve(store, store.config.port if port is None else port)

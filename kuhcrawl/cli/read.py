"""`kuhcrawl read` and `kuhcrawl mcp`."""

import click

from kuhcrawl.cli.common import connect, json_option
from kuhcrawl.errors import BadInput
from kuhcrawl.terminal import show, to_json


@click.command("read")
@click.argument("url")
@json_option
def read_command(url: str, as_json: bool) -> None:
    """Print a stored page as Markdown, or with #anchor one section of it. Nothing is fetched.

    \b
    Examples:
      kuhcrawl read https://docs.example.org/uploads.html
      kuhcrawl read 'https://docs.example.org/uploads.html#limits'
      kuhcrawl read https://docs.example.org/uploads.html --json    # with its title and its sections
    """
    from kuhcrawl.reading import texts
    from kuhcrawl.search.audience import Audience

    store = connect()
    try:
        page = texts.read(store, Audience.of(store.config, signed_in=True), url)
    except texts.NoSuchPage as error:
        raise BadInput(f"{error} `kuhcrawl explain URL` says why.") from None
    show(to_json(page) if as_json else page["markdown"])


@click.command("mcp")
def mcp_command() -> None:
    """Serve the tools search, read and sites to an assistant, by MCP on standard input and output.

    \b
    The assistant starts this command itself. Example of its settings:
      {"mcpServers": {"kuhcrawl": {"command": "kuhcrawl", "args": ["mcp"]}}}
    """
    from kuhcrawl.reading.mcp_server import Assistant, create_server
    from kuhcrawl.search.index import indexer, vectors
    from kuhcrawl.search.models import loading

    store = connect()
    indexer.prepare(store)
    loading.start_loading(store.config)
    with vectors.Maker(store):
        create_server(store.config.site_name, lambda request: Assistant(store, signed_in=True)).run("stdio")

"""`kuhcrawl shard`."""

import click

from kuhcrawl.cli.common import connect, json_option
from kuhcrawl.terminal import say, show, to_json


@click.command("shard")
@json_option
def shard_command(as_json: bool) -> None:
    """Spread the collections that grow with the crawl over the shards of a MongoDB cluster, and count their documents.

    It is safe to repeat. MongoDB's balancer moves a large collection in the background, so repeat it to see how far
    that has come.

    \b
    Example:
      KUHCRAWL_MONGO_URI=mongodb://router1,router2/ kuhcrawl shard
    """
    from kuhcrawl.store import administration

    db = connect().db
    for name in administration.shard_all(db):
        say(f"Sharding {name} ...")
    counts = {name: administration.documents_by_shard(db, name) for name in administration.SHARD_KEYS}
    if as_json:
        show(to_json(counts))
        return
    for name, by_shard in counts.items():
        shares = ", ".join(f"{count:,} on {shard}" for shard, count in sorted(by_shard.items()))
        show(f"{name}: {shares}")

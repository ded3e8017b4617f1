"""`kuhcrawl feeds`."""

from pathlib import Path
from typing import BinaryIO

import click

from kuhcrawl.cli.common import confirm, connect, json_option, log
from kuhcrawl.errors import BadInput, Refused
from kuhcrawl.terminal import say, show, to_json

MAX_BYTES = 256 * 1024 * 1024


@click.group("feeds")
def feeds_command() -> None:
    """List, remove, import and export the feeds that are followed.

    \b
    Examples:
      kuhcrawl feeds import subscriptions.opml && kuhcrawl crawl feeds
      kuhcrawl feeds list --problems
      kuhcrawl feeds export > feeds.opml
      kuhcrawl crawl feeds -a seed=example.org/feed    # adds a single one
    """


@feeds_command.command("list", epilog="Example: kuhcrawl feeds list example.org")
@click.argument("containing", default="")
@click.option("--problems", is_flag=True, help="Only those that do not work.")
@click.option("--all", "everything", is_flag=True, help="Also those that are only recorded, or were removed.")
@json_option
def list_feeds(containing: str, problems: bool, everything: bool, as_json: bool) -> None:
    """List the feeds with their state and last post: all, or those CONTAINING a text in address, title or folder."""
    from kuhcrawl.moderation import subscriptions
    from kuhcrawl.store import feeds

    found = feeds.followed(connect(), containing, "troubled" if problems else "all" if everything else "followed")
    rows = [subscriptions.describe(feed) for feed in found]
    if as_json:
        show(to_json(rows))
        return
    show(f"{'state':<10}  {'last post':<10}  feed" if rows else "No such feeds. `kuhcrawl feeds import` adds some.")
    for row in rows:
        last_post = f"{row['last_post']:%Y-%m-%d}" if row["last_post"] else "none"
        parts = [row["url"], row["title"], *(f"[{name}]" for name in row["collections"])]
        show(f"{row['state']:<10}  {last_post:<10}  {'  '.join(filter(None, parts))}")
        if row["problem"]:
            show(f"{'':<24}Problem: {row['problem']}")


@feeds_command.command("remove", epilog="Example: kuhcrawl feeds remove https://example.org/feed")
@click.argument("url")
@json_option
def remove_feed(url: str, as_json: bool) -> None:
    """Stop following a feed, also if pages go on announcing it. Its posts stay, and leave its collections."""
    from kuhcrawl.moderation import subscriptions

    store = connect()
    removed = log(store, subscriptions.remove(store, url)).subject
    message = f"Removed {removed}. Its posts stay in the results; `kuhcrawl site block` takes out a site's."
    confirm(as_json, message, url=removed)


@feeds_command.command("import")
@click.argument("file", type=click.File("rb"))
@json_option
def import_feeds(file: BinaryIO, as_json: bool) -> None:
    """Add the feeds of an OPML file (- is standard input). Its folders become collections.

    The next `crawl feeds` polls them.

    \b
    Example:
      kuhcrawl feeds import subscriptions.opml
    """
    from kuhcrawl.extract.feed.opml import read_opml
    from kuhcrawl.moderation import subscriptions

    if len(body := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise BadInput(f"{file.name} is larger than {MAX_BYTES >> 20} MB. Split it.")
    try:
        links, problems = read_opml(body)
    except Refused as refusal:
        raise BadInput(f"{file.name}: {refusal}") from None
    for problem in problems:
        say(f"Skipped: {problem}")
    store = connect()
    new = log(store, subscriptions.import_feeds(store, links, len(problems), file.name)).fields["added"]
    counts = {"new": new, "known": len(links) - new, "skipped": len(problems)}
    show(to_json(counts) if as_json else "Feeds: {new:,} new, {known:,} known, {skipped:,} skipped.".format(**counts))


@feeds_command.command("export")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path), default="-")
def export_feeds(file: Path) -> None:
    """Write the feeds that are followed as OPML, in their folders, to FILE or standard output.

    \b
    Example:
      kuhcrawl feeds export feeds.opml
    """
    from kuhcrawl.extract.feed.opml import write_opml
    from kuhcrawl.store import feeds

    lines = write_opml(feeds.listed(connect()))
    try:
        with click.open_file(file, "wb", atomic=True) as output:
            output.writelines(line.encode() for line in lines)
    except (FileNotFoundError, PermissionError) as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}. Check the path and its permissions.") from None

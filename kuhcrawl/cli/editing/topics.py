"""`kuhcrawl topics`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kuhcrawl.cli.common import confirm, connect, json_option, log
from kuhcrawl.cli.files import language_option, read_file, write_file
from kuhcrawl.terminal import say, show, to_json

if TYPE_CHECKING:
    from kuhcrawl.catalogue.topic_changes import Difference

SHOWN = 50  # So many terms of each kind of change are named.


@click.group("topics")
def topics_command() -> None:
    """Keep the topic tree and the vocabulary of broader terms, as one table.

    \b
    Example:
      kuhcrawl topics export topics.xlsx
      kuhcrawl topics import topics.xlsx
    """


@topics_command.command("list", epilog="Example: kuhcrawl topics list --json")
@json_option
def list_topics(as_json: bool) -> None:
    """Show the topic tree. With --json, the vocabulary too."""
    from kuhcrawl.catalogue.topics import tree
    from kuhcrawl.store.topics import expansions

    terms = expansions(connect())
    lines = ("  " * depth + topic for depth, topic in tree(terms))
    show(to_json({"topics": terms.parents, "broader": terms.broader}) if as_json else "\n".join(lines))


@topics_command.command(epilog="Example: kuhcrawl topics export topics.csv")
@click.argument("file", type=Path, default="topics.xlsx")
def export(file: Path) -> None:
    """Write the tree and the vocabulary as xlsx or CSV."""
    from kuhcrawl.catalogue import topics

    write_file(file, topics.export(connect(), as_csv=file.suffix.lower() == ".csv"), ".xlsx", ".csv")


@topics_command.command("import", epilog="Example: kuhcrawl topics import topics.xlsx")
@click.argument("file", type=Path)
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--yes", is_flag=True, help="Do not ask before terms are removed. Only a terminal is asked.")
@language_option
@json_option
def import_topics(file: Path, dry_run: bool, yes: bool, language: str, as_json: bool) -> None:
    """Show what a table changes in the tree and the vocabulary, and put it in force. `kuhcrawl undo` takes it back."""
    from kuhcrawl.catalogue import topic_changes, topics
    from kuhcrawl.store.topics import expansions

    body, store = read_file(file), connect()
    terms = topics.read(store, body, language)
    differences = topic_changes.compare(expansions(store), terms)
    lines = "\n".join(_lines(differences)) or "Nothing changes."
    if dry_run:
        show(to_json({kind: asdict(found) for kind, found in differences.items()}) if as_json else lines)
        return
    say(lines)
    if any(found.removed for found in differences.values()) and sys.stdin.isatty() and not yes:
        click.confirm("Remove these terms?", abort=True, err=True)
    result, change = topics.adopt(store, terms, click.format_filename(file.name))
    log(store, change)
    line = (
        "Topics: {topics:,}. Words: {words:,}. Terms added: {added:,}, removed: {removed:,}. Reindexed: {reindexed:,}."
    )
    show(to_json(result) if as_json else line.format_map(result))


@topics_command.command(epilog="Example: kuhcrawl topics add Dinosaurier --under Tiere")
@click.argument("topic")
@click.option("--under", "parent", default="", help="The topic above it. Without one, it is a main topic.")
@json_option
def add(topic: str, parent: str, as_json: bool) -> None:
    """Add a topic to the tree, or move one."""
    from kuhcrawl.catalogue import topics

    store = connect()
    change = log(store, topics.set_topic(store, topic, parent))
    place = f"under {change.detail}" if change.detail else "a main topic"
    confirm(as_json, "Nothing had to be changed." if change.action == "unchanged" else f"{change.subject} is {place}.")


def _lines(differences: "dict[str, Difference]") -> Iterator[str]:
    for kind, found in differences.items():
        moved = [f"{term} ({before or 'none'} -> {after or 'none'})" for term, before, after in found.moved]
        for verb, terms in (("removed", found.removed), ("added", found.added), ("moved", moved)):
            if terms:
                more = f" and {len(terms) - SHOWN:,} more" if len(terms) > SHOWN else ""
                yield f"{kind.capitalize()} {verb}: {'; '.join(terms[:SHOWN])}{more}"

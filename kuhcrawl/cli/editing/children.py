"""`kuhcrawl children` and `kuhcrawl bar`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kuhcrawl.cli.common import connect, json_option, log
from kuhcrawl.cli.editing.log import confirm_change
from kuhcrawl.cli.editing.result import decide, target_options
from kuhcrawl.config import read_text
from kuhcrawl.terminal import say, show, to_json

if TYPE_CHECKING:
    from kuhcrawl.store import Store


@click.group("children")
def children_command() -> None:
    """Keep a children's engine safe: import word lists, and review what is held back. It needs KUHCRAWL_CHILD_SAFE=1.

    \b
    Examples:
      kuhcrawl children import words.txt
      kuhcrawl children held
      kuhcrawl children allow https://example.org/body.html
      kuhcrawl children hold 'https://example.org/late-night/*'
    """


@children_command.command("import", epilog="Example: kuhcrawl children import gambling.csv --weight 50")
@click.argument("file", type=Path)
@click.option("--name", help="The name of the list, if not that of the file. It replaces a list of the same name.")
@click.option("--weight", type=click.IntRange(-1000, 1000), help="For lines that give none, if not 25.")
@json_option
def import_(file: Path, name: str | None, weight: int | None, as_json: bool) -> None:
    """Import a word list: one word or phrase a line, with or without a weight, such as `casino;50`."""
    from kuhcrawl.moderation import children
    from kuhcrawl.search.children import DEFAULT_WEIGHT

    text, store = read_text(file), _connect()
    change = children.import_list(store, name or file.stem, text, DEFAULT_WEIGHT if weight is None else weight)
    confirm_change(as_json, log(store, change))


@children_command.command(epilog="Example: kuhcrawl children remove gambling")
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """Remove a word list."""
    from kuhcrawl.moderation import children

    store = connect()
    confirm_change(as_json, log(store, children.remove_list(store, name)))


@children_command.command(epilog="Example: kuhcrawl children lists --json")
@json_option
def lists(as_json: bool) -> None:
    """Show the word lists. With --json, their words too."""
    from kuhcrawl.store import word_lists

    found = word_lists.every(connect())
    lines = [f"{each['imported_at']:%Y-%m-%d}  {len(each['weights']):>7,} words  {each['_id']}" for each in found]
    show(to_json(found) if as_json else "\n".join(lines) or "There is no word list.")


@children_command.command(epilog="Example: kuhcrawl children held --limit 200")
@click.option("--limit", type=click.IntRange(1, 10_000), default=50, show_default=True, help="For each reason.")
@json_option
def held(limit: int, as_json: bool) -> None:
    """Show what is held back, and why: for its words, for its own label, or by an editor."""
    from kuhcrawl.moderation import children
    from kuhcrawl.search.audience import HELD_FOR
    from kuhcrawl.search.index import indexer

    store = _connect()
    indexer.catch_up(store)
    rows = [
        {"url": document["url"], "title": document["title"], "reason": reason, "words": document.get("held_for", [])}
        for reason in HELD_FOR
        for document in children.held(store, reason, limit)[1]
    ]
    lines = [f"{row['reason']:<7} {row['url']}  {', '.join(row['words'])}".rstrip() for row in rows]
    show(to_json(rows) if as_json else "\n".join(lines) or "Nothing is held back.")


def _verdict_command(name: str, suitable: bool | None, summary: str) -> None:
    @children_command.command(name, help=summary, epilog=f"Example: kuhcrawl children {name} https://example.org/page")
    @target_options
    def command(**given: Any) -> None:
        from kuhcrawl.moderation import results

        decide(lambda store, rule: results.judge(store, rule, suitable), **given)
        _connect()


_verdict_command("allow", True, "Call pages suitable for children. For a path or a site, labels still count.")
_verdict_command("hold", False, "Call pages unsuitable for children.")
_verdict_command("forget", None, "Withdraw verdicts, so that labels and words decide again.")


@click.command("bar")
@click.argument("words", nargs=-1)
@click.option("--remove", is_flag=True, help="Allow these words again.")
@json_option
def bar_command(words: tuple[str, ...], remove: bool, as_json: bool) -> None:
    """Keep words out of the suggestions, and list all that are barred.

    With KUHCRAWL_CHILD_SAFE=1 a search for them gets a friendly page, or what is pinned to them.

    \b
    Examples:
      kuhcrawl bar casino "free money"
      kuhcrawl bar --remove casino
    """
    from kuhcrawl.moderation import children
    from kuhcrawl.search.barred import barred

    store = connect()
    if words:
        log(store, children.bar(store, words, not remove))
    found = barred(store)
    for line in [to_json(found)] if as_json else found:
        show(line)


def _connect() -> "Store":
    store = connect()
    if not store.config.child_safe:
        say("Note: nothing is held back until KUHCRAWL_CHILD_SAFE=1 is set.")
    return store

"""`kuhcrawl children` and `kuhcrawl bar`."""

from collections.abc import Mapping
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import click

from kuhcrawl.cli.common import connect, json_option, log
from kuhcrawl.cli.editing.log import confirm_change
from kuhcrawl.cli.editing.result import decide, target_options
from kuhcrawl.config import read_text
from kuhcrawl.terminal import say, show, to_json

if TYPE_CHECKING:
    from kuhcrawl.store import Store

_LANGUAGE = click.Choice(["en", "de"])


@click.group("children")
def children_command() -> None:
    """Keep a children's engine safe: its helpline, word lists and held pages. It needs KUHCRAWL_CHILD_SAFE=1.

    \b
    Examples:
      kuhcrawl children helpline "NAME, NUMBER"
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


@children_command.command(epilog="Example: kuhcrawl children lists starter > starter.txt")
@click.argument("name", required=False)
@json_option
def lists(name: str | None, as_json: bool) -> None:
    """Show the word lists, or the words of one, which you can change and import again."""
    from kuhcrawl.moderation import children
    from kuhcrawl.store import word_lists

    if name:
        words = children.lines_of(connect(), name)
        show(to_json(words) if as_json else "\n".join(words))
        return
    found = word_lists.every(connect())
    lines = [f"{each['imported_at']:%Y-%m-%d}  {len(each['weights']):>7,} words  {each['_id']}" for each in found]
    show(to_json(found) if as_json else "\n".join(lines) or "There is no word list.")


@children_command.command(epilog="Example: kuhcrawl children held --limit 200")
@click.option("--limit", type=click.IntRange(1, 10_000), default=50, show_default=True, help="For each reason.")
@json_option
def held(limit: int, as_json: bool) -> None:
    """Show what is held back, and why: for a change of subject, its words, its own label, or by an editor."""
    from kuhcrawl.moderation import children
    from kuhcrawl.search.audience import HELD_FOR
    from kuhcrawl.search.index import indexer

    store = _connect()
    indexer.catch_up(store)
    rows: list[dict[str, Any]] = [
        {"url": page["url"], "title": page["title"], "reason": "changed", "words": []}
        | {"before": _glimpse(page["former_subject"] or {}), "after": _glimpse(page)}
        for page in children.changed_subjects(store)[:limit]
    ]
    rows += [
        {"url": document["url"], "title": document["title"], "reason": reason, "words": document.get("held_for", [])}
        for reason in HELD_FOR
        if reason != "changed"
        for document in children.held(store, reason, limit)[1]
    ]
    lines = []
    for row in rows:
        lines.append(f"{row['reason']:<7} {row['url']}  {', '.join(row['words'])}".rstrip())
        lines += [f"{name:>14}: {row[name]}" for name in ("before", "after") if name in row]
    show(to_json(rows) if as_json else "\n".join(lines) or "Nothing is held back.")


def _glimpse(version: Mapping[str, Any]) -> str:
    return shorten(f"{version['title']}: {version['text'][:1000]}", 200, placeholder=" …")


@children_command.command("helpline", epilog='Example: kuhcrawl children helpline "NAME, NUMBER (free of charge)"')
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--lang", type=_LANGUAGE, help="Only for the notice in this language.")
@click.option("--remove", is_flag=True, help="Name no helpline.")
@json_option
def helpline_command(words: tuple[str, ...], lang: str | None, remove: bool, as_json: bool) -> None:
    """Name the helpline with which the notice for a child in distress ends, or show it."""
    from kuhcrawl.moderation import helpline
    from kuhcrawl.search import distress

    if words and remove:
        raise click.UsageError("Give a text or --remove, not both.")
    store, languages = _connect(), [lang] if lang else distress.LANGUAGES
    if words or remove:
        confirm_change(as_json, log(store, helpline.set_helplines(store, dict.fromkeys(languages, " ".join(words)))))
        return
    named = {language: distress.settings(store)[language]["helpline"] for language in languages}
    show(to_json(named) if as_json else "\n".join(f"{code}: {text or 'none'}" for code, text in named.items()))


@children_command.command(epilog="Example: kuhcrawl children phrases en > phrases.txt")
@click.argument("lang", type=_LANGUAGE)
@click.argument("file", type=Path, required=False)
@json_option
def phrases(lang: str, file: Path | None, as_json: bool) -> None:
    """Show the phrases that bring the notice for a child in distress, or replace them with those in FILE.

    An empty file brings the shipped phrases back.
    """
    from kuhcrawl.moderation import helpline
    from kuhcrawl.search import distress

    store = _connect()
    if file:
        confirm_change(as_json, log(store, helpline.set_phrases(store, lang, read_text(file))))
        return
    text = distress.settings(store)[lang]["phrases"]
    show(to_json(text.splitlines()) if as_json else text)


def _verdict_command(name: str, suitable: bool | None, summary: str) -> None:
    @children_command.command(name, help=summary, epilog=f"Example: kuhcrawl children {name} https://example.org/page")
    @target_options
    def command(**given: Any) -> None:
        from kuhcrawl.moderation import results

        decide(lambda store, rule: results.judge(store, rule, suitable), **given)
        _connect()


_verdict_command(
    "allow", True, "Call pages suitable for children, as they are now. For a path or a site, labels still count."
)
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

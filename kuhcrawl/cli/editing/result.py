"""`kuhcrawl result`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import click

from kuhcrawl.cli.common import connect, in_words, json_option, log
from kuhcrawl.cli.editing.log import confirm_change
from kuhcrawl.errors import BadInput
from kuhcrawl.model.moderation import Change, Edits, Pin, ResultRule
from kuhcrawl.terminal import say, show, to_json

if TYPE_CHECKING:
    from kuhcrawl.store import Store

_EDITS = tuple(Edits.__annotations__)


def target_options(command: Callable[..., None]) -> Callable[..., None]:
    """The arguments of a command that works on pages, paths and sites."""
    command = click.option("--site", "reach", flag_value="site", help="The whole site of each URL.")(command)
    command = click.option("--path", "reach", flag_value="path", help="Each URL, and all beneath it.")(command)
    return click.argument("targets", nargs=-1, required=True, metavar="URL|URL*|SITE...")(json_option(command))


def decide(
    action: Callable[["Store", ResultRule], Change], targets: tuple[str, ...], reach: Any, as_json: bool
) -> None:
    from kuhcrawl.moderation import results

    store = connect()
    rules = [results.target(store, typed, reach or None) for typed in targets]  # A typing error stops them all.
    for rule in {rule["_id"]: rule for rule in rules}.values():
        change = log(store, action(store, rule))
        confirm_change(as_json, change)
        if change.undo and rule["reach"] == "page" and rule["_id"].endswith("/"):
            say("That is one page. With --path, all beneath it is meant too.")


@click.group("result")
def result_command() -> None:
    """Hide, correct, pin, raise and lower results, whether they come from pages, feeds or partners.

    A URL means its page, a URL with a star at its end all that starts like it, and a bare domain its whole site.

    \b
    Examples:
      kuhcrawl result hide 'https://example.org/forum/*'
      kuhcrawl result edit https://example.org/ants --title "All about ants"
      kuhcrawl result pin https://example.org/ants --query ants
      kuhcrawl result lower shop.example
    """


@result_command.command(epilog="Example: kuhcrawl result hide https://example.org/old.html")
@target_options
def hide(**given: Any) -> None:
    """Take pages out of the results, the counts and the suggestions. They are still crawled."""
    from kuhcrawl.moderation import results

    decide(results.hide, **given)


@result_command.command(epilog="Example: kuhcrawl result unhide https://example.org/old.html")
@target_options
def unhide(**given: Any) -> None:
    """Show hidden pages again."""
    from kuhcrawl.moderation import results

    decide(results.unhide, **given)


@result_command.command("raise", epilog="Example: kuhcrawl result raise example.org --factor 1.5")
@target_options
@click.option("--factor", type=click.FloatRange(1, 100, min_open=True), help="Multiply the scores by this, not by 2.")
def raise_(factor: float | None, **given: Any) -> None:
    """Rank pages higher."""
    from kuhcrawl.moderation import results

    rank = results.rank if factor else results.raise_or_lower
    decide(lambda store, rule: rank(store, rule, factor or results.RAISED), **given)


@result_command.command(epilog="Example: kuhcrawl result lower https://example.org/archive --path")
@target_options
@click.option(
    "--factor", type=click.FloatRange(0.01, 1, max_open=True), help="Multiply the scores by this, not by 0.5."
)
def lower(factor: float | None, **given: Any) -> None:
    """Rank pages lower."""
    from kuhcrawl.moderation import results

    rank = results.rank if factor else results.raise_or_lower
    decide(lambda store, rule: rank(store, rule, factor or results.LOWERED), **given)


@result_command.command(epilog="Example: kuhcrawl result reset example.org")
@target_options
def reset(**given: Any) -> None:
    """Rank what was raised or lowered normally again."""
    from kuhcrawl.moderation import results

    decide(lambda store, rule: results.rank(store, rule, 1), **given)


@result_command.command(
    epilog="Example: kuhcrawl result edit https://example.org/ants --topics Animals,Insects --age 8"
)
@click.argument("url")
@click.option("--title")
@click.option("--description", help="It is shown in the place of the passage from the page.")
@click.option("--topics", "--topic", multiple=True, help="They replace the former ones. Part them with commas.")
@click.option("--age", type=int, help="The minimum age, or 0 for all.")
@click.option("--picture", metavar="URL", help="The address of an image, or 'none'.")
@click.option("--unset", multiple=True, type=click.Choice([*_EDITS, "all"]), help="Take a correction back.")
@json_option
def edit(url: str, topics: tuple[str, ...], unset: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Correct one result. The text of its page stays searchable."""
    from kuhcrawl.moderation import results

    edits = cast(Edits, {name: value for name, value in given.items() if value is not None})
    if topics:
        edits["topics"] = ",".join(topics).split(",")
    if edits.get("picture") == "none":
        edits["picture"] = ""
    if not (edits or unset):
        raise BadInput("Name what to correct, such as --title. `kuhcrawl result edit --help` lists the options.")
    store = connect()
    change = results.edit(store, results.target(store, url, "page"), edits, _EDITS if "all" in unset else unset)
    confirm_change(as_json, log(store, change))


@result_command.command(epilog='Example: kuhcrawl result pin https://help.example/ --query sad --notice "Talk to us."')
@click.argument("url")
@click.option("--query", "queries", multiple=True, required=True, help="The words. Commas part several wordings.")
@click.option("--notice", help="A short text that is shown above all results; '' takes it away.")
@click.option("--title", help="For a page that is not in the results: the text of its link.")
@json_option
def pin(url: str, queries: tuple[str, ...], notice: str | None, title: str | None, as_json: bool) -> None:
    """Put a page first for every search that has these words, in any inflection."""
    from kuhcrawl.moderation import pins, results

    store = connect()
    change = pins.pin(store, results.target(store, url, "page"), list(queries), notice, title)
    confirm_change(as_json, log(store, change))


@result_command.command(epilog="Example: kuhcrawl result unpin https://help.example/ --query sad")
@click.argument("url", required=False)
@click.option("--query", "queries", multiple=True, help="Only the pins for this query.")
@json_option
def unpin(url: str | None, queries: tuple[str, ...], as_json: bool) -> None:
    """Remove the pins of a page, or of a query."""
    from kuhcrawl.moderation import pins, results

    if not (url or queries):
        raise BadInput("Name a URL, a --query, or both.")
    store = connect()
    for change in pins.unpin(store, results.target(store, url, "page") if url else None, list(queries)):
        confirm_change(as_json, log(store, change))


@result_command.command("list", epilog="Example: kuhcrawl result list --json")
@json_option
def list_(as_json: bool) -> None:
    """Show all that is hidden, corrected, raised, lowered or pinned, and the verdicts on what is for children."""
    from kuhcrawl.store import results

    store = connect()
    rules, pinned = results.recent(store), results.pins(store)
    lines = [*map(_rule_line, rules), *map(_pin_line, pinned)]
    show(to_json({"rules": rules, "pins": pinned}) if as_json else "\n".join(lines) or "No result has been changed.")


def _rule_line(rule: ResultRule) -> str:
    said = [f"{name}: {in_words(value)}" for name, value in rule.get("edits", {}).items()]
    if rule.get("hidden"):
        said.append("hidden")
    if "boost" in rule:
        said.append(f"{'raised' if rule['boost'] > 1 else 'lowered'} by the factor {rule['boost']:g}")
    if "suitable" in rule:
        said.append("for children" if rule["suitable"] else "not for children")
    return f"{rule['url'] if rule['reach'] == 'page' else rule['_id']}  {'; '.join(said)}"


def _pin_line(pinned: Pin) -> str:
    notice = f"; notice: {pinned['notice']}" if pinned["notice"] else ""
    return f"{pinned['url']}  pinned to: {pinned['query']}{notice}"

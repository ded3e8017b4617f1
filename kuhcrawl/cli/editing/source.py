"""`kuhcrawl source` and `kuhcrawl import`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kuhcrawl.cli.common import confirm, connect, json_option, log
from kuhcrawl.cli.editing.partner_text import show_report, show_source, summary
from kuhcrawl.cli.files import language_option, read_file, write_file
from kuhcrawl.errors import BadInput
from kuhcrawl.terminal import say, show, to_json

if TYPE_CHECKING:
    from kuhcrawl.catalogue.review import Publication

_name = click.argument("name")
_delivery = click.option("--delivery", metavar="ID", help="Only this delivery, as `source review` names it.")


def _max_value(context: click.Context, option: click.Parameter, typed: str | None) -> int | None:
    """An empty value lifts the limit."""
    return None if typed is None else click.INT(typed or "100", option, context)


_TERMS = (
    click.option("--site", "sites", multiple=True, help="A site whose BK meta tags count. May be repeated."),
    click.option("--url", help="The file, page of links or sitemap that the partners spider fetches."),
    click.option("--code", help="The code that the header of the XML file must have."),
    click.option("--user", help="For HTTP Basic authentication at --url."),
    click.option("--password", help="Asked for if you give only --user."),
    click.option("--icon", type=Path, metavar="FILE", help="A still GIF of 40x40 pixels."),
    click.option(
        "--max-value", metavar="N", callback=_max_value, help="The highest value that its listings may have (100)."
    ),
    click.option("--auto-publish/--review", default=None, help="Publish sound deliveries without review, or not."),
)


def _terms(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_TERMS):
        command = option(command)
    return command


@click.command("import")
@click.argument("file", type=Path)
@click.option("--source", "name", required=True, help="The source that delivers it.")
@click.option("--name", "table", help="The source's table that it replaces (main), or adds to if it is RSS (rss).")
@language_option
@json_option
def import_command(file: Path, name: str, table: str | None, language: str, as_json: bool) -> None:
    """Take in a partner's xlsx, xls, ods, CSV, XML or RSS file. It waits for `kuhcrawl source approve`.

    \b
    Example:
      kuhcrawl import tiere.xlsx --source zoo --name tiere --lang de
    """
    from kuhcrawl.catalogue import log_entries, review

    body = read_file(file)
    store = connect()
    report = review.receive(store, name, body, click.format_filename(file.name), table, language, say)
    if report["state"] == "published":
        say("Indexing")
    log(store, log_entries.received(report))
    show(to_json(report)) if as_json else show_report(report)
    if report["damaged"]:
        raise BadInput("The file looks incomplete. Import a whole one, or publish it with `source approve --force`.")


@click.group("source")
def source_command() -> None:
    """Manage partners and review their deliveries.

    \b
    Example:
      kuhcrawl source add zoo --site zoo.example
      kuhcrawl import links.xlsx --source zoo
      kuhcrawl search Löwe --preview
      kuhcrawl source approve zoo
    """


@source_command.command(epilog="Example: kuhcrawl source add zoo --url https://zoo.example/blindekuh.xml --code 4711")
@_name
@_terms
@json_option
def add(**given: Any) -> None:
    """Agree on a new source."""
    _agree(new=True, **given)


@source_command.command("set", epilog="Example: kuhcrawl source set zoo --max-value 60 --code ''")
@_name
@_terms
@json_option
def set_terms(**given: Any) -> None:
    """Change a source's terms. --site replaces its sites; an empty value clears a term."""
    _agree(new=False, **given)


def _agree(as_json: bool, icon: Path | None, sites: tuple[str, ...], **given: Any) -> None:
    from kuhcrawl.catalogue import log_entries, sources
    from kuhcrawl.model.moderation import Change

    if given["user"] and given["password"] is None:
        given["password"] = click.prompt("Password", hide_input=True, err=True)
    image = None if icon is None else read_file(icon) if icon.name else b""
    if icon and icon.name and not image:
        raise BadInput(f"{icon} is empty. Save the icon as a still GIF of 40x40 pixels.")
    store = connect()
    before = None if given["new"] else sources.require(store, given["name"])
    source = sources.agree(store, sites=sites or None, icon=image, **given)
    secrets_or_icon = any(term is not None for term in (image, given["code"], given["user"], given["password"]))
    if before:
        log(store, log_entries.agreed(before, source, secrets_or_icon=secrets_or_icon or "@" in (given["url"] or "")))
    else:
        log(store, Change("source_added", source["name"]))
    show(to_json(source)) if as_json else show_source(source)


@source_command.command("list", epilog="Example: kuhcrawl source list --json")
@json_option
def list_sources(as_json: bool) -> None:
    """List the sources, with what waits and how many links are dead."""
    from kuhcrawl.catalogue import sources

    found = sources.overview(connect())
    show(to_json(found) if as_json else "\n".join(map(summary, found)) or "No sources yet: `kuhcrawl source add NAME`.")


@source_command.command("show", epilog="Example: kuhcrawl source show zoo")
@_name
@json_option
def show_one(name: str, as_json: bool) -> None:
    """Show a source's terms, tables, last fetch and dead links."""
    from kuhcrawl.catalogue import sources

    source = sources.describe(connect(), name)
    show(to_json(source)) if as_json else show_source(source)


@source_command.command("review", epilog="Example: kuhcrawl source review zoo --lang de")
@_name
@click.option("--all", "everything", is_flag=True, help="Do not shorten long lists.")
@language_option
@json_option
def review_waiting(name: str, everything: bool, language: str, as_json: bool) -> None:
    """Show the problems of what waits, and its difference from what is live."""
    from kuhcrawl.catalogue import review

    reports = review.review(connect(), name, language)
    if as_json or not reports:
        show(to_json(reports) if as_json else "Nothing waits.")
    for report in () if as_json else reports:
        show_report(report, everything)


@source_command.command(epilog="Example: kuhcrawl source approve zoo")
@_name
@_delivery
@click.option("--force", is_flag=True, help="Also publish a file that is cut off or has a wrong count.")
@json_option
def approve(name: str, delivery: str | None, force: bool, as_json: bool) -> None:
    """Mark the source approved, and publish what it has waiting."""
    from kuhcrawl.catalogue import log_entries, review

    store = connect()
    result = review.approve(store, name, delivery, force, say)
    if result["published"]:
        say("Indexing")
    log(store, log_entries.approved(result))
    lines = [f"{result['source']} is approved.", *(f"Published {_outcome(done)}" for done in result["published"])]
    show(to_json(result) if as_json else "\n".join(lines))
    for held in result["held"]:
        raise BadInput(f"{held['file']} was not published: {held['cause']} Use --force, or `kuhcrawl source reject`.")


@source_command.command(epilog="Example: kuhcrawl source reject zoo")
@_name
@_delivery
@json_option
def reject(name: str, delivery: str | None, as_json: bool) -> None:
    """Discard what a source has waiting."""
    from kuhcrawl.catalogue import log_entries, review

    store = connect()
    discarded = review.reject(store, name, delivery)
    log(store, log_entries.rejected(name, discarded))
    confirm(as_json, f"Deliveries discarded: {len(discarded)}.", discarded=len(discarded))


@source_command.command(epilog="Example: kuhcrawl source recall zoo")
@_name
@click.option("--name", "table", default="main", help="The table that the delivery was for (main).")
@json_option
def recall(name: str, table: str, as_json: bool) -> None:
    """Let the delivery that was last discarded wait again, in the place of any that waits."""
    from kuhcrawl.catalogue import log_entries, review

    store = connect()
    change = log(store, log_entries.recalled(review.recall(store, name, [table.lower()])))
    confirm(as_json, f"{change.detail} waits again.")


@source_command.command(epilog="Example: kuhcrawl source restore zoo --name tiere")
@_name
@click.option("--name", "table", help="The table; by default the one that was published last.")
@json_option
def restore(name: str, table: str | None, as_json: bool) -> None:
    """Bring the former delivery back, or take a first one away. Restoring once more undoes that."""
    from kuhcrawl.catalogue import log_entries, review

    store = connect()
    result = review.restore(store, name, table)
    is_removed = log(store, log_entries.restored(result)).action == "table_removed"
    message = f"The table {result['table']} is empty again." if is_removed else f"Restored {_outcome(result)}"
    show(to_json(result) if as_json else message)


@source_command.command(epilog="Example: kuhcrawl source demote zoo --undo")
@_name
@click.option("--undo", is_flag=True, help="Take the demotion back.")
@json_option
def demote(name: str, undo: bool, as_json: bool) -> None:
    """Lower all of a source's listings in the results."""
    from kuhcrawl.catalogue import log_entries, sources

    store = connect()
    log(store, log_entries.demoted(sources.demote(store, name, not undo), not undo))
    confirm(as_json, f"{name} ranks as usual again." if undo else f"{name} is demoted. --undo takes that back.")


@source_command.command(epilog="Example: kuhcrawl source remove zoo --name tiere")
@_name
@click.option("--name", "table", help="Remove only this table; `source restore` brings it back.")
@json_option
def remove(name: str, table: str | None, as_json: bool) -> None:
    """Remove a source for good, with its listings, deliveries and credentials."""
    from kuhcrawl.catalogue import log_entries, review, sources
    from kuhcrawl.model.moderation import Change

    store = connect()
    if table is None:
        log(store, Change("source_removed", sources.remove(store, name)))
        confirm(as_json, f"Removed {name}.")
    else:
        log(store, log_entries.restored(review.remove_table(store, name, table)))
        confirm(as_json, f"Removed the table {table} of {name}.")


@source_command.command(epilog="Example: kuhcrawl source template links.xlsx --lang de")
@click.argument("file", type=Path, default="template.xlsx")
@language_option
def template(file: Path, language: str) -> None:
    """Write an empty workbook for partners, with a drop-down list of the topics."""
    from kuhcrawl.catalogue import workbook
    from kuhcrawl.store import topics

    write_file(file, workbook.template(topics.expansions(connect()).parents, language), ".xlsx")


@source_command.command(epilog="Example: kuhcrawl source export zoo zoo.xlsx")
@_name
@click.argument("file", type=Path, required=False)
@click.option("--name", "table", help="Only this table.")
@language_option
def export(name: str, file: Path | None, table: str | None, language: str) -> None:
    """Write a source's listings as a workbook that can be imported again."""
    from kuhcrawl.catalogue import sources, workbook

    store = connect()
    write_file(file or Path(f"{name}.xlsx"), workbook.export(store, name, table, language), ".xlsx")
    if not table and (tables := list(sources.describe(store, name)["tables"])) != ["main"]:
        say(f"It holds the tables {', '.join(tables)}. To change one, export and import it with --name.")


def _outcome(done: "Publication") -> str:
    counts = ", ".join(f"{count:,} {change}" for change, count in done["counts"].items())
    return f"{done['file']} in the table {done['table']}: {counts}."

"""`kuhcrawl export`."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kuhcrawl.cli.common import connect, json_option, own_fields
from kuhcrawl.cli.output import writing
from kuhcrawl.cli.search import filter_options
from kuhcrawl.errors import BadInput
from kuhcrawl.model import Document
from kuhcrawl.search.filters import FILTERS
from kuhcrawl.terminal import say

if TYPE_CHECKING:
    from kuhcrawl.search.request import Query

FORMATS = ("jsonl", "csv", "opml", "markdown", "warc")
ENDINGS = {kind: kind for kind in FORMATS} | {"md": "markdown"}
ONLY_FOR = {"opml": "feeds", "markdown": "pages", "warc": "pages"}
SEARCHABLE = ("pages", "entries", "listings")
# Collection: the field that --since looks at.
DATED_BY = {
    "pages": "fetched_at", "feeds": "first_seen", "entries": "first_seen", "listings": "date",
    "sites": None, "links": None, "site_links": None, "sources": None, "runs": "started_at",
}  # fmt: skip


@click.command("export")
@click.argument("collection", type=click.Choice(list(DATED_BY)), required=False)
@click.option(
    "-f", "--format", "kind", type=click.Choice(FORMATS, False), help="By default the file's ending, or jsonl."
)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A file; .gz compresses.  [default: stdout]")
@click.option("--fields", default="", help="Only these, in JSONL and CSV: url,title,places.name")
@click.option("--state", help="Only this state, such as live.")
@click.option("--site", help="Only this site. In a search, a host with a path or without.")
@click.option("--since", help="Only what came from this UTC time on. In a search, what was published since.")
@click.option("-q", "--query", "q", help="Only the results of this search, as do the filters below.")
@click.option("--collection", "in_collection", help="A collection of your sites.")
@click.option("--file-format", "format", help="A file format, such as html or pdf.")
@filter_options(*(row.name for row in FILTERS if row.name not in ("site", "since", "collection", "format")))
@click.option("--radius", "radius_km", metavar="KM", type=float, help="What is near.  [default: 25]")
@click.option("--field", "own", metavar="NAME=VALUE", multiple=True, help="A value of a field in KUHCRAWL_FIELDS.")
@json_option
def export_command(
    collection: str | None, kind: str | None, output: Path | None, fields: str,
    state: str | None, site: str | None, since: str | None, as_json: bool, **searched: Any,
) -> None:  # fmt: skip
    """Write a collection (by default pages) as JSONL or CSV, the feeds as OPML, or the pages as Markdown or WARC.

    \b
    Examples:
      kuhcrawl export pages --site example.org --state live > pages.jsonl
      kuhcrawl export entries --query '"polar bear"' --lang en --fields url,title,published -o entries.csv
      kuhcrawl export pages --site docs.example.org/v2/ -o manual.md
      kuhcrawl export feeds -o feeds.opml
      kuhcrawl export pages -o pages.warc.gz
    """
    from kuhcrawl.analysis import export
    from kuhcrawl.store import reports

    endings = output.name.lower().split(".")[1:] if output else []
    kind = "jsonl" if as_json else kind or _kind_by(endings)
    collection = collection or ONLY_FOR.get(kind, "pages")
    if ONLY_FOR.get(kind, collection) != collection:
        raise BadInput(f"The format {kind} holds only {ONLY_FOR[kind]}. Write {collection} as jsonl or csv.")
    if fields and kind in ONLY_FOR:
        raise BadInput(f"The format {kind} has no fields to choose from. Leave out --fields.")
    query = _query(collection, site, since, searched)
    match = _match(collection, state, None, None) if query else _match(collection, state, site, since)
    columns = _columns(fields)
    store = connect()
    if query:
        from kuhcrawl.search.index import indexer

        indexer.prepare(store)
    choice = export.Choice(collection, match, query)
    with writing(output) as file:
        export.write(store, choice, columns, kind, file, compress=endings[-1:] == ["gz"])
    for name in reports.absent_fields(store, collection, match, columns):
        say(f"Warning: none of the first documents has the field {name!r}. docs/data.md lists the fields.")
    if output:
        say(f"Wrote {output}.")


def _kind_by(endings: list[str]) -> str:
    if {"xlsx", "xls", "ods"}.intersection(endings):
        raise BadInput("export writes no workbooks. Name the file .csv, which any spreadsheet opens.")
    return next((ENDINGS[ending] for ending in reversed(endings) if ending in ENDINGS), "jsonl")


def _query(collection: str, site: str | None, since: str | None, options: dict[str, Any]) -> "Query | None":
    """The search that the options ask for, if they ask for more than MongoDB's own fields can tell."""
    from kuhcrawl import urls
    from kuhcrawl.search.request import Query

    options["collection"] = options.pop("in_collection")
    options["fields"] = own_fields(options.pop("own"))
    given = {name: value for name, value in options.items() if value is not False and value not in (None, (), {})}
    names_folder = site is not None and collection in SEARCHABLE and urls.Scope.parse(site).kind == "folder"
    if not (given or names_folder):
        return None
    if collection not in SEARCHABLE:
        raise BadInput(f"Only {', '.join(SEARCHABLE)} can be searched. Leave out --query and the filters.")
    return Query(site=site, since=since, signed_in=True, **given)


def _match(collection: str, state: str | None, site: str | None, since: str | None) -> Document:
    from kuhcrawl import urls
    from kuhcrawl.store.migrations.m006_validators import FIELDS

    if (site and collection == "runs") or (state and collection in ("sites", "site_links", "sources")):
        raise BadInput(f"{collection} have no {'site' if collection == 'runs' else 'state'}. Leave that option out.")
    if state and state not in (states := FIELDS[collection]["state"]["enum"]):
        raise BadInput(f"{collection} have no state {state!r}. Choose one of {', '.join(states)}.")
    match: Document = {"state": state} if state else {}
    if site and collection == "site_links":
        match["$or"] = [{end: urls.parse_site(site)} for end in ("from", "to")]
    elif site:
        match[{"sites": "_id", "sources": "sites"}.get(collection, "site")] = urls.parse_site(site)
    if since:
        if not (field := DATED_BY[collection]):
            raise BadInput(f"{collection} have no date. Leave out --since.")
        match[field] = {"$gte": _moment(since)}
    return match


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise BadInput(f"{text[:50]!r} is not a date. Write it like 2024-12-31 or 2024-12-31T08:00:00.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _columns(fields: str) -> list[str]:
    names = fields.replace(",", " ").split()
    for name in names:
        if not re.fullmatch(r"[\w@:-]+(\.[\w@:-]+){0,20}", name):
            raise BadInput(f"{name!r} is not a field. Write --fields like url,title,places.name; see docs/data.md.")
    return names

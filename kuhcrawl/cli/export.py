"""`kuhcrawl export`."""

import re
from datetime import UTC, datetime
from pathlib import Path

import click

from kuhcrawl.cli.common import connect, json_option
from kuhcrawl.cli.output import writing
from kuhcrawl.errors import BadInput
from kuhcrawl.model import Document
from kuhcrawl.terminal import say

FORMATS = ("jsonl", "csv", "opml", "warc")
ONLY_FOR = {"opml": "feeds", "warc": "pages"}
# Collection: the field that --since looks at.
DATED_BY = {
    "pages": "fetched_at", "feeds": "first_seen", "entries": "first_seen", "listings": "date",
    "sites": None, "links": None, "sources": None, "runs": "started_at",
}  # fmt: skip


@click.command("export")
@click.argument("collection", type=click.Choice(list(DATED_BY)), required=False)
@click.option(
    "-f", "--format", "kind", type=click.Choice(FORMATS, False), help="By default the file's ending, or jsonl."
)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A file; .gz compresses.  [default: stdout]")
@click.option("--site", help="Only this site.")
@click.option("--state", help="Only this state, such as live.")
@click.option("--since", type=click.DateTime(["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S"]), help="Only from this UTC time on.")
@click.option("--fields", default="", help="Only these, in JSONL and CSV: url,title,places.name")
@json_option
def export_command(
    collection: str | None, kind: str | None, output: Path | None,
    site: str | None, state: str | None, since: datetime | None, fields: str, as_json: bool,
) -> None:  # fmt: skip
    """Write a collection (by default pages) as JSONL or CSV, the feeds as OPML, or the pages' bodies as WARC.

    \b
    Examples:
      kuhcrawl export pages --site example.org --state live > pages.jsonl
      kuhcrawl export entries --fields url,title,published -o entries.csv
      kuhcrawl export feeds -o feeds.opml
      kuhcrawl export pages -o pages.warc.gz
    """
    from kuhcrawl.analysis import export
    from kuhcrawl.store import reports

    endings = output.name.lower().split(".")[1:] if output else []
    if not kind and {"xlsx", "xls", "ods"}.intersection(endings):
        raise BadInput("export writes no workbooks. Name the file .csv, which any spreadsheet opens.")
    kind = "jsonl" if as_json else kind or next((ending for ending in reversed(endings) if ending in FORMATS), "jsonl")
    collection, compress = collection or ONLY_FOR.get(kind, "pages"), endings[-1:] == ["gz"]
    if ONLY_FOR.get(kind, collection) != collection:
        raise BadInput(f"{kind.upper()} holds only {ONLY_FOR[kind]}. Write {collection} as jsonl or csv.")
    match, columns = _match(collection, site, state, since), _columns(fields)
    store = connect()
    with writing(output) as file:
        export.write(store, collection, match, columns, kind, file, compress=compress)
    for name in reports.absent_fields(store, collection, match, columns):
        say(f"Warning: none of the first documents has the field {name!r}. docs/data.md lists the fields.")
    if output:
        say(f"Wrote {output}.")


def _match(collection: str, site: str | None, state: str | None, since: datetime | None) -> Document:
    from kuhcrawl import urls
    from kuhcrawl.store.migrations.m006_validators import FIELDS

    if (site and collection == "runs") or (state and collection in ("sites", "sources")):
        raise BadInput(f"{collection} have no {'site' if collection == 'runs' else 'state'}. Leave that option out.")
    if state and state not in (states := FIELDS[collection]["state"]["enum"]):
        raise BadInput(f"{collection} have no state {state!r}. Choose one of {', '.join(states)}.")
    match: Document = {"state": state} if state else {}
    if site:
        match[{"sites": "_id", "sources": "sites"}.get(collection, "site")] = urls.parse_site(site)
    if since:
        if not (field := DATED_BY[collection]):
            raise BadInput(f"{collection} have no date. Leave out --since.")
        match[field] = {"$gte": since.replace(tzinfo=UTC)}
    return match


def _columns(fields: str) -> list[str]:
    names = fields.replace(",", " ").split()
    for name in names:
        if not re.fullmatch(r"[\w@:-]+(\.[\w@:-]+){0,20}", name):
            raise BadInput(f"{name!r} is not a field. Write --fields like url,title,places.name; see docs/data.md.")
    return names

"""`kuhcrawl site add`, `list` and `remove`."""

import io
import os
import sys
from contextlib import redirect_stdout
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kuhcrawl.cli.common import confirm, connect, json_option, log, say_caveats
from kuhcrawl.cli.editing.addresses import given_addresses, scopes_in_words
from kuhcrawl.errors import BadInput, KuhcrawlError
from kuhcrawl.terminal import say, show, to_json

if TYPE_CHECKING:
    from kuhcrawl.model.coverages import CoverageRecord
    from kuhcrawl.moderation.coverages import CoverageRow

MOST_SHOWN = 30  # Of more sites than this, `site add` shows only those with a problem.


@click.command(epilog="Example: kuhcrawl site add https://docs.example.org/v2/ --collection 'Manual 2'")
@click.argument("addresses", nargs=-1, metavar="[ADDRESS]...")
@click.option("--file", type=Path, help="A list of addresses: text, a table or bookmarks.")
@click.option("--threshold", type=click.IntRange(1, 10**9), help="The most pages to keep of each.  [default: 10000]")
@click.option("--every", metavar="TIME", help="The time between two rounds, such as 6h or 7d.  [default: 1d]")
@click.option("--include", multiple=True, metavar="PATTERN", help="Take only URLs with this in them; * is anything.")
@click.option(
    "--exclude", multiple=True, metavar="PATTERN", help="Leave out URLs with this in them; '' leaves out none."
)
@click.option("--collection", metavar="NAME", help="A group of sites that searchers can choose.")
@click.option("--render", is_flag=True, help="Read its pages in a browser, after their scripts have run.")
@json_option
def add(addresses: tuple[str, ...], file: Path | None, render: bool, as_json: bool, **given: Any) -> None:
    """Make a site, a host or a folder searchable, and keep it so. Repeat it to change or to refresh one."""
    from kuhcrawl.moderation import children, coverages
    from kuhcrawl.search.audience import HELD_FOR
    from kuhcrawl.services import extras
    from kuhcrawl.store import coverages as stored

    wanted, _ = given_addresses(addresses, file)
    settings = _settings(**given)
    store = connect()
    if render:
        extras.browser_program(store.config)
    added = coverages.add(store, wanted, settings, render=render)
    log(store, added.change)
    for refusal in added.skipped:
        say(f"Skipped: {refusal}")
    say(f"Added and approved {scopes_in_words(added.scopes)}.")
    say_caveats()
    _do_rounds(added.batch, asks_all=render or not settings)

    found = coverages.listed(store, stored.get(store, added.scopes).values())
    if as_json:
        show(to_json(found))
    else:
        _show_each([site for site in found if site["problem"] or len(found) <= MOST_SHOWN])
        if total := sum(site["pages"] for site in found):
            show(f"Stored pages: {total:,}. `kuhcrawl up` keeps them fresh.")
    if store.config.child_safe and (held := sum(children.held(store, reason, 0)[0] for reason in HELD_FOR)):
        say(f"Held back from children, on all your sites: {held:,}. See `kuhcrawl children held`.")
    if any(site["run"] for site in found):
        say("The round is not finished. The same command, or the next recrawl, goes on with it.")
    elif not any(site["pages"] or _has_moved(site) for site in found):
        raise KuhcrawlError(f"No page is searchable yet. {found[0]['problem'] or ''}".strip())


@click.command("list", epilog="Example: kuhcrawl site list")
@json_option
def list_(as_json: bool) -> None:
    """Show your sites: their pages, their rounds and their problems."""
    from kuhcrawl.moderation import coverages
    from kuhcrawl.store import coverages as stored

    store = connect()
    found = coverages.listed(store, stored.listed(store))
    if as_json:
        show(to_json(found))
    elif found:
        _show_each(found)
    else:
        show("There is no site yet. `kuhcrawl site add https://example.org/` adds one.")


@click.command(epilog="Example: kuhcrawl site remove docs.example.org/v1/")
@click.argument("address")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
def remove(address: str, yes: bool, as_json: bool) -> None:
    """Stop covering a site, and delete what only it has brought. This cannot be undone."""
    from kuhcrawl.moderation import coverages, removal

    store = connect()
    name = coverages.named_by(store, address)
    planned = removal.prepare(store, name)
    if not yes and not _agrees(f"Remove {scopes_in_words([name])}, and delete {len(planned.pages):,} pages?"):
        raise BadInput("Nothing was removed. With --yes it does not ask.")
    log(store, removal.carry_out(store, removal.prepare(store, name)))
    confirm(as_json, f"Removed {name}, and deleted {len(planned.pages):,} pages.", scope=name, pages=len(planned.pages))


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        say()
        return False


def _settings(
    threshold: int | None, every: str | None, include: tuple[str, ...], exclude: tuple[str, ...], collection: str | None
) -> "CoverageRecord":
    from kuhcrawl.policy.coverage import parse_every

    settings: CoverageRecord = {}
    if threshold is not None:
        settings["threshold"] = threshold
    if every is not None:
        settings["every_seconds"] = parse_every(every)
    if include:
        settings["include"] = [pattern for pattern in include if pattern]
    if exclude:
        settings["exclude"] = [pattern for pattern in exclude if pattern]
    if collection is not None:
        settings["collection"] = collection
    return settings


def _do_rounds(batch: str, *, asks_all: bool) -> None:
    """The crawl shows its progress. Its summary is left out, since that of each site says more."""
    os.environ["SCRAPY_SETTINGS_MODULE"] = "kuhcrawl.settings"
    from scrapy.cmdline import execute

    try:
        with redirect_stdout(io.StringIO()):
            execute(["scrapy", "crawl", "recrawl", "-a", f"batch={batch}", "-a", f"all={asks_all}"])
    except SystemExit as end:
        if end.code:
            sys.exit(end.code)


def _has_moved(site: "CoverageRow") -> bool:
    return site["problem_details"] is not None and site["problem_details"]["code"] == "moved"


def _show_each(found: list["CoverageRow"]) -> None:
    for site in found:
        show(site["scope"] + (f"  [{site['collection']}]" if site["collection"] else ""))
        show(f"  pages       {site['pages']:,}" + (f" (waiting: {site['waiting']:,})" if site["waiting"] else ""))
        result = ", ".join(f"{n:,} {what}" for what, n in (site["last_result"] or {}).items())
        show(f"  last round  {_time(site['last_round'], 'none yet')}" + (f": {result}" if result else ""))
        next_round = _time(site["next_round"], "stopped; `kuhcrawl site add` goes on")
        show(f"  next round  {'begun' if site['run'] else next_round}, every {site['every']}")
        if site["problem"]:
            show(f"  problem     {site['problem']}")


def _time(moment: datetime | None, otherwise: str) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else otherwise

"""`kuhcrawl site`."""

from pathlib import Path
from typing import Any

import click

from kuhcrawl.cli.common import confirm, connect, in_words, json_option, log
from kuhcrawl.cli.editing import coverage
from kuhcrawl.cli.editing.addresses import given_addresses, scopes_in_words
from kuhcrawl.config import Config
from kuhcrawl.errors import BadInput
from kuhcrawl.model import Document
from kuhcrawl.terminal import say, show, to_json

_RULES = ("threshold", "delay", "include", "exclude", "preference", "render", "public")


@click.group("site")
def site_command() -> None:
    """Add, block, approve and tune sites. An address means what it says:

    \b
      zoo.example         the site, with all its hosts
      kids.zoo.example    that host and those under it
      www.zoo.example     that host and zoo.example, but not shop.zoo.example
      zoo.example/kids/   that folder on that host

    \b
    Examples:
      kuhcrawl site add https://zoo.example/kids/
      kuhcrawl site list
      kuhcrawl site block --file domains.txt
      kuhcrawl site set example.org --delay 5 --exclude '/forum/*'
      kuhcrawl site set https://intranet.example.org --user anna
    """


for _command in (coverage.add, coverage.list_, coverage.remove):
    site_command.add_command(_command)


@site_command.command()
@click.argument("addresses", nargs=-1, metavar="[ADDRESS]...")
@click.option("--file", type=Path, help="A block list: domains, URLs, hosts-file lines or ||domain^ rules.")
@json_option
def block(addresses: tuple[str, ...], file: Path | None, as_json: bool) -> None:
    """Stop fetching sites, hosts or folders, and take them out of results and suggestions."""
    from kuhcrawl.moderation import sites

    wanted, problems = given_addresses(addresses, file, to_block=True)
    store, names = connect(), sites.scope_names(wanted)
    log(store, sites.block_all(store, names))
    message = f"Blocked {scopes_in_words(names)}." + (f" {len(problems):,} lines were skipped." if problems else "")
    if pages := [address for address in addresses if sites.names_page(address)]:
        message += f" To take out only one page, use `kuhcrawl site unblock` and `kuhcrawl result hide {pages[0]}`."
    confirm(as_json, message, sites=names, skipped=problems)


@site_command.command()
@click.argument("address")
@json_option
def unblock(address: str, as_json: bool) -> None:
    """Lift a block, or make an exception from a wider one. What was stored is searchable again."""
    from kuhcrawl.moderation import sites

    store = connect()
    change = log(store, sites.unblock(store, address))
    name = change.subject
    message = f"{name} was not blocked." if change.action == "unchanged" else f"Unblocked {scopes_in_words([name])}."
    confirm(as_json, message, site=name)


@site_command.command()
@click.argument("addresses", nargs=-1, metavar="[ADDRESS]...")
@click.option("--file", type=Path, help="A list of addresses: text, a table or bookmarks.")
@click.option("--revoke", is_flag=True, help="Take the approval back, or make an exception from a wider one.")
@json_option
def approve(addresses: tuple[str, ...], file: Path | None, revoke: bool, as_json: bool) -> None:
    """Admit sites, hosts or folders to the results where KUHCRAWL_ADMISSION is `approved`."""
    from kuhcrawl.moderation import sites

    wanted, problems = given_addresses(addresses, file)
    store, names = connect(), sites.scope_names(wanted)
    change = log(store, sites.approve_all(store, names, not revoke))
    message = f"{scopes_in_words(names)} is not approved." if revoke else f"Approved {scopes_in_words(names)}."
    if change.action == "unchanged" and not revoke:
        message = f"Approved before, so nothing had to be changed: {scopes_in_words(names)}."
    if change.fields.get("unblocked"):
        message += " This makes an exception from a wider block."
    confirm(as_json, message, site=change.subject, sites=names, skipped=problems)


@site_command.command(epilog="Example: kuhcrawl site suggested")
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=100, show_default=True)
@json_option
def suggested(limit: int, as_json: bool) -> None:
    """List the sites that visitors have suggested, until they are approved, blocked or dismissed."""
    from kuhcrawl.store import pings

    waiting = pings.waiting_submissions(connect(), limit)
    lines = [f"{site['at']:%Y-%m-%d}  {site['count']:>4}  {site['url']}" for site in waiting]
    show(to_json(waiting) if as_json else "\n".join(lines) or "No suggestion is waiting.")


@site_command.command(epilog="Example: kuhcrawl site dismiss example.org")
@click.argument("site")
@json_option
def dismiss(site: str, as_json: bool) -> None:
    """Take a suggested site off the list. Visitors may suggest it again."""
    from kuhcrawl.moderation import sites

    store = connect()
    name = log(store, sites.dismiss(store, site)).subject
    confirm(as_json, f"Dismissed {name}.", site=name)


@site_command.command("set")
@click.argument("site")
@click.option("--threshold", type=click.IntRange(0, 10**9), help="The most pages, in place of any other threshold.")
@click.option("--delay", type=click.FloatRange(0, 86400), help="Seconds between requests, instead of KUHCRAWL_DELAY.")
@click.option("--include", multiple=True, metavar="PATTERN", help="Fetch only URLs with this in them; * is anything.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Neither fetch nor show URLs with this in them.")
@click.option("--preference", type=click.FloatRange(-100, 100), help="Points added to its links' scores in discovery.")
@click.option("--render/--no-render", default=None, help="Read its pages in a browser, after their scripts have run.")
@click.option("--public/--no-public", default=None, help="Show what is fetched with its login to everybody.")
@click.option("--alias", multiple=True, metavar="HOST", help="A host that serves the same pages as SITE.")
@click.option("--no-alias", multiple=True, metavar="HOST", help="Crawl this host as itself again.")
@click.option("--user", help="A Basic login, sent only to SITE's scheme, host and port.")
@click.option("--password", help="Asked for if you give only --user.")
@click.option("--header", multiple=True, metavar="'NAME: VALUE'", help="A header that is sent like a login.")
@click.option("--unset", multiple=True, type=click.Choice([*_RULES, "login"]), help="Remove a rule, or all logins.")
@json_option
def set_(
    site: str, alias: tuple[str, ...], no_alias: tuple[str, ...], unset: tuple[str, ...], as_json: bool, **given: Any
) -> None:
    """Change the rules of a site, a host or a folder. Patterns replace the former ones."""
    from kuhcrawl.moderation import site_logins, sites

    user, password = given.pop("user"), given.pop("password")
    if user and password is None:
        password = click.prompt("Password", hide_input=True, err=True)
    login = site_logins.read(site, user, password, given.pop("header"))
    rules = {name: value for name, value in given.items() if value not in (None, ())}
    rules |= {name: None for name in unset if name != "login"}
    if not (rules or alias or no_alias or login or unset):
        raise BadInput("Name a rule to change, such as --delay 5. `kuhcrawl site set --help` lists them.")
    store = connect()
    if rules.get("render"):
        _warn_without_browser(store.config)
    log(store, sites.change(store, site, rules, alias, no_alias))
    if "login" in unset:
        log(store, site_logins.remove(store, site))
    if login:
        log(store, site_logins.save(store, site, login))
    _show(sites.describe(store, site) | {"logins": site_logins.describe(store, site)}, as_json)


def _warn_without_browser(config: Config) -> None:
    """The rule is set all the same, since the workers may be on other machines."""
    from kuhcrawl.services import extras

    try:
        extras.browser_program(config)
    except BadInput as error:
        say(f"Warning: {error}")


@site_command.command("show")
@click.argument("site")
@json_option
def show_(site: str, as_json: bool) -> None:
    """Show a site's rules, profiles and counts."""
    from kuhcrawl.moderation import site_logins, sites

    store = connect()
    _show(sites.describe(store, site) | {"logins": site_logins.describe(store, site)}, as_json)


def _show(site: Document, as_json: bool) -> None:
    if as_json:
        show(to_json(site))
        return
    show(scopes_in_words([site["scope"]]) + ("" if site["known"] else ", not known yet"))
    rows = {name: site[name] for name in ("track", "blocked", "approved", *_RULES, "aliases", "linked_by")}
    rows["logins"] = [f"{login['origin']} ({', '.join(login['headers'])})" for login in site["logins"]]
    rows["profiles"] = [entry["url"] + (" (links back)" if entry["links_back"] else "") for entry in site["profiles"]]
    if site["scope"] != site["site"]:
        rows["counts of"] = site["site"]
    rows |= {name: [f"{n:,} {state}" for state, n in states.items()] for name, states in site["counts"].items()}
    for name, value in rows.items():
        if value not in (None, []):
            show(f"  {name.replace('_', ' '):<12}{in_words(value)}")

"""`kuhcrawl site`."""

from pathlib import Path
from typing import Any

import click

from kuhcrawl.cli.common import confirm, connect, in_words, json_option, log
from kuhcrawl.config import Config
from kuhcrawl.errors import BadInput
from kuhcrawl.model import Document
from kuhcrawl.terminal import say, show, to_json

_RULES = ("threshold", "delay", "include", "exclude", "preference", "render")


@click.group("site")
def site_command() -> None:
    """Control a site: a domain with its subdomains, a blog on a platform, or a whole platform.

    \b
    Examples:
      kuhcrawl site block spam.example
      kuhcrawl site block --file domains.txt
      kuhcrawl site set example.org --delay 5 --exclude '/forum/*'
      kuhcrawl site set https://intranet.example.org --user anna
      kuhcrawl site show example.org
    """


@site_command.command()
@click.argument("names", nargs=-1, metavar="[SITE]...")
@click.option("--file", type=Path, help="A block list: domains, URLs, hosts-file lines or ||domain^ rules.")
@json_option
def block(names: tuple[str, ...], file: Path | None, as_json: bool) -> None:
    """Stop fetching sites, and take them out of results and suggestions."""
    from kuhcrawl import urls
    from kuhcrawl.moderation import sites

    listed, problems = sites.read_block_list(file) if file else ([], [])
    wanted = list(dict.fromkeys([*map(urls.parse_site, names), *listed]))
    if not wanted:
        raise BadInput("Name a site, or a list of them with --file.")
    for problem in problems[:20]:
        say(f"Skipped {problem}")
    store = connect()
    log(store, sites.block_all(store, wanted))
    skipped = f" {len(problems):,} lines were skipped." if problems else ""
    named = ", ".join(wanted) if len(wanted) <= 5 else f"{len(wanted):,} sites"
    message = f"Blocked {named}.{skipped}"
    if pages := [name for name in names if "/" in name.split("://")[-1].rstrip("/")]:
        message = (
            f"Blocked the whole site: {named}.{skipped} To take out only that page, "
            f"use `kuhcrawl site unblock` and `kuhcrawl result hide {pages[0]}`."
        )
    confirm(as_json, message, sites=wanted, skipped=problems)


@site_command.command()
@click.argument("site")
@json_option
def unblock(site: str, as_json: bool) -> None:
    """Lift a block. What was stored of the site is searchable again."""
    from kuhcrawl.moderation import sites

    store = connect()
    change = log(store, sites.unblock(store, site))
    name = change.subject
    confirm(as_json, f"{name} was not blocked." if change.action == "unchanged" else f"Unblocked {name}.", site=name)


@site_command.command()
@click.argument("site")
@click.option("--revoke", is_flag=True, help="Take the approval back.")
@json_option
def approve(site: str, revoke: bool, as_json: bool) -> None:
    """Admit a site to the results where KUHCRAWL_ADMISSION is `approved`."""
    from kuhcrawl.moderation import sites

    store = connect()
    name = log(store, sites.approve(store, site, not revoke)).subject
    confirm(as_json, f"{name} is not approved." if revoke else f"Approved {name}.", site=name)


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
@click.option("--threshold", type=click.IntRange(0, 10**9), help="Pages per drill, and in discovery over all runs.")
@click.option("--delay", type=click.FloatRange(0, 86400), help="Seconds between requests, instead of KUHCRAWL_DELAY.")
@click.option("--include", multiple=True, metavar="PATTERN", help="Fetch only URLs with this in them; * is anything.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Neither fetch nor show URLs with this in them.")
@click.option("--preference", type=click.FloatRange(-100, 100), help="Points added to its links' scores in discovery.")
@click.option("--render/--no-render", default=None, help="Read its pages in a browser, after their scripts have run.")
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
    """Change a site's rules. Patterns replace the former ones."""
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
    show(site["site"] + ("" if site["known"] else " (not known yet)"))
    rows = {name: site[name] for name in ("track", "blocked", "approved", *_RULES, "aliases", "linked_by")}
    rows["logins"] = [f"{login['origin']} ({', '.join(login['headers'])})" for login in site["logins"]]
    rows["profiles"] = [entry["url"] + (" (links back)" if entry["links_back"] else "") for entry in site["profiles"]]
    rows |= {name: [f"{n:,} {state}" for state, n in states.items()] for name, states in site["counts"].items()}
    for name, value in rows.items():
        if value not in (None, []):
            show(f"  {name.replace('_', ' '):<12}{in_words(value)}")

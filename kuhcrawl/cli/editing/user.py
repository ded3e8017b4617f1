"""`kuhcrawl user`."""

import sys

import click

from kuhcrawl.cli.common import confirm, connect, json_option
from kuhcrawl.errors import BadInput
from kuhcrawl.model.moderation import Change
from kuhcrawl.terminal import show, to_json


@click.group("user")
def user_command() -> None:
    """Manage the logins of the console at /admin.

    \b
    Example:
      kuhcrawl user add editor
    """


@user_command.command()
@click.argument("name")
@click.option("--password", help="Other users of this machine can see arguments: prefer the prompt or a pipe.")
@json_option
def add(name: str, password: str | None, as_json: bool) -> None:
    """Add a login, or give one a new password. The password is asked for, or read from a pipe.

    \b
    Example:
      kuhcrawl user add editor < password.txt
    """
    from kuhcrawl.moderation import logins
    from kuhcrawl.store import audit, users

    if password is None and sys.stdin.isatty():
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    elif password is None:
        password = sys.stdin.buffer.readline().decode("utf-8-sig", "replace").rstrip("\r\n")
    logins.check_new(name, password)
    store, name = connect(), logins.normal_name(name)
    known = name in users.names(store)
    logins.add(store, name, password)
    audit.record(store, "", Change("user_set", name))
    confirm(as_json, f"{name} has a new password." if known else f"{name} can now log in at /admin.")


@user_command.command()
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """Remove a login and end its sessions. Example: kuhcrawl user remove editor"""
    from kuhcrawl.moderation import logins
    from kuhcrawl.store import audit

    store = connect()
    if not logins.remove(store, name):
        raise BadInput(f"There is no login {name!r}. `kuhcrawl user list` shows them all.")
    audit.record(store, "", Change("user_removed", name))
    confirm(as_json, f"{name} is removed.")


@user_command.command("list")
@json_option
def list_names(as_json: bool) -> None:
    """List the logins. Example: kuhcrawl user list --json"""
    from kuhcrawl.store import users

    names = users.names(connect())
    show(to_json(names) if as_json else "\n".join(names))

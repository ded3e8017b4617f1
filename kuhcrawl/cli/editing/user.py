"""`kuhcrawl user`."""

import sys

import click

from kuhcrawl.cli.common import confirm, connect, json_option, log
from kuhcrawl.errors import BadInput
from kuhcrawl.model.moderation import Change
from kuhcrawl.terminal import say, show, to_json


@click.group("user")
def user_command() -> None:
    """Manage the logins of editors and readers, and the tokens of programs.

    \b
    Examples:
      kuhcrawl user add editor
      kuhcrawl user add anna --reader
      kuhcrawl user token assistant
    """


@user_command.command()
@click.argument("name")
@click.option("--password", help="Other users of this machine can see arguments: prefer the prompt or a pipe.")
@click.option(
    "--reader/--editor",
    default=None,
    help="A reader only searches, also in what is private. A new name is an editor, and a known one keeps its role.",
)
@json_option
def add(name: str, password: str | None, reader: bool | None, as_json: bool) -> None:
    """Add a login, or give one a new password. The password is asked for, or read from a pipe.

    \b
    Example:
      kuhcrawl user add editor < password.txt
    """
    from kuhcrawl.moderation import logins
    from kuhcrawl.store import users

    if password is None and sys.stdin.isatty():
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    elif password is None:
        password = sys.stdin.buffer.readline().decode("utf-8-sig", "replace").rstrip("\r\n")
    logins.check_new(name, password)
    store, name = connect(), logins.normal_name(name)
    known = name in users.names(store)
    if reader is None:
        reader = logins.is_reader(store, name)
    logins.add(store, name, password, reader=reader)
    log(store, Change("user_set", name))
    role = "a reader, at /admin/login" if reader else "an editor, at /admin"
    confirm(as_json, f"{name} has a new password, and logs in as {role}." if known else f"{name} can log in as {role}.")


@user_command.command()
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """Remove a user, with their sessions and tokens. Example: kuhcrawl user remove editor"""
    from kuhcrawl.moderation import logins

    store = connect()
    if not logins.remove(store, name):
        raise BadInput(f"There is no login {name!r}. `kuhcrawl user list` shows them all.")
    log(store, Change("user_removed", name))
    confirm(as_json, f"{name} is removed.")


@user_command.command("list")
@json_option
def list_names(as_json: bool) -> None:
    """List the users. Example: kuhcrawl user list --json"""
    from kuhcrawl.store import users

    names = users.names(connect())
    show(to_json(names) if as_json else "\n".join(names))


@user_command.command()
@click.argument("name")
@json_option
def token(name: str, as_json: bool) -> None:
    """Print a new token, with which a program searches and reads what is private. A new name becomes a reader.

    \b
    Example:
      curl -H "Authorization: Bearer $(kuhcrawl user token assistant)" localhost:8080/api/search?q=holiday
    """
    from kuhcrawl.moderation import logins, tokens

    store, name = connect(), logins.normal_name(name)
    secret = tokens.create(store, name)
    token_id = tokens.identifier(secret)
    log(store, Change("token_added", name, token_id))
    confirm(as_json, secret, token=secret, id=token_id, user=name)
    say(f"This token cannot be shown again. `kuhcrawl user revoke {token_id}` ends it.")


@user_command.command("tokens")
@json_option
def list_tokens(as_json: bool) -> None:
    """List the tokens by their ids. Example: kuhcrawl user tokens"""
    from kuhcrawl.store import users

    found = users.tokens(connect())
    rows = [{"id": token["id"], "user": token["user"], "added_at": token["added_at"]} for token in found]
    lines = [f"{token['id']}  {token['added_at']:%Y-%m-%d %H:%M}  {token['user']}" for token in found]
    show(to_json(rows) if as_json else "\n".join(lines) or "There is no token.")


@user_command.command()
@click.argument("which", metavar="ID|TOKEN|NAME")
@json_option
def revoke(which: str, as_json: bool) -> None:
    """End one token, or all the tokens of a user. Example: kuhcrawl user revoke 5c1e07ab"""
    from kuhcrawl.moderation import tokens

    store = connect()
    ended = tokens.revoke(store, which)
    for token in ended:
        log(store, Change("token_revoked", token["user"], token["id"]))
    named = ", ".join(f"{token['id']} of {token['user']}" for token in ended)
    confirm(as_json, f"Revoked {named}.", ids=[token["id"] for token in ended])

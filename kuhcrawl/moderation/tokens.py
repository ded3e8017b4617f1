"""Tokens, with which programs search and read what is private. Only their hashes are stored."""

import secrets

from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput
from kuhcrawl.model.moderation import Token
from kuhcrawl.moderation import logins
from kuhcrawl.store import Store, users

PREFIX = "kuh_"  # With it, no token starts with a dash and is taken for an option.
ID_LENGTH = 8


def create(store: Store, name: str) -> str:
    """A new name becomes a reader without a password."""
    logins.check_name(name)
    name, token = logins.normal_name(name), PREFIX + secrets.token_urlsafe(32)
    users.add_reader(store, name)
    users.add_token(store, Token(_id=logins.digest(token), id=identifier(token), user=name, added_at=now()))
    return token


def identifier(token: str) -> str:
    """The name under which a token is listed and revoked. It gives nothing away."""
    return logins.digest(token)[:ID_LENGTH]


def owner(store: Store, token: str) -> str | None:
    found = users.get_token(store, logins.digest(token))
    return found["user"] if found else None


def revoke(store: Store, which: str) -> list[Token]:
    """End one token, given as itself or by its id, or all the tokens of a user. Returns those that have ended."""
    wanted = {identifier(which.strip()), logins.normal_name(which)}
    ended = [token for token in users.tokens(store) if token["id"] in wanted or token["user"] in wanted]
    if not ended:
        raise BadInput("No token has this id or belongs to this user. `kuhcrawl user tokens` lists them.")
    users.delete_tokens(store, ended)
    return ended

"""Who may log in: editors, and readers who only search. Passwords and sessions are stored only as hashes."""

import hashlib
import re
import secrets
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from kuhcrawl.clock import now
from kuhcrawl.errors import EditorError
from kuhcrawl.model.moderation import Session
from kuhcrawl.store import Store, users

MIN_PASSWORD_LENGTH = 8
SESSION_LIFE = timedelta(hours=12)
INVITATION_LIFE = timedelta(days=1)
ATTEMPTS_LIFE = timedelta(minutes=15)

_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # Argon2id, with 19 MiB for a login.


def normal_name(name: str) -> str:
    return name.strip().lower()


def check_name(name: str) -> None:
    if not re.fullmatch(r"[\w.@+ -]{1,64}", normal_name(name)):
        raise EditorError("A name has 1 to 64 letters, digits, spaces or . @ + - _. Choose another.")


def check_new(name: str, password: str) -> None:
    check_name(name)
    if len(password) < MIN_PASSWORD_LENGTH:
        raise EditorError("The password is too short. Use %(count)s characters or more.", count=MIN_PASSWORD_LENGTH)


def add(store: Store, name: str, password: str, *, reader: bool = False) -> None:
    """Create a login, or give it a new password and end its sessions."""
    check_new(name, password)
    name = normal_name(name)
    users.set_login(store, name, _hasher.hash(password), reader=reader)
    users.delete_sessions(store, name)
    if not reader:
        users.delete_invitations(store)


def is_reader(store: Store, name: str) -> bool:
    user = users.get(store, normal_name(name))
    return bool(user and user.get("reader"))


def remove(store: Store, name: str) -> bool:
    name = normal_name(name)
    users.delete_sessions(store, name)
    return users.delete(store, name)


def verify(store: Store, name: str, password: str) -> bool:
    """An unknown name takes as long as a wrong password, so that names cannot be probed."""
    user = users.get(store, normal_name(name))
    try:
        return _hasher.verify(user["hash"] if user and "hash" in user else _decoy(), password)
    except VerificationError:
        return False


def invite(store: Store) -> str | None:
    """A token that lets one person create the first editor's login, or None once there is one."""
    if users.has_editor(store):
        return None
    token = secrets.token_urlsafe(32)
    users.add_invitation(store, digest(token), now() + INVITATION_LIFE)
    return token


def is_invited(store: Store, token: str) -> bool:
    return users.has_invitation(store, digest(token))


def use_invitation(store: Store, token: str) -> bool:
    return users.take_invitation(store, digest(token))


def open_session(store: Store, name: str) -> str:
    """Returns the token for the user's cookie."""
    token = secrets.token_urlsafe(32)
    user, expires = normal_name(name), now() + SESSION_LIFE
    users.add_session(store, Session(_id=digest(token), user=user, reader=is_reader(store, user), expires=expires))
    return token


def session(store: Store, token: str) -> Session | None:
    return users.get_session(store, digest(token))


def count_attempt(store: Store, who: str, step: int = 1) -> int:
    """Count a login attempt, and return how many `who` has made lately."""
    return users.add_attempts(store, digest(who), step, now() + ATTEMPTS_LIFE)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _decoy() -> str:
    return _hasher.hash(secrets.token_urlsafe())

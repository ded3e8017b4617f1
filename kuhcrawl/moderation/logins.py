"""Who may use the console. Passwords and tokens are stored only as hashes."""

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


def check_new(name: str, password: str) -> None:
    if not re.fullmatch(r"[\w.@+ -]{1,64}", normal_name(name)):
        raise EditorError("A name has 1 to 64 letters, digits, spaces or . @ + - _. Choose another.")
    if len(password) < MIN_PASSWORD_LENGTH:
        raise EditorError("The password is too short. Use %(count)s characters or more.", count=MIN_PASSWORD_LENGTH)


def add(store: Store, name: str, password: str) -> None:
    """Create a login, or give it a new password and end its sessions."""
    check_new(name, password)
    name = normal_name(name)
    users.set_password(store, name, _hasher.hash(password))
    users.delete_sessions(store, name)
    users.delete_invitations(store)


def remove(store: Store, name: str) -> bool:
    name = normal_name(name)
    users.delete_sessions(store, name)
    return users.delete(store, name)


def verify(store: Store, name: str, password: str) -> bool:
    """An unknown name takes as long as a wrong password, so that names cannot be probed."""
    user = users.get(store, normal_name(name))
    try:
        return _hasher.verify(user["hash"] if user else _decoy(), password)
    except VerificationError:
        return False


def invite(store: Store) -> str | None:
    """A token that lets one person create the first login, or None once there is a login."""
    if users.names(store):
        return None
    token = secrets.token_urlsafe(32)
    users.add_invitation(store, _digest(token), now() + INVITATION_LIFE)
    return token


def is_invited(store: Store, token: str) -> bool:
    return users.has_invitation(store, _digest(token))


def use_invitation(store: Store, token: str) -> bool:
    return users.take_invitation(store, _digest(token))


def open_session(store: Store, name: str) -> str:
    """Returns the token for the editor's cookie."""
    token = secrets.token_urlsafe(32)
    users.add_session(store, _digest(token), normal_name(name), now() + SESSION_LIFE)
    return token


def session(store: Store, token: str) -> Session | None:
    return users.get_session(store, _digest(token))


def count_attempt(store: Store, who: str, step: int = 1) -> int:
    """Count a login attempt, and return how many `who` has made lately."""
    return users.add_attempts(store, _digest(who), step, now() + ATTEMPTS_LIFE)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _decoy() -> str:
    return _hasher.hash(secrets.token_urlsafe())

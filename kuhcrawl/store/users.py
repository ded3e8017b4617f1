"""The users' logins, tokens, sessions and invitations, in the database that analysts cannot read."""

from datetime import datetime
from typing import cast

from pymongo import ReturnDocument

from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.moderation import Notice, Session, Token, User
from kuhcrawl.store.connection import Store


def get(store: Store, name: str) -> User | None:
    return cast(User | None, store.private.users.find_one({"_id": name}))


def names(store: Store) -> list[str]:
    return sorted(store.private.users.distinct("_id"))


def has_editor(store: Store) -> bool:
    return store.private.users.find_one({"reader": {"$ne": True}}) is not None


def set_login(store: Store, name: str, password_hash: str, *, reader: bool) -> None:
    change = {"$set": {"hash": password_hash, "reader": reader}, "$setOnInsert": {"added_at": now()}}
    store.private.users.update_one({"_id": name}, change, upsert=True)


def add_reader(store: Store, name: str) -> None:
    """A user who has this name already stays what they are."""
    store.private.users.update_one({"_id": name}, {"$setOnInsert": {"reader": True, "added_at": now()}}, upsert=True)


def delete(store: Store, name: str) -> bool:
    store.private.tokens.delete_many({"user": name})
    return bool(store.private.users.delete_one({"_id": name}).deleted_count)


def add_token(store: Store, token: Token) -> None:
    store.private.tokens.insert_one(dict(token))


def get_token(store: Store, digest: str) -> Token | None:
    return cast(Token | None, store.private.tokens.find_one({"_id": digest}))


def tokens(store: Store) -> list[Token]:
    return cast(list[Token], list(store.private.tokens.find().sort(["user", "added_at"])))


def delete_tokens(store: Store, ended: list[Token]) -> None:
    store.private.tokens.delete_many({"_id": {"$in": [token["_id"] for token in ended]}})


def add_invitation(store: Store, digest: str, expires: datetime) -> None:
    store.private.invitations.delete_many(_expired())
    store.private.invitations.insert_one({"_id": digest, "expires": expires})


def has_invitation(store: Store, digest: str) -> bool:
    return store.private.invitations.find_one(_valid(digest)) is not None


def take_invitation(store: Store, digest: str) -> bool:
    return store.private.invitations.find_one_and_delete(_valid(digest)) is not None


def delete_invitations(store: Store) -> None:
    store.private.invitations.delete_many({})


def add_session(store: Store, session: Session) -> None:
    store.private.sessions.delete_many(_expired())
    store.private.sessions.insert_one(dict(session))


def get_session(store: Store, digest: str) -> Session | None:
    return cast(Session | None, store.private.sessions.find_one(_valid(digest)))


def set_notice(store: Store, session: Session, notice: Notice | None) -> None:
    """Keep a message for the next page that this session opens."""
    store.private.sessions.update_one({"_id": session["_id"]}, {"$set": {"notice": notice}})


def delete_session(store: Store, session: Session) -> None:
    store.private.sessions.delete_one({"_id": session["_id"]})


def delete_sessions(store: Store, name: str) -> None:
    store.private.sessions.delete_many({"user": name})


def add_attempts(store: Store, digest: str, number: int, expires: datetime) -> int:
    """Add to a count of login attempts, which starts anew once it has expired. Returns the sum."""
    store.private.attempts.delete_many(_expired())
    change = {"$inc": {"count": number}, "$setOnInsert": {"expires": expires}}
    counted = store.private.attempts.find_one_and_update(
        {"_id": digest}, change, upsert=True, return_document=ReturnDocument.AFTER
    )
    return int(counted["count"]) if counted else 0


def _valid(digest: str) -> Document:
    return {"_id": digest, "expires": {"$gt": now()}}


def _expired() -> Document:
    return {"expires": {"$lt": now()}}

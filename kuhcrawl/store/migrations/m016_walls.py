"""Walls get a field and a state of their own, and the fields that earlier releases left out get their values."""

from pymongo.database import Database
from pymongo.errors import OperationFailure

from kuhcrawl.extract.vocabulary import starter
from kuhcrawl.model import Document
from kuhcrawl.store.migrations.m006_validators import FIELDS

_UNAUTHORIZED = 13
_STATES = ["live", "duplicate", "gone", "noindex", "spam", "wall"]
_WALLS = ["bot_check", "consent_page", "login_page", "maintenance", "needs_rendering", "soft_404", "parked_domain"]
_ABSENT = {"$exists": False}


def apply(db: Database[Document]) -> None:
    properties = FIELDS["pages"] | {"state": {"enum": _STATES}}
    try:
        db.command("collMod", "pages", validator={"$jsonSchema": {"properties": properties, "required": ["url"]}})
    except OperationFailure as error:
        if error.code != _UNAUTHORIZED:  # A user with only `readWrite` could not set the former validator either.
            raise
    db.pages.update_many({"spam": {"$in": _WALLS}}, [{"$set": {"wall": "$spam", "spam": None}}])
    db.pages.update_many({"state": "spam", "reason": {"$in": _WALLS}}, {"$set": {"state": "wall"}})

    db.pages.update_many({"format": _ABSENT}, {"$set": {"format": "html"}})
    db.bad_answers.update_many({"copy": {"$type": "object"}, "copy.format": _ABSENT}, {"$set": {"copy.format": "html"}})
    synonyms = [[list(group.words), group.language] for group in starter().synonyms]
    for name in ("topics", "topic_tables"):
        db[name].update_many({"synonyms": _ABSENT}, {"$set": {"synonyms": synonyms}})

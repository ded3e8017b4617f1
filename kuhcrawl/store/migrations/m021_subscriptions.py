"""Feeds that are only recorded or were removed get states, and the entries of a period can be found by their dates."""

from pymongo.database import Database
from pymongo.errors import OperationFailure

from kuhcrawl.model import Document
from kuhcrawl.store.migrations.m006_validators import FIELDS

_UNAUTHORIZED = 13
_STATES = ["new", "live", "duplicate", "not_a_feed", "failing", "forbidden", "gone", "recorded", "removed"]


def apply(db: Database[Document]) -> None:
    db.entries.create_index(["published", "first_seen"])
    properties = FIELDS["feeds"] | {"state": {"enum": _STATES}}
    try:
        db.command("collMod", "feeds", validator={"$jsonSchema": {"properties": properties, "required": ["url"]}})
    except OperationFailure as error:
        if error.code != _UNAUTHORIZED:  # A user with only `readWrite` could not set the former validator either.
            raise

"""The database remembers the settings that keep things from searchers, so a process without them is as safe."""

import logging
from dataclasses import replace

from pymongo.database import Database

from kuhcrawl.config import PREFIX, REMEMBERED, SETTINGS, Config
from kuhcrawl.model import Document
from kuhcrawl.store import starter_list

logger = logging.getLogger(__name__)

_RECORD = {"_id": "safety"}  # It has each setting that is stricter than its default.


def settle(db: Database[Document], config: Config) -> Config:
    """Remember the values that this process was given, and fill in those that it was not."""
    stored = _stored(db)
    for name in REMEMBERED:
        value, default = getattr(config, name), SETTINGS[name].default
        if value != default and value != stored.get(name):
            db.meta.update_one(_RECORD, {"$set": {name: value}}, upsert=True)
        elif value == default and name in config.given and name in stored:
            db.meta.update_one(_RECORD, {"$unset": {name: ""}})
            logger.warning(
                "%s was in force in this database, and now stays off until it is set again.",
                as_variable(name, stored[name]),
            )
    settled = tightened(db, config)
    if settled.child_safe:
        starter_list.give_once(db)
    return settled


def tightened(db: Database[Document], config: Config) -> Config:
    """The settings, with what the database remembers in the place of those that were left unset."""
    return replace(config, **{name: value for name, value in _stored(db).items() if name not in config.given})


def as_variable(name: str, value: object) -> str:
    return f"{PREFIX}{name.upper()}={int(value) if isinstance(value, bool) else value}"


def _stored(db: Database[Document]) -> Document:
    return db.meta.find_one(_RECORD, {"_id": 0}) or {}

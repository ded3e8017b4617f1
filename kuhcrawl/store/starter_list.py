"""A database gets the starter word list once, when it first serves children. From then on the list is the editors'."""

from importlib.resources import files

from bson import ObjectId
from pymongo.database import Database

from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.pages import SHOWN

NAME = "starter"
_GIVEN = {"_id": "starter_list"}


def weights() -> list[tuple[str, int]]:
    lines = files(__package__).joinpath("starter_list.txt").read_text("utf-8").splitlines()
    rows = (line.partition(":") for line in lines if line and not line.startswith("#"))
    return list({phrase.strip(): int(weight) for weight, _, phrases in rows for phrase in phrases.split(",")}.items())


def give_once(db: Database[Document]) -> None:
    if db.meta.find_one(_GIVEN):
        return
    db.word_lists.update_one({"_id": NAME}, {"$setOnInsert": {"weights": weights(), "imported_at": now()}}, upsert=True)
    judge_anew(db)
    db.meta.update_one(_GIVEN, {"$set": {"at": now()}}, upsert=True)


def judge_anew(db: Database[Document]) -> None:
    """After any change of the word lists, give them a new revision, and every page and entry a change token."""
    db.meta.replace_one({"_id": "word_lists"}, {"revision": ObjectId()}, upsert=True)
    for name in ("pages", "entries"):
        db[name].update_many({"state": {"$in": SHOWN}}, {"$set": {"dirty": ObjectId()}})

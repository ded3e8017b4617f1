"""Validators and indexes for the collections that analysts query. docs/data.md says what the fields mean."""

from pymongo.database import Database
from pymongo.errors import OperationFailure

from kuhcrawl.model import Document

_UNAUTHORIZED = 13


def _list_of(item: Document) -> Document:
    return {"bsonType": "array", "items": item}


def _each(kind: Document, names: str) -> Document:
    return dict.fromkeys(names.split(), kind)


def _one_of(values: str) -> Document:
    return {"enum": values.split()}


TEXT: Document = {"bsonType": "string"}
MAYBE_TEXT: Document = {"bsonType": ["string", "null"]}
TEXTS = _list_of(TEXT)
DATE: Document = {"bsonType": ["date", "null"]}
NUMBER: Document = {"bsonType": "number"}
SWITCH: Document = {"bsonType": "bool"}
OBJECT: Document = {"bsonType": "object"}
PLACES = _list_of({"required": ["point"], "properties": {"name": MAYBE_TEXT, "point": OBJECT}} | OBJECT)
ADDRESS = _each(TEXT, "url site")
CATEGORY = _one_of("feed blog comments")

FIELDS: dict[str, Document] = {
    "pages": ADDRESS | {"state": _one_of("live duplicate gone noindex spam"), "places": PLACES, "bk": OBJECT}
    | _each(MAYBE_TEXT, "title description text language author content_hash duplicate_of")
    | _each(TEXTS, "keywords feeds") | _each(DATE, "published fetched_at first_seen") | {"microdata": _list_of(OBJECT)},
    "feeds": ADDRESS | {"state": _one_of("new live duplicate not_a_feed failing gone"), "category": CATEGORY}
    | _each(MAYBE_TEXT, "title encoding duplicate_of") | {"found_on": TEXTS} | _each(DATE, "next_poll first_seen"),
    "entries": ADDRESS | {"state": _one_of("live duplicate gone"), "places": PLACES}
    | _each(MAYBE_TEXT, "title summary text author language")
    | _each(TEXTS, "feeds tags") | _each(DATE, "published first_seen"),
    "listings": ADDRESS | {"state": _one_of("live dead gone"), "source": TEXT, "date": DATE, "extra": OBJECT}
    | _each(MAYBE_TEXT, "title description language country") | _each(TEXTS, "topics keywords exclusions")
    | {"value": {"bsonType": ["number", "null"], "minimum": 0, "maximum": 100}},
    "sites": {"track": _one_of("slow realtime"), "profiles": _list_of(OBJECT)}
    | _each(NUMBER, "pages linked_by") | _each(SWITCH, "blocked approved"),
    "links": ADDRESS | {"state": _one_of("new fetched refused"), "score": NUMBER, "found_on": MAYBE_TEXT},
    "sources": {"sites": TEXTS, "url": MAYBE_TEXT} | _each(SWITCH, "approved demoted"),
    "runs": {"spider": TEXT, "state": _one_of("running finished")}
    | _each(OBJECT, "arguments counts epochs") | _each(DATE, "started_at finished_at"),
}  # fmt: skip


def apply(db: Database[Document]) -> None:
    db.pages.create_index("first_seen")
    db.feeds.create_index("state", partialFilterExpression={"state": "failing"})
    db.entries.create_index("first_seen")
    db.listings.create_index("topics")
    db.sites.create_index("track")
    db.runs.create_index(["spider", "state", "finished_at"])
    try:
        for name, fields in FIELDS.items():
            required = {"required": ["url"]} if fields.get("url") == TEXT else {}
            db.command("collMod", name, validator={"$jsonSchema": {"properties": fields, **required}})
    except OperationFailure as error:
        if error.code != _UNAUTHORIZED:  # A hosted MongoDB may grant only `readWrite`, which is enough to work with.
            raise

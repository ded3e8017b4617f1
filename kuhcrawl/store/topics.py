"""The `topics` collection: one document with the topic tree and the vocabulary, so that both change in one write.

`topic_tables` holds terms that are not in force: uploaded tables, and the states before and after recent changes.
"""

import uuid
from typing import cast

from kuhcrawl.clock import now
from kuhcrawl.extract.vocabulary import Expansions, Synonyms, starter
from kuhcrawl.model.catalogue import TopicsRecord
from kuhcrawl.store.connection import Store

MAX_SET_ASIDE = 100
_ID = {"_id": "vocabulary"}
_latest = starter()


def expansions(store: Store) -> Expansions:
    """The terms in force. Cheap to ask for often: they are read again only when their version has changed."""
    global _latest
    known = _latest
    stored = store.db.topics.find_one(_ID, {"version": 1})
    if stored and stored["version"] == known.version:
        return known
    if not (stored := stored and store.db.topics.find_one(_ID)):
        return starter()
    _latest = known = _terms(cast("TopicsRecord", stored))
    return known


def save(store: Store, terms: Expansions) -> None:
    store.db.topics.replace_one(_ID, {**_record(terms), "version": uuid.uuid4().hex}, upsert=True)


def set_aside(store: Store, terms: Expansions) -> str:
    """Keep terms that are not in force, for a review or an undo, and return the id under which they are kept."""
    table_id = uuid.uuid4().hex
    store.db.topic_tables.insert_one({**_record(terms), "_id": table_id, "saved_at": now()})
    old = store.db.topic_tables.find({}, ["_id"], sort=[("saved_at", -1)], skip=MAX_SET_ASIDE)
    store.db.topic_tables.delete_many({"_id": {"$in": [table["_id"] for table in old]}})
    return table_id


def get_set_aside(store: Store, table_id: str) -> Expansions | None:
    stored = store.db.topic_tables.find_one({"_id": table_id})
    return _terms(cast("TopicsRecord", stored)) if stored else None


def _record(terms: Expansions) -> TopicsRecord:
    return {
        "parents": list(terms.parents.items()),
        "broader": list(terms.broader.items()),
        "synonyms": [(list(group.words), group.language) for group in terms.synonyms],
        "version": terms.version,
    }


def _terms(stored: TopicsRecord) -> Expansions:
    synonyms = tuple(Synonyms(tuple(words), language) for words, language in stored["synonyms"])
    return Expansions(dict(stored["parents"]), dict(stored["broader"]), stored["version"], synonyms)

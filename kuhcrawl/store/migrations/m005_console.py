"""The console's log, the submitted sites and the queries without a result. Each expires, so none grows for ever."""

from pymongo import IndexModel
from pymongo.database import Database

from kuhcrawl.model import Document

_DAY = 24 * 3600


def apply(db: Database[Document]) -> None:
    db.audit.create_index("at", expireAfterSeconds=730 * _DAY)
    db.submissions.create_indexes([IndexModel(["state", "at"]), IndexModel("at", expireAfterSeconds=365 * _DAY)])
    db.misses.create_indexes([IndexModel("count"), IndexModel("day", expireAfterSeconds=90 * _DAY)])

"""Pages, their bodies, duplicates and spam verdicts."""

from pymongo import GEOSPHERE, IndexModel
from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    db.pages.create_indexes(
        [
            IndexModel("marks", unique=True, sparse=True),
            IndexModel("original", sparse=True),
            IndexModel([("places.point", GEOSPHERE)]),
            IndexModel("fetched_at", name="spam", partialFilterExpression={"state": "spam"}),
        ]
    )
    db.verdicts.create_index("at")
    db.bodies.create_index("fetched_at")

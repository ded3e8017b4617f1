"""Pages, their bodies, duplicates and spam verdicts."""

from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    pass

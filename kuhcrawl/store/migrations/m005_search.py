"""What the indexer and queries need."""

from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    pass

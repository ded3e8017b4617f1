"""Sources, deliveries, listings and topics."""

from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    pass

"""The way from a site to the narrower scopes inside it that have rules."""

from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    db.sites.create_index("within", sparse=True)

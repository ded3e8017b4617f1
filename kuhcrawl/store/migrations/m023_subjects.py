"""The few pages that have changed their subject can be found, by the time of that change and by what they hold back."""

from pymongo import IndexModel
from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    db.pages.create_indexes([IndexModel(f"former_subject.{name}", sparse=True) for name in ("changed_at", "folder")])

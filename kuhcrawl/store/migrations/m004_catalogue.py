"""Sources, deliveries, listings and topics."""

from pymongo import IndexModel
from pymongo.database import Database

from kuhcrawl.model import Document


def apply(db: Database[Document]) -> None:
    db.sources.create_index("sites")
    db.deliveries.create_index(["source", "state"])
    db.delivery_rows.create_index(["delivery", "listing.key"])
    db.delivery_changes.create_index("delivery")
    db.listings.create_indexes([IndexModel(["source", "table", "state"]), IndexModel("check_at")])

"""WebSub subscriptions. Their secrets are in the private database; a feed's `subscribe_at` says when to ask its hub."""

import hmac
import secrets
from datetime import timedelta

from xxhash import xxh3_128_hexdigest

from kuhcrawl.model import Document
from kuhcrawl.store.connection import Store
from kuhcrawl.visit import now

ASK_AGAIN = timedelta(hours=6)  # If the hub does not confirm.
AFTER_DENIAL = timedelta(days=30)
LEASE_SECONDS = 10 * 86_400


def claim(store: Store) -> Document | None:
    """A subscription that is to be requested or renewed now. No other worker gets it meanwhile."""
    fields = {"hub": 1, "topic": 1, "state": 1}
    later = {"$set": {"subscribe_at": now() + ASK_AGAIN}}
    while feed := store.db.feeds.find_one_and_update({"subscribe_at": {"$lte": now()}}, later, fields):
        if feed["state"] == "live" and feed["hub"]:
            wanted = {"feed": feed["_id"], "hub": feed["hub"], "topic": feed["topic"]}
            first = wanted | {"nonce": secrets.token_hex(16), "secret": secrets.token_hex(32)}
            match = {"_id": xxh3_128_hexdigest(repr(wanted).encode())}
            return store.private.subscriptions.find_one_and_update(
                match, {"$setOnInsert": first}, upsert=True, return_document=True
            )
    return None


def callback(subscription: Document) -> str:
    """The last part of the URL at which the hub reaches us. Nobody else can guess it."""
    return f"{subscription['_id']}-{subscription['nonce']}"


def find(store: Store, name: str) -> tuple[Document, Document] | None:
    """The subscription with this callback and its feed, while the feed still names that hub."""
    subscription = store.private.subscriptions.find_one({"_id": name.partition("-")[0]})
    if not subscription or not hmac.compare_digest(callback(subscription).encode(), name.encode(errors="replace")):
        return None
    current = {"_id": subscription["feed"], "hub": subscription["hub"], "topic": subscription["topic"]}
    feed = store.db.feeds.find_one(current | {"state": {"$ne": "gone"}})
    return (subscription, feed) if feed else None


def confirm(store: Store, feed: Document, lease_seconds: int) -> None:
    """Renew when a fifth of the lease is left."""
    lease = timedelta(seconds=min(max(lease_seconds, 3), 3 * LEASE_SECONDS))
    change = {"subscribed_until": now() + lease, "subscribe_at": now() + lease * 0.8}
    store.db.feeds.update_one({"_id": feed["_id"]}, {"$set": change})


def deny(store: Store, feed: Document) -> None:
    change = {"subscribed_until": None, "subscribe_at": now() + AFTER_DENIAL}
    store.db.feeds.update_one({"_id": feed["_id"]}, {"$set": change})

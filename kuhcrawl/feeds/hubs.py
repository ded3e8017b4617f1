"""WebSub (W3C): asks hubs for subscriptions, and takes the answers that arrive at `web.announce.websub`."""

import hmac
import logging
import secrets
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

from xxhash import xxh3_128_hexdigest

from kuhcrawl.clock import now
from kuhcrawl.errors import Refused
from kuhcrawl.feeds import polls
from kuhcrawl.feeds.triage import entry_pages
from kuhcrawl.frontier import signals, single
from kuhcrawl.frontier.logins import Logins
from kuhcrawl.model.feeds import FeedRecord, Subscription
from kuhcrawl.store import Store, feeds, pings, sites

AT_ONCE = 4
ASK_AGAIN = timedelta(hours=6)  # A request that the hub does not confirm is repeated after this time.
AFTER_DENIAL = timedelta(days=30)
LEASE_SECONDS = 10 * 86_400

logger = logging.getLogger(__name__)


class Subscriber:
    """Works in threads of its own, so that a slow hub holds up no ping."""

    def __init__(self, store: Store) -> None:
        self._store, self._pool = store, ThreadPoolExecutor(AT_ONCE)
        self._running: list[Future[None]] = []

    def step(self, *, wait: bool = False) -> None:
        """Start requests that are due. With `wait`, finish them all."""
        while self._store.config.public_url:
            for request in [request for request in self._running if wait or request.done()]:
                self._running.remove(request)
                if error := request.exception():
                    logger.warning("A WebSub request failed and will be repeated: %s", error)
            while len(self._running) < AT_ONCE and (subscription := _next_subscription(self._store)):
                self._running.append(self._pool.submit(self._request, subscription))
            if not (wait and self._running):
                return

    def _request(self, subscription: Subscription) -> None:
        base = self._store.config.public_url.rstrip("/")
        form = {
            "hub.mode": "subscribe",
            "hub.topic": subscription["topic"],
            "hub.callback": f"{base}/websub/{_callback(subscription)}",
            "hub.secret": subscription["secret"],
            "hub.lease_seconds": str(LEASE_SECONDS),
        }
        hub = subscription["hub"]
        visit = single.fetch(self._store, hub, form=form, max_bytes=65_536)
        if not visit.ok:
            logger.warning("The hub %s took no subscription: %s", hub, visit.error or visit.status)
        elif visit.task.hops and visit.status == 200:  # A hub answers 202, and forwards a request with 307 or 308.
            logger.warning("The hub %s may have taken no subscription: it led to the page %s", hub, visit.task.url)


def find(store: Store, callback: str) -> tuple[Subscription, FeedRecord] | None:
    """The subscription with this callback and its feed, while the feed still names that hub."""
    subscription = feeds.get_subscription(store, callback.partition("-")[0])
    if not subscription or not hmac.compare_digest(_callback(subscription).encode(), callback.encode(errors="replace")):
        return None
    feed = feeds.get(store, subscription["feed"])
    if not feed or feed["state"] in ("gone", "removed"):
        return None
    is_current = (feed.get("hub"), feed.get("topic")) == (subscription["hub"], subscription["topic"])
    return (subscription, feed) if is_current else None


def confirm(store: Store, feed: FeedRecord, lease_seconds: int) -> None:
    """The subscription is renewed when a fifth of the lease is left."""
    lease = timedelta(seconds=min(max(lease_seconds, 3), 3 * LEASE_SECONDS))
    feeds.update(store, {feed["_id"]: {"subscribed_until": now() + lease, "subscribe_at": now() + lease * 0.8}})


def deny(store: Store, feed: FeedRecord) -> None:
    feeds.update(store, {feed["_id"]: {"subscribed_until": None, "subscribe_at": now() + AFTER_DENIAL}})


def receive(store: Store, feed: FeedRecord, body: bytes, content_type: str) -> None:
    """Store what a hub delivers. What cannot be stored as it comes counts as a ping of the feed."""
    if sites.blocked(store, [feed["_id"]]):
        return
    _store_delivery(store, feed, body, content_type)
    signals.send(store, "change")
    signals.send(store, "ping")


def _store_delivery(store: Store, feed: FeedRecord, body: bytes, content_type: str) -> None:
    if not feed.get("error"):  # After an error robots.txt may have closed the feed, which only a poll finds out.
        with suppress(Refused):
            pages = polls.record_push(store, feed, body, content_type)
            allowed = entry_pages(store, Logins(store), dict.fromkeys(pages, feed["url"]))
            pings.add(store, dict.fromkeys(allowed, "page"))
            return
    pings.add(store, {feed["url"]: "feed"})


def _next_subscription(store: Store) -> Subscription | None:
    """A subscription that is to be requested or renewed now. No other worker gets it meanwhile."""
    while feed := feeds.take_due_to_subscribe(store, ask_again_at=now() + ASK_AGAIN):
        hub, topic = feed["hub"], feed["topic"]
        if feed["state"] == "live" and hub and topic:
            identity = repr({"feed": feed["_id"], "hub": hub, "topic": topic})
            subscription: Subscription = {
                "_id": xxh3_128_hexdigest(identity.encode()),
                "feed": feed["_id"],
                "hub": hub,
                "topic": topic,
                "nonce": secrets.token_hex(16),
                "secret": secrets.token_hex(32),
            }
            return feeds.add_subscription(store, subscription)
    return None


def _callback(subscription: Subscription) -> str:
    """The last part of the URL at which the hub calls back. Nobody else can guess it."""
    return f"{subscription['_id']}-{subscription['nonce']}"

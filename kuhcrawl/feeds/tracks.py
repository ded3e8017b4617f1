"""Which track a site is on. It is `realtime` while one of its feeds is fresh, and for a while after a ping."""

from collections.abc import Iterable

from kuhcrawl.store import Store
from kuhcrawl.store import sites as stored_sites


def reassign(store: Store, sites: Iterable[str]) -> None:
    """Put these sites on the track that their feeds have earned."""
    if sites := set(sites):
        fresh = stored_sites.with_fresh_feed(store, sites)
        stored_sites.set_realtime(store, fresh)
        stored_sites.set_slow(store, sites - fresh)


def expire_pings(store: Store) -> None:
    """Take sites off the realtime track that only a ping of long ago has put there, and forget made-up ones."""
    while sites := stored_sites.with_expired_ping(store, limit=1000):
        reassign(store, sites)
        stored_sites.forget_expired_pings(store, sites)
        stored_sites.delete_empty(store, sites)

"""What the recrawl of a listed URL does to its listings."""

from collections.abc import Iterable
from datetime import timedelta

from kuhcrawl import urls
from kuhcrawl.model.catalogue import ListingRecord
from kuhcrawl.store import Store, listings
from kuhcrawl.visit import Visit

CHECK_EVERY = timedelta(days=7)
CHECK_AGAIN = timedelta(
    days=1
)  # This applies after a 404. After an outage, which may last for ever, the usual time does.


def checked(store: Store, visits: Iterable[Visit]) -> None:
    """A 410, or a 404 at two checks in a row, makes a listing dead. An answer revives it; an outage proves nothing."""
    by_key = {urls.key(visit.task.origin or visit.url): visit for visit in visits if visit.final}
    found = listings.with_keys(store, list(by_key))
    listings.set_checks(store, [(listing, _change(listing, by_key[listing["key"]])) for listing in found])


def _change(listing: ListingRecord, visit: Visit) -> ListingRecord:
    if 200 <= visit.status < 300 or visit.status == 304 or visit.error == "redirect_known":
        return {"state": "live", "dead_since": None, "misses": 0, "check_at": visit.fetched_at + CHECK_EVERY}
    change: ListingRecord = {"state": listing["state"], "check_at": visit.fetched_at + CHECK_EVERY}
    if visit.status in (404, 410):
        change |= {"misses": 1, "check_at": visit.fetched_at + CHECK_AGAIN}
        if listing["state"] == "live" and (visit.status == 410 or listing.get("misses")):
            change |= {"state": "dead", "dead_since": visit.fetched_at}
    return change

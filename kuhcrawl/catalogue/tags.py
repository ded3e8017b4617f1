"""BK meta tags on a source's sites become a delivery of that source, as the pages are crawled."""

from collections.abc import Iterable
from datetime import datetime

from kuhcrawl import urls
from kuhcrawl.catalogue import intake
from kuhcrawl.extract.catalogue.cells import Cell
from kuhcrawl.extract.catalogue.problems import Spot
from kuhcrawl.extract.catalogue.rows import EXPECTED, Catalogue
from kuhcrawl.extract.listing import NAMES
from kuhcrawl.model import Document
from kuhcrawl.model.catalogue import SourceRecord
from kuhcrawl.policy.deliveries import changed_fields
from kuhcrawl.store import Store, listings, sources
from kuhcrawl.visit import Visit


def collect(store: Store, visits: Iterable[Visit]) -> None:
    """Costs nothing unless a page has tags or says noindex, which withdraws the listing made from its tags."""
    pages = [(visit.url, visit.page) for visit in visits if visit.page and (visit.page.bk or visit.page.noindex)]
    owners = sources.owning(store, {urls.site(url) for url, _ in pages}) if pages else {}
    for source in {source["_id"]: source for source in owners.values()}.values():
        own = [(url, page) for url, page in pages if urls.site(url) in source["sites"]]
        if hidden := [urls.key(url) for url, page in own if page.noindex]:
            withdraw(store, source["_id"], "key", hidden)
        _deliver(store, source, [(url, page.bk, page.language) for url, page in own if not page.noindex])


def collect_stored(store: Store, source: SourceRecord, sites: list[str]) -> None:
    """Deliver the tags of pages that were crawled before their site was given to the source."""
    pages = sources.tagged_pages(store, sites)
    _deliver(store, source, ((page["url"], page["bk"], page.get("language")) for page in pages))


def withdraw(store: Store, name: str, field: str, values: list[str]) -> None:
    """Remove the listings made from tags, published or waiting, that have one of these keys or sites."""
    with sources.locked(store, name):
        listings.withdraw(store, name, {"origin": "tags", field: {"$in": values}})
        _drop_waiting(store, name, field, values)


def cells(url: str, tags: Document) -> list[Cell]:
    """A page's tags as text again, so that they pass the same checks as a table's row."""
    values = dict.fromkeys(EXPECTED, "") | tags | {"url": url}
    return [
        Cell(f"bk.{name}", name, _text(value)) if name in NAMES else Cell(name, None, _text(value))
        for name, value in values.items()
    ]


def _deliver(store: Store, source: SourceRecord, pages: Iterable[tuple[str, Document, str | None]]) -> None:
    """Each page is its URL, its tags and the language of its text."""
    catalogue = Catalogue(intake.agreement(store, source), format="tags")
    for url, tags, language in pages:
        catalogue.add(Spot(url, kind="page"), cells(url, {"language": language or ""} | tags))
    if not catalogue.listings:
        return
    name, table = source["_id"], intake.TABLES["tags"]
    rows = {urls.key(row["url"]): row for row in catalogue.listings}
    with sources.locked(store, name):
        published = listings.published(store, name, table, list(rows))
        same = {old["key"] for old in published if not changed_fields(old, rows[old["key"]])}
        _drop_waiting(store, name, "key", list(same))  # These pages have taken their changes back.
        catalogue.listings = [row for key, row in rows.items() if key not in same]
        if catalogue.listings and sources.get(store, name):
            intake.deliver(store, source, catalogue, "BK meta tags")


def _drop_waiting(store: Store, name: str, field: str, values: list[str]) -> None:
    for delivery in listings.find_deliveries(store, name, "waiting", "discarded") if values else ():
        if delivery["origin"] == "tags" and not listings.drop_rows(store, delivery, field, values):
            listings.drop_delivery(store, delivery)


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return value.isoformat() if isinstance(value, datetime) else str(value)

"""An ordinary feed entry with partner fields counts like a listing, if its site belongs to an approved source."""

from typing import cast

from kuhcrawl.extract.listing import LISTS, convert
from kuhcrawl.model.catalogue import ListingRecord
from kuhcrawl.model.feeds import EntryRecord
from kuhcrawl.store.facts import Facts

ORIGIN = "entry"
_PREFIXES = ("dc", "crawl", "bk")  # Where a field is given twice, the later one of these wins.
_FIELDS = (*LISTS, "value", "date", "language", "country", "audience")
_EXTRA = {"type": "type", "mediatype": "mediatype", "author": "author", "autor": "author"}


def as_listings(facts: Facts, entries: list[EntryRecord]) -> list[ListingRecord]:
    """The listings that these entries stand for."""
    source = facts.source
    if not source:
        return []
    listings = []
    for entry in filter(_has_partner_fields, entries):
        texts = _texts(entry["partner"])
        values = convert({name: text for name, text in texts.items() if name in _FIELDS})
        if "value" in values:
            values["value"] = min(values["value"], source["max_value"])
        listing = {
            "source": source["_id"],
            "demoted": source["demoted"],
            "origin": ORIGIN,
            "description": entry["summary"],
            "topics": entry["tags"],
            "extra": {name: texts[given] for given, name in _EXTRA.items() if given in texts},
        }
        listings.append(cast(ListingRecord, listing | values))
    return listings


def _has_partner_fields(entry: EntryRecord) -> bool:
    """Most blogs write some Dublin Core, such as `dc:creator`. That alone says nothing that the entry lacks."""
    names = entry.get("partner") or ()
    return any(name == "dc:country" or not name.startswith("dc:") for name in names)


def _texts(partner: dict[str, str]) -> dict[str, str]:
    """The texts by their names without a prefix. Lists add up."""
    texts: dict[str, str] = {}
    for prefix in _PREFIXES:
        for element, text in partner.items():
            name = "topics" if element == "dc:subject" else element.partition(":")[2]
            if element.startswith(f"{prefix}:"):
                texts[name] = f"{texts.get(name, '')}\n{text}" if name in LISTS else text
    return texts

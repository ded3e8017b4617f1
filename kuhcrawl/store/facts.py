"""Everything that is stored about a key, as the indexer, the results and `explain` read it."""

import heapq
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, TypedDict, cast

from kuhcrawl import urls
from kuhcrawl.model.catalogue import ListingRecord, SourceRecord
from kuhcrawl.model.extracted import Section
from kuhcrawl.model.feeds import EntryRecord, FeedRecord
from kuhcrawl.model.links import ForeignText, LinkRecord
from kuhcrawl.model.moderation import Ruling
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.model.sites import SiteRecord
from kuhcrawl.policy.results import age_in_file, decide
from kuhcrawl.store import hosts, results
from kuhcrawl.store.changes import KEY_FIELD
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import find_in

_PAGE_FIELDS = (
    "url", "site", "state", "title", "description", "text", "language", "author", "published", "keywords", "tags",
    "places", "first_seen", "format", "fields", "min_age", "reason", "restrictions", "sections",
)  # fmt: skip


class Known(TypedDict):
    """The records of a key in whatever state, without their texts."""

    link: LinkRecord | None
    page: PageRecord | None
    feed: FeedRecord | None
    entries: list[EntryRecord]
    listings: list[ListingRecord]


def about(store: Store, key: str) -> Known:
    found = {
        "link": store.db.links.find_one({"_id": key}),
        "page": store.db.pages.find_one({"_id": key}, {"text": 0}),
        "feed": store.db.feeds.find_one({"_id": key}),
        "entries": list(store.db.entries.find({"key": key}, {"text": 0}, limit=20)),
        "listings": list(store.db.listings.find({"key": key}, limit=20)),
    }
    return cast(Known, found)


@dataclass
class Facts:
    """All that is known of one key. Entries and listings are live; each listing says whether it is `demoted`."""

    key: str
    page: PageRecord | None = None
    entries: list[EntryRecord] = field(default_factory=list)
    listings: list[ListingRecord] = field(default_factory=list)
    site: SiteRecord = field(default_factory=SiteRecord)
    ruling: Ruling = field(default_factory=Ruling)  # What editors have decided about it.
    host_age: int = 0  # The minimum age that its host's age file states for it.
    source: SourceRecord | None = None  # The approved source that owns the site. It is looked up only for entries.
    link: LinkRecord = field(default_factory=LinkRecord)  # What its own site calls it, and how often it links to it.
    foreign_texts: list[ForeignText] = field(default_factory=list)  # What the live pages of other sites call it.

    def all_keys(self) -> list[str]:
        """Its key, and those that its entries had before they moved."""
        return [self.key, *(key for entry in self.entries for key in entry.get("former_keys", ()))]


@dataclass(frozen=True)
class StoredText:
    text: str = ""
    sections: Sequence[Section] = ()


def of_keys(
    store: Store, keys: list[str], added: Iterable[ListingRecord] = (), hidden: Container[object] = ()
) -> list[Facts]:
    """With `added` listings, and without those whose ids are `hidden`, the facts as a delivery would leave them."""
    found = {key: Facts(key) for key in keys}
    live = {"key": {"$in": keys}, "state": "live"}
    for page in store.db.pages.find({"_id": {"$in": keys}}, _PAGE_FIELDS):
        found[page["_id"]].page = cast(PageRecord, page)
    entries: list[Any] = sorted(store.db.entries.find(live), key=lambda entry: str(entry["_id"]))
    stored: list[Any] = [listing for listing in store.db.listings.find(live) if listing["_id"] not in hidden]
    listings = [*added, *stored]
    demoted = store.db.sources.distinct("_id", {"demoted": True}) if listings else []
    for listing in listings:
        found[listing["key"]].listings.append(listing | {"demoted": listing["source"] in demoted})
    names = {fact["key"]: fact["site"] for fact in (*listings, *entries)}
    names |= {key: known.page["site"] for key, known in found.items() if known.page}
    standing = sites(store, [*names.values(), *(entry["via"] for entry in entries if entry.get("via"))])
    for entry in entries:
        if not standing.get(entry.get("via", ""), {}).get("blocked"):  # The site whose feed wrote a foreign entry.
            found[entry["key"]].entries.append(entry)
    rules = results.concerning(store, [key for known in found.values() for key in known.all_keys()], names.values())
    owners = _approved_owners(store, {entry["site"] for entry in entries if entry.get("partner")})
    for key, name in names.items():
        found[key].site = standing[name]
        found[key].source = owners.get(name)
        found[key].ruling = decide(rules, found[key].all_keys(), name)
    _add_link_texts(store, {key: found[key] for key in names})
    labelled = hosts.get_age_files(store, {key.partition("/")[0] for key in names})
    for key in names:
        if age_file := labelled.get(key.partition("/")[0]):
            found[key].host_age = age_in_file(age_file["scopes"], key)
    return list(found.values())


def _add_link_texts(store: Store, found: dict[str, Facts]) -> None:
    """A foreign text counts while its page is live and its site is not blocked.

    Nothing that editors have not approved adds to a site that they have.
    """
    stored = store.db.links.find({"_id": {"$in": list(found)}}, ["texts", "inlinks", "foreign_texts"])
    links = [cast(LinkRecord, link) for link in stored]
    foreign = [text for link in links for text in link.get("foreign_texts", ())]
    live = {"_id": {"$in": list({text["page"] for text in foreign})}, "state": "live"}
    live_pages = {page["_id"] for page in store.db.pages.find(live, ["_id"])} if foreign else set()
    linking = sites(store, [text["site"] for text in foreign]) if foreign else {}
    for link in links:
        known = found[link["_id"]]
        known.link = link
        for text in link.get("foreign_texts", ()):
            site = linking[text["site"]]
            is_trusted = site.get("approved") or not known.site.get("approved")
            if text["page"] in live_pages and not site.get("blocked") and is_trusted:
                known.foreign_texts.append(text)


def named_by(store: Store, keys: list[str]) -> set[str]:
    """The keys of the fetched pages that bear a link text from one of these pages of another site."""
    found = find_in(store.db.links, "foreign_texts.page", keys, ["_id"], {"state": "fetched"})
    return {link["_id"] for link in found}


def _approved_owners(store: Store, names: set[str]) -> dict[str, SourceRecord]:
    match = {"approved": True, "sites": {"$in": list(names)}}
    found = store.db.sources.find(match, ["sites", "demoted", "max_value"]) if names else ()
    return {site: cast(SourceRecord, source) for source in found for site in source["sites"]}


def tagged_keys(store: Store, topics: list[str]) -> Iterator[str]:
    """The keys of the pages and entries that have one of these topics in any letter case, or a source's site."""
    any_case = {"locale": "en", "strength": 2}
    tagged: list[dict[str, object]] = [{name: {"$in": topics}} for name in ("tags", "keywords")]
    for name in ("pages", "entries") if topics else ():
        found = store.db[name].find({"$or": tagged}, [KEY_FIELD[name]], collation=any_case)
        yield from (fact[KEY_FIELD[name]] for fact in found)
    of_sources = {"site": {"$in": store.db.sources.distinct("sites")}}
    yield from (entry["key"] for entry in store.db.entries.find(of_sources, ["key"]))


def sites(store: Store, names: Iterable[str]) -> dict[str, SiteRecord]:
    """What search needs to know of each site. A block of its platform counts as its own, as do its patterns."""
    platforms = {name: urls.sites.platform(name) for name in set(names)}
    asked = {"_id": {"$in": [*platforms, *filter(None, platforms.values())]}}
    stored = store.db.sites.find(asked, ["blocked", "approved", "linked_by", "exclude"])
    known = {site["_id"]: cast(SiteRecord, site) for site in stored}
    found = {name: known.get(name, SiteRecord()) for name in platforms}
    for name, platform in platforms.items():
        if platform and platform in known and known[platform].get("blocked"):
            found[name]["blocked"] = True
        if platform and "exclude" in known.get(platform, ()):
            found[name].setdefault("exclude", known[platform]["exclude"])
    return found


def texts(store: Store, keys: dict[str, str], *, with_sections: bool = False) -> dict[str, StoredText]:
    """The full text of each key. The keys come with the collections that hold their texts."""
    found = {}
    fields = ["key", "text", "sections"] if with_sections else ["key", "text"]
    for name in set(keys.values()):
        asked = {KEY_FIELD[name]: {"$in": [key for key in keys if keys[key] == name]}, "state": "live"}
        for fact in store.db[name].find(asked, fields, batch_size=1000):
            found[fact[KEY_FIELD[name]]] = StoredText(fact.get("text") or "", fact.get("sections") or ())
    return found


def listed_keys(store: Store, ids: Iterable[Any]) -> list[str]:
    return [listing["key"] for listing in find_in(store.db.listings, "_id", ids, ["key"])]


def all_keys(store: Store) -> Iterator[str]:
    """Each key once, in order. No cursor stays open, since a rebuild may take days."""

    def keys_in(name: str, key: str) -> Iterator[str]:
        last = ""
        while some := list(store.db[name].find({key: {"$gt": last}}, {"_id": 0, key: 1}, sort=[(key, 1)], limit=5000)):
            yield from (fact[key] for fact in some)
            last = some[-1][key]

    return (key for key, _ in groupby(heapq.merge(*(keys_in(name, key) for name, key in KEY_FIELD.items()))))


def count(store: Store, at_most: int) -> int:
    """The pages, entries and listings. Counting stops at `at_most` in each collection."""
    return sum(store.db[name].count_documents({}, limit=at_most) for name in KEY_FIELD)


def is_empty(store: Store) -> bool:
    return not any(store.db[name].find_one({}, ["_id"]) for name in KEY_FIELD)

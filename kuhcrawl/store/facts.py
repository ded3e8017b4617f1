"""Everything that is stored about a key, as the indexer, the results and `explain` read it."""

import heapq
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, TypedDict, cast

from kuhcrawl import urls
from kuhcrawl.model.catalogue import ListingRecord, SourceRecord
from kuhcrawl.model.extracted import Section
from kuhcrawl.model.feeds import EntryRecord, FeedRecord
from kuhcrawl.model.links import LinkRecord
from kuhcrawl.model.moderation import Ruling
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.model.sites import SiteRecord, SiteRules
from kuhcrawl.policy.feeds import home_of
from kuhcrawl.policy.results import age_in_file, decide, is_successor
from kuhcrawl.store import coverages, hosts, namings, results, spam
from kuhcrawl.store import feeds as stored_feeds
from kuhcrawl.store import sites as stored_sites
from kuhcrawl.store.changes import KEY_FIELD
from kuhcrawl.store.connection import Store
from kuhcrawl.store.namings import Naming
from kuhcrawl.store.writing import find_in

_PAGE_FIELDS = (
    "url", "site", "state", "title", "description", "text", "language", "author", "published", "keywords", "tags",
    "places", "first_seen", "format", "fields", "min_age", "reason", "restrictions", "sections",
    "private", "canonical", "joined", "original", "moved_to", "limits", "copies", "links", "cited", "former_subject",
)  # fmt: skip
_LINK_FIELDS = ("url", "site", "status", "found_on", "texts", "later_texts", "foreign_texts", "inlinks")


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
    feed: FeedRecord | None = None  # Only for the directory of feeds.
    parent: "Facts | None" = None  # The page that it hangs on.
    former_keys: list[str] = field(default_factory=list)  # Those that its page and its entries had before they moved.
    site: SiteRules = field(default_factory=SiteRules)  # The rules of the scopes that hold it.
    ruling: Ruling = field(default_factory=Ruling)  # What editors have decided about it.
    is_on_spam_site: bool = False  # Only entries without a page, and feeds, look for this verdict.
    changed_front: str | None = None  # The front page of its site or folder, if that has changed its subject.
    host_age: int = 0  # The minimum age that its host's age file states for it.
    source: SourceRecord | None = None  # The approved source that owns the site. Only entries and feeds look for one.
    collections: list[str] = field(default_factory=list)
    link: LinkRecord = field(default_factory=LinkRecord)
    linked_by: int = 0  # So many other sites link to its site.
    namings: list[Naming] = field(default_factory=list)

    @property
    def url(self) -> str:
        known: list[Any] = [*self.listings, *self.entries, self.page, self.feed, self.link]
        return next((fact["url"] for fact in known if fact and "url" in fact), f"http://{self.key}")


@dataclass(frozen=True)
class StoredText:
    text: str = ""
    sections: Sequence[Section] = ()


def of_keys(
    store: Store, keys: Sequence[str], added: Iterable[ListingRecord] = (), hidden: Container[object] = ()
) -> list[Facts]:
    """With `added` listings, and without those whose ids are `hidden`, the facts as a delivery would leave them."""
    found = for_standing(store, keys, added, hidden)
    _add_links(store, {facts.key: facts for facts in found})
    return found


def for_standing(
    store: Store, keys: Sequence[str], added: Iterable[ListingRecord] = (), hidden: Container[object] = ()
) -> list[Facts]:
    """The same without what other pages say of them."""
    found = _read(store, keys, added, hidden)
    hangs_on = {key: entry["part_of"] for key in keys for entry in found[key].entries if entry.get("part_of")}
    parents = _read(store, list(set(hangs_on.values()))) if hangs_on else {}
    for key, parent in hangs_on.items():
        found[key].parent = parents[parent]
    return list(found.values())


def of_feeds(store: Store, feeds: Sequence[FeedRecord]) -> list[Facts]:
    """A feed hangs on its home page."""
    homes = {feed["_id"]: urls.key(home_of(feed)) for feed in feeds}
    found = _read(store, list({*homes, *homes.values()}))
    owners = _approved_owners(store, {feed["site"] for feed in feeds})
    spam_sites = spam.marked_sites(store, {feed["site"] for feed in feeds})
    return [
        replace(
            found[key],
            feed=feed,
            page=None,
            listings=[],
            parent=found[homes[key]],
            source=owners.get(feed["site"]),
            is_on_spam_site=feed["site"] in spam_sites,
        )
        for key, feed in zip(homes, feeds, strict=True)
    ]


def keys_of(store: Store, key: str) -> list[str]:
    """The key itself, and those that its page and its entries had before they moved."""
    return [key, *_read(store, [key])[key].former_keys]


def moved_here(store: Store, pages: Iterable[PageRecord]) -> dict[str, list[str]]:
    """For each of these pages that has moved, the keys that it had before."""
    by_key = {page["_id"]: page for page in pages}
    found: dict[str, list[str]] = {}
    for old in find_in(store.db.pages, "moved_to", by_key, ["moved_to", "checked_at"], {"state": "gone"}):
        if is_successor(by_key[old["moved_to"]], cast(PageRecord, old)):
            found.setdefault(old["moved_to"], []).append(old["_id"])
    return found


def _read(
    store: Store, keys: Sequence[str], added: Iterable[ListingRecord] = (), hidden: Container[object] = ()
) -> dict[str, Facts]:
    found = {key: Facts(key) for key in keys}
    live = {"key": {"$in": keys}, "state": "live"}
    pages = [cast(PageRecord, page) for page in store.db.pages.find({"_id": {"$in": keys}}, _PAGE_FIELDS)]
    moved = moved_here(store, pages)
    for page in pages:
        found[page["_id"]].page = page
        found[page["_id"]].former_keys += moved.get(page["_id"], ())
    entries: list[Any] = sorted(store.db.entries.find(live), key=lambda entry: str(entry["_id"]))
    for entry in entries:
        found[entry["key"]].entries.append(entry)
        found[entry["key"]].former_keys += entry.get("former_keys", ())
    stored: list[Any] = [listing for listing in store.db.listings.find(live) if listing["_id"] not in hidden]
    listings = [*added, *stored]
    demoted = store.db.sources.distinct("_id", {"demoted": True}) if listings else []
    for listing in listings:
        found[listing["key"]].listings.append(listing | {"demoted": listing["source"] in demoted})
    for link in find_in(store.db.links, "_id", [key for key in keys if not found[key].page], ["url", "status"]):
        found[link["_id"]].link = cast(LinkRecord, link)

    scope_rules = stored_sites.rules(store, keys)
    in_folders = stored_feeds.collections_of(store, (url for entry in entries for url in entry.get("feeds", ())))
    covering = coverages.around(store, keys)
    result_rules = results.concerning(
        store, [key for facts in found.values() for key in (facts.key, *facts.former_keys)]
    )
    owners = _approved_owners(store, {entry["site"] for entry in entries if entry.get("partner")})
    spam_sites = spam.marked_sites(store, {entry["site"] for entry in entries if not found[entry["key"]].page})
    age_files = hosts.get_age_files(store, {key.partition("/")[0] for key in keys})
    fronts = _changed_fronts(store, keys)
    for key, facts in found.items():
        facts.changed_front = next((fronts[folder] for folder in fronts if key.startswith(folder)), None)
        facts.site = scope_rules.at(key)
        of_feeds = [in_folders.get(url, ()) for entry in facts.entries for url in entry.get("feeds", ())]
        facts.collections = sorted(set(covering.collections(key)).union(*of_feeds))
        facts.ruling = decide(result_rules, [key, *facts.former_keys])
        facts.source = owners.get(facts.entries[0]["site"]) if facts.entries else None
        facts.is_on_spam_site = not facts.page and any(entry["site"] in spam_sites for entry in facts.entries)
        if age_file := age_files.get(key.partition("/")[0]):
            facts.host_age = age_in_file(age_file["scopes"], key)
    return found


def _changed_fronts(store: Store, keys: Sequence[str]) -> dict[str, str]:
    """The folders around these keys whose front pages have changed their subject, with the keys of those pages."""
    folders = {key[: slash.end()] for key in keys for slash in re.finditer("/", key)}
    found = find_in(store.db.pages, "former_subject.folder", folders, ["former_subject.folder"], {"moved_to": None})
    return {page["former_subject"]["folder"]: page["_id"] for page in found}


def _add_links(store: Store, found: dict[str, Facts]) -> None:
    links = [cast(LinkRecord, link) for link in find_in(store.db.links, "_id", found, _LINK_FIELDS)]
    for link in links:
        found[link["_id"]].link = link
    for key, naming in namings.of_links(store, links):
        found[key].namings.append(naming)
    names = {key: urls.site(facts.url) for key, facts in found.items()}
    linked = sites(store, names.values())
    for key, facts in found.items():
        facts.linked_by = linked[names[key]].get("linked_by", 0)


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
    """What ranking needs to know of each site."""
    asked = set(names)
    known = stored_sites.get(store, asked, ["linked_by"])
    return {name: known.get(name, SiteRecord()) for name in asked}


def texts(store: Store, keys: dict[str, str], *, with_sections: bool = False) -> dict[str, StoredText]:
    """The full text of each key. The keys come with the collections that hold their texts."""
    found = {}
    fields = ["key", "text", "sections"] if with_sections else ["key", "text"]
    for name in set(keys.values()):
        shown = ["live", "duplicate"] if name == "pages" else ["live"]
        asked = {KEY_FIELD[name]: {"$in": [key for key in keys if keys[key] == name]}, "state": {"$in": shown}}
        for fact in store.db[name].find(asked, fields, batch_size=1000):
            found[fact[KEY_FIELD[name]]] = StoredText(fact.get("text") or "", fact.get("sections") or ())
    return found


def listed_keys(store: Store, ids: Iterable[Any]) -> list[str]:
    return [listing["key"] for listing in find_in(store.db.listings, "_id", ids, ["key"])]


def all_keys(store: Store, after: str = "") -> Iterator[str]:
    """Each key once, in order. No cursor stays open, since a rebuild may take days."""

    def keys_in(name: str, key: str) -> Iterator[str]:
        last = after
        while some := list(store.db[name].find({key: {"$gt": last}}, {"_id": 0, key: 1}, sort=[(key, 1)], limit=5000)):
            yield from (fact[key] for fact in some)
            last = some[-1][key]

    return (key for key, _ in groupby(heapq.merge(*(keys_in(name, key) for name, key in KEY_FIELD.items()))))


def count(store: Store, at_most: int) -> int:
    """The pages, entries and listings. Counting stops at `at_most` in each collection."""
    return sum(store.db[name].count_documents({}, limit=at_most) for name in KEY_FIELD)


def count_after(store: Store, key: str) -> int:
    """The pages, entries and listings whose keys come after this one."""
    return sum(store.db[name].count_documents({field: {"$gt": key}}) for name, field in KEY_FIELD.items())


def is_empty(store: Store) -> bool:
    return not any(store.db[name].find_one({}, ["_id"]) for name in KEY_FIELD)

"""The `pages` collection, to which `ingest.pages` decides what is written, and the `marks` of their texts.

`marks` has, for each fingerprint of a text, the key of the one page that has claimed it. The mark is the `_id`, so it
is unique on a sharded cluster too. `ingest.duplicates` says what a claim means.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from pymongo import DeleteOne, UpdateOne, WriteConcern
from pymongo.collection import Collection
from pymongo.errors import BulkWriteError

from kuhcrawl.clock import now
from kuhcrawl.model import Document
from kuhcrawl.model.pages import SHOWN, PageRecord
from kuhcrawl.store import changes
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import distinct_in, find_in, taken_ids, update_in, write_all

# These fields are left out rather than stored as null, most of them because they have sparse indexes.
_ABSENT_IF_NONE = (
    "marks", "original", "joined", "misses", "retry_seconds", "skip_dedupe", "moved_to", "former_subject",
)  # fmt: skip
Claim = tuple[int, str]  # A mark and a page's key.


@dataclass(frozen=True)
class Write:
    """New values for the page that `match` finds."""

    match: PageRecord
    fields: PageRecord
    reindex: bool  # Searchers could notice the change.
    insert: bool = False  # The page is created if it is missing.


def find(store: Store, keys: Iterable[str], fields: Sequence[str] | None = None) -> dict[str, PageRecord]:
    """The stored pages with these keys, by key."""
    return {page["_id"]: cast(PageRecord, page) for page in find_in(store.db.pages, "_id", keys, fields)}


def with_duplicates(store: Store, keys: Iterable[str]) -> set[str]:
    """Those of the keys that some page names as its original."""
    return distinct_in(store.db.pages, "original", keys)


def predecessors(store: Store, keys: Iterable[str]) -> dict[str, str]:
    """For each of these keys that a page has moved to, the key of that page."""
    return {page["moved_to"]: page["_id"] for page in find_in(store.db.pages, "moved_to", keys, ["moved_to"])}


def with_changed_subject(store: Store) -> Iterator[PageRecord]:
    """Those that are in the results or hold a folder back. The latest change comes first."""
    matters = [{"state": {"$in": SHOWN}}, {"former_subject.folder": {"$exists": True}}]
    match = {"former_subject.changed_at": {"$exists": True}, "moved_to": None, "$or": matters}
    fields = ["url", "site", "title", "text", "first_seen", "former_subject"]
    return cast(Iterator[PageRecord], store.db.pages.find(match, fields, sort=[("former_subject.changed_at", -1)]))


def accept_subjects(store: Store, keys: Sequence[str], is_accepted: bool = True) -> None:
    """Let what these pages are now count as their subject, or take that back."""
    old, new = ("former_subject", "accepted_subject") if is_accepted else ("accepted_subject", "former_subject")
    update_in(store.db.pages, "_id", keys, {"$rename": {old: new}})
    changes.touch_sites(store, {page["site"] for page in find(store, keys, ["site"]).values()})


def group(store: Store, key: str, fields: Sequence[str]) -> Iterator[PageRecord]:
    """An original, if it is still live, and its duplicates."""
    return _find(store, {"$or": [{"_id": key, "state": "live"}, {"original": key}]}, fields)


def on_host(store: Store, host: str, fields: Sequence[str], limit: int) -> Iterator[PageRecord]:
    return _find(store, {"_id": {"$gte": f"{host}/", "$lt": f"{host}0"}}, fields, limit)  # "0" follows "/".


def write(store: Store, writes: Sequence[Write]) -> None:
    token = changes.token()  # The indexer clears it from all of these pages in one operation.
    write_all(store.db.pages, [_operation(write, token) for write in writes])


def replace(store: Store, page: PageRecord) -> None:
    _release_marks_of(store, [page["_id"]])
    store.db.pages.replace_one({"_id": page["_id"]}, {**page, **changes.token()})


def expire(store: Store) -> bool:
    """Take the pages whose `unavailable_after` has passed out of the results. Returns whether there were any."""
    match = {"state": "live", "restrictions.unavailable_after": {"$lte": now()}}
    expired = PageRecord(state="noindex", reason="unavailable_after", lost_at=now(), marks=None, joined=None)
    found = False
    while keys := [page["_id"] for page in _find(store, match, ["_id"], limit=1000)]:
        found = True
        # Their duplicates are fetched and read again at once, so that one of them can take over.
        read_again = {"$set": {"next_visit": now()}, "$unset": {"etag": "", "modified": "", "body_hash": ""}}
        store.db.pages.update_many({"original": {"$in": keys}}, read_again)
        _release_marks_of(store, keys)
        store.db.pages.update_many(match | {"_id": {"$in": keys}}, _update(expired, changes.token()))
    return found


def mark_gone(store: Store, keys: list[str], reason: str) -> None:
    gone = PageRecord(state="gone", reason=reason, marks=None, original=None, duplicate_of=None, joined=None)
    _release_marks_of(store, keys)
    update_in(store.db.pages, "_id", keys, {"$set": {"lost_at": now()}}, {"state": {"$in": SHOWN}})
    update_in(store.db.pages, "_id", keys, _update(gone, changes.token()), {"state": {"$ne": "gone"}})


def count_of_site(store: Store, site: str, at_most: int) -> int:
    return store.db.pages.count_documents({"site": site}, limit=at_most)


def count_readable(store: Store, site: str | None, except_version: int | None) -> int:
    return store.db.pages.count_documents(_readable(site, except_version))


def next_readable(store: Store, site: str | None, except_version: int | None, after: str, n: int) -> list[PageRecord]:
    """The next pages by key that are not gone: of one site or of all, and without those of one extractor version."""
    match = _readable(site, except_version) | {"_id": {"$gt": after}}
    return cast(list[PageRecord], list(store.db.pages.find(match, sort=[("_id", 1)], limit=n)))


def _release_marks_of(store: Store, keys: list[str]) -> None:
    held = {key: page.get("marks") for key, page in find(store, keys, ["marks"]).items()}
    release_marks(store, claims_of(held))


def _readable(site: str | None, except_version: int | None) -> Document:
    match: Document = {"state": {"$ne": "gone"}}
    if site:
        match["site"] = site
    if except_version is not None:
        match["extractor"] = {"$ne": except_version}
    return match


def _find(store: Store, match: Document, fields: Sequence[str] | None, limit: int = 0) -> Iterator[PageRecord]:
    return cast(Iterator[PageRecord], store.db.pages.find(match, fields, limit=limit))


def _operation(write: Write, token: Document) -> UpdateOne:
    update = _update(write.fields, token if write.reindex else {})
    if write.insert:
        update["$setOnInsert"] = {"first_seen": write.fields["fetched_at"]}
    return UpdateOne(write.match, update, upsert=write.insert)


def _update(fields: PageRecord, token: Document) -> Document:
    absent = {name: "" for name in _ABSENT_IF_NONE if fields.get(name, "") is None}
    present = {name: value for name, value in fields.items() if name not in absent and name != "_id"}
    return {"$set": present | token, "$unset": absent}


def claimants(store: Store, marks: Iterable[int]) -> dict[int, str]:
    return {claim["_id"]: claim["page"] for claim in find_in(store.db.marks, "_id", marks)}


def claim_marks(store: Store, claims: Iterable[Claim]) -> set[str]:
    """Claim the marks up to the first that is taken. Returns the keys of the pages that have not got all of theirs.

    Every worker claims in ascending order. So of two that want some of the same marks, one gets none of those.
    """
    records = [{"_id": mark, "page": key} for mark, key in sorted(claims)]
    try:
        if records:
            _marks_unjournaled(store).insert_many(records)
    except BulkWriteError as error:
        return {str(record["page"]) for record in records[min(taken_ids(error)) :]}
    return set()


def release_marks(store: Store, claims: Iterable[Claim]) -> None:
    """A mark that another page has claimed meanwhile stays with that page."""
    write_all(_marks_unjournaled(store), [DeleteOne({"_id": mark, "page": key}) for mark, key in claims])


def claims_of(marks_by_key: Mapping[str, Iterable[int] | None]) -> set[Claim]:
    return {(mark, key) for key, marks in marks_by_key.items() for mark in marks or ()}


def _marks_unjournaled(store: Store) -> Collection[Document]:
    """The write that closes a page's task waits for the journal, and a visit that is repeated claims again."""
    options = store.db.write_concern.document | {"j": False}
    return store.db.get_collection("marks", write_concern=WriteConcern(**options))

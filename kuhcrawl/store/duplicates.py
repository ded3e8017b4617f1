"""Groups of pages with one text.

An original is `live` and holds `marks`: its content hash and MinHash bands. A unique index gives each mark one
holder, so a lookup costs the same however many pages there are, and of two workers that store one text at the same
moment, the second fails and looks again. A duplicate has the key of its `original`, that page's URL in
`duplicate_of`, and no marks. `joined` orders the members of a group by when they were first seen with its text.
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable

from pymongo import UpdateMany, UpdateOne
from pymongo.errors import BulkWriteError

from kuhcrawl.model import Document
from kuhcrawl.policy import duplicate
from kuhcrawl.store import changes, sites
from kuhcrawl.store.connection import Store

Write = UpdateOne | UpdateMany
MEMBER = dict.fromkeys(("url", "site", "state", "canonical", "content_hash", "original", "duplicate_of", "joined"), 1)
_COMPARED = 3  # Candidates whose text is compared with a page's.
_DUPLICATE_KEY = 11000


def place(store: Store, pages: list[Document], released: Collection[str]) -> set[str]:
    """Make each page, in memory, an original or a duplicate. Returns the originals that should step back.

    The marks of `released` keys do not count: `write` takes them away.
    """
    worded = [page for page in pages if page["content_hash"]]
    holders = _holders(store, [duplicate.exact_mark(page) for page in worded], released, MEMBER)
    near = {page["_id"]: duplicate.near_marks(page) for page in worded if duplicate.exact_mark(page) not in holders}
    holders |= _holders(
        store, [mark for marks in near.values() for mark in marks], released, MEMBER | {"title": 1, "text": 1}
    )
    pairs = []
    for page in pages:
        marks = [duplicate.exact_mark(page), *near.get(page["_id"], ())] if page["content_hash"] else []
        if original := _find_original(page, marks, holders):
            if page.get("original") != original["_id"]:
                page["joined"] = max(time.time_ns(), original.get("joined", 0) + 1)
            page.update(state="duplicate", original=original["_id"], duplicate_of=original["url"], marks=None)
            pairs.append((original, page))
        else:
            page.update(state="live", original=None, duplicate_of=None, joined=page.get("joined") or time.time_ns())
            page["marks"] = [mark for mark in marks if mark not in holders] or None
            holders |= dict.fromkeys(page["marks"] or (), page)
    unwanted = _unwanted(store, [page for pair in pairs for page in pair])
    return {pair[0]["_id"] for pair in pairs if duplicate.elect(pair, unwanted) is pair[1]}


def update(fields: Document) -> Document:
    """The update that stores `fields`. Those that are indexed sparsely must be absent, not null."""
    absent = {name: "" for name in ("marks", "original", "joined", "misses") if fields.get(name, "") is None}
    return {
        "$set": {name: value for name, value in fields.items() if name not in absent and name != "_id"},
        "$unset": absent,
    }


def write(store: Store, plan: Callable[[], tuple[list[str], list[Write]]]) -> None:
    """`plan` returns the keys that give up their marks, and the writes. It is asked again after a lost race."""
    for attempts_left in range(50, -1, -1):
        released, writes = plan()
        release = [UpdateMany({"_id": {"$in": released}}, {"$unset": {"marks": ""}})] if released else []
        try:
            if writes:
                store.db.pages.bulk_write([*release, *writes])
            return
        except BulkWriteError as error:
            if not attempts_left or [each["code"] for each in error.details["writeErrors"]] != [_DUPLICATE_KEY]:
                raise


def regroup(store: Store, keys: Iterable[str]) -> int:
    """Elect anew in the groups of these originals, which may have changed, gone or been blocked. Counts them."""
    waiting, done, groups = set(keys), set[str](), 0
    while waiting:
        done |= waiting
        followed = store.db.pages.distinct("original", {"original": {"$in": list(waiting)}})
        waiting = {challenged for key in followed for challenged in _regroup(store, key)} - done
        groups += len(followed)
    return groups


def _regroup(store: Store, key: str) -> set[str]:
    challenged: set[str] = set()

    def plan() -> tuple[list[str], list[Write]]:
        found = store.db.pages.find({"$or": [{"_id": key, "state": "live"}, {"original": key}]}, MEMBER)
        members = sorted(found, key=lambda member: member.get("joined", 0))
        if not members:
            return [], []
        unwanted = _unwanted(store, members)
        # Members with the very same text stay together, so only one of them needs a look.
        variants: dict[str, list[Document]] = {duplicate.elect(members, unwanted)["content_hash"]: []}
        for member in members:
            variants.setdefault(member["content_hash"], []).append(member)
        heads = [duplicate.elect(variant, unwanted) for variant in variants.values()]
        texts = store.db.pages.find({"_id": {"$in": [head["_id"] for head in heads]}}, {"title": 1, "text": 1})
        by_key = {text["_id"]: text for text in texts}
        placed = [head | by_key[head["_id"]] for head in heads]
        released = [key] if any(member["_id"] == key for member in members) else []
        challenged.update(place(store, placed, released))
        return released, [write for head in placed for write in _moves(head, variants[head["content_hash"]])]

    write(store, plan)
    return challenged


def _moves(head: Document, members: list[Document]) -> Iterable[Write]:
    """The writes that give `members` the place that their `head` was given."""
    original, url = head["original"] or head["_id"], head["duplicate_of"] or head["url"]
    for member in members:
        if member["_id"] == original:
            fields = {name: head[name] for name in ("state", "original", "duplicate_of", "marks")}
        elif (member.get("original"), member.get("duplicate_of")) != (original, url):
            fields = {"state": "duplicate", "original": original, "duplicate_of": url}
        else:
            continue
        token = changes.token() if fields["state"] != member["state"] else {}
        unchanged = {"_id": member["_id"], "state": member["state"], "content_hash": member["content_hash"]}
        yield UpdateOne(unchanged, update(fields | token))


def _holders(store: Store, marks: list[int], ignored: Collection[str], fields: Document) -> dict[int, Document]:
    found: Iterable[Document] = store.db.pages.find({"marks": {"$in": marks}}, fields | {"marks": 1}) if marks else []
    return {mark: page for page in found if page["_id"] not in ignored for mark in page["marks"]}


def _find_original(page: Document, marks: list[int], holders: dict[int, Document]) -> Document | None:
    if marks and marks[0] in holders:
        return holders[marks[0]]
    candidates = {holders[mark]["_id"]: holders[mark] for mark in marks if mark in holders}
    likeliest = Counter(holders[mark]["_id"] for mark in marks if mark in holders).most_common(_COMPARED)
    return next((candidates[key] for key, _ in likeliest if duplicate.is_near(page, candidates[key])), None)


def _unwanted(store: Store, pages: list[Document]) -> set[str]:
    """The sites of these pages that searchers do not get to see."""
    names = {page["site"] for page in pages}
    if len(names) < 2:
        return set()
    unwanted = sites.blocked(store, names)
    if store.config.admission == "approved":
        unwanted |= names - {name for name, site in sites.get(store, names).items() if site.get("approved")}
    return unwanted

"""Reads stored pages again from their bodies."""

from collections import Counter
from collections.abc import Iterator

from kuhcrawl.errors import Refused
from kuhcrawl.extract.page import VERSION, read_page
from kuhcrawl.model import Document
from kuhcrawl.store import bodies, changes, pages
from kuhcrawl.store.connection import Store

_BATCH = 50


def reread(store: Store, site: str | None = None, outdated: bool = False, restart: bool = False) -> Iterator[Document]:
    """Yields `{total, read, changed, no_body, unreadable}` at the start and after each batch.

    The place is kept in the database, so the same call goes on where an interrupted one stopped.
    """
    match: Document = {"state": {"$ne": "gone"}} | ({"site": site} if site else {})
    if outdated:
        match["extractor"] = {"$ne": VERSION}
    job = {"_id": f"reextract {VERSION} {site or ''} {outdated}"}
    place = None if restart else store.db.meta.find_one(job)
    if place is None:
        total = store.db.pages.count_documents(match)
        place = {"after": "", "counts": {"total": total, "read": 0, "changed": 0, "no_body": 0, "unreadable": 0}}
    after, counts = place["after"], Counter[str](place["counts"])
    yield dict(counts)
    while batch := list(store.db.pages.find(match | {"_id": {"$gt": after}}).sort("_id").limit(_BATCH)):
        counts.update(_mend(store, {page["_id"]: page for page in batch}))
        after = batch[-1]["_id"]
        store.db.meta.replace_one(job, {"after": after, "counts": counts}, upsert=True)
        yield dict(counts)
    store.db.meta.delete_one(job)


def _mend(store: Store, stored: dict[str, Document]) -> Counter[str]:
    counts = Counter(read=len(stored), no_body=len(stored))
    mended = []
    for body in bodies.read_all(store, stored):
        before = stored[body["_id"]]
        counts["no_body"] -= 1
        try:
            page = read_page(body["body"], body["url"], body["headers"].get("content-type", ""))
        except Refused:
            counts["unreadable"] += 1
            continue
        if "x-robots-tag" in body["headers"]:
            page.noindex |= before["state"] == "noindex"
        fields = pages.describe(page)
        if any(before.get(name) != value for name, value in fields.items() if name not in ("extractor", "digest")):
            counts["changed"] += 1
            fields |= changes.token()
        mended.append({name: before[name] for name in ("_id", "url", "site", "fetched_at")} | fields)
    pages.settle(store, mended)
    return counts

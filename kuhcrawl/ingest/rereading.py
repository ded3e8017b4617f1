"""Reads stored pages again from their bodies, with the same steps as a crawl."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator

from kuhcrawl.cache import Seen
from kuhcrawl.errors import Refused
from kuhcrawl.extract.page import VERSION
from kuhcrawl.ingest import pages, profiles, steps
from kuhcrawl.model.pages import BodyRecord, PageRecord
from kuhcrawl.store import Store, bodies, changes, jobs
from kuhcrawl.store import pages as stored_pages
from kuhcrawl.visit import Task, Visit

logger = logging.getLogger(__name__)

_BATCH = 50
_BOOKKEEPING = ("extractor", "digest", "marks", "skip_dedupe")  # A change in these is no change of the page.


def reread(
    store: Store,
    site: str | None = None,
    outdated: bool = False,
    restart: bool = False,
    on_stored: Callable[[list[Visit]], None] = lambda visits: None,
) -> Iterator[dict[str, int]]:
    """Yields `{total, read, changed, no_body, unreadable}` at the start and after each batch.

    The position is kept in the database, so the same call goes on where an interrupted one stopped.
    """
    except_version = VERSION if outdated else None
    job = f"reextract {VERSION} {site or ''} {outdated}"
    position = None if restart else jobs.get_position(store, job)
    if position is None:
        total = stored_pages.count_readable(store, site, except_version)
        position = "", {"total": total, "read": 0, "changed": 0, "no_body": 0, "unreadable": 0}
    after = position[0]
    counts = Counter(position[1])
    seen_profiles = Seen()
    yield dict(counts)
    while batch := stored_pages.next_readable(store, site, except_version, after, _BATCH):
        visits = _reread_batch(store, {page["_id"]: page for page in batch}, counts)
        profiles.record(store, visits, seen_profiles)
        on_stored(visits)
        after = batch[-1]["_id"]
        jobs.set_position(store, job, after, counts)
        yield dict(counts)
    jobs.clear_position(store, job)


def _reread_batch(store: Store, stored: dict[str, PageRecord], counts: Counter[str]) -> list[Visit]:
    counts.update(read=len(stored), no_body=len(stored))
    visits, records = [], []
    for body in bodies.read_all(store, stored):
        counts["no_body"] -= 1
        before = stored[body["_id"]]
        visit = _read(store, body)
        visit.private = before.get("private", False)
        if visit.page is None:
            counts["unreadable"] += 1
            continue
        record = pages.describe(visit.page, visit.url)
        if any(before.get(name) != record.get(name) for name in record if name not in _BOOKKEEPING):
            counts["changed"] += 1
            record["dirty"] = changes.token()["dirty"]
        record |= PageRecord(_id=visit.key, url=before["url"], site=before["site"], fetched_at=before["fetched_at"])
        visits.append(visit)
        records.append(record)
    states = pages.classify_and_write(store, records)
    for visit in visits:
        visit.state = states[visit.key]
    return visits


def _read(store: Store, body: BodyRecord) -> Visit:
    task = Task(body["url"], key=body["_id"])
    visit = Visit(task, body["status"], body["headers"], body["body"], fetched_at=body["fetched_at"])
    try:
        visit.page = steps.read_with_all(visit, store.config, store)
    except Refused as refusal:
        visit.error = refusal.reason
    except Exception as error:  # One broken page must not keep all later ones from being read.
        logger.error("Could not read %s: %r", visit.url, error)
    visit.body = b""
    return visit

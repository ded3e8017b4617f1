"""What a visit means for the stored page: save it, keep it, or remove it; and when to look again."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from kuhcrawl import urls
from kuhcrawl.ingest import duplicates, pages
from kuhcrawl.ingest.outages import Review
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.policy import revisit
from kuhcrawl.store import Store, bodies, revisits, sites
from kuhcrawl.visit import Visit


def record(store: Store, visits: Sequence[Visit], run_started: datetime) -> list[Visit]:
    """Apply the visits to the stored pages. Returns those whose page was saved."""
    stored = revisits.get(store, (visit.key for visit in visits))
    review = Review(store, stored, run_started)
    ruling = review.rule(visits)
    read = []
    schedules: dict[str, PageRecord] = {}
    updates: dict[str, PageRecord] = {}
    removed = dict(ruling.removed)
    for visit in visits:
        before = stored.get(visit.key, {})
        visit.replayed = "visited_at" in before and before["visited_at"] >= run_started
        if visit.key in ruling.kept:
            visit.state = "kept"
            updates[visit.key] = _retry(visit, revisit.AFTER_MISS) | PageRecord(misses=_misses(visit, before))
        elif visit.page and visit.key not in ruling.removed:
            visit.changed = bool(before) and before.get("content_hash") != visit.page.content_hash
            schedules[visit.key] = _after_answer(visit, before, visit.page.noindex)
            read.append(visit)
        elif before and visit.unchanged:
            visit.state = before["state"]
            updates[visit.key] = _after_answer(visit, before, before["state"] == "noindex") | PageRecord(misses=0)
        elif before:
            misses = _misses(visit, before)
            if reason := removed.get(visit.key) or _evidence(visit, misses):
                removed[visit.key] = reason
                visit.state = "gone"
            is_out = bool(reason) or before["state"] == "gone"
            if is_out:
                wait = _backoff(visit, before, before["state"] == "gone")
            else:  # A host that stays away is asked less and less often.
                wait = _backoff(visit, before, visit.status != 404 and visit.error != "server_waiting")
            updates[visit.key] = _retry(visit, wait) | PageRecord(misses=misses)

    pages.save(store, read, schedules)
    pages.apply_headers(store, [visit for visit in visits if visit.status == 304 and visit.key in stored])
    repeated = [stored[visit.key] for visit in visits if visit.replayed and visit.unchanged]
    duplicates.regroup(store, duplicates.confirm(store, repeated))
    _remove(store, removed)
    bodies.renew(store, [visit.key for visit in visits if visit.same_body])
    revisits.update(store, updates)
    _count_pages(store, read, stored)
    review.check_again()
    return read


def _misses(visit: Visit, before: PageRecord) -> int:
    """One 404 must not count twice because a crash made the run fetch it again."""
    misses = before.get("misses") or 0
    if visit.status != 404:
        return misses
    return max(misses, 1) if visit.replayed else misses + 1


def _evidence(visit: Visit, misses: int) -> str | None:
    """Only the site's own word removes a page; an outage never does."""
    if visit.status == 410 or (visit.status == 404 and misses >= 2):
        return f"http_{visit.status}"
    if visit.has_moved:
        return "moved"
    return "robots" if visit.error == "robots" else None


def _after_answer(visit: Visit, before: PageRecord, noindex: bool) -> PageRecord:
    """The schedule of a page that came, or that is known to be unchanged."""
    last = timedelta(seconds=before["interval_seconds"]) if "interval_seconds" in before else None
    interval = last if last and visit.replayed else revisit.next_interval(visit.url, last, changed=visit.changed)
    fields = PageRecord(
        visited_at=visit.fetched_at,
        checked_at=visit.fetched_at,
        next_visit=visit.fetched_at + interval,
        interval_seconds=round(interval.total_seconds()),
        retry_seconds=None,
    )
    if noindex:
        fields |= _retry(visit, _backoff(visit, before, before.get("state") == "noindex"))
    if visit.status != 304:
        fields |= PageRecord(etag=visit.headers.get("etag"), modified=visit.headers.get("last-modified"))
        fields["fetched_at"] = visit.fetched_at
    if "lastmod" in visit.task.data:
        fields["lastmod"] = visit.task.data["lastmod"]
    return fields


def _backoff(visit: Visit, before: PageRecord, goes_on: bool) -> timedelta:
    """The wait for a page that is out of the results or out of reach. It doubles as long as that `goes_on`."""
    last = timedelta(seconds=before.get("retry_seconds") or 0) if goes_on else None
    return last if last and visit.replayed else revisit.next_retry(last)


def _retry(visit: Visit, wait: timedelta) -> PageRecord:
    seconds = round(wait.total_seconds())
    return PageRecord(visited_at=visit.fetched_at, next_visit=visit.fetched_at + wait, retry_seconds=seconds)


def _remove(store: Store, reasons: dict[str, str]) -> None:
    by_reason = defaultdict(list)
    for key, reason in reasons.items():
        by_reason[reason].append(key)
    for reason, keys in by_reason.items():
        pages.remove(store, keys, reason)


def _count_pages(store: Store, read: list[Visit], stored: dict[str, PageRecord]) -> None:
    """After a crash nobody knows whether a page was counted, so its site is counted anew."""
    new_pages = {visit.key: urls.site(visit.url) for visit in read if visit.key not in stored}
    sites.add_counts(store, "pages", Counter(new_pages.values()))
    sites.recount_pages(store, {urls.site(visit.url) for visit in read if visit.replayed})

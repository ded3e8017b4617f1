"""What a visit means for the stored page: save it, keep it, or remove it; and when to look again."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

from kuhcrawl import urls
from kuhcrawl.extract.page import VERSION
from kuhcrawl.ingest import duplicates, pages
from kuhcrawl.ingest.outages import Review
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.policy.schedule import Schedule
from kuhcrawl.store import Store, bodies, coverages, revisits, sites
from kuhcrawl.store import pages as stored_pages
from kuhcrawl.visit import Task, Visit


def revisit_task(page: PageRecord, **notes: object) -> Task:
    """The conditional request for a stored page. The `notes` that are not empty go into its `data`."""
    data = {"revisit": True} | {name: note for name, note in notes.items() if note}
    task = Task(page["url"], data=data, key=page["_id"])
    if page["state"] == "gone":  # An answer of "unchanged" could not bring it back.
        return task
    if page["state"] != "noindex":  # A 304 would hide that an X-Robots-Tag header has been taken away.
        task.etag, task.modified = page.get("etag"), page.get("modified")
    if page.get("extractor") == VERSION and "body_hash" in page:
        task.data["body_hash"] = page["body_hash"]
    return task


def record(store: Store, visits: Sequence[Visit], run_started: datetime) -> list[Visit]:
    """Apply the visits to the stored pages. Returns those whose page was saved."""
    stored = revisits.get(store, (visit.key for visit in visits))
    covering = coverages.around(store, (visit.key for visit in visits))
    review = Review(store, stored, run_started)
    fates = review.rule(visits)
    read = []
    schedules: dict[str, PageRecord] = {}
    updates: dict[str, PageRecord] = {}
    removed = dict(fates.removed)
    for visit in visits:
        before, owner = stored.get(visit.key, {}), covering.owner(visit.key)
        visit.replayed = "visited_at" in before and before["visited_at"] >= run_started
        schedule = Schedule(visit, before, owner)
        if visit.key in fates.kept:
            visit.state = "kept"
            updates[visit.key] = schedule.after_failure(goes_on=False) | PageRecord(misses=_misses(visit, before))
        elif visit.key in fates.unwanted and not (before or owner):
            visit.page = None
        elif visit.page and visit.key not in fates.removed:
            visit.changed = bool(before) and before.get("content_hash") != visit.page.content_hash
            schedules[visit.key] = schedule.after_answer(noindex=visit.page.noindex)
            read.append(visit)
        elif before and visit.unchanged:
            visit.state = before["state"]
            updates[visit.key] = schedule.after_answer(noindex=before["state"] == "noindex") | PageRecord(misses=0)
        elif before:
            misses = _misses(visit, before)
            if reason := removed.get(visit.key) or _evidence(visit, misses):
                removed[visit.key] = reason
                visit.state = "gone"
            is_away = not (reason or _is_miss(visit) or visit.error == "server_waiting")
            goes_on = before["state"] == "gone" or is_away
            updates[visit.key] = schedule.after_failure(goes_on=goes_on) | PageRecord(misses=misses)

    _compare_links(store, [visit for visit in read if visit.key in stored and covering.owner(visit.key)])
    pages.save(store, read, schedules)
    pages.apply_headers(store, [visit for visit in visits if visit.status == 304 and visit.key in stored])
    were_private = (visit for visit in visits if stored.get(visit.key, {}).get("private"))
    revisits.make_public(store, [visit.key for visit in were_private if visit.unchanged and not visit.private])
    repeated = [stored[visit.key] for visit in visits if visit.replayed and visit.unchanged]
    duplicates.regroup(store, duplicates.confirm(store, repeated))
    _remove(store, removed)
    bodies.renew(store, [visit.key for visit in visits if visit.same_body])
    revisits.update(store, updates)
    _count_pages(store, read, stored)
    review.check_again()
    return read


def _is_miss(visit: Visit) -> bool:
    """A temporary redirect says no more than a 404: many sites send a deleted page's visitors to the front page."""
    return visit.status == 404 or (visit.asked and visit.redirect is not None and not visit.has_moved)


def _misses(visit: Visit, before: PageRecord) -> int:
    """One miss must not count twice because a crash made the run fetch it again."""
    misses = before.get("misses") or 0
    if not _is_miss(visit):
        return misses
    return max(misses, 1) if visit.replayed else misses + 1


def _evidence(visit: Visit, misses: int) -> str | None:
    """Only the site's own word removes a page; an outage never does. That it has dropped the link is such a word."""
    if visit.status == 410 or (_is_miss(visit) and (misses >= 2 or "unlinked" in visit.task.data)):
        return "redirected" if visit.redirect else f"http_{visit.status}"
    if visit.has_moved:
        return "moved"
    return "robots" if visit.error == "robots" else None


def _compare_links(store: Store, visits: list[Visit]) -> None:
    former = stored_pages.find(store, [visit.key for visit in visits], ["links"])
    for visit in visits:
        if visit.page and not visit.page.nofollow and not visit.page.wall:
            before = set(former.get(visit.key, {}).get("links", ()))
            visit.lost_links = before.difference(visit.page.links)
            visit.gained_links = set(visit.page.links[: pages.MAX_LINKS]) - before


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

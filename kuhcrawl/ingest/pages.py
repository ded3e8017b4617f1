"""Stores pages that have been read, and gives each its state: live, duplicate, noindex, spam, wall or gone."""

from collections.abc import Iterable, Mapping
from typing import cast

import orjson
from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.extract import age_labels, directives
from kuhcrawl.extract.page import VERSION, page_fields
from kuhcrawl.ingest import duplicates, mirrors, spam, steps, subjects
from kuhcrawl.model.extracted import Page
from kuhcrawl.model.pages import SHOWN, PageRecord, PageState
from kuhcrawl.store import Store, bodies, changes, pages
from kuhcrawl.visit import Visit

MAX_LINKS = 1000  # So many of a page's links are stored with it.
# A change in these fields alone does not reach the index. For the text, its hash stands in.
_NOT_SEARCHABLE = ("text", "canonical", "microdata", "cards", "addresses", "profiles", "feeds", "encoding")
_COMPARED = (*duplicates.MEMBER, "digest", "marks", "body_hash", "fields", "private")
_UNGROUPED = PageRecord(marks=None, original=None, duplicate_of=None, joined=None)


def save(store: Store, visits: Iterable[Visit], schedules: Mapping[str, PageRecord] | None = None) -> None:
    """Store the visits that have a page, with their bodies and any further fields by key, and set their `state`."""
    read = [(visit, visit.page) for visit in visits if visit.page]
    records: dict[str, PageRecord] = {}
    for visit, page in read:
        record = PageRecord(_id=visit.key, url=visit.url, site=urls.site(visit.url), fetched_at=visit.fetched_at)
        record |= PageRecord(misses=None, moved_to=None, changed_at=visit.fetched_at, body_hash=steps.body_hash(visit))
        record["private"] = visit.private
        if visit.fields:
            record["fields"] = visit.fields
        records[visit.key] = record | describe(page, visit.url) | (schedules or {}).get(visit.key, {})
    bodies.save(store, {visit.key: visit for visit, _ in read}.values())
    states = classify_and_write(store, list(records.values()))
    for visit, _ in read:
        visit.state = states[visit.key]


def describe(page: Page, url: str) -> PageRecord:
    """The stored fields that come from reading a page."""
    fields = page_fields(page) | {"restrictions": page.restrictions}
    searchable = {name: value for name, value in fields.items() if name not in _NOT_SEARCHABLE}
    # A site's own links change with every menu. They reach `link:` with the page's next other change.
    own = urls.origin(url)
    searchable["links"] = [link for link in page.links[:MAX_LINKS] if not link.startswith(own)]
    record = cast(PageRecord, fields)
    record |= PageRecord(digest=xxh3_64_hexdigest(orjson.dumps(searchable)), extractor=VERSION)
    record["links"] = [] if page.nofollow else page.links[:MAX_LINKS]
    record["cited"] = page.cited
    skips_dedupe = page.marks == [] and page.content_hash is not None
    return record | PageRecord(marks=page.marks, skip_dedupe=skips_dedupe or None)


def classify_and_write(store: Store, records: list[PageRecord]) -> dict[str, PageState]:
    """Decide the state of each page and store it with its fields. Returns the states by key."""
    if not records:
        return {}
    keys = [record["_id"] for record in records]
    kept_out = spam.judge(store, records)
    stored = pages.find(store, keys, _COMPARED)
    held_or_released = subjects.watch(store, records, stored, kept_out)
    decided = {
        key: _classified(record, stored.get(key, {}), kept_out[key]) for key, record in zip(keys, records, strict=True)
    }
    originals = {key: before["marks"] for key, before in stored.items() if "marks" in before}
    released = {key: listed for key, listed in originals.items() if "marks" in decided[key]}
    unplaced = [page for page in decided.values() if "state" not in page]
    unplaced.sort(key=lambda page: page["_id"] not in released)  # An edited original goes first, to keep its rank.
    returning = {key for key, page in decided.items() if _is_back_from_spam(page, stored.get(key, {}))}
    placement = duplicates.place(store, unplaced, released, returning)
    writes = [_write(page, stored.get(key, {})) for key, page in decided.items()]
    contested = duplicates.write(store, writes, placement)
    changes.touch_sites(store, {decided[key]["site"] for key in held_or_released})
    unchanged = [stored[key] for key in originals if key not in released]
    contested |= duplicates.confirm(store, unchanged)
    regrouped = duplicates.regroup(store, [*contested, *stored])
    mirrors.learn(store, list(decided.values()))
    final = pages.find(store, keys, ["state"]) if regrouped or contested else decided
    return {key: page["state"] for key, page in final.items()}


def apply_headers(store: Store, visits: Iterable[Visit]) -> None:
    """Obey the robots directives and age labels that come with a 304 (RFC 9111, 4.3.4).

    The page then loses its validators, so the next visit reads it whole, and sees it if a header has been taken back.
    """
    said = {visit.key: found for visit in visits if any((found := _stated_in(visit.headers)).values())}
    changed = []
    for key, before in pages.find(store, said).items():
        page = before.copy()
        page["noindex"] = bool(page.get("noindex")) or said[key]["noindex"]
        page["restrictions"] = said[key]["restrictions"] | page.get("restrictions", {})
        page["min_age"] = age_labels.strictest([page.get("min_age"), said[key]["min_age"]])
        if page["state"] != "gone" and any(page.get(name) != before.get(name) for name in said[key]):
            del page["first_seen"]
            changed.append(page | PageRecord(etag=None, modified=None, body_hash="", dirty=changes.token()["dirty"]))
    classify_and_write(store, changed)


def _stated_in(headers: Mapping[str, str]) -> PageRecord:
    found = directives.parse([headers.get("x-robots-tag", "")])
    restrictions = directives.restrictions(found)
    return PageRecord(noindex="noindex" in found, restrictions=restrictions, min_age=age_labels.of_headers(headers))


def put_back(store: Store, copy: PageRecord) -> None:
    """Store a page as it once was. Its place among its duplicates is decided anew."""
    page = copy.copy()
    page.pop("marks", None)
    page.pop("original", None)
    page.pop("dirty", None)
    pages.replace(store, page | PageRecord(state="gone"))
    del page["first_seen"]
    classify_and_write(store, [page])


def remove(store: Store, keys: Iterable[str], reason: str) -> None:
    """Mark those of the pages that are stored as gone. Their duplicates take over."""
    if keys := list(keys):
        pages.mark_gone(store, keys, reason)
        duplicates.regroup(store, keys)


def _classified(record: PageRecord, before: PageRecord, kept_out: PageRecord) -> PageRecord:
    """A copy of the record with its state. It has none yet if the state depends on the page's duplicates."""
    page = record.copy()
    page.pop("state", None)
    page["reason"] = None
    if page["noindex"] and kept_out.get("state") != "wall":  # A wall's noindex is not the page's.
        return page | _UNGROUPED | PageRecord(state="noindex")
    if kept_out:
        # Should the verdict be taken back, the page has had its text for as long as before.
        keeps_rank = kept_out["state"] == "spam" and before.get("content_hash") == page["content_hash"]
        return page | _UNGROUPED | kept_out | PageRecord(joined=before.get("joined") if keeps_rank else None)
    expires = page.get("restrictions", {}).get("unavailable_after")
    if expires and expires <= now():
        return page | _UNGROUPED | PageRecord(state="noindex", reason="unavailable_after")
    if page.get("skip_dedupe"):
        return page | _UNGROUPED | PageRecord(state="live")
    if "marks" in before and before["state"] == "live" and before["content_hash"] == page["content_hash"]:
        page.pop("marks", None)  # It keeps the marks that it holds.
        return page | PageRecord(state="live")
    return page | PageRecord(marks=page.get("marks"), joined=before.get("joined"), original=before.get("original"))


def _is_back_from_spam(page: PageRecord, before: PageRecord) -> bool:
    return before.get("state") == "spam" and "joined" in before and before["content_hash"] == page["content_hash"]


def _write(page: PageRecord, before: PageRecord) -> pages.Write:
    if "fields" in page:  # Not every spider sets every own field, so those that a visit leaves out are kept.
        merged = before.get("fields", {}) | page["fields"]
        page["fields"] = {name: value for name, value in merged.items() if value is not None}
    same_body = "body_hash" in before and before["body_hash"] == page.get("body_hash")
    if before and (same_body or before.get("content_hash") == page["content_hash"]):
        page.pop("changed_at", None)
    if before.get("state") in SHOWN and page["state"] not in SHOWN:
        page["lost_at"] = now()
    noticed = ("state", "digest", "url", "fields", "original") if page["state"] in ("live", "duplicate") else ("state",)
    changed = any(name in page and page.get(name) != before.get(name) for name in noticed)
    changed |= bool(page.get("private", before.get("private"))) != bool(before.get("private"))
    return pages.Write({"_id": page["_id"]}, page, reindex=changed, insert=True)

"""Decides which images are fetched for the results, and stores what comes back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta

from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import Refused
from kuhcrawl.extract.directives import header_directives
from kuhcrawl.extract.picture import shrink
from kuhcrawl.model.pictures import PictureRecord
from kuhcrawl.policy import pace
from kuhcrawl.search.pictures import candidates, eligible
from kuhcrawl.store import Store, pictures
from kuhcrawl.visit import Task, Visit

REFETCH_AFTER = timedelta(days=30)
RETRY_AFTER = timedelta(days=1)
PRIORITY = -1e9  # A server's pages go before its pictures.
MAX_LEFT_OVER = 1000
_OUTAGES = ("robots_unavailable", "server_waiting", "server_failing", "unknown_host", "redirect_known")


def follow_up(store: Store, visits: Sequence[Visit], coming: Iterable[Task]) -> list[Task]:
    """Store the images among a batch of final visits, and return the tasks for the pictures of its pages and feeds.

    An entry whose page is among the `coming` tasks waits for that page, which may forbid a picture.
    """
    keys = set()
    feed_keys = []
    for visit in visits:
        if visit.task.kind == "picture":
            keys |= _record(store, visit)
        elif visit.task.kind == "feed":
            feed_keys.append(visit.key)
        elif visit.task.kind == "page":
            keys.add(visit.key)
    if not store.config.pictures:
        return []
    if feed_keys:
        keys |= set(pictures.entry_keys(store, feed_keys)) - {urls.key(task.url) for task in coming}
    return [_task(url) for url in _due(store, keys)] if keys else []


def plan(store: Store, keys: Iterable[str]) -> None:
    """Outside the frontier, ask for the pictures of the results with these keys. The feeds spider fetches them."""
    if store.config.pictures:
        pictures.want(store, [urls.key(url) for url in _due(store, keys)])


def left_over(store: Store) -> list[Task]:
    """The tasks for the images that `plan` has asked for."""
    return [_task(url) for url in pictures.wanted(store, MAX_LEFT_OVER)] if store.config.pictures else []


def _due(store: Store, keys: Iterable[str]) -> list[str]:
    """Note which images the results with these keys name, and return those that are to be fetched now."""
    named = candidates(store, list(keys))
    users = defaultdict(list)
    for result in named.values():
        for url in () if result.is_copy else result.image_urls:  # The copies of one article must not make a logo.
            users[url].append(result.result_url)
    pictures.add_users(store, users)
    # An image may just have turned out to be a logo. The results that named it earlier then need their next choice.
    earlier = _users_of(pictures.get(store, users).values())
    named |= candidates(store, list(earlier - named.keys()))
    due: dict[str, str] = {}
    for records in eligible(store, named).values():
        if record := _next_to_fetch(records):
            due[record["_id"]] = record["url"]
    return list(due.values())


def _record(store: Store, visit: Visit) -> set[str]:
    """Store a fetched image, or set `visit.error`. Returns the keys of the results that may need another one."""
    url = visit.task.origin or visit.url
    key = urls.key(url)
    try:
        small = _read(visit)
    except Refused as refusal:
        visit.error = refusal.reason
        may_pass = pace.is_transient(visit.status, visit.error) or visit.error in _OUTAGES
        due_at = now() + (RETRY_AFTER if may_pass else REFETCH_AFTER)
        pictures.set_error(store, key, refusal.reason, due_at, keep_image=may_pass)
        return _users_of(pictures.get(store, [url]).values())
    digest = xxh3_64_hexdigest(small)
    pictures.set_image(store, key, small, digest, now() + REFETCH_AFTER)
    return _join_copies(store, pictures.with_digest(store, digest))


def _read(visit: Visit) -> bytes:
    if not visit.ok:
        raise Refused(visit.error or f"http_{visit.status}")
    if {"noindex", "noimageindex"} & set(header_directives(visit.headers.get("x-robots-tag", ""))):
        raise Refused("noimageindex")
    return shrink(visit.body)


def _join_copies(store: Store, copies: list[PictureRecord]) -> set[str]:
    """One image under several URLs has the users of them all, so that `logo.png?page=7` is known for a logo."""
    if len(copies) < 2:
        return set()
    users = {url for copy in copies for url in copy["named_by"]}
    pictures.add_users(store, {copy["url"]: users for copy in copies})
    return _users_of(copies)


def _next_to_fetch(records: list[PictureRecord]) -> PictureRecord | None:
    """A result's images are tried one at a time, until one of them is good."""
    for candidate in records:
        if "due_at" not in candidate or candidate["due_at"] <= now():
            return candidate
        if "digest" in candidate:
            break
    return None


def _users_of(records: Iterable[PictureRecord]) -> set[str]:
    return {urls.key(url, keep_fragment=True) for picture in records for url in picture["named_by"]}


def _task(url: str) -> Task:
    return Task(url, "picture", priority=PRIORITY)

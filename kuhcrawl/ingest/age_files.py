"""Fetches `/age-de.xml`, in which a host states the minimum ages of its pages. Only a children's engine asks for it."""

from collections.abc import Sequence
from datetime import timedelta

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.extract import age_labels
from kuhcrawl.model.moderation import AgeFile
from kuhcrawl.store import Store, changes, hosts
from kuhcrawl.visit import Task, Visit

PATH = "/age-de.xml"
REFETCH_AFTER = timedelta(days=7)
RETRY_AFTER = timedelta(hours=1)
PRIORITY = 1e9  # It goes before the server's other pages, so that few of them are shown without their label.


def follow_up(store: Store, visits: Sequence[Visit]) -> list[Task]:
    """Store the age files among a batch of final visits, and return the tasks for those that are due."""
    for visit in visits:
        if visit.task.kind == "age_file":
            _record(store, visit)
    if not store.config.child_safe:
        return []
    answered = [visit.url for visit in visits if visit.task.kind in ("page", "feed") and 0 < visit.status < 400]
    origins = {urls.keys.authority(url): urls.origin(url) for url in answered if not urls.sites.is_social(url)}
    current = {host for host, known in hosts.get_age_files(store, origins).items() if known["due_at"] > now()}
    return [Task(origins[host] + PATH, "age_file", priority=PRIORITY) for host in origins.keys() - current]


def _record(store: Store, visit: Visit) -> None:
    """An outage keeps what the file said before. Any other answer that is no age file means that there is none."""
    url = visit.task.origin or visit.url
    host = urls.keys.authority(url)
    known = hosts.get_age_files(store, [host]).get(host)
    before = known["scopes"] if known else []
    is_outage = not 0 < visit.status < 500 or visit.status == 429
    scopes = before if is_outage else age_labels.of_age_file(visit.body) if visit.ok else []
    hosts.put_age_file(
        store, AgeFile(_id=host, scopes=scopes, due_at=now() + (RETRY_AFTER if is_outage else REFETCH_AFTER))
    )
    if scopes != before:
        changes.touch_sites(store, [urls.site(url)])

"""Revisits the stored pages that are due, and checks the partners' listed URLs."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import ClassVar

from kuhcrawl import urls
from kuhcrawl.catalogue import link_check
from kuhcrawl.clock import now
from kuhcrawl.crawl.spider import FrontierSpider
from kuhcrawl.extract.page import VERSION
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.policy import revisit
from kuhcrawl.store import listings, revisits, sites
from kuhcrawl.visit import Task, Visit

BATCH = 1000
MAX_NEW_LINKS = 100  # Per revisited page.


class RecrawlSpider(FrontierSpider):
    """With seeds it revisits just those."""

    name = "recrawl"
    accepts: ClassVar[Mapping[str, object]] = {"all": False}

    def wants_fresh_robots(self) -> bool:
        return bool(self.arguments["all"] or self.seeds)

    def start_tasks(self) -> Iterable[Task]:
        if self.seeds:
            yield from super().start_tasks()
            return
        due = revisits.due(self.store, None if self.arguments["all"] else self.worker.run["started_at"])
        while batch := list(islice(due, BATCH)):
            yield from self._tasks(batch)
        yield from map(Task, listings.due_for_check(self.store, self.arguments["all"]))

    def save(self, visits: list[Visit]) -> Iterable[Task]:
        """What a revisited page of a slow site links to for the first time is that site's news."""
        link_check.checked(self.store, [visit for visit in visits if visit.state != "kept"])
        self.count("changed", sum(visit.changed for visit in visits))
        revisited = [visit for visit in visits if visit.task.data.get("revisit") and visit.page and visit.links]
        realtime = self._realtime({urls.site(visit.url) for visit in revisited})
        for visit in revisited:
            if (site := urls.site(visit.url)) not in realtime:
                news = (link for link in visit.links if link.is_new and link.site == site)
                wanted = (link for link in news if not self.scope.refusal(link.url))
                yield from (Task(link.url, epoch=1, key=link.key) for link in islice(wanted, MAX_NEW_LINKS))

    def _tasks(self, pages: list[PageRecord]) -> Iterator[Task]:
        realtime = set() if self.arguments["all"] else self._realtime({page["site"] for page in pages})
        put_off: dict[str, PageRecord] = {}
        for page in pages:
            check = (page.get("checked_at") or page["fetched_at"]) + revisit.EXISTENCE_CHECK
            is_well = not (page.get("misses") or page.get("retry_seconds"))
            if page["site"] in realtime and revisit.is_hub(page["url"]) and is_well and check > now():
                put_off[page["_id"]] = {"next_visit": check}
            else:
                yield _task(page)
        revisits.update(self.store, put_off)
        self.count("left_to_feeds", len(put_off))

    def _realtime(self, names: set[str]) -> set[str]:
        return {name for name, site in sites.get(self.store, names).items() if site.get("track") == "realtime"}


def _task(page: PageRecord) -> Task:
    task = Task(page["url"], data={"revisit": True}, key=page["_id"])
    if page["state"] == "gone":  # An answer of "unchanged" could not bring it back.
        return task
    if page["state"] != "noindex":  # A 304 would hide that an X-Robots-Tag header has been taken away.
        task.etag, task.modified = page.get("etag"), page.get("modified")
    if page.get("extractor") == VERSION and "body_hash" in page:
        task.data["body_hash"] = page["body_hash"]
    return task

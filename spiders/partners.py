"""Fetches the partners' files that are due, and the pages that their link lists name."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

from scrapy.crawler import Crawler

from kuhcrawl.catalogue import fetching
from kuhcrawl.crawl.spider import FrontierSpider
from kuhcrawl.visit import Task, Visit


class PartnersSpider(FrontierSpider):
    """With seeds it fetches the files of the sources on those hosts."""

    name = "partners"
    accepts: ClassVar[Mapping[str, object]] = {"all": False}
    logins: dict[str, fetching.Login]  # Tasks are stored where analysts can read them, so each worker has its own.

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **given)
        spider.logins = fetching.logins(spider.store)
        return spider

    def start_tasks(self) -> Iterable[Task]:
        for task in fetching.due(self.store, self.arguments["all"], self.seeds):
            task.data["run"] = self.run_id
            yield task

    def plan(self, idle: bool) -> Iterable[Task]:
        """A link list becomes a delivery once all of its pages have been fetched."""
        if idle:
            for source, outcome in fetching.deliver_link_lists(self.store, self.run_id):
                self._report(source, outcome)
        return ()

    def headers(self, task: Task) -> dict[str, str]:
        login = self.logins.get(task.data["source"])
        return {"Authorization": login.header} if login and login.covers(task.url) else {}

    def save(self, visits: list[Visit]) -> Iterable[Task]:
        for visit in visits:
            outcome, tasks = fetching.record(self.store, visit)
            self._report(visit.task.data["source"], outcome)
            yield from (task for task in tasks if not self.worker.logins.is_foreign(task.url, visit.url))

    def _report(self, source: str, outcome: str) -> None:
        self.count(f"deliveries/{outcome}")
        if outcome == "failed":
            self.logger.warning("No delivery from %s: `kuhcrawl source show` says why.", source)

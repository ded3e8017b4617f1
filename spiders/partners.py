"""Fetches the partners' XML and RSS files that are due."""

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
        return fetching.due(self.store, self.arguments["all"], self.seeds)

    def headers(self, task: Task) -> dict[str, str]:
        login = self.logins.get(task.data["source"])
        return {"Authorization": login.header} if login and login.covers(task.url) else {}

    def save(self, visits: list[Visit]) -> Iterable[Task]:
        for visit in visits:
            outcome, icons = fetching.record(self.store, visit)
            self.count(f"deliveries/{outcome}")
            if outcome == "failed":
                self.logger.warning("No delivery from %s: `kuhcrawl source show` says why.", visit.task.data["source"])
            yield from icons

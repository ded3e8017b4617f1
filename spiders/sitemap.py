"""Fetches what a sitemap or a page of links lists, and follows nothing else."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, ClassVar

from scrapy.http import Response

from kuhcrawl import urls
from kuhcrawl.crawl.spider import SCOPE_ARGUMENTS, FrontierSpider
from kuhcrawl.errors import Refused
from kuhcrawl.extract.sitemap import SitemapItem, is_sitemap
from kuhcrawl.ingest import links
from kuhcrawl.ingest.coverage import run_seeds, sitemaps
from kuhcrawl.store import revisits
from kuhcrawl.urls import rules
from kuhcrawl.visit import Link, Task, Visit

BATCH = 2000


class SitemapSpider(FrontierSpider):
    """The sitemaps of an index are candidates. A site's next one is fetched when the pages of the last are done."""

    name = "sitemap"
    accepts: ClassVar[Mapping[str, object]] = {"offsite": False, "cover": True, **SCOPE_ARGUMENTS}
    needs_seed = True

    def start_tasks(self) -> Iterable[Task]:
        run_seeds.cover(self.store, self.worker.run, self.seeds)
        return (Task(url, "sitemap", seed=True) for url in self.seeds)

    def plan(self, idle: bool) -> Iterable[Task]:
        if waiting := self.tasks.sites("candidate"):
            for site in waiting - self.tasks.open_sites():
                self.tasks.promote([(task["_id"], 1) for task in self.tasks.candidates(site, 1)])
        return ()

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Visit]:
        """An address that was listed as a page may turn out to be a sitemap."""
        for visit in super().parse(response, **kwargs):
            if visit.task.kind == "page" and visit.ok and is_sitemap(visit.body):
                visit.task = replace(visit.task, kind="sitemap", data=visit.task.data | {"first_kind": "page"})
            yield visit

    def follows(self, visit: Visit, target: Task) -> bool:
        if target.seed:
            return True
        if rules.matches(self.scope.exclude, target.url):
            return False
        return target.kind == "sitemap" or self.arguments["offsite"] or urls.site(target.url) == urls.site(visit.url)

    def save(self, visits: list[Visit]) -> Iterable[Task]:
        for visit in visits:
            if visit.task.kind == "sitemap":
                try:
                    self._read(visit)
                except Refused as refusal:
                    visit.error = refusal.reason
        return ()

    def _read(self, visit: Visit) -> None:
        """Add what the sitemap lists. Under a limit that is a batch more than the limit, since some will be refused."""
        items, added = sitemaps.items(self.store, visit), 0
        limit = self.arguments["limit"]
        while (limit is None or added < limit + BATCH) and (batch := list(islice(items, BATCH))):
            if self.worker.stopping.is_set():
                visit.retry = True  # Whoever goes on with the run reads it again.
                return
            self.tasks.add(self._sitemaps(visit, [item for item in batch if sitemaps.names_sitemap(item)]), "candidate")
            added += self.tasks.add(self._pages(visit, [item for item in batch if not sitemaps.names_sitemap(item)]))

    def _sitemaps(self, visit: Visit, items: list[SitemapItem]) -> Iterator[Task]:
        """Only robots.txt may name a sitemap anywhere. `include` is for pages: no sitemap would match it."""
        sites = _sites(visit)
        for item in items:
            task = Task(item.url, "sitemap", visit.task.epoch + 1, data={"sites": sites})
            site_rules = self.worker.rulebook.at(item.url)
            scope = rules.Patterns(exclude=(*self.scope.exclude, *site_rules.get("exclude", ())))
            reason = "too_deep" if task.epoch > sitemaps.MAX_NESTING else scope.refusal(item.url)
            if not reason and "from_robots" not in visit.task.data and urls.site(item.url) != urls.site(visit.url):
                reason = self._offsite(item.url, sites) or rules.Patterns(self.scope.tlds).refusal(item.url)
            if reason := reason or ("epochs" if self.is_too_deep(task) else None):
                self.count(f"refused/{reason}")
            else:
                yield task

    def _pages(self, visit: Visit, items: list[SitemapItem]) -> Iterator[Task]:
        sites, epoch = _sites(visit), visit.task.epoch + 1
        too_deep = self.is_too_deep(Task(visit.url, epoch=epoch))
        wanted: dict[str, SitemapItem] = {}
        for item in items:
            reason = self._offsite(item.url, sites) or rules.refusal(item.url) or self.scope.refusal(item.url)
            if reason := reason or ("epochs" if too_deep else None):
                self.count(f"refused/{reason}")
            else:
                wanted.setdefault(urls.key(item.url), item)
        links.add(self.store, [Link(item.url, key, urls.site(item.url), visit.url) for key, item in wanted.items()])
        stored = revisits.get(self.store, wanted)
        for key, item in wanted.items():
            if item.lastmod and key in stored and sitemaps.is_current(stored[key], item.lastmod):
                self.count("unchanged")
            else:
                data = {"lastmod": item.lastmod.isoformat()} if item.lastmod else {}
                yield Task(item.url, epoch=epoch, data=data, key=key)

    def _offsite(self, url: str, sites: list[str]) -> str | None:
        folded = self.worker.rulebook.fold(url)
        if urls.site(folded) in sites:
            return None
        if not self.arguments["offsite"]:
            return "offsite"
        return "foreign_login" if self.worker.logins.guards(folded) else None


def _sites(visit: Visit) -> list[str]:
    """A sitemap may lie on another host than its site, but it speaks only for the seed's site."""
    return visit.task.data.get("sites") or [urls.site(visit.task.origin or visit.url), urls.site(visit.url)]

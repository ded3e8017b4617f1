"""Hands each visit to the writer, which stores pages, duplicates, links and feeds in batches."""

from kuhcrawl import urls
from kuhcrawl.cache import Recent
from kuhcrawl.crawl.addon import Addon
from kuhcrawl.crawl.middlewares import Component
from kuhcrawl.terminal import say
from kuhcrawl.visit import Visit


class StorePipeline(Component):
    def open_spider(self) -> None:
        self._batches = Addon.of(self.crawler).batches
        self._visits_to: Recent[str, int] = Recent(10_000)

    async def process_item(self, visit: object) -> object:
        if isinstance(visit, Visit):
            await self._batches.put(visit)
            if self.worker.store.config.log_urls:
                say(self._line(visit))
        return visit

    def _line(self, visit: Visit) -> str:
        site = urls.site(visit.url)
        visits = self._visits_to[site] = (self._visits_to.get(site) or 0) + visit.asked
        links, feeds = (len(visit.page.links), len(visit.page.feeds)) if visit.page else (0, 0)
        return (
            f"{visit.error or visit.status} {visit.url} | visit {visits} to {site}"
            f" | {len(visit.body):,} bytes | {links} links | {feeds} feeds"
        )

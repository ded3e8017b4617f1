"""Turns a visit into the row that Scrapy's feed exports (`-O pages.jsonl`) write."""

from scrapy.exceptions import DropItem

from kuhcrawl import urls
from kuhcrawl.crawl.middlewares import Component
from kuhcrawl.extract.page import page_fields
from kuhcrawl.visit import Visit


class ExportPipeline(Component):
    def process_item(self, visit: object) -> object:
        if not isinstance(visit, Visit):
            return visit
        row = {"url": visit.url, "site": urls.site(visit.url), "status": visit.status, "epoch": visit.task.epoch}
        if not self.crawler.settings["FEEDS"]:
            return row
        if visit.page is None or visit.page.noindex or visit.page.wall:
            raise DropItem("Not a page to export", log_level="DEBUG")
        return row | {"fetched_at": visit.fetched_at} | page_fields(visit.page) | {"fields": visit.fields}

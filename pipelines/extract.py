"""Reads a page: its fields, structured data, places, BK tags, feeds and links."""

import logging

from kuhcrawl.crawl import profiles
from kuhcrawl.crawl.middlewares import Component
from kuhcrawl.errors import Refused
from kuhcrawl.extract.feed import is_feed
from kuhcrawl.extract.page import read_page
from kuhcrawl.policy.robots import header_directives
from kuhcrawl.visit import Visit

logger = logging.getLogger(__name__)


class ExtractPipeline(Component):
    def process_item(self, visit: Visit) -> Visit:
        if visit.task.kind == "page" and visit.ok and not is_feed(visit.body):
            try:
                self._read(visit)
            except Refused as refusal:
                visit.error = refusal.reason
            except Exception as error:  # One broken page never stops a crawl.
                logger.error("Could not read %s: %r", visit.url, error, exc_info=logger.isEnabledFor(logging.INFO))
                visit.error = "unreadable"
        return visit

    def _read(self, visit: Visit) -> None:
        content_type = visit.headers.get("content-type", "")
        if content_type and "html" not in content_type.lower() and b"<html" not in visit.body[:2048].lower():
            raise Refused("not_html")
        page = read_page(visit.body, visit.url, content_type)
        directives = header_directives(visit.headers.get("x-robots-tag", ""))
        page.noindex |= "noindex" in directives
        page.nofollow |= "nofollow" in directives
        profiles.prepare(visit.url, page, skip_lone=self.spider.store.config.skip_lone_profiles)
        visit.page = page

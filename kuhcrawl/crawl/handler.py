"""Scrapy's download handler for http and https: the guarded client of `kuhcrawl.net`."""

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.http import Response

from kuhcrawl.crawl.outcomes import NoAnswer
from kuhcrawl.crawl.spider import FrontierSpider

MAX_FILE_BYTES = 64 * 1024 * 1024  # For sitemaps (their protocol allows 50 MB) and partners' files.


class Handler(BaseDownloadHandler):
    lazy = True

    async def download_request(self, request: Request) -> Response:
        spider, lease = self.crawler.spider, request.meta["lease"]
        assert isinstance(spider, FrontierSpider)
        is_file = lease.task.kind in ("sitemap", "partner")
        answer = request.meta["answer"] = await spider.worker.client.request(
            lease.task.url,
            lease.server,
            {str(name): value for name, value in request.headers.to_unicode_dict().items()},
            max_bytes=max(MAX_FILE_BYTES, spider.store.config.max_body_bytes) if is_file else None,
            text_only=lease.task.kind == "page",
        )
        if answer.error:
            raise NoAnswer(answer.error)
        return Response(request.url, answer.status, answer.headers, answer.body)

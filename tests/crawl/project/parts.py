from scrapy.exceptions import DropItem

from kuhcrawl.crawl.middlewares import Component
from kuhcrawl.crawl.run.writer import FrontierWriter


class Choosy:
    def process_item(self, visit):
        if visit.page.title == "front":  # A redirect has no page, so this raises for it.
            raise DropItem("a mere list")
        if visit.url.endswith("/p1"):
            raise KeyError("level")
        return None if visit.url.endswith("/p2") else visit


class Rewrite:
    def process_request(self, request):
        for old, new in (("/p1", "/p1?print=1"), ("/p2", "/secret")):
            if request.url.endswith(old):
                return request.replace(url=request.url.removesuffix(old) + new)
        return None


class BrokenWriter(Component):
    def open_spider(self):
        FrontierWriter._close = lambda *_: 1 / 0


class BrokenHeartbeat(Component):
    def open_spider(self):
        self.worker.clocks.heartbeat = lambda: 1 / 0

"""Follows a redirect with the cookies that it sets. They stay with their site, and never reach MongoDB."""

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from kuhcrawl import urls
from kuhcrawl.cache import Recent
from kuhcrawl.crawl.fetches import fetch_of, lease_of
from kuhcrawl.crawl.middlewares import Component
from kuhcrawl.frontier import cookies
from kuhcrawl.net.client import HttpAnswer


class RedirectCookies(Component):
    """A cookie goes along the redirects only, since it may choose a language or a layout for the whole site.

    A site that sends a request back to where it came from insists on its cookie, and then gets it with every request.
    """

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        super().__init__(crawler, spider)
        self._insisting: Recent[str, bool] = Recent(10_000)

    def process_request(self, request: Request) -> None:
        lease = lease_of(request)
        if lease is None or "Cookie" in request.headers:
            return
        task, site = lease.task, urls.site(fetch_of(request).task.url)
        if task.data.get("cookie") and task.url == task.origin:
            self._insisting[site] = True
        if task.data.get("cookie") or self._insisting.get(site):
            jar = CookieJar()
            for url, line in cookies.recall(self.worker.connection, site):
                jar.extract_cookies(Response(url, headers={"Set-Cookie": line}), Request(url))
            jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        answer: HttpAnswer | None = request.meta.get("answer")
        if answer is None or not answer.cookies:
            return response
        target = answer.redirect(request.url)
        if target and (lease := lease_of(request)):
            cookies.remember(self.worker.connection, request.url, answer.cookies)
            lease.task.data["cookie"] = True
        elif target:  # Scrapy keeps a plain spider's cookies, but its filter for duplicates would end the way back.
            request.dont_filter |= target in (request.url, *request.meta.get("redirect_urls", ()))
        return response

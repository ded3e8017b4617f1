"""The two kinds of fetch: a `Lease` comes from the frontier, and a `DirectFetch` from Scrapy's own queue."""

from scrapy import Request
from scrapy.http import Response

from kuhcrawl.frontier.queue import Fetch, Lease


class DirectFetch(Fetch):
    """What a spider, a pipeline or a middleware has asked for. It waits for its server's turn in the handler."""


def fetch_of(request: Request) -> Fetch:
    """What the request asks for now. `direct.Targets` has set it for all later middlewares."""
    fetch: Fetch = request.meta["target"]
    return fetch


def lease_of(message: Request | Response) -> Lease | None:
    """The lease whose task the answer closes. If a middleware has changed the address, the fetch itself is direct."""
    lease: Lease | None = message.meta.get("lease")
    return lease

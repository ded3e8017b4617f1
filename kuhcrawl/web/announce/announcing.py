"""What the ping receivers share: limits, and the check of an untrusted URL."""

import time

from fastapi import Request

from kuhcrawl import urls
from kuhcrawl.errors import BadInput, Refused
from kuhcrawl.feeds.triage import Announcement
from kuhcrawl.store import Store
from kuhcrawl.urls.rules import MAX_URL_LENGTH
from kuhcrawl.web.guard import RateLimit, client

FOR_AN_EDITOR = "This search does not have the site yet. Nothing is fetched until an editor has approved it."


def address(text: str) -> str:
    if len(text) > MAX_URL_LENGTH:
        raise BadInput(f"The address is longer than {MAX_URL_LENGTH} characters.")
    return urls.parse_typed(text)


def admit(request: Request) -> Store:
    """Count an announcement against its client, who may make a tenth as many as other requests. Raises Refused."""
    state = request.app.state
    store: Store = state.store
    if not hasattr(state, "ping_limit"):
        allowed = store.config.rate_limit
        state.ping_limit = RateLimit(max(allowed // 10, min(allowed, 60)))
    if seconds := state.ping_limit.wait_seconds(client(request), time.monotonic()):
        raise Refused("busy", f"Too many announcements. Try again in {seconds} seconds.")
    return store


def require_wanted(judged: list[Announcement]) -> None:
    """One message stands for all causes, which are the operator's own business."""
    if all(each.verdict == "refused" and not each.is_served for each in judged):
        raise Refused("unwanted", "This search does not list this address.")


async def read_body(request: Request, max_bytes: int) -> bytes:
    """Raises Refused as soon as the body is known to be too large."""
    body, declared = bytearray(), int(request.headers.get("content-length", 0))
    if declared <= max_bytes:
        async for piece in request.stream():
            body += piece
            if len(body) > max_bytes:
                break
    if max(declared, len(body)) > max_bytes:
        raise Refused("too_large", f"The request is larger than {max_bytes:,} bytes.")
    return bytes(body)


def status(error: BadInput | Refused) -> int:
    """The HTTP status for an announcement that is turned down."""
    reason = error.reason if isinstance(error, Refused) else ""
    return {"busy": 429, "too_large": 413, "wrong_key": 403, "unwanted": 403, "wrong_host": 422}.get(reason, 400)

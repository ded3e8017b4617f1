"""The subscriber's end of WebSub (W3C): a hub verifies our request here, and delivers new entries."""

import hmac

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse

from kuhcrawl.errors import Refused
from kuhcrawl.feeds import hubs
from kuhcrawl.web.announce.announcing import read_body
from kuhcrawl.web.openapi import described

router = APIRouter()


@router.get("/websub/{name}", **described("WebSub: a hub checks a subscription", "text/plain"))
def verify(request: Request, name: str) -> Response:
    store, query = request.app.state.store, request.query_params
    mode, challenge = query.get("hub.mode"), query.get("hub.challenge", "")
    found = hubs.find(store, name)
    if not found or query.get("hub.topic") != found[0]["topic"] or mode not in ("subscribe", "denied"):
        raise HTTPException(404, "We have not asked for this.")
    if mode == "denied":
        hubs.deny(store, found[1])
        return Response()
    if not 0 < len(challenge) <= 1000:
        raise HTTPException(400, "Give a hub.challenge of up to 1,000 characters.")
    lease = query.get("hub.lease_seconds", "")[:12]
    hubs.confirm(store, found[1], int(lease) if lease.isdecimal() else hubs.LEASE_SECONDS)
    return PlainTextResponse(challenge)


@router.post("/websub/{name}", **described("WebSub: a hub delivers a feed", "text/plain"))
async def deliver(request: Request, name: str) -> Response:
    """A wrong signature gets the same answer as a right one (section 7.1.2), and the content is ignored."""
    store = request.app.state.store
    if not (found := await run_in_threadpool(hubs.find, store, name)):
        raise HTTPException(410, "There is no such subscription.")
    try:
        body = await read_body(request, store.config.max_body_bytes or 2**30)
    except Refused as refusal:
        raise HTTPException(413, str(refusal)) from None
    if _is_signed(body, found[0]["secret"], request.headers.get("x-hub-signature", "")):
        await run_in_threadpool(hubs.receive, store, found[1], body, request.headers.get("content-type", ""))
    return Response(status_code=202)


def _is_signed(body: bytes, secret: str, header: str) -> bool:
    method, _, signature = header.strip().lower().partition("=")
    if method not in ("sha1", "sha256", "sha384", "sha512"):
        return False
    return hmac.compare_digest(hmac.new(secret.encode(), body, method).hexdigest().encode(), signature.encode())

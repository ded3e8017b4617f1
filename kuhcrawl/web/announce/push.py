"""Weblog pings, by XML-RPC or a plain GET. `router` also holds IndexNow and WebSub."""

import re
import xmlrpc.client
from contextlib import suppress
from typing import Any
from xml.parsers.expat import ExpatError

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from kuhcrawl import charset
from kuhcrawl.errors import BadInput, Refused
from kuhcrawl.feeds import pings
from kuhcrawl.store import Store
from kuhcrawl.web.announce import indexnow, websub
from kuhcrawl.web.announce.announcing import FOR_AN_EDITOR, address, admit, read_body, require_wanted, status
from kuhcrawl.web.openapi import described

MAX_BYTES = 16 * 1024
METHODS = ("weblogUpdates.ping", "weblogUpdates.extendedPing")
THANKS = "Thanks for the ping."
# From the Specification for Fault Code Interoperability.
NOT_WELL_FORMED, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMETERS = -32700, -32600, -32601, -32602

router = APIRouter()
router.include_router(indexnow.router)
router.include_router(websub.router)


def _announce(store: Store, announced: list[str]) -> dict[str, Any]:
    """The answer to a ping, which says what will really happen. Raises Refused."""
    judged = pings.accept(store, announced)
    require_wanted(judged)
    is_served = any(each.is_served for each in judged)
    return {"flerror": False, "message": THANKS if is_served else f"{THANKS} {FOR_AN_EDITOR}"}


@router.get("/ping", summary="Announce a feed, a page or a domain")
def plain_ping(request: Request, url: str = "") -> Response:
    try:
        return JSONResponse(_announce(admit(request), [address(url)]))
    except (BadInput, Refused) as error:
        retry = {"Retry-After": "60"} if status(error) == 429 else None
        return JSONResponse({"flerror": True, "message": str(error)}, status(error), retry)


@router.post("/ping", **described("XML-RPC: weblogUpdates.ping and extendedPing", "text/xml", body="text/xml"))
async def rpc_ping(request: Request) -> Response:
    answer: xmlrpc.client.Fault | tuple[dict[str, Any]]
    try:
        store = admit(request)
        announced = _read_call(await read_body(request, MAX_BYTES), request.headers.get("content-type", ""))
        answer = (await run_in_threadpool(_announce, store, announced),)
    except xmlrpc.client.Fault as fault:
        answer = fault
    except (BadInput, Refused) as error:
        answer = ({"flerror": True, "message": str(error)},)
    return Response(xmlrpc.client.dumps(answer, methodresponse=True), media_type="text/xml")


def _read_call(body: bytes, content_type: str) -> list[str]:
    """The URLs of a call: after the blog's name its home, then, in no agreed order, a changed page and a feed."""
    text = charset.decode(body, content_type)[0].lstrip()
    if "<!DOCTYPE" in text:
        raise xmlrpc.client.Fault(INVALID_REQUEST, "XML-RPC has no DOCTYPE.")
    try:
        parameters, method = xmlrpc.client.loads(text)
    except ExpatError as error:
        raise xmlrpc.client.Fault(NOT_WELL_FORMED, f"The request is not well-formed XML: {error}.") from None
    except (xmlrpc.client.Error, ValueError, TypeError, LookupError, ArithmeticError):
        raise xmlrpc.client.Fault(INVALID_REQUEST, "The request is not an XML-RPC call.") from None
    if (method or "").strip() not in METHODS:
        raise xmlrpc.client.Fault(NO_SUCH_METHOD, f"The methods are {' and '.join(METHODS)}.")
    if len(parameters) < 2 or not isinstance(parameters[1], str):
        raise xmlrpc.client.Fault(INVALID_PARAMETERS, "Give the blog's name and its URL, both as strings.")
    announced = [address(parameters[1])]
    for more in parameters[2:4]:
        with suppress(BadInput):
            announced += [address(more)] if isinstance(more, str) and re.match(r"\s*https?://", more) else []
    return announced

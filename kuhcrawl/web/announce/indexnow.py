"""IndexNow (indexnow.org): a site announces changed URLs, and proves itself with a key that it also publishes."""

import json
import re
import threading
import time

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from kuhcrawl import charset, urls
from kuhcrawl.cache import Recent
from kuhcrawl.errors import BadInput, Refused
from kuhcrawl.feeds import pings
from kuhcrawl.feeds.triage import Announcement, triage
from kuhcrawl.frontier import single
from kuhcrawl.store import Store
from kuhcrawl.web.announce.announcing import FOR_AN_EDITOR, address, admit, read_body, require_wanted, status
from kuhcrawl.web.openapi import described

MAX_URLS = 10_000
MAX_BYTES = 4 * 1024 * 1024
TRUST_SECONDS = 3600
_JSON = "application/json"

router = APIRouter()
_checks = threading.BoundedSemaphore(8)  # Slow sites must not take all of the web process's threads.
_proven: Recent[tuple[str, str], float] = Recent(10_000)


@router.get("/indexnow", **described("IndexNow: announce one URL", _JSON, ["url", "key", "keyLocation"]))
@router.post("/indexnow", **described("IndexNow: announce up to 10,000 URLs", _JSON, body=_JSON))
async def indexnow(request: Request) -> Response:
    try:
        store = admit(request)
        given = await _submission(request)
        judged = await run_in_threadpool(_accept, store, *given)
    except (BadInput, Refused) as error:
        return JSONResponse({"error": str(error)}, status(error))
    if accepted := sum(each.is_served for each in judged):
        return JSONResponse({"accepted": accepted})
    return JSONResponse({"accepted": 0, "message": FOR_AN_EDITOR}, 202)


async def _submission(request: Request) -> tuple[list[str], str, str, str]:
    """The URLs, the key, where the key is published, and the host that the URLs are said to be on."""
    if request.method == "GET":
        given = {**request.query_params, "urlList": request.query_params.getlist("url")}
    else:
        try:
            given = json.loads(await read_body(request, MAX_BYTES))
        except (ValueError, RecursionError):
            given = {}
    if isinstance(given, dict) and isinstance(listed := given.get("urlList"), list) and 0 < len(listed) <= MAX_URLS:
        key, location, host = given.get("key"), given.get("keyLocation") or "", given.get("host") or ""
        if key and all(isinstance(value, str) for value in (key, location, host, *listed)):
            return listed, str(key), str(location), str(host)
    raise BadInput(f"Give url and key, or POST JSON with host, key and a urlList of up to {MAX_URLS:,} URLs.")


def _accept(store: Store, listed: list[str], key: str, location: str, host: str) -> list[Announcement]:
    announced = [address(url) for url in listed]
    if not re.fullmatch(r"[A-Za-z0-9-]{8,128}", key):
        raise Refused("wrong_host", "A key has 8 to 128 letters, digits or dashes.")
    key_url = address(location) if location else f"{urls.origin(announced[0])}/{key}.txt"
    folder = urls.key(urls.resolve("./", key_url) or key_url)  # A key file speaks for its folder and below.
    same_host = not host or urls.keys.bare(urls.host(address(host))) == urls.keys.bare(urls.host(key_url))
    if not same_host or not all(urls.key(url).startswith(folder) for url in announced):
        raise Refused("wrong_host", "All URLs must be on the given host, in or below the folder of the key file.")
    judged = triage(store, announced)
    require_wanted(judged)
    is_proven = (_proven.get((key_url, key)) or 0) > time.monotonic()
    if not is_proven and any(each.is_served for each in judged):  # From an unknown site not even the key is fetched.
        _check_key(store, key, key_url)
        _proven[key_url, key] = time.monotonic() + TRUST_SECONDS
    return pings.accept(store, announced, find_feeds=False)


def _check_key(store: Store, key: str, key_url: str) -> None:
    if not _checks.acquire(blocking=False):
        raise Refused("busy", "Too many keys are being checked. Try again in a minute.")
    try:
        visit = single.fetch(store, key_url, max_bytes=4096)
    finally:
        _checks.release()
    # One message for all causes, which would tell a stranger what is behind an address.
    if not visit.ok or urls.site(visit.url) != urls.site(key_url) or charset.decode(visit.body)[0].strip() != key:
        raise Refused("wrong_key", f"{key_url} must hold the key and nothing else, and robots.txt must allow it.")

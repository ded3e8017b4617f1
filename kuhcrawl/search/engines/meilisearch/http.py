"""The HTTP connection to Meilisearch, which its client is given in place of its own.

The client's own would go through the crawler's `http_proxy`, and connect anew for each call.
"""

import logging
from functools import partial
from typing import Any

import orjson
import urllib3

from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.search.engines.engine import IndexMissing

SEARCH_SECONDS, WRITE_SECONDS, PING_SECONDS = 10, 60, 2.5
_POOL = urllib3.PoolManager(maxsize=16)
logging.getLogger("urllib3").setLevel(logging.ERROR)  # It warns whenever more connections are used than it keeps.


class UnknownField(IndexMissing):
    """A query counts or filters by a field that an older index does not have."""


class KeyRefused(Unreachable):
    """The key is wrong, or lacks a right."""


class MeiliConnection:
    """Each method returns the JSON that Meilisearch answers."""

    def __init__(self, url: str, key: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise BadInput("KUHCRAWL_MEILI_URL is malformed. Write it like http://host:7700.")
        self._url = url.rstrip("/")
        self._key = key

    def get(self, path: str) -> Any:
        return self._send("GET", path)

    def delete(self, path: str) -> Any:
        return self._send("DELETE", path)

    def patch(self, path: str, body: object) -> Any:
        return self._send("PATCH", path, body)

    def post(self, path: str, body: object, content_type: str = "application/json", serializer: None = None) -> Any:
        return self._send("POST", path, body, content_type)

    def _send(self, method: str, path: str, body: object = None, content_type: str = "application/json") -> Any:
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": content_type}
        data = body if body is None or isinstance(body, bytes) else orjson.dumps(body)
        timeout = urllib3.Timeout(connect=2, read=_patience_seconds(method, path))
        ask = partial(
            _POOL.request, method, f"{self._url}/{path}", data, headers=headers, timeout=timeout, retries=False
        )
        try:
            try:
                response = ask()
            except urllib3.exceptions.ProtocolError:  # Meilisearch closes an idle connection, at times as it is used.
                if path == "swap-indexes":  # Any other call may be repeated.
                    raise
                response = ask()
            answer = orjson.loads(response.data)
        except (urllib3.exceptions.HTTPError, orjson.JSONDecodeError):
            remedy = "Check KUHCRAWL_MEILI_URL, or run `kuhcrawl services start`."
            raise Unreachable(f"Meilisearch does not answer. {remedy}") from None
        if response.status >= 300:
            raise failure(answer)
        return answer


def _patience_seconds(method: str, path: str) -> float:
    if path == "version":
        return PING_SECONDS
    is_for_searcher = path == "multi-search" or (method == "GET" and ("/documents/" in path or "/settings/" in path))
    return SEARCH_SECONDS if is_for_searcher else WRITE_SECONDS


def failure(error: dict[str, Any]) -> Unreachable:
    code, message = error.get("code"), " ".join(str(error.get("message")).split())
    if code in (
        "index_not_found",
        "document_not_found",
        "invalid_search_sort",
        "invalid_search_attributes_to_search_on",
    ):
        return IndexMissing()
    if code == "invalid_search_facets" or (code == "invalid_search_filter" and "not filterable" in message):
        return UnknownField()
    if code in ("invalid_api_key", "missing_authorization_header", "index_scoped_api_key_with_global_action"):
        return KeyRefused("Meilisearch turned the key down. Check KUHCRAWL_MEILI_KEY.")
    return Unreachable(f"Meilisearch failed: {message[:300]} See its log.")

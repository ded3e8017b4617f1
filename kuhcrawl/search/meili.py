"""Meilisearch over HTTP, using only what all versions from 1.5 on have.

The official client cannot send a multi-search to 1.5, and costs more per call than most of our queries do.
"""

import time
from collections.abc import Sequence
from functools import cache
from typing import Any

import orjson
import urllib3

from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.model import Document
from kuhcrawl.store import Store


class Missing(Unreachable):
    """Meilisearch answers, but the index or the document is not there."""


def live(store: Store) -> str:
    """The name of the index that searchers see."""
    return store.config.namespace


def call(store: Store, method: str, path: str, body: object = None) -> Any:
    url = store.servers.meili_url.rstrip("/")
    headers = {"Authorization": f"Bearer {store.servers.meili_key}", "Content-Type": "application/json"}
    try:
        response = _pool().request(method, url + path, None if body is None else orjson.dumps(body), headers=headers)
        answer = orjson.loads(response.data)
    except (urllib3.exceptions.LocationValueError, urllib3.exceptions.URLSchemeUnknown):
        raise BadInput("KUHCRAWL_MEILI_URL is malformed. Write it like http://host:7700.") from None
    except (urllib3.exceptions.HTTPError, orjson.JSONDecodeError):
        raise Unreachable(
            "Meilisearch does not answer. Check KUHCRAWL_MEILI_URL, or run `kuhcrawl services start`."
        ) from None
    if response.status in (401, 403):
        raise Unreachable("Meilisearch turned the key down. Check KUHCRAWL_MEILI_KEY.")
    if response.status >= 400:
        raise _failure(answer)
    return answer


def search(store: Store, queries: list[Document]) -> list[Document]:
    """The answers to several queries, in one round trip."""
    return list(call(store, "POST", "/multi-search", {"queries": queries})["results"]) if queries else []


def enqueue(store: Store, method: str, path: str, body: object = None) -> int:
    return int(call(store, method, path, body)["taskUid"])


def finish(store: Store, tasks: list[int]) -> None:
    """Wait until these tasks have succeeded."""
    started = time.monotonic()
    for task in tasks:
        while (found := call(store, "GET", f"/tasks/{task}"))["status"] in ("enqueued", "processing"):
            time.sleep(min(0.01 + (time.monotonic() - started) / 8, 0.5))
        if found["status"] != "succeeded":
            raise _failure(found["error"] or {"message": "the task was cancelled"})


def write(store: Store, index: str, documents: Sequence[Document | orjson.Fragment], removed: list[str]) -> list[int]:
    """Start to replace and remove documents."""
    tasks = []
    if removed:
        tasks.append(enqueue(store, "POST", f"/indexes/{index}/documents/delete-batch", removed))
    if documents:
        tasks.append(enqueue(store, "POST", f"/indexes/{index}/documents?primaryKey=id", documents))
    return tasks


def count(store: Store, index: str) -> int:
    return int(call(store, "GET", f"/indexes/{index}/stats")["numberOfDocuments"])


def document(store: Store, index: str, identifier: str) -> Document | None:
    try:
        return dict(call(store, "GET", f"/indexes/{index}/documents/{identifier}"))
    except Missing:
        return None


def indexes(store: Store, prefix: str) -> list[Document]:
    return [index for index in call(store, "GET", "/indexes?limit=10000")["results"] if index["uid"].startswith(prefix)]


def _failure(error: Document) -> Unreachable:
    if error.get("code") in ("index_not_found", "document_not_found"):
        return Missing("The search index is being built. Try again shortly, or run `kuhcrawl reindex`.")
    return Unreachable(f"Meilisearch failed: {' '.join(str(error.get('message')).split())[:300]} See its log.")


@cache
def _pool() -> urllib3.PoolManager:
    # One more try, since a restart closes the pooled connections. All our calls are safe to repeat but for a swap,
    # and an index that was swapped twice bears the wrong stamp and is rebuilt.
    retries = urllib3.Retry(total=1, allowed_methods=None, redirect=False)
    return urllib3.PoolManager(maxsize=16, retries=retries, timeout=urllib3.Timeout(connect=2, read=30))

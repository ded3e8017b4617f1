"""The official client for the nodes that the settings name, and its failures as kuhcrawl's errors."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import opensearchpy
import orjson

from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.search.engines.engine import IndexMissing

SEARCH_SECONDS, WRITE_SECONDS, PING_SECONDS = 10, 60, 2.5
DEAD_SECONDS = 5  # A node that has failed is left alone for so long, and for twice as long after each further failure.

logging.getLogger("opensearch").setLevel(logging.ERROR)  # It logs each request, and a traceback for each second try.


class _Serializer(opensearchpy.JSONSerializer):
    def loads(self, s: str) -> Any:
        try:
            return orjson.loads(s)
        except orjson.JSONDecodeError as error:
            raise opensearchpy.SerializationError(s, error) from None


@cache
def connect(urls: str, ca_file: str) -> opensearchpy.OpenSearch:
    """The client takes the nodes in turn, and asks the next when one fails. It ignores the crawler's `http_proxy`."""
    nodes = [urlsplit(url) for url in urls.replace(",", " ").split()]
    logins = [(unquote(node.username), unquote(node.password or "")) for node in nodes if node.username]
    hosts: list[dict[str, object]] = []
    for node in nodes:
        is_secure = node.scheme == "https"
        host = {"host": node.hostname, "port": node.port or (443 if is_secure else 80), "url_prefix": node.path}
        hosts.append({**host, "use_ssl": True, "ssl_context": _trust(ca_file)} if is_secure else {**host})
    return opensearchpy.OpenSearch(
        hosts,
        http_auth=logins[0] if logins else None,
        serializer=_Serializer(),
        pool_maxsize=16,
        timeout=SEARCH_SECONDS,
        max_retries=len(nodes),
        retry_on_timeout=len(nodes) > 1,
        dead_timeout=DEAD_SECONDS,
    )


@contextmanager
def reaching() -> Iterator[None]:
    """Raise `Unreachable` where OpenSearch is away or turns us down."""
    try:
        yield
    except opensearchpy.SSLError as error:
        remedy = "Check https:// in KUHCRAWL_OPENSEARCH_URL, and the certificate in KUHCRAWL_OPENSEARCH_CA_FILE."
        raise Unreachable(f"TLS with OpenSearch failed: {error.error}. {remedy}") from None
    except (opensearchpy.ConnectionError, opensearchpy.SerializationError):
        raise Unreachable("OpenSearch does not answer. Check KUHCRAWL_OPENSEARCH_URL, and the nodes.") from None
    except opensearchpy.AuthenticationException:
        remedy = "Give it in KUHCRAWL_OPENSEARCH_URL, like https://user:password@host:9200."
        raise Unreachable(f"OpenSearch turned the login down. {remedy}") from None
    except opensearchpy.TransportError as error:
        cause = error.info.get("error") if isinstance(error.info, dict) else None
        raise failure(cause if isinstance(cause, dict) else {"reason": f"status {error.status_code}"}) from None


def failure(error: dict[str, Any]) -> Unreachable:
    cause = (error.get("root_cause") or [error])[0]
    kind, reason = cause.get("type"), " ".join(str(cause.get("reason")).split())
    if kind in ("index_not_found_exception", "aliases_not_found_exception") or "No field mapping" in reason:
        return IndexMissing()
    if kind == "security_exception":
        return Unreachable(f"The user in KUHCRAWL_OPENSEARCH_URL lacks a right: {reason[:300]}.")
    return Unreachable(f"OpenSearch failed: {reason[:300]}. See its log.")


def _trust(ca_file: str) -> ssl.SSLContext:
    """Without a file, the system's authorities are trusted."""
    try:
        return ssl.create_default_context(cafile=Path(ca_file).expanduser() if ca_file else None)
    except OSError as error:
        raise BadInput(
            f"KUHCRAWL_OPENSEARCH_CA_FILE cannot be used: {error.strerror}. Name a file of PEM certificates."
        ) from None

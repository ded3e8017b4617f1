"""Whether Meilisearch is there."""

from kuhcrawl.search import meili
from kuhcrawl.store import Store


def ping(store: Store) -> str:
    """Meilisearch's version. Raises `Unreachable`."""
    return str(meili.call(store, "GET", "/version")["pkgVersion"])

"""Whether the search engine is there."""

from kuhcrawl.search.engines.connection import engine_of
from kuhcrawl.store import Store


def ping(store: Store) -> str:
    """The engine's version, if it tells it. Raises `Unreachable`."""
    return engine_of(store).version()

"""The search engine that the settings name, and the name of the live index on it."""

from kuhcrawl.config import Config
from kuhcrawl.search.engines.engine import Engine
from kuhcrawl.search.engines.meilisearch.engine import Meilisearch
from kuhcrawl.services import extras
from kuhcrawl.store import Store


def engine_name(config: Config) -> str:
    return "OpenSearch" if config.opensearch_url else "Meilisearch"


def engine_of(store: Store) -> Engine:
    if store.config.opensearch_url:
        extras.require("opensearch")
        from kuhcrawl.search.engines.opensearch.engine import OpenSearch

        return OpenSearch(store.config)
    return Meilisearch(store.servers.meili_url, store.servers.meili_key)


def live_index(store: Store) -> str:
    """The index that searchers see."""
    return store.config.namespace

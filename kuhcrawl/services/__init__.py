"""Finds the three servers; when none is configured, installs and starts them."""

from kuhcrawl.config import Config
from kuhcrawl.services.local import LocalServers, Servers

__all__ = ["LocalServers", "Servers", "locate"]


def locate(config: Config) -> Servers:
    """The configured servers, or else the local ones, running."""
    if config.mongo_uri:
        return Servers(config.mongo_uri, config.redis_url, config.meili_url, config.meili_key)
    return LocalServers(config.home).start()

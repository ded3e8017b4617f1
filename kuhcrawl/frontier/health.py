"""Whether Redis answers."""

from kuhcrawl.frontier.connection import Connection
from kuhcrawl.store import Store


def ping(store: Store) -> str:
    """Its version. Raises `Unreachable`."""
    connection = Connection(store)
    with connection.redis:
        return str(connection.server_info()["redis_version"])

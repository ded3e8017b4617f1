"""Pause and resume. Workers look once a second; the state is in MongoDB, so it outlives Redis."""

from kuhcrawl.errors import BadInput
from kuhcrawl.frontier.connection import Connection
from kuhcrawl.store import Store, runs

SPIDERS = ("discovery", "drill", "feeds", "partners", "recrawl", "sitemap")
ALL = "*"


def paused(store: Store) -> list[str]:
    """The paused spiders; `["*"]` when all are."""
    names = runs.paused(store)
    return [ALL] if set(names) == set(SPIDERS) else names


def pause(store: Store, spider: str | None = None) -> None:
    runs.set_paused(store, sorted(set(runs.paused(store)) | _named(spider)))


def resume(store: Store, spider: str | None = None) -> None:
    runs.set_paused(store, sorted(set(runs.paused(store)) - _named(spider)))


def forget(store: Store) -> None:
    """Delete all that Redis holds for this namespace. It is rebuilt from MongoDB."""
    connection = Connection(store)
    with connection.reaching(), connection.redis as client:
        for key in client.scan_iter(connection.prefix + "*", count=1000):
            client.unlink(key)


def _named(spider: str | None) -> set[str]:
    if spider not in (None, ALL, *SPIDERS):
        raise BadInput(f"There is no spider {spider!r}. Choose one of {', '.join(SPIDERS)}, or none for all.")
    return {spider} if spider in SPIDERS else set(SPIDERS)

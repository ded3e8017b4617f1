"""Pause and resume. Workers look once a second; the state is in MongoDB, so it outlives Redis."""

from kuhcrawl import spider_names
from kuhcrawl.errors import BadInput
from kuhcrawl.store import Store, runs

ALL = runs.ALL


def spiders(store: Store) -> list[str]:
    """The project's spiders, and any other that has had a run, for example with `scrapy runspider`."""
    return sorted({*spider_names.in_project(), *runs.spiders(store)})


def paused(store: Store) -> list[str]:
    """The paused spiders; `["*"]` when all are."""
    names = get_pause(store) - {ALL}
    return [ALL] if names and names >= set(spiders(store)) else sorted(names)


def pause(store: Store, spider: str | None = None) -> None:
    set_pause(store, get_pause(store) | _named(store, spider))


def resume(store: Store, spider: str | None = None) -> None:
    set_pause(store, get_pause(store) - _named(store, spider))


def get_pause(store: Store) -> set[str]:
    """The names of the paused spiders. `ALL` among them stands for the spiders that are added later."""
    names, resumed = runs.get_pause(store)
    return (names | set(spiders(store))) - resumed if ALL in names else names


def set_pause(store: Store, names: set[str]) -> None:
    runs.set_pause(store, names, resumed=set(spiders(store)) - names)


def forget(store: Store) -> None:
    """Delete all that Redis holds for this namespace. It is rebuilt from MongoDB."""
    from kuhcrawl.frontier.connection import Connection  # The other functions spare a command the import of Redis.

    connection = Connection(store)
    with connection.reaching(), connection.redis as client:
        for key in client.scan_iter(connection.prefix + "*", count=1000):
            client.unlink(key)


def _named(store: Store, spider: str | None) -> set[str]:
    known = spiders(store)
    if spider is None or spider == ALL:
        return {ALL, *known}
    if spider not in known:
        raise BadInput(f"There is no spider {spider!r}. Choose one of {', '.join(known)}, or none for all.")
    return {spider}

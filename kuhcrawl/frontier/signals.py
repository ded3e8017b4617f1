"""Wakes the resident processes, on any machine, when there is work for them.

A signal only saves time. The work itself is in MongoDB, where each process also looks every few seconds, so a signal
may be lost and Redis may be away. Each is a stream of one entry, since a channel would need further rights in Redis.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.store import Store

if TYPE_CHECKING:
    from kuhcrawl.frontier.connection import Connection

# A URL has been announced, something waits to be indexed, or it waits for its vectors.
Signal = Literal["ping", "change", "vectors"]

BLOCK_SECONDS = 4  # This is shorter than the connection's time-out.
KEEP_SECONDS = 10


def send(store: Store, signal: Signal) -> None:
    with suppress(KuhcrawlError):
        connection = _connection(store)
        key = _key(connection, signal)
        with connection.reaching():
            pipeline = connection.redis.pipeline()
            pipeline.xadd(key, {"sent": 1}, maxlen=1, approximate=False)
            pipeline.expire(key, KEEP_SECONDS)
            pipeline.execute()


def listen(store: Store, signal: Signal, heard: Callable[[], None], stop: threading.Event) -> None:
    """Have a thread call `heard` after each signal, until `stop` is set. Several in a row may count as one."""
    arguments = store, signal, heard, stop
    threading.Thread(target=_listen, args=arguments, name=f"listener for {signal}s", daemon=True).start()


def _listen(store: Store, signal: Signal, heard: Callable[[], None], stop: threading.Event) -> None:
    last_id = "0"
    while not stop.is_set():
        try:
            connection = _connection(store)
            with connection.reaching():
                streams = connection.redis.xread({_key(connection, signal): last_id}, block=1000 * BLOCK_SECONDS)
        except KuhcrawlError:
            last_id = "0"  # The next Redis may have another clock.
            stop.wait(1)
            continue
        for _, entries in streams:
            last_id, _ = entries[-1]
            heard()


@lru_cache(maxsize=1)
def _connection(store: Store) -> "Connection":
    from kuhcrawl.frontier.connection import Connection  # Most commands send no signal, and start sooner without Redis.

    return Connection(store)


def _key(connection: "Connection", signal: Signal) -> str:
    return f"{connection.prefix}signal:{signal}"

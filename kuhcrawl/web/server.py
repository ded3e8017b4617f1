"""The web process: uvicorn, and the indexer beside it. Under load, helpers take a share of its searches."""

import signal
import socket
import sys
import threading
from contextlib import suppress
from dataclasses import replace

import uvicorn
import uvloop
from fastapi import FastAPI

from kuhcrawl.errors import Unreachable
from kuhcrawl.moderation import logins
from kuhcrawl.net.listening import listen
from kuhcrawl.search.index.background import BackgroundIndexer
from kuhcrawl.search.models import loading
from kuhcrawl.store import Store, reaching_mongo, safety
from kuhcrawl.terminal import say, show
from kuhcrawl.web.app import create_app

_GRACE_SECONDS = 5
_SAFETY_SECONDS = 2
# After each answer from a server, a search waits this long for the interpreter if the indexer has it. Python's own
# 5 ms add up to more than the search itself.
_SWITCH_SECONDS = 0.0002


def serve(store: Store, port: int, stop_event: threading.Event | None = None) -> None:
    """Serve until `stop_event` is set or, without one, until SIGINT or SIGTERM."""
    config = store.config
    app = create_app(store)
    stop = stop_event or _stop_on_signal()
    options = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,  # An access log would tie queries to the searchers' addresses.
        server_header=False,
        forwarded_allow_ips=list(config.trusted_proxies),
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(options)
    sys.setswitchinterval(_SWITCH_SECONDS)
    with listen(config.bind, port) as listener:
        _print_address(store, listener)
        web = threading.Thread(target=uvloop.run, args=(_answer(app, server, listener),), name="web", daemon=True)
        indexer = BackgroundIndexer(store)
        indexing = threading.Thread(target=indexer.run, args=(stop,), name="indexer", daemon=True)
        loading.start_loading(config)
        threading.Thread(target=_follow_safety, args=(app, stop), name="safety", daemon=True).start()
        web.start()
        indexing.start()
        while web.is_alive() and not stop.wait(0.5):
            pass
        stop.set()
        server.should_exit = True
        web.join()
        indexer.interrupt()
        indexing.join(_GRACE_SECONDS)


async def _answer(app: FastAPI, server: uvicorn.Server, listener: socket.socket) -> None:
    async with app.state.processes.tended(app):
        await server.serve([listener])


def _follow_safety(app: FastAPI, stop: threading.Event) -> None:
    """When another process makes the database stricter, this one follows. It gets looser only by a restart."""
    while not stop.wait(_SAFETY_SECONDS):
        store: Store = app.state.store
        with suppress(Unreachable), reaching_mongo():
            if (config := safety.tightened(store.db, store.config)) != store.config:
                app.state.store = replace(store, config=config)


def _print_address(store: Store, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    local = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    show(f"The search site is at {local}/")
    if token := logins.invite(store):
        address = store.config.public_url.rstrip("/") or local
        say(f"To create the first editor's login, open this link. It works once: {address}/admin/setup?token={token}")


def _stop_on_signal() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop

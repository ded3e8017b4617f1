"""A process that answers searches for the web process, which has already checked each caller. See `processes.py`."""

import asyncio
import gc
import logging
import os
import socket
import threading
from dataclasses import replace

import uvloop
from fastapi import FastAPI
from starlette.types import Message, Scope

from kuhcrawl import logs
from kuhcrawl.search.models import loading
from kuhcrawl.store import connection
from kuhcrawl.web.app import create_routes
from kuhcrawl.web.processes import Channel, answer_here

logger = logging.getLogger("kuhcrawl.web.helper")


async def _serve() -> None:
    channel = Channel(*await asyncio.open_unix_connection(sock=socket.socket(fileno=0)))
    if not (received := await channel.receive()):
        return
    config, servers = received
    logs.configure(config)
    app = create_routes(connection.connect(config, servers))
    loading.RERANKER.free_cores = threading.BoundedSemaphore(1)  # This process stands for one core.
    for lender in loading.wanted(config):  # An answer must not depend on the process that gives it.
        lender.load_or_warn(config)
    gc.freeze()
    channel.send("ready")
    answering = set()
    while received := await channel.receive():
        number, config, scope = received
        if config != app.state.store.config:
            app.state.store = replace(app.state.store, config=config)
        task = asyncio.create_task(_answer(app, channel, number, scope))
        answering.add(task)
        task.add_done_callback(answering.discard)
    os._exit(0)  # Threads may still be waiting for a server, and nobody wants their answers.


async def _answer(app: FastAPI, channel: Channel, number: int, scope: Scope) -> None:
    messages: list[Message] = []
    try:
        await answer_here(app, scope, messages)
    except Exception:  # The app has made its error page before it raises.
        logger.exception("A search has failed.")
    channel.send(number, messages)


if __name__ == "__main__":
    gc.set_threshold(200_000, 10, 10)
    uvloop.run(_serve())

"""Runs the crawls that editors ask for, beside the web process."""

import os
import subprocess
import sys
import time

from kuhcrawl import config
from kuhcrawl.web.console.editor import Editor
from kuhcrawl.web.rendering import link

MAX_CRAWLS = 4
_crawls: list[subprocess.Popen[bytes]] = []


def start_rounds(editor: Editor, batch: str, *, asks_all: bool = False) -> str:
    """Returns the address of the run. With too many crawls there is none, and the next recrawl does the rounds."""
    since = int(time.time())
    started = start_crawl(editor, "recrawl", batch=batch, all=asks_all)
    return link(editor.request, "/admin/run", batch=batch, since=since) if started else ""


def start_crawl(editor: Editor, spider: str, **arguments: object) -> bool:
    """Returns whether there was room for it."""
    _crawls[:] = [process for process in _crawls if process.poll() is None]
    if len(_crawls) >= MAX_CRAWLS:
        return False
    settings = editor.store.config
    command = [sys.executable, "-m", "kuhcrawl.daemon.tether", "crawl", spider]  # The tether ends it when we end.
    command += [word for name, value in arguments.items() for word in ("-a", f"{name}={value}")]
    logs = settings.home / "logs"
    logs.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (logs / f"{spider}.log").open("ab") as output:
        environment = os.environ | config.environment(settings)
        process = subprocess.Popen(
            command, env=environment, start_new_session=True, stdin=subprocess.PIPE, stdout=output, stderr=output
        )
    _crawls.append(process)
    return True

"""A child process that does steps of the indexer.

It does one for each line of its input, and answers with a line of JSON. It ends when its input does, and so also when
its parent is killed.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue

import orjson

from kuhcrawl import config, logs, services
from kuhcrawl.errors import KuhcrawlError, Unreachable
from kuhcrawl.search.index import indexer
from kuhcrawl.store import Store, connection, reaching_mongo


class IndexingChild:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def step(self) -> int | None:
        """Like `indexer.step`. The process is started if need be."""
        process = self._process = self._process if self._process and self.is_running else self._start()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            os.write(process.stdin.fileno(), b"\n")
        answer: int | str | None = "The indexing process has died. Run `kuhcrawl serve` to catch up."
        if line := process.stdout.readline():
            answer = orjson.loads(line)
        if isinstance(answer, str):
            raise Unreachable(answer)
        return answer

    def close(self) -> None:
        """Return once the process has ended. Another thread may call this to interrupt a step."""
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()
            process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        """It is given the servers' addresses, so that it starts none; and our path, which may lead to scrapyd's egg."""
        names = ("mongo_uri", "redis_url", "meili_url", "meili_key")
        settings = replace(self._store.config, **{name: getattr(self._store.servers, name) for name in names})
        variables = os.environ | config.environment(settings) | {"PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.Popen(
            [sys.executable, "-m", __name__], env=variables,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True,
        )  # fmt: skip


def _serve() -> None:
    settings = config.load()
    logs.configure(settings)
    store, stop = connection.connect(settings, services.locate(settings)), threading.Event()
    for _ in _requests(stop):
        answer: int | str | None = None
        try:
            with reaching_mongo():
                answer = indexer.step(store, stop)
        except KuhcrawlError as error:
            answer = str(error)
        with suppress(BrokenPipeError):
            os.write(1, orjson.dumps(answer, option=orjson.OPT_APPEND_NEWLINE))


def _requests(stop: threading.Event) -> Iterator[bytes]:
    """A thread reads the input, so that its end sets `stop` even while a step is under way."""
    requests: SimpleQueue[bytes] = SimpleQueue()

    def read() -> None:
        while request := os.read(0, 1):
            requests.put(request)
        stop.set()
        requests.put(b"")

    threading.Thread(target=read, daemon=True).start()
    return iter(requests.get, b"")


if __name__ == "__main__":
    _serve()

"""The supervisor."""

import logging
import signal
import threading
from collections.abc import Callable

from kuhcrawl import logs, services
from kuhcrawl.clock import now
from kuhcrawl.config import Config
from kuhcrawl.daemon.children import Child, stop_all
from kuhcrawl.daemon.scheduler import JobScheduler
from kuhcrawl.daemon.tether import GRACE_SECONDS
from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.net.listening import listen
from kuhcrawl.store import Store, administration, reaching_mongo

log = logging.getLogger(__name__)


def up(store: Store, port: int, batch: str | None = None) -> None:
    """Keep the site, the workers and the timetable going until SIGTERM, SIGINT or SIGHUP.

    The rounds of a `batch` of coverages are done at once.
    """
    config = store.config
    logs.configure(config)
    scheduler, children, stop = JobScheduler(store), _children(config, port, batch), threading.Event()
    home_is_gone = threading.Event()
    listen(config.bind, port).close()  # Fails now, rather than in a child that is restarted for ever.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())  # `wait` may hold its lock.

    def tend() -> None:
        for child in children:
            child.tend()

    def keep_servers() -> None:
        """Start a local server that has died. A home that is gone must not be made anew, with empty servers."""
        servers = services.local_servers(config)
        if not servers.addresses():
            home_is_gone.set()
            stop.set()
        elif not all(servers.pids().values()):
            servers.start()

    def keep_timetable() -> None:
        _repeat(lambda: scheduler.tick(now()), 1, stop)
        scheduler.close()

    # A thread each, since any of these may wait long for a server.
    timetable = threading.Thread(target=keep_timetable, daemon=True)
    timetable.start()
    chores: list[tuple[Callable[[], object], float]] = [
        (lambda: logs.trim(config), 10),
        (lambda: administration.prune(store), 3600),
    ]
    if not config.mongo_uri:
        chores.append((keep_servers, 2))
    for chore, seconds in chores:
        threading.Thread(target=_repeat, args=(chore, seconds, stop), daemon=True).start()
    try:
        _repeat(tend, 0.5, stop)
    finally:
        stop.set()
        log.info("Stopping. Unfinished runs go on at their next start.")
        stop_all(children)
        timetable.join(GRACE_SECONDS + 5)
    if home_is_gone.is_set():
        raise KuhcrawlError(f"{config.home} was moved or deleted. Set KUHCRAWL_HOME to its new place, and start again.")


def _children(config: Config, port: int, batch: str | None) -> list[Child]:
    children = [Child(config, "the search site", ["serve", "--port", str(port)], resident=True)]
    for number in range(1, config.workers + 1):
        children.append(Child(config, f"worker {number}", ["crawl", "feeds", "-a", "stay=1"], "worker", resident=True))
    if batch:
        children.append(Child(config, "the first round", ["crawl", "recrawl", "-a", f"batch={batch}"]))
    return children


def _repeat(chore: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    """No failure ends the supervisor, and a lasting one is logged once."""
    last_failure = None
    while not stop.is_set():
        try:
            with reaching_mongo():
                chore()
            last_failure = None
        except Exception as error:
            if str(error) != last_failure:
                log.error("%s", error, exc_info=not isinstance(error, KuhcrawlError | OSError))
            last_failure = str(error)
        stop.wait(min(seconds, 60) if last_failure else seconds)

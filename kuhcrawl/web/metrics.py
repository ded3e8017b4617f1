"""`/healthz` and `/metrics`. Anyone may ask, so they name no address and read no whole collection.

A private engine tells a stranger only whether it is up.
"""

import shutil
from collections.abc import Callable
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, generate_latest

from kuhcrawl.config import Config
from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.frontier import control
from kuhcrawl.frontier import health as frontier_health
from kuhcrawl.search.engines.connection import engine_name
from kuhcrawl.search.index import health as search_health
from kuhcrawl.search.index import indexer
from kuhcrawl.services import disk
from kuhcrawl.store import Store, reaching_mongo, reports
from kuhcrawl.web.access import caller
from kuhcrawl.web.openapi import described

router = APIRouter()

_FRESH = {"Cache-Control": "no-store"}


def pings(config: Config) -> dict[str, Callable[[Store], str]]:
    """For each server, the function that asks for its version."""
    return {"MongoDB": reports.ping, "Redis": frontier_health.ping, engine_name(config): search_health.ping}


@router.get("/healthz", **described("Whether the servers answer", "application/json"))
def healthz(request: Request) -> Response:
    store = request.app.state.store
    checks = _answering(store)
    if _is_disk_full(store, mongodb_answers=checks["mongodb"]):
        checks["disk"] = False
    ok = all(checks.values())
    details = {} if _is_closed(request) else checks
    return JSONResponse({"ok": ok, **details}, 200 if ok else 503, _FRESH)


@router.get("/metrics", **described("Figures for Prometheus", "text/plain"))
def metrics(request: Request) -> Response:
    store = request.app.state.store
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"kuhcrawl_{name}", meaning, labels, registry=registry)

    gauge("up", "1, since the web process answers.").set(1)
    if not _is_closed(request):
        _measure(store, gauge)
    return Response(generate_latest(registry), headers=_FRESH, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _is_closed(request: Request) -> bool:
    return request.app.state.store.config.private and not caller(request).is_known


def _is_disk_full(store: Store, *, mongodb_answers: bool) -> bool:
    """The servers still answer then, but nothing is crawled or indexed any more."""
    free = None
    if not store.config.mongo_uri:
        free = disk.free_bytes(store.config.home)
    elif mongodb_answers:
        with suppress(KuhcrawlError), reaching_mongo():
            free = reports.free_bytes(store)
    return free is not None and free < disk.MIN_FREE_BYTES


def _measure(store: Store, gauge: Callable[..., Gauge]) -> None:
    servers = _answering(store)
    up = gauge("server_up", "1 if the server answers.", "server")
    for name, answers in servers.items():
        up.labels(name).set(answers)
    with suppress(OSError):
        free = shutil.disk_usage(store.config.home).free
        gauge("disk_free_bytes", "Free space on the disk of KUHCRAWL_HOME.").set(free)
    if servers["mongodb"]:
        with reaching_mongo():
            _measure_store(store, gauge)


def _measure_store(store: Store, gauge: Callable[..., Gauge]) -> None:
    gauge("index_lag", "Changes that are not searchable yet.").set(indexer.lag(store))
    documents = gauge("documents", "Stored documents.", "collection")
    for name, count in reports.sizes(store).items():
        documents.labels(name).set(count)
    paused = gauge("paused", "1 while the spider is paused.", "spider")
    names = control.paused(store)
    for spider in control.spiders(store):
        paused.labels(spider).set(spider in names or control.ALL in names)
    waiting = gauge("open_tasks", "URLs that unfinished runs have yet to fetch.", "spider")
    events = gauge("run_events", "Counters of the unfinished runs and of the last finished one.", "spider", "event")
    finished = gauge("last_finish_timestamp_seconds", "When the spider's last run finished.", "spider")
    for run in reports.progress(store):
        waiting.labels(run["spider"]).inc(run["open"])
        for event, count in run["counts"].items():
            events.labels(run["spider"], event).inc(count)
        if run["finished_at"]:
            finished.labels(run["spider"]).set(run["finished_at"].timestamp())


def _answering(store: Store) -> dict[str, bool]:
    answers = {}
    for name, ping in pings(store.config).items():
        answers[name.lower()] = False
        with suppress(KuhcrawlError):
            answers[name.lower()] = bool(ping(store))
    return answers

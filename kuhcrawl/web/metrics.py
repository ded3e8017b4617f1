"""`/healthz` and `/metrics`. Anyone may ask, so they name no address and read no whole collection."""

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
from kuhcrawl.store import Store, reaching_mongo, reports

router = APIRouter(include_in_schema=False)

_FRESH = {"Cache-Control": "no-store"}


def pings(config: Config) -> dict[str, Callable[[Store], str]]:
    """For each server, the function that asks for its version."""
    return {"MongoDB": reports.ping, "Redis": frontier_health.ping, engine_name(config): search_health.ping}


@router.api_route("/healthz", methods=["GET", "HEAD"])
def healthz(request: Request) -> Response:
    servers = _answering(request.app.state.store)
    ok = all(servers.values())
    return JSONResponse({"ok": ok, **servers}, 200 if ok else 503, _FRESH)


@router.get("/metrics")
def metrics(request: Request) -> Response:
    store = request.app.state.store
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"kuhcrawl_{name}", meaning, labels, registry=registry)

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
    return Response(generate_latest(registry), headers=_FRESH, media_type=CONTENT_TYPE_PLAIN_0_0_4)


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

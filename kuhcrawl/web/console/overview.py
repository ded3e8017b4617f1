"""What the crawler is doing, the switches that steer it, and the log of changes."""

import os
import subprocess
import sys
import time
from typing import Annotated

from fastapi import APIRouter, Query, Response

from kuhcrawl import config
from kuhcrawl.catalogue import sources
from kuhcrawl.errors import EditorError
from kuhcrawl.frontier import control
from kuhcrawl.model import Document
from kuhcrawl.model.moderation import Change
from kuhcrawl.model.runs import RunRecord
from kuhcrawl.moderation import children, crawls
from kuhcrawl.moderation.undo import undo
from kuhcrawl.search.index import indexer
from kuhcrawl.store import Store, audit, pings, reports, revisits, runs
from kuhcrawl.web.console.editor import Editor, LoggedIn
from kuhcrawl.web.rendering import link, render

router = APIRouter()

MAX_DRILLS, DEFAULT_THRESHOLD, _LOG_PAGE = 4, 200, 100
_drills: list[subprocess.Popen[bytes]] = []


@router.get("")
def overview(editor: LoggedIn) -> Response:
    store = editor.store
    return editor.page(
        "overview",
        **reports.overview(store),
        **_progress(store),
        crawl=reports.last_crawl(store),
        outages=revisits.outages(store),
        waiting_sites=pings.count_submissions(store),
        waiting_sources=[source["name"] for source in sources.overview(store) if source["waiting"]],
        waiting_pages=children.held(store, "words", 0)[0] if store.config.child_safe else 0,
        threshold=DEFAULT_THRESHOLD,
    )


@router.get("/runs")
def progress(editor: LoggedIn) -> Response:
    """The part of the overview that its script keeps fresh."""
    return render(editor.request, "console/runs.html", **_progress(editor.store))


@router.get("/run")
def run(editor: LoggedIn, run_id: Annotated[str, Query(alias="id")] = "", seed: str = "", since: float = 0) -> Response:
    """One run, or else the crawl that was last started from `seed`, which takes a moment to begin."""
    found = runs.get(editor.store, run_id) if run_id else _latest_from(editor.store, seed, since)
    return editor.page("run", **_progress(editor.store) | {"runs": [found] if found else []})


@router.post("/pause")
def pause(editor: LoggedIn) -> Response:
    return editor.done(crawls.pause(editor.store, editor.field("spider") or None))


@router.post("/resume")
def resume(editor: LoggedIn) -> Response:
    return editor.done(crawls.resume(editor.store, editor.field("spider") or None))


@router.post("/drill")
def drill(editor: LoggedIn) -> Response:
    seed = editor.address("seed")
    threshold = editor.number("threshold", 1, 10**9) or DEFAULT_THRESHOLD
    start_drill(editor.store, seed, f"threshold={threshold}")
    return editor.done(Change("drill_started", seed, fields={"threshold": threshold}), see=run_link(editor, seed))


@router.get("/log")
def log(editor: LoggedIn, page: Annotated[int, Query(ge=1, le=100_000)] = 1) -> Response:
    changes = audit.recent(editor.store, _LOG_PAGE + 1, (page - 1) * _LOG_PAGE)
    return editor.page("log", changes=changes[:_LOG_PAGE], older=len(changes) > _LOG_PAGE and page + 1)


@router.post("/log/undo")
def undo_change(editor: LoggedIn) -> Response:
    return editor.done(undo(editor.store, editor.field("entry")))


def run_link(editor: Editor, seed: str) -> str:
    """The address of the run that has just been started from this seed."""
    return link(editor.request, "/admin/run", seed=seed, since=int(time.time()))


def start_drill(store: Store, seed: str, *arguments: str) -> None:
    """Run `kuhcrawl crawl drill` beside this process. The tether ends it when we end."""
    crawls.check_seed(store, seed)
    _drills[:] = [process for process in _drills if process.poll() is None]
    if len(_drills) >= MAX_DRILLS:
        raise EditorError("Too many crawls are running. Wait until one has finished.")
    command = [sys.executable, "-m", "kuhcrawl.daemon.tether", "crawl", "drill"]
    for argument in (f"seed={seed}", *arguments):
        command += ["-a", argument]
    logs = store.config.home / "logs"
    logs.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (logs / "drill.log").open("ab") as output:
        environment = os.environ | config.environment(store.config)
        process = subprocess.Popen(
            command, env=environment, start_new_session=True, stdin=subprocess.PIPE, stdout=output, stderr=output
        )
    _drills.append(process)


def _latest_from(store: Store, seed: str, since: float) -> RunRecord | None:
    for run in runs.recent(store, _LOG_PAGE):
        is_recent = run["state"] == "running" or run["updated_at"].timestamp() >= since
        if is_recent and run["spider"] == "drill" and seed in run["arguments"]["seed"]:
            return run
    return None


def _progress(store: Store) -> Document:
    latest = {run["_id"]: run for run in (*reports.progress(store), *runs.recent(store, 5))}
    ordered = sorted(latest.values(), key=lambda run: (run["state"] == "running", run["started_at"]), reverse=True)
    spiders, paused = control.spiders(store), control.paused(store)
    return {"runs": ordered, "lag": indexer.lag(store), "spiders": spiders, "paused": paused}

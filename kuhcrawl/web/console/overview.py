"""What the crawler is doing, the switches that steer it, and the log of changes."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from kuhcrawl.catalogue import sources
from kuhcrawl.frontier import control
from kuhcrawl.model import Document
from kuhcrawl.model.runs import RunRecord
from kuhcrawl.moderation import children, crawls, helpline
from kuhcrawl.moderation.coverages import listed
from kuhcrawl.moderation.undo import obstacle, undo
from kuhcrawl.policy.coverage import THRESHOLD
from kuhcrawl.search.index import indexer
from kuhcrawl.store import Store, audit, coverages, pings, reports, revisits, runs
from kuhcrawl.web.console.editor import LoggedIn, translated
from kuhcrawl.web.rendering import render

router = APIRouter()

_LOG_PAGE = 100
_SITES_OF_RUN = 10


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
        changed_pages=len(children.changed_subjects(store)) if store.config.child_safe else 0,
        needs_helpline=helpline.is_missing(store),
        threshold=THRESHOLD,
    )


@router.get("/runs")
def progress(editor: LoggedIn) -> Response:
    """The part of the overview that its script keeps fresh."""
    return render(editor.request, "console/runs.html", **_progress(editor.store))


@router.get("/run")
def run(
    editor: LoggedIn, run_id: Annotated[str, Query(alias="id")] = "", batch: str = "", since: float = 0
) -> Response:
    """One run, or else the crawl that was last started for a `batch` of coverages, which takes a moment to begin."""
    found = runs.get(editor.store, run_id) if run_id else _latest_of(editor.store, batch, since)
    of_run = coverages.of_batch(editor.store, found["arguments"].get("batch", "")) if found else []
    shown = {"runs": [found] if found else [], "coverages": listed(editor.store, of_run[:_SITES_OF_RUN])}
    return editor.page("run", **_progress(editor.store) | shown)


@router.post("/pause")
def pause(editor: LoggedIn) -> Response:
    return editor.done(crawls.pause(editor.store, editor.field("spider") or None))


@router.post("/resume")
def resume(editor: LoggedIn) -> Response:
    return editor.done(crawls.resume(editor.store, editor.field("spider") or None))


@router.get("/log")
def log(editor: LoggedIn, page: Annotated[int, Query(ge=1, le=100_000)] = 1) -> Response:
    changes = audit.recent(editor.store, _LOG_PAGE + 1, (page - 1) * _LOG_PAGE)
    refusals = {entry["_id"]: obstacle(editor.store, entry) for entry in changes if entry.get("undo")}
    obstacles = {entry_id: translated(editor.request, error) for entry_id, error in refusals.items() if error}
    older = len(changes) > _LOG_PAGE and page + 1
    return editor.page("log", changes=changes[:_LOG_PAGE], obstacles=obstacles, older=older)


@router.post("/log/undo")
def undo_change(editor: LoggedIn) -> Response:
    return editor.done(undo(editor.store, editor.field("entry")))


def _latest_of(store: Store, batch: str, since: float) -> RunRecord | None:
    for run in runs.recent(store, _LOG_PAGE):
        is_recent = run["state"] == "running" or run["updated_at"].timestamp() >= since
        if is_recent and batch and run["arguments"].get("batch") == batch:
            return run
    return None


def _progress(store: Store) -> Document:
    latest = {run["_id"]: run for run in (*reports.progress(store), *runs.recent(store, 5))}
    ordered = sorted(latest.values(), key=lambda run: (run["state"] == "running", run["started_at"]), reverse=True)
    spiders, paused = control.spiders(store), control.paused(store)
    return {"runs": ordered, "lag": indexer.lag(store), "spiders": spiders, "paused": paused}

"""Puts the routes together, and answers every failure with a helpful page or with JSON."""

import logging
from collections.abc import AsyncIterator, Mapping
from typing import cast

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from kuhcrawl import __version__
from kuhcrawl.errors import KuhcrawlError, Unreachable
from kuhcrawl.store import Store, reaching_mongo
from kuhcrawl.web import metrics, theme
from kuhcrawl.web.access import Gate
from kuhcrawl.web.announce import push
from kuhcrawl.web.console import login, routes
from kuhcrawl.web.console.editor import Editor
from kuhcrawl.web.guard import HEADERS, Guard, is_for_programs
from kuhcrawl.web.processes import Processes
from kuhcrawl.web.queueing import SearchQueue
from kuhcrawl.web.rendering import render
from kuhcrawl.web.site import api, blogs, box, latest, maps, pages, pictures, results, submit, texts, topics, trending

_log = logging.getLogger(__name__)


def create_app(store: Store) -> FastAPI:
    """A request passes the guard, then the gate, and then, if it is a search, the queue."""
    app = create_routes(store)
    app.state.logo, app.state.processes = theme.read_logo(store.config), Processes(store.config)
    app.add_middleware(SearchQueue, processes=app.state.processes, refuse=_failure)
    app.add_middleware(Gate, refuse=_failure)
    app.add_middleware(Guard, per_minute=store.config.rate_limit, refuse=_failure)
    return app


def create_routes(store: Store) -> FastAPI:
    """The routes without what stands before them, as a helper process has them."""
    # FastAPI's own documentation pages load scripts from elsewhere; /api stands in for them.
    app = FastAPI(
        title=store.config.site_name,
        version=__version__,
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(_reaching_mongo)],
    )
    app.state.store = store
    site = (api, texts, pages, results, latest, trending, pictures, topics, maps, blogs, box, theme, submit)
    for module in (*site, push, metrics):
        app.include_router(module.router)
    for router in (login.router, *routes.ROUTERS):
        app.include_router(router, prefix="/admin", include_in_schema=False)
    for kind in (KuhcrawlError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _failure)
    return app


async def _reaching_mongo() -> AsyncIterator[None]:
    with reaching_mongo():
        yield


def _failure(request: Request, error: Exception) -> Response:
    headers: Mapping[str, str] = {}
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers or {}
    elif isinstance(error, RequestValidationError):
        status, message = 400, "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
    elif isinstance(error, Unreachable):
        _log.warning("%s", error)  # It names the operator's servers, which is nothing for the public.
        status, message, headers = 503, "The search is not available. Try again in a moment.", {"Retry-After": "5"}
    elif isinstance(error, KuhcrawlError):
        if hasattr(request.state, "editor"):
            return cast(Editor, request.state.editor).failed(error)
        status, message = 400, str(error)
    else:  # Starlette logs it, and sends this answer past the guard.
        status, message, headers = 500, "Something went wrong. The server's log has the details.", HEADERS
    if is_for_programs(request):
        return JSONResponse({"error": message}, status, headers)
    parameter = api.refused_parameter(request) if status == 400 else None
    response = render(request, "error.html", status, message=message, parameter=parameter)
    response.headers.update(headers)
    return response

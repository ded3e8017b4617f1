"""The routes that give out whole texts: `/api/page`, and the MCP server at `/mcp`."""

from functools import cache
from typing import TYPE_CHECKING, Annotated

import fastapi
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from kuhcrawl.reading import texts
from kuhcrawl.search.audience import Audience
from kuhcrawl.web import access
from kuhcrawl.web.access import TheCaller
from kuhcrawl.web.openapi import TOKEN, described
from kuhcrawl.web.rendering import TheStore
from kuhcrawl.web.site.api import Failure

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

MAX_CALL_BYTES = 64 * 1024


router = APIRouter(dependencies=[Depends(TOKEN)], responses={"4XX": {"model": Failure}, 503: {"model": Failure}})


@router.get("/api/page", summary="Read a page as Markdown")
def api_page(
    store: TheStore,
    caller: TheCaller,
    url: Annotated[str, fastapi.Query(description="The address of a result. With #anchor (as %23), one section.")],
) -> texts.PageText:
    """The main content of a stored page. 401 without the right to whole texts, and 404 for what may not be shown."""
    if not texts.are_open(store.config, caller.is_known):
        raise access.refusal("Whole texts need a login or a token.")
    try:
        return texts.read(store, Audience.of(store.config, caller.is_known), url)
    except texts.NotShown as error:
        raise HTTPException(404, str(error)) from None


@router.post("/mcp", **described("Model Context Protocol", "application/json", body="application/json"))
async def mcp(store: TheStore) -> Response:
    """The tools search, read and sites for assistants, over streamable HTTP and with the rights of the API."""
    return _McpCall(await run_in_threadpool(_server, store.config.site_name))


@cache
def _server(title: str) -> "MCPServer":
    from kuhcrawl.reading.mcp_server import Assistant, create_server  # The SDK takes seconds to load.

    def client_of(request: Request) -> Assistant:
        return Assistant(request.app.state.store, access.caller(request).is_known)

    return create_server(title, client_of)


class _McpCall(Response):
    """Lets the SDK answer one request. There are no sessions, so any web process can answer any call."""

    def __init__(self, server: "MCPServer") -> None:
        super().__init__()
        self._server = server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.transport_security import TransportSecuritySettings

        # The site answers under any host name, and a stranger's script gets no more here than from the API.
        any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        self._server.streamable_http_app(
            stateless_http=True, json_response=True, max_request_body_size=MAX_CALL_BYTES, transport_security=any_host
        )
        manager = self._server.session_manager
        async with manager.run():
            await manager.handle_request(scope, receive, send)

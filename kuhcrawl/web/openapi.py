"""What `/openapi.json` says beyond what FastAPI finds out from the routes."""

from collections.abc import Iterable
from typing import Any

from fastapi import Response
from fastapi.security import HTTPBearer

# It only describes the header. `access.Gate` checks it.
TOKEN = HTTPBearer(scheme_name="token", description="From `kuhcrawl user token NAME`.", auto_error=False)


def described(
    summary: str, media_type: str = "text/html", parameters: Iterable[str] = (), body: str = ""
) -> dict[str, Any]:
    """The options of a route that makes its own response, and may read `parameters` or a type of `body` by itself."""
    extra: dict[str, Any] = {"requestBody": {"content": {body: {}}}} if body else {}
    extra["parameters"] = [{"name": name, "in": "query", "schema": {"type": "string"}} for name in parameters]
    responses: dict[int, Any] = {200: {"content": {media_type: {}}}}
    return {"summary": summary, "response_class": Response, "responses": responses, "openapi_extra": extra}

"""The images beside results: their pictures and the partners' icons. Searchers' browsers ask no other host."""

from fastapi import APIRouter, HTTPException, Request, Response

from kuhcrawl.model.search import Answer
from kuhcrawl.search import query
from kuhcrawl.store import Store, pictures, sources
from kuhcrawl.web.access import TheCaller
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import TheStore

router = APIRouter()


@router.get("/picture", **described("A result's picture", "image/*"))
def picture(request: Request, store: TheStore, caller: TheCaller, url: str = "") -> Response:
    """The picture of the result with this URL. A browser asks each time, so a removal holds at once."""
    record = query.picture_of(store, url, caller.is_known)
    if not record:
        raise HTTPException(404)
    headers = {"ETag": f'"{record["digest"]}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(pictures.image(store, record["_id"]), headers=headers, media_type="image/webp")


@router.get("/icon", **described("A partner's icon", "image/*"))
def icon(store: TheStore, source: str = "") -> Response:
    if not (image := _icon(store, source)):
        raise HTTPException(404)
    return Response(image, media_type="image/gif")


def icons(store: Store, answer: Answer) -> set[str]:
    """The sources among these results that have an icon."""
    names = {hit["source"] for hit in answer["hits"]}
    return {name for name in names if name and _icon(store, name)}


def _icon(store: Store, name: str) -> bytes | None:
    return sources.published_icon(store, name) if name.isprintable() and len(name) <= 100 else None

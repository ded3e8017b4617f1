"""The map of one result or of a whole result list, and the names and distances of places."""

from dataclasses import replace
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Request, Response

from kuhcrawl import urls
from kuhcrawl.config import Config
from kuhcrawl.model.search import Hit
from kuhcrawl.search import query
from kuhcrawl.search.conditions import Near
from kuhcrawl.search.request import MAX_PAGE_SIZE, Query, filters
from kuhcrawl.store import Store
from kuhcrawl.web.guard import POLICY
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import TheStore, render
from kuhcrawl.web.site.api import Asked

router = APIRouter()

MAX_MAPPED = 200  # A map shows the places of so many results.
_OPENSTREETMAP_LICENCE = "https://www.openstreetmap.org/copyright"
SAME_PLACE_KM = 1


class Distance(NamedTuple):
    km: float
    name: str | None


@router.get("/map", **described("The places of a search or a result", parameters=["url"]))
def map_of_places(request: Request, store: TheStore, asked: Asked) -> Response:
    """The map of a search. With `url` it is that of one result, and the search is only the way back."""
    if "url" in request.query_params:
        hit = query.lookup(store, request.query_params["url"], asked.query(request).signed_in)
        if not hit or not hit["places"]:
            raise HTTPException(404)
        return _render_map(request, store.config, hits=[hit], is_list=False, chosen=asked.chosen(), page=asked.page)
    with_places = asked.query(request, has_place=True, size=MAX_PAGE_SIZE, page=1)
    first = query.search(store, with_places)
    hits = first["hits"]
    for page in range(2, min(first["pages"], MAX_MAPPED // MAX_PAGE_SIZE) + 1):
        hits += query.search(store, replace(with_places, page=page))["hits"]
    return _render_map(request, store.config, hits=hits, is_list=True, total=first["total"], chosen=asked.chosen())


def nearest_places(store: Store, asked: Query, hits: list[Hit]) -> dict[str, Distance]:
    """In a search near a point, each result's closest place by the result's URL."""
    conditions = filters(asked, store.config).get("near", ())
    circle = next((condition for condition in conditions if isinstance(condition, Near)), None)
    if not circle:
        return {}
    nearest = {}
    for hit in hits:
        distances = [Distance(circle.distance_km(place["lat"], place["lon"]), place["name"]) for place in hit["places"]]
        if distances:
            nearest[hit["url"]] = min(distances, key=lambda distance: distance.km)
    return nearest


def name_of_centre(store: Store, asked: Query) -> str | None:
    """What the results call the point of a search nearby."""
    if not asked.near:
        return None
    on_the_spot = Query(
        near=asked.near, radius_km=SAME_PLACE_KM, lang=asked.lang, age=asked.age, signed_in=asked.signed_in
    )
    places = nearest_places(store, on_the_spot, query.search(store, on_the_spot)["hits"]).values()
    named = [place for place in places if place.name]
    return min(named, key=lambda place: place.km).name if named else None


def _render_map(request: Request, config: Config, **values: object) -> Response:
    """This is the only page that may load anything from another host."""
    usual_licence = _OPENSTREETMAP_LICENCE if "OpenStreetMap" in config.tile_attribution else ""
    response = render(request, "map.html", licence=config.tile_licence_url or usual_licence, **values)
    if tiles := urls.resolve(config.tile_url.replace("{s}", "*")):
        response.headers["Content-Security-Policy"] = POLICY.replace("img-src", f"img-src data: {urls.origin(tiles)}")
        response.headers["Referrer-Policy"] = "strict-origin"  # Tile services want to know which site is asking.
    return response

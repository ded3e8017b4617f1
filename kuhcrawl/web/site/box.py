"""The search box for other sites: its script, and the pieces of HTML that the script shows."""

from fastapi import APIRouter, Request, Response

from kuhcrawl.errors import BadInput
from kuhcrawl.web import theme
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import TheStore, preferences, render
from kuhcrawl.web.site.api import Asked, ask, first_rank

router = APIRouter()


@router.get("/box.js", **described("The script of the search box for other sites", "text/javascript"))
def script() -> Response:
    return theme.static("box.js")


@router.get("/box/form", **described("The search box's form"))
def form(request: Request, site: str = "", collection: str = "") -> Response:
    for name in ("age", "lang"):
        if request.query_params.get(name) and name not in preferences(request):
            raise BadInput(f"The script's data-{name} is not one that the search accepts.")
    return render(request, "box.html", site=site, collection=collection)


@router.get("/box/results", **described("The search box's results"))
def results(request: Request, store: TheStore, asked: Asked) -> Response:
    answer = ask(request, store, asked)
    return render(
        request, "box_results.html", answer=answer, chosen=asked.chosen(), first_rank=first_rank(asked, answer)
    )

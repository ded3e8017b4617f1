"""What is rising, as a page and in the API."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from kuhcrawl.model.trends import Trending
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.rising import trends
from kuhcrawl.web import languages
from kuhcrawl.web.access import TheCaller
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import MAX_AGE, TheStore, render
from kuhcrawl.web.site.api import Failure

router = APIRouter()


def _trending(
    request: Request,
    store: TheStore,
    caller: TheCaller,
    days: Annotated[int, Query(ge=1, le=trends.MAX_DAYS, description="The period.")] = trends.DAYS,
    lang: Annotated[str, Query(description="Only the posts in this language.")] = "",
    age: Annotated[int | None, Query(ge=0, le=MAX_AGE, description="The searcher's age.")] = None,
) -> Trending:
    audience = Audience.of(store.config, caller.is_known)
    return trends.trending(store, audience, days, lang or languages.of_host(request), age)


Found = Annotated[Trending, Depends(_trending)]


@router.get("/api/trending", summary="What is rising", responses={"4XX": {"model": Failure}, 503: {"model": Failure}})
def api_trending(found: Found) -> Trending:
    """The words that many more sites use than in the weeks before, and the addresses that most sites link to."""
    return found


@router.get("/trending", **described("What is rising"))
def trending_page(request: Request, found: Found) -> Response:
    return render(request, "trending.html", found=found, periods=sorted({found["days"], *trends.OFFERED_DAYS}))

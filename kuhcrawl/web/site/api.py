"""The JSON API. Its parameters are also those of the result pages."""

from dataclasses import replace
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, model_validator

from kuhcrawl.config import number
from kuhcrawl.errors import BadInput
from kuhcrawl.model import Document
from kuhcrawl.model.queries import Outcome
from kuhcrawl.model.search import Answer
from kuhcrawl.policy.personal import is_personal
from kuhcrawl.search.filters import FILTERS, OWN_FIELD, Filter
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.request import MAX_PAGE_SIZE, MAX_RESULTS, check, filters
from kuhcrawl.search.suggest import suggest
from kuhcrawl.search.wording import read
from kuhcrawl.store import Store, queries
from kuhcrawl.web import languages
from kuhcrawl.web.access import caller
from kuhcrawl.web.queueing import is_crowded
from kuhcrawl.web.rendering import TheStore
from kuhcrawl.web.site import popular


def _parameter(row: Filter) -> Any:
    if row.repeats:
        return list[str], Field([], description=row.help)
    return row.type | None, Field(False if row.type is bool else None, description=row.help)


_Filters: Any = create_model("Filters", **{row.name: _parameter(row) for row in FILTERS})


class Parameters(_Filters):  # type: ignore[misc]
    """The table of filters gives the rest. `field.NAME=VALUE` filters by one of the operator's own fields."""

    model_config = ConfigDict(extra="allow")

    q: str = Field("", description='Words, "a phrase", -without, site:example.org. Empty with a filter, it browses.')
    page: int = Field(1, description="From 1.")
    size: int = Field(Query.size, description=f"The results on a page, up to {MAX_PAGE_SIZE}.")
    radius_km: float = Field(Query.radius_km, description="How far from `near`.")
    sort: str | None = Field(None, description="relevance (the default) or date.")
    spellcheck: bool = Field(True, description="0 searches for the words as they were typed.")
    exact: bool = Field(False, description="1 gives only full matches of the words as they were typed.")
    like: str | None = Field(None, description="The URL of a result. It finds the pages that are like it in meaning.")

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: Document) -> Document:
        """Forms and OpenSearch clients send the fields that were left empty too, and links carry other parameters."""
        kept = {}
        for name, value in given.items():
            if isinstance(value, list):
                value = [item for item in dict.fromkeys(value) if str(item).strip()]
            if value != [] and str(value).strip() and (name in cls.model_fields or name.startswith(OWN_FIELD)):
                kept[name] = value[-1] if name.startswith(OWN_FIELD) and isinstance(value, list) else value
        return kept

    def chosen(self) -> Document:
        """What a link to the first page of this search has to carry."""
        return dict(self.model_dump(exclude_defaults=True, exclude={"page"}))

    def in_force(self) -> list[tuple[str, object]]:
        """Each chosen value with the name of its filter."""
        names = {row.name for row in FILTERS} | set(self.model_extra)
        chosen = [(name, value) for name, value in self.chosen().items() if name in names]
        return [(name, one) for name, value in chosen for one in (value if isinstance(value, list) else [value])]

    def query(self, request: Request, **changes: Any) -> Query:
        own = {name.removeprefix(OWN_FIELD): value for name, value in self.model_extra.items()}
        given = self.model_dump(exclude=set(self.model_extra))
        query = Query(**given, fields=own, signed_in=caller(request).is_known)
        return replace(query, lang=self.lang or languages.of_host(request), **changes)


class Failure(BaseModel):
    error: str


Asked = Annotated[Parameters, fastapi.Query()]

router = APIRouter(prefix="/api", responses={"4XX": {"model": Failure}, 503: {"model": Failure}})


def ask(request: Request, store: Store, asked: Parameters, *, reports_clicks: bool = True) -> Answer:
    """Search, and count the query for the editors. It has gone wrong only if no filter was clicked on."""
    answer = (popular.search if is_crowded(request) else search)(store, asked.query(request))
    if not is_counted(asked, answer) or asked.page != 1:
        return answer
    is_unfiltered = asked.chosen().keys() <= {"q", "lang", "age", "sort", "size"}
    has_gone_wrong = is_unfiltered and (answer["only_relaxed"] or not answer["total"])
    filters = {"lang": asked.lang or languages.of_host(request), "age": asked.age}
    outcome = Outcome(
        has_found=bool(answer["total"]),
        can_be_clicked=reports_clicks and bool(answer["total"]),
        went_wrong=("relaxed" if answer["total"] else "empty") if has_gone_wrong else None,
        filters={name: value for name, value in filters.items() if value is not None},
    )
    queries.count_search(store, None if answer["distress"] or is_personal(asked.q) else asked.q, outcome)
    return answer


def is_counted(asked: Parameters, answer: Answer) -> bool:
    is_typed = asked.q.strip() and not read(asked.q).linked_address  # "Who links here" is a click.
    return bool(is_typed) and not answer["barred"]


def first_rank(asked: Parameters, answer: Answer) -> int | None:
    """The rank of a page's first result, if a click there is to be reported."""
    return (asked.page - 1) * asked.size + 1 if is_counted(asked, answer) else None


def refused_parameter(request: Request) -> str | None:
    """The first parameter that a search would refuse, so that the error page can explain it in any language."""
    config = request.app.state.store.config
    for name, value in request.query_params.multi_items():
        alone = {"near": "0,0", name: [value] if name == "topic" else value}  # A radius is checked only with a place.
        try:
            asked = Parameters.model_validate(alone)
            query = replace(asked.query(request), lang=asked.lang)
            check(query, config)
            filters(query, config)
            read(query.q)
        except (ValidationError, BadInput):
            return name
    return None


@router.get("/search", response_model=Answer, summary="Search")
def api_search(request: Request, store: TheStore, asked: Asked) -> Response:
    """One page of results, with related topics and the counts for each filter."""
    return JSONResponse(ask(request, store, asked, reports_clicks=False))


@router.post("/click", status_code=204, summary="Count the first click in a search's results")
def api_click(
    store: TheStore,
    q: Annotated[str, fastapi.Query(description="The query, as it was typed.")],
    rank: Annotated[int, fastapi.Query(ge=1, le=MAX_RESULTS, description="Of the clicked result, from 1.")],
) -> None:
    """The result pages and the search box send this beside the link, which leads straight to its page."""
    queries.count_click(store, q, rank)


@router.get("/suggest", response_model=tuple[str, list[str]], summary="Complete a query")
def api_suggest(
    request: Request,
    store: TheStore,
    q: Annotated[str, fastapi.Query(description="What has been typed so far.")] = "",
    lang: Annotated[str, fastapi.Query(description=Parameters.model_fields["lang"].description)] = "",
    age: Annotated[str, fastapi.Query(description=Parameters.model_fields["age"].description)] = "",
    site: Annotated[str, fastapi.Query(description=Parameters.model_fields["site"].description)] = "",
    collection: Annotated[str, fastapi.Query(description=Parameters.model_fields["collection"].description)] = "",
) -> Response:
    """OpenSearch suggestions: [query, [suggestion, ...]]."""
    years = number("The age", age) if age.strip() else None
    language = lang or languages.of_host(request)
    found = suggest(store, q, language, years, site.strip(), caller(request).is_known, collection.strip())
    return JSONResponse([q, found])

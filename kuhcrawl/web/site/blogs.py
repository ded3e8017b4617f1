"""The page about one site, and the directory of feeds."""

from dataclasses import replace
from itertools import islice
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response

from kuhcrawl import urls
from kuhcrawl.search import directory
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.filters import POSTS
from kuhcrawl.search.query import Query, newest, search
from kuhcrawl.search.request import languages as searched_languages
from kuhcrawl.store.feeds import FeedSelection
from kuhcrawl.web import languages
from kuhcrawl.web.access import TheCaller
from kuhcrawl.web.openapi import described
from kuhcrawl.web.rendering import TheStore, render
from kuhcrawl.web.site.api import Asked

router = APIRouter()

FEEDS_A_PAGE = 50
NEWEST_ENTRIES = 10
_MAIN_CATEGORIES = ["feed", "blog"]  # Comments are shown only to those who ask for them.


@router.get("/site", **described("A site with its feeds and posts", parameters=["name"]))
def site_page(request: Request, store: TheStore, caller: TheCaller, asked: Asked) -> Response:
    """The entries come from a search, so they obey all that results obey. A site is shown in all its languages."""
    name = urls.parse_site("http://" + request.query_params.get("name", "").split("://")[-1])
    everything = Query(site=name, age=asked.age, sort="date", signed_in=caller.is_known)
    total = search(store, everything)["total"]
    audience = Audience.of(store.config, caller.is_known)
    own = FeedSelection([name], list(audience.languages) or None)
    feeds = list(islice(directory.feeds(store, audience, own), FEEDS_A_PAGE))
    if not total and not feeds:
        raise HTTPException(404)
    lang = asked.query(request).lang
    return render(
        request,
        "site.html",
        name=name,
        chosen={"site": name},
        total=search(store, replace(everything, lang=lang))["total"] if lang else total,
        lang=lang if total else None,
        newest=newest(store, replace(everything, category=POSTS, size=NEWEST_ENTRIES)),
        feeds=feeds,
        profiles=directory.profiles(store, audience, name),
    )


@router.get("/feeds", **described("The directory of feeds"))
def feed_directory(
    request: Request,
    store: TheStore,
    caller: TheCaller,
    lang: str = "",
    category: Literal["", "feed", "blog", "comments"] = "",
    after: str = "",
) -> Response:
    categories: list[str] = [category] if category else _MAIN_CATEGORIES
    audience = Audience.of(store.config, caller.is_known)
    chosen = FeedSelection(
        None, searched_languages(store.config, lang or languages.of_host(request)) or None, categories
    )
    feeds = list(islice(directory.feeds(store, audience, chosen, after), FEEDS_A_PAGE + 1))
    has_more = len(feeds) > FEEDS_A_PAGE
    del feeds[FEEDS_A_PAGE:]
    offered = directory.languages(store, audience, categories)
    last = feeds[-1]["_id"] if has_more else None
    return render(request, "feeds.html", feeds=feeds, languages=offered, category=category, after=last)

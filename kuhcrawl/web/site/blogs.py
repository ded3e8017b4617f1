"""The page about one site, and the directory of feeds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response

from kuhcrawl import urls
from kuhcrawl.model.feeds import FeedRecord
from kuhcrawl.model.search import Hit
from kuhcrawl.search.query import Query, search
from kuhcrawl.search.request import languages as searched_languages
from kuhcrawl.store import Store, sites
from kuhcrawl.store import feeds as stored_feeds
from kuhcrawl.store.feeds import Selection
from kuhcrawl.web import languages
from kuhcrawl.web.rendering import TheStore, render
from kuhcrawl.web.site.api import Asked

router = APIRouter(include_in_schema=False)

FEEDS_A_PAGE = 50
NEWEST_ENTRIES = 10
_MAIN_CATEGORIES = ["feed", "blog"]  # Comments are shown only to those who ask for them.


@router.get("/site")
def site_page(request: Request, store: TheStore, asked: Asked) -> Response:
    """The entries come from a search, so they obey all that results obey."""
    name = urls.parse_site("http://" + request.query_params.get("name", "").split("://")[-1])
    everything = Query(site=name, lang=asked.query(request).lang, age=asked.age, sort="date")
    total = search(store, everything)["total"]
    allowed = _allowed(store, everything.lang)
    own = [name] if allowed.sites is None or name in allowed.sites else []
    feeds = list(islice(_feeds(store, replace(allowed, sites=own)), FEEDS_A_PAGE))
    if not total and not feeds:
        raise HTTPException(404)
    entries: list[Hit] = []
    for category in _MAIN_CATEGORIES:
        entries += [hit for hit in search(store, replace(everything, category=category))["hits"] if hit["date"]]
    entries.sort(key=lambda hit: str(hit["date"]), reverse=True)
    profiles = sites.get(store, own).get(name, {}).get("profiles", [])
    blocked = sites.blocked(store, [urls.site(profile["url"]) for profile in profiles])
    profiles = [profile for profile in profiles if urls.site(profile["url"]) not in blocked]
    newest = entries[:NEWEST_ENTRIES]
    return render(request, "site.html", name=name, total=total, newest=newest, feeds=feeds, profiles=profiles)


@router.get("/feeds")
def feed_directory(
    request: Request,
    store: TheStore,
    lang: str = "",
    category: Literal["", "feed", "blog", "comments"] = "",
    after: str = "",
) -> Response:
    categories: list[str] = [category] if category else _MAIN_CATEGORIES
    chosen = replace(_allowed(store, lang or languages.of_host(request)), categories=categories)
    feeds = list(islice(_feeds(store, chosen, after), FEEDS_A_PAGE + 1))
    has_more = len(feeds) > FEEDS_A_PAGE
    del feeds[FEEDS_A_PAGE:]
    offered = stored_feeds.directory_languages(
        store, replace(chosen, languages=searched_languages(store.config, None) or None)
    )
    last = feeds[-1]["_id"] if has_more else None
    return render(request, "feeds.html", feeds=feeds, languages=offered, category=category, after=last)


def _allowed(store: Store, lang: str | None) -> Selection:
    """Nobody reviews the titles of feeds, so a curated search shows only those of approved sites."""
    is_curated = store.config.admission == "approved" or store.config.child_safe
    approved = stored_feeds.approved_sites(store) if is_curated else None
    return Selection(approved, searched_languages(store.config, lang) or None)


def _feeds(store: Store, selection: Selection, after: str = "") -> Iterator[FeedRecord]:
    """The selected feeds, without those of blocked sites."""
    found = iter(stored_feeds.directory(store, selection, after))
    while batch := list(islice(found, 2 * FEEDS_A_PAGE)):
        blocked = sites.blocked(store, [feed["site"] for feed in batch])
        yield from (feed for feed in batch if feed["site"] not in blocked)

"""The feeds that are followed."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from kuhcrawl.errors import EditorError, Refused
from kuhcrawl.extract.feed.opml import read_opml, write_opml
from kuhcrawl.moderation import subscriptions
from kuhcrawl.store import feeds
from kuhcrawl.web.console.crawling import start_crawl
from kuhcrawl.web.console.editor import LoggedIn

router = APIRouter()

_SHOWN = 100


@router.get("/feeds")
def feed_list(
    editor: LoggedIn,
    q: str = "",
    show: Literal["followed", "troubled", "all"] = "followed",
    page: Annotated[int, Query(ge=1, le=100_000)] = 1,
) -> Response:
    store, part = editor.store, q.strip()[:200]
    counts = {name: feeds.count_followed(store, part, name) for name in ("followed", "troubled", "all")}
    some = [subscriptions.describe(feed) for feed in feeds.followed(store, part, show, (page - 1) * _SHOWN, _SHOWN)]
    further = counts[show] > page * _SHOWN and page + 1
    return editor.page("feeds", feeds=some, counts=counts, q=q, show=show, further=further)


@router.post("/feeds/add")
def add_feed(editor: LoggedIn) -> Response:
    url = editor.address("url")
    change = subscriptions.add(editor.store, url, editor.field("collection"))
    start_crawl(editor, "feeds", seed=url)
    return editor.done(change)


@router.post("/feeds/import")
def import_feeds(editor: LoggedIn) -> Response:
    body, name = editor.upload("file")
    try:
        links, problems = read_opml(body)
    except Refused:
        raise EditorError("This is not an OPML file. Export the subscriptions from the feed reader as OPML.") from None
    return editor.done(subscriptions.import_feeds(editor.store, links, len(problems), name), to="/admin/feeds")


@router.get("/feeds/export")
def export_feeds(editor: LoggedIn) -> Response:
    disposition = {"Content-Disposition": "attachment; filename=feeds.opml"}
    return Response("".join(write_opml(feeds.listed(editor.store))), 200, disposition, "text/x-opml")


@router.post("/feeds/remove")
def remove_feed(editor: LoggedIn) -> Response:
    return editor.done(subscriptions.remove(editor.store, editor.address("url")))

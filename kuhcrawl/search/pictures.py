"""Chooses the picture of a result. It is chosen at each search, so the index need not follow what is fetched."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

from kuhcrawl import urls
from kuhcrawl.frontier.logins import Logins
from kuhcrawl.model.pictures import PictureRecord
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.policy.quoting import allows_picture
from kuhcrawl.search.audience import Audience
from kuhcrawl.store import Store, facts, pictures
from kuhcrawl.store import results as stored_results
from kuhcrawl.urls.keys import authority

LOGO_FROM = 3  # An image that so many articles of one site share is the site's, and not theirs.
# Front pages and archives show the pictures of the articles that they list.
_OVERVIEW = re.compile(r"/|/index\.\w+|.*/(?:tags?|category|author|page)/.*|/\d{4}(?:/\d\d){0,2}/?")


@dataclass
class Candidates:
    """The images that a result names as its own."""

    result_url: str
    image_urls: list[str] = field(default_factory=list)  # The best comes first.
    is_editors_choice: bool = False
    is_copy: bool = False  # Its page is a duplicate.


def candidates(store: Store, keys: list[str]) -> dict[str, Candidates]:
    """By result key. A page that forbids previews has none, whatever its feed offers. Editors overrule both."""
    found: dict[str, Candidates] = {}
    forbidden = set()
    pages = pictures.of_pages(store, keys)
    for page in pages:
        if page["state"] == "noindex" or not allows_picture(page.get("restrictions") or {}):
            forbidden.add(page["_id"])
        elif page["state"] in ("live", "duplicate") and page.get("pictures"):
            found[page["_id"]] = Candidates(page["url"], list(page["pictures"]), is_copy=page["state"] != "live")
    for entry in pictures.of_entries(store, keys):
        if entry["key"] not in forbidden:
            found.setdefault(entry["key"], Candidates(entry["url"])).image_urls += entry["pictures"]
    _drop_foreign_logins(store, found.values())
    moved = {old: key for key, former in facts.moved_here(store, pages).items() for old in former}
    for rule in sorted(stored_results.with_picture(store, [*moved, *keys]), key=lambda rule: rule["_id"] in keys):
        image_url, key = rule["edits"]["picture"], moved.get(rule["_id"], rule["_id"])
        found[key] = Candidates(rule["url"], [image_url] if image_url else [], is_editors_choice=True)
    return found


def _drop_foreign_logins(store: Store, results: Iterable[Candidates]) -> None:
    """An image behind a login is only for the results of its own host, which are as private as it is."""
    logins = Logins(store)
    for result in results:
        host = authority(result.result_url)
        result.image_urls = [url for url in result.image_urls if not logins.guards(url) or authority(url) == host]


def eligible(store: Store, named: dict[str, Candidates]) -> dict[str, list[PictureRecord]]:
    """For each result key, the records of its candidates in their order, without the site's logos."""
    records = pictures.get(store, (url for result in named.values() for url in result.image_urls))
    found = {}
    for key, result in named.items():
        known = [records[name] for name in map(urls.key, result.image_urls) if name in records]
        site = urls.site(result.result_url)
        found[key] = [record for record in known if result.is_editors_choice or not is_logo(store, record, site)]
    return found


def choose(store: Store, results: Sequence[SearchDocument]) -> dict[str, PictureRecord]:
    """The picture that is shown for each of these results that has one, by the result's id."""
    if not store.config.pictures:
        return {}
    audience = Audience.of(store.config, signed_in=True).for_unreviewed()  # The results have passed their own.
    allowed = [result for result in results if audience.admits(result) and not result.get("private_page")]
    ids = {result.get("key") or urls.key(result["url"]): result["id"] for result in allowed}
    chosen = {}
    for key, records in eligible(store, candidates(store, list(ids))).items():
        if fetched := [record for record in records if "digest" in record]:
            chosen[ids[key]] = fetched[0]
    return chosen


def address(result_url: str) -> str:
    """Where the site serves a result's picture. It is asked for by its result, and so disappears with it."""
    return "/picture?" + urlencode({"url": result_url})


def is_logo(store: Store, record: PictureRecord, site: str) -> bool:
    """Whether several articles of the site name this image, or all of its pages do."""
    if len(record["named_by"]) >= pictures.MAX_NAMED_BY:
        return True
    users = {urls.key(url): url for url in record["named_by"] if urls.site(url) == site}
    articles = [url for url in users.values() if not _is_overview(url)]
    if len(articles) >= LOGO_FROM:
        return True
    return len(users) > 1 and pictures.count_pages(store, site, at_most=len(users) + 1) == len(users)


def _is_overview(url: str) -> bool:
    parts = urlsplit(url)
    return not parts.query and _OVERVIEW.fullmatch(parts.path) is not None

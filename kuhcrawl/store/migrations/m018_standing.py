"""Gives each foreign entry an address on its feed's own site, and ties comments and moved pages to their pages."""

import re
from hashlib import sha256
from urllib.parse import urlsplit

from bson import ObjectId
from pymongo.database import Database

from kuhcrawl.model import Document

_ANCHOR = re.compile(r"^([^#]*(?:#[/!][^#]*)?)#(?![/!])")  # A route such as `#/guide` belongs to the page.
_COMMENT_PAGE = re.compile(r"(?<=/)comment-page-\d+/|/comment-page-\d+$|[?&](?:showComment|cpage)=\d+$")
_NOT_IN_A_KEY = re.compile(r"^https?://(?:www\.)?|(?<=/)(?:index\.html|index\.php|default\.aspx)$")


def apply(db: Database[Document]) -> None:
    db.entries.create_index("part_of", sparse=True)
    db.entries.create_index("linked_key", sparse=True)
    db.pages.create_index("moved_to", sparse=True)
    feeds = {}
    for feed in db.feeds.find({}, ["url", "site", "home", "served_from", "found_on"]):
        if any(f".{urlsplit(page).hostname}".endswith(f".{feed['site']}") for page in feed.pop("found_on", ())):
            feed["declared_by"] = [feed["site"]]
            db.feeds.update_one({"_id": feed["_id"]}, {"$set": {"declared_by": feed["declared_by"]}})
        feeds[feed["url"]] = feed
    for entry in db.entries.find({"foreign": True, "via": {"$type": "string"}}, batch_size=100):
        _rehome(db, entry, feeds)
    if "via_1" in db.entries.index_information():
        db.entries.drop_index("via_1")
    for entry in db.entries.find({"key": {"$regex": "#"}, "part_of": {"$exists": False}}, ["key"]):
        if found := _ANCHOR.match(entry["key"]):
            db.entries.update_one({"_id": entry["_id"]}, {"$set": {"part_of": _COMMENT_PAGE.sub("", found[1])}})
    for page in db.pages.find({"state": "gone", "reason": "moved"}, ["_id"]):
        link = db.links.find_one({"_id": page["_id"]}, ["redirect"]) or {}
        target = _NOT_IN_A_KEY.sub("", link.get("redirect", ""))
        if target.partition("/")[2] and target != page["_id"]:
            db.pages.update_one({"_id": page["_id"]}, {"$set": {"moved_to": target}})


def _rehome(db: Database[Document], entry: Document, feeds: dict[str, Document]) -> None:
    """It stays where it is if that site announces its feed. Else it gets a new `_id`, since the old one is not its."""
    former, via = entry["_id"], entry.pop("via")
    carriers = [feeds[url] for url in entry["feeds"] if url in feeds]
    served = [urlsplit(feed.get("served_from") or feed["url"]) for feed in carriers]
    if any(entry["site"] in feed.get("declared_by", ()) for feed in carriers):
        db.entries.update_one({"_id": former}, {"$set": {"foreign": False, "dirty": ObjectId()}, "$unset": {"via": ""}})
        return
    origins = (f"{url.scheme}://{url.netloc}" for url in served if f".{url.hostname}".endswith(f".{via}"))
    url = f"{next(origins, f'http://{via}')}/#{sha256(former.encode()).hexdigest()[:16]}"
    key = _NOT_IN_A_KEY.sub("", url)
    entry |= {"link": entry["url"], "linked_key": entry["key"], "former_keys": [entry["key"]], "dirty": ObjectId()}
    entry.pop("content_hash", None)
    homes = [f".{urlsplit(feed.get('home') or '').hostname}" for feed in carriers]
    if entry["has_page"] and any(home.endswith(f".{entry['site']}") for home in homes):
        entry |= {"state": "duplicate", "duplicate_of": entry["link"]}
    db.entries.replace_one({"_id": key}, entry | {"_id": key, "key": key, "url": url, "site": via}, upsert=True)
    for feed in carriers:
        held = (db.feeds.find_one({"_id": feed["_id"]}, ["items"]) or {}).get("items", {})
        if items := {f"items.{fingerprint}": key for fingerprint in held if held[fingerprint] == former}:
            db.feeds.update_one({"_id": feed["_id"]}, {"$set": items})
    db.entries.delete_one({"_id": former})

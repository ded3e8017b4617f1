"""Marks what was fetched with a login as private, and keeps the secrets in feeds' addresses from being shown."""

import re
from urllib.parse import urlsplit

from bson import ObjectId
from pymongo.database import Database

from kuhcrawl.model import Document

_NAMED = re.compile(r"[?&][\w-]*(?:key|token|auth|secret|pass|pwd|sig)[\w-]*=([^&]*)", re.IGNORECASE)
_RANDOM = re.compile(r"(?<![a-z0-9])(?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{16,}", re.IGNORECASE)
_USUAL = re.compile(
    r"\b(?:feeds?|rss2?|atom|rdf|xml|json|php|html|index|default|all|latest|blogs?|news|posts?|articles?|podcasts?"
    r"|comments?|category|tags?|format|type|alt)\b|[\W_]"
)
_TOO_SHORT_FOR_A_SECRET = re.compile(r"[a-z]{0,7}\d?|\d{0,4}")
_SHORTEST_TOKEN = 4


def apply(db: Database[Document]) -> None:
    origins = [login["_id"] for login in db.client[f"{db.name}_private"].logins.find({}, ["_id"])]
    # A login for an http origin also holds on https.
    behind_login = [re.compile(f"^{re.escape(origin).replace('http:', 'https?:', 1)}/") for origin in origins]
    if behind_login:
        _mark_private(db, behind_login)
    for feed in db.feeds.find({}, ["url", "found_on"], batch_size=100):
        path = feed["url"].split("/", 3)[-1]
        if _NAMED.search(path) or not _TOO_SHORT_FOR_A_SECRET.fullmatch(_USUAL.sub("", path)):
            pages = feed.get("found_on", ())
            if all(any(origin.match(page) for origin in behind_login) for page in pages):
                _keep_secret(db, feed, _NAMED.findall(path) + _RANDOM.findall(path))


def _mark_private(db: Database[Document], behind_login: list[re.Pattern[str]]) -> None:
    on_them = {"$in": behind_login}
    private = {"$set": {"private": True, "dirty": ObjectId()}}
    db.pages.update_many({"url": on_them}, private)
    db.feeds.update_many({"$or": [{"url": on_them}, {"served_from": on_them}]}, {"$set": {"private": True}})
    for feeds in (on_them, {"$in": db.feeds.distinct("url", {"private": True, "url": {"$nin": behind_login}})}):
        db.entries.update_many({"feeds": feeds}, private)


def _keep_secret(db: Database[Document], feed: Document, tokens: list[str]) -> None:
    """An entry whose address gives the secret away becomes a part of the feed's front page."""
    db.feeds.update_one({"_id": feed["_id"]}, {"$set": {"secret": True}})
    address, host = urlsplit(feed["url"]), feed["_id"].partition("/")[0]
    telling = [f"{feed['url']}#", *(token for token in tokens if len(token) >= _SHORTEST_TOKEN)]
    on_its_host = {"key": {"$regex": f"^{re.escape(host)}/"}}
    held = {"_id": {"$in": list((db.feeds.find_one({"_id": feed["_id"]}, ["items"]) or {}).get("items", {}).values())}}
    for entry in db.entries.find({"$or": [on_its_host, held], "feeds": feed["url"]}, ["url", "key"]):
        if any(part in entry["url"] for part in telling):
            anchor = entry["url"].partition("#")[2] or ObjectId()
            moved = {"url": f"{address.scheme}://{address.netloc}/#{anchor}", "key": f"{host}/#{anchor}"}
            change = {"$set": moved | {"has_page": False, "dirty": ObjectId()}, "$push": {"former_keys": entry["key"]}}
            db.entries.update_one({"_id": entry["_id"]}, change)

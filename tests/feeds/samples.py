"""Feeds for the tests, and a poll without a network."""

import secrets
from dataclasses import replace
from datetime import timedelta
from email.utils import format_datetime

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.feeds import discovery, polls
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.visit import Task, Visit

START = now()


def item(link, title="A post", text="", *, hours_ago=None, more=""):
    date = "" if hours_ago is None else f"<pubDate>{format_datetime(START - timedelta(hours=hours_ago))}</pubDate>"
    return f"<item><title>{title}</title><link>{link}</link><description>{text}</description>{date}{more}</item>"


def posts(base, numbers, *, every_hours=1):
    """Post 100 is the newest."""
    return [item(f"{base}/{n}", f"Post {n}", f"Text {n}", hours_ago=(100 - n) * every_hours) for n in numbers]


def rss(*items, title="News", head=""):
    namespaces = 'xmlns:atom="http://www.w3.org/2005/Atom" xmlns:georss="http://www.georss.org/georss"'
    channel = f"<channel><title>{title}</title>{head}{''.join(items)}</channel>"
    return f'<?xml version="1.0" encoding="UTF-8"?><rss version="2.0" {namespaces}>{channel}</rss>'


def poll(store, url, body="", status=200, headers=None, *, moved_to=None, permanent=True, error=None, name=None):
    discovery.add(store, [FeedLink(url)])
    task = Task(moved_to or url, "feed", key=urls.key(moved_to or url), data={"poll": name or secrets.token_hex(4)})
    task.origin, task.permanent = url if moved_to else "", permanent
    return polls.record(store, [Visit(task, status, headers or {}, body.encode(), error)])


def feed(store, url):
    return store.db.feeds.find_one({"url": url})


def states(store):
    return {found["url"]: found["state"] for found in store.db.feeds.find()}


def track(store, site):
    return store.db.sites.find_one({"_id": site})["track"]


def open_to_pings(store):
    return replace(store, config=replace(store.config, open_pings=True))

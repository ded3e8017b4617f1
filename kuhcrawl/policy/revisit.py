"""When a stored page is looked at again."""

from datetime import datetime, timedelta
from typing import Literal

from kuhcrawl.model.links import LinkRecord
from kuhcrawl.urls import origin

# Whether a sitemap has asked for this visit, gives the page a date but did not, or gives it none.
Lastmod = Literal["told", "silent", None]

# For the pages of a coverage, in rounds
AFTER_CHANGE = 1 / 4  # Edits come in bursts. It takes five rounds until this has grown beyond one.
MOST_ROUNDS = 14  # Between two visits to a page that never changes.
LISTED_ROUNDS = 30  # For a page whose sitemap says when it changes.
MOST_LISTED_ROUNDS = 60

# For all other pages
FIRST_HUB = timedelta(days=1)
FIRST = timedelta(days=14)
SHORTEST = timedelta(hours=6)
LONGEST = timedelta(days=180)
AFTER_MISS = timedelta(days=1)  # After a 404 or an outage.
EXISTENCE_CHECK = timedelta(days=30)  # For the hubs of a site whose feeds bring its news.


def is_hub(url: str) -> bool:
    """A front or section page: where a site shows what is new."""
    path = url[len(origin(url)) :].strip("/")
    return path.startswith("index.") or (len(path) <= 20 and not any(mark in path for mark in "/?."))


def next_interval(url: str, before: timedelta | None, *, changed: bool) -> timedelta:
    if before is None:
        return FIRST_HUB if is_hub(url) else FIRST
    return max(SHORTEST, min(LONGEST, before / 2 if changed else before * 1.5))


def next_retry(before: timedelta | None, every: timedelta | None = None) -> timedelta:
    """A gone, banned, noindex or unreachable page is looked at after a day, and then after twice as long each time.

    In a coverage whose rounds come `every` so often, that takes at least one round and at most `MOST_ROUNDS`.
    """
    if every:
        return min(MOST_ROUNDS * every, 2 * before) if before else every
    return min(LONGEST, 2 * before) if before else AFTER_MISS


def covered_interval(every: timedelta, before: timedelta | None, *, changed: bool, lastmod: Lastmod) -> timedelta:
    """A page is asked for less and less often for as long as it stays the same."""
    if lastmod == "told":
        return LISTED_ROUNDS * every
    if changed:
        return every * AFTER_CHANGE
    if before is None:
        return every
    return min(before * 1.5, (MOST_LISTED_ROUNDS if lastmod == "silent" else MOST_ROUNDS) * every)


def in_whole_rounds(interval: timedelta, every: timedelta) -> timedelta:
    return max(1, round(interval / every)) * every


def link_is_due(link: LinkRecord, every: timedelta, moment: datetime) -> bool:
    """Whether to try a link again that has brought no page. The longer it has been that way, the longer it waits."""
    status, last = link.get("status", 0), link["visited_at"]
    if link.get("free") and status in (200, 304) and "reason" not in link:  # A page has moved here, and was not stored.
        return True
    if status in (301, 308):
        return last + MOST_LISTED_ROUNDS * every <= moment
    rounds = MOST_ROUNDS if status == 0 or status >= 500 else MOST_LISTED_ROUNDS
    return last + min(max(every, last - link.get("found_at", last)), rounds * every) <= moment

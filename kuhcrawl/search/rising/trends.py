"""Works out what is rising and stores it. When it is shown, it is checked again against standing and barred words."""

import threading
from dataclasses import replace
from datetime import timedelta
from itertools import islice

from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput
from kuhcrawl.model.trends import Trending, TrendLists, TrendsRecord
from kuhcrawl.search import request
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.rising import mentions
from kuhcrawl.search.rising.choosing import best_links, best_words
from kuhcrawl.search.rising.door import Door
from kuhcrawl.search.rising.posts import PeriodPosts
from kuhcrawl.search.rising.surprise import Kind, Tally
from kuhcrawl.search.text import words
from kuhcrawl.store import Store, trends

DAYS = 2
OFFERED_DAYS = (1, DAYS, 7)  # The page offers these periods, and the timetable works them out.
MAX_DAYS = 30
SHOWN = 20
KEPT_FOR = timedelta(hours=1)
FEW_POSTS = 500  # So few are worked out anew for each request.
WORDS = Kind(mentions.terms_of, least_sites=3, least_surprise=4, frequency=mentions.frequency)
LINKS = Kind(lambda post: post.links, least_sites=2, least_surprise=2)
_working = threading.Lock()


def trending(
    store: Store, audience: Audience, days: int = DAYS, lang: str | None = None, age: int | None = None
) -> Trending:
    """Raises BadInput for a period or a language that is not offered."""
    if not 1 <= days <= MAX_DAYS:
        raise BadInput(f"Give 1 to {MAX_DAYS} days.")
    language = request.languages(store.config, lang)[0] if lang else ""
    record = _current(store, replace(audience, signed_in=True), days)
    if record["has_private_posts"] and not audience.signed_in:
        record = _current(store, audience, days)
    nothing = TrendLists(language=language, words=[], links=[])
    lists = next((each for each in record["lists"] if each["language"] == language), nothing)
    door = Door(store, audience, age)
    return Trending(
        words=list(islice(door.words(lists["words"], WORDS.least_sites), SHOWN)),
        links=list(islice(door.links(lists["links"], LINKS.least_sites), SHOWN)),
        days=days,
        since=(record["at"] - timedelta(days=days)).date().isoformat(),
        languages=[
            each["language"] for each in record["lists"] if each["language"] and (each["words"] or each["links"])
        ],
    )


def refresh(store: Store, days: int) -> None:
    """Work out a period for those who are signed in, and for strangers too if they see less."""
    if work_out(store, Audience.of(store.config, signed_in=True), days)["has_private_posts"]:
        work_out(store, Audience.of(store.config), days)


def work_out(store: Store, audience: Audience, days: int) -> TrendsRecord:
    moment = now()
    period = PeriodPosts(store, audience, moment - timedelta(days=days))
    recent = period.recent()
    of_words, of_links = Tally(WORDS, recent), Tally(LINKS, recent)
    for post in period.earlier() if recent else ():
        of_words.add_earlier(post)
        of_links.add_earlier(post)
    lists = [
        TrendLists(
            language=language, words=best_words(of_words.rises(language)), links=best_links(of_links.rises(language))
        )
        for language in ["", *sorted({post.language for post in recent} - {words.OTHER})]
    ]
    record = TrendsRecord(
        _id=_name(audience, days), at=moment, posts=period.size, has_private_posts=period.has_private_posts, lists=lists
    )
    if record["posts"] > FEW_POSTS:
        trends.save(store, record)
    return record


def _current(store: Store, audience: Audience, days: int) -> TrendsRecord:
    """Without a timetable, one visitor waits for it."""
    name = _name(audience, days)
    if stored := trends.get(store, name, since=now() - KEPT_FOR):
        return stored
    with _working:
        return trends.get(store, name, since=now() - KEPT_FOR) or work_out(store, audience, days)


def _name(audience: Audience, days: int) -> str:
    return " ".join([str(days), *sorted(audience.allowed_limits), *audience.languages])

"""Stored trends are up to an hour old. What editors have decided since then holds at once."""

from collections.abc import Iterator, Sequence

from kuhcrawl import urls
from kuhcrawl.model.trends import RisingLink, RisingWord, Trend
from kuhcrawl.search import barred, children
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.standing import UNKNOWN, Standing, standing
from kuhcrawl.store import Store, facts
from kuhcrawl.store.facts import Facts

MAX_TITLE = 300


class Door:
    def __init__(self, store: Store, audience: Audience, age: int | None) -> None:
        self._store, self._audience, self._age = store, audience, age
        self._listed, self._barred = children.word_filter(store), tuple(barred.barred(store))

    def words(self, trends: Sequence[Trend], least_sites: int) -> Iterator[RisingWord]:
        for trend, sites in self._still_rising(trends, least_sites):
            if self._is_allowed(trend["text"], trend):
                yield RisingWord(text=trend["text"], sites=sites, query=f'"{trend["text"]}"')

    def links(self, trends: Sequence[Trend], least_sites: int) -> Iterator[RisingLink]:
        targets = self._judge([urls.key(trend["text"]) for trend in trends])
        for trend, sites in self._still_rising(trends, least_sites):
            url = trend["text"]
            known, judged = targets[urls.key(url)]
            if judged.out == UNKNOWN:  # Nobody has read it, so no word list has judged it.
                is_shown = judged.limits <= self._audience.for_unreviewed().allowed_limits
            else:
                is_shown = self._is_shown(known, judged)
            title = _title(known, judged) or urls.key(url)
            if is_shown and self._is_allowed(f"{title} {url}", trend):
                yield RisingLink(url=url, title=title[:MAX_TITLE], sites=sites, query=f"link:{url}")

    def _still_rising(self, trends: Sequence[Trend], least_sites: int) -> Iterator[tuple[Trend, int]]:
        posts = self._judge([key for trend in trends for key in trend["posts"]])
        for trend in trends:
            shown = sum(self._is_shown(*posts[key]) for key in trend["posts"])
            if shown >= least_sites:
                yield trend, trend["sites"] - len(trend["posts"]) + shown

    def _judge(self, keys: list[str]) -> dict[str, tuple[Facts, Standing]]:
        found = facts.for_standing(self._store, list(set(keys))) if keys else []
        return {known.key: (known, standing(known, self._listed)) for known in found}

    def _is_shown(self, known: Facts, judged: Standing) -> bool:
        min_age = known.ruling.get("edits", {}).get("age", judged.min_age)
        return judged.is_shown_to(self._audience) and (self._age is None or min_age <= self._age)

    def _is_allowed(self, text: str, trend: Trend) -> bool:
        return all(barred.is_allowed(text, language, self._barred) for language in trend["languages"])


def _title(known: Facts, judged: Standing) -> str:
    speakers = [known.ruling.get("edits", {}), *known.listings, *judged.crawled]
    return next((str(speaker["title"]) for speaker in speakers if speaker.get("title")), "")

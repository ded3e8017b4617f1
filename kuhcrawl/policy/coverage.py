"""What a coverage reaches, when its next round is, and the words for its problems."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import cast
from urllib.parse import unquote

from kuhcrawl import urls
from kuhcrawl.config import Config
from kuhcrawl.errors import EditorError
from kuhcrawl.model.coverages import CoverageRecord, ProblemCode
from kuhcrawl.urls import rules, scopes
from kuhcrawl.visit import Task, Visit

THRESHOLD = 10_000
MAX_SEEDS = 1000
EVERY = timedelta(days=1)
LONGEST_EVERY = timedelta(days=365)
EARLY = 1 / 48  # A round may be early by this share of its interval. Else a daily cron job would miss every other one.
FIRST_TRIES = timedelta(hours=1)  # For so long, each recrawl tries a new coverage again that has no page yet.
_SETTINGS = ("from_run", "threshold", "include", "exclude", "epochs", "skip_dated", "collection", "every_seconds")
_LIST_FILE = re.compile(r"(?<=[^/]/)[^/?]*\.(?:xml|xml\.gz|rss|atom)$", re.IGNORECASE)
_UNITS = {"w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
_INTERVAL = re.compile(r"(\d{1,9}(?:\.\d+)?) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?)?|m(?:in(?:utes?)?)?|s(?:econds?)?)")

PROBLEMS: dict[ProblemCode, str] = {
    "blocked": "It is blocked, so nothing is fetched. `kuhcrawl site unblock {scope}` lifts that.",
    "seed": "{url} could not be read: {why}. It is tried again.",
    "feed": "It is a feed, whose entries are not shown until their site is approved. Run `kuhcrawl site add {url}`.",
    "redirect": "Its address redirects to {url}, which is outside. `kuhcrawl site add {url}` adds that.",
    "moved": "It has moved to {url}, which is covered in its place. `kuhcrawl site add {url}` also approves that.",
    "out_of_order": "Its stored pages are kept, although {url} answers with something else: {why}.",
    "threshold": "The threshold of {threshold:,} pages cuts it short. Addresses that wait: {waiting:,}. "
    "`kuhcrawl site add {seed} --threshold {enough}` fetches them.",
    "no_pages": "None of its pages can be shown. `kuhcrawl explain {url}` says why.",
    "one_page": "Its address was read as a folder, and only that one page lies in it. "
    "`kuhcrawl site add {url}` also takes in the pages beside it.",
}


@dataclass(frozen=True)
class Coverages:
    """Some coverages by name. An address belongs to the narrowest one on its own site that holds it."""

    by_scope: Mapping[str, CoverageRecord]
    config: Config

    def around(self, key: str) -> list[CoverageRecord]:
        """From the narrowest to the widest. The coverage of a platform does not take in the blogs on it."""
        if not self.by_scope:
            return []
        site = scopes.owners(key)[0]
        found = (self.by_scope[name] for name in scopes.around(key) if name in self.by_scope)
        return [coverage for coverage in found if coverage["site"] == site]

    def owner(self, key: str) -> CoverageRecord | None:
        return next(iter(self.around(key)), None)

    def reaching(self, url: str) -> CoverageRecord | None:
        """The owner of the URL, unless its patterns leave the URL out."""
        coverage = self.owner(urls.key(url))
        return coverage if coverage and not refusal(coverage, url, self.config) else None

    def collections(self, key: str) -> list[str]:
        return sorted({name for coverage in self.around(key) if (name := coverage.get("collection"))})


def new(scope: urls.Scope, moment: datetime) -> CoverageRecord:
    return CoverageRecord(
        _id=scope.name,
        site=scope.site,
        added_at=moment,
        seeds=[],
        sitemaps=[],
        threshold=THRESHOLD,
        include=[],
        exclude=[],
        collection=None,
        every_seconds=round(EVERY.total_seconds()),
        next_round=moment,
    )


def joined(seeds: list[str], more: list[str]) -> list[str]:
    """Each key once, in its latest spelling. Only the latest seeds are kept, since every round asks for them all."""
    return list({urls.key(url): url for url in (*seeds, *more)}.values())[-MAX_SEEDS:]


def with_addresses(coverage: CoverageRecord, addresses: list[str]) -> CoverageRecord:
    """Its seeds and sitemaps with these. The address of a sitemap or a feed also stands for its folder."""
    lists = [url for url in addresses if _LIST_FILE.search(url)]
    seeds = [_LIST_FILE.sub("", url) for url in addresses]
    return CoverageRecord(seeds=joined(coverage["seeds"], seeds), sitemaps=joined(coverage["sitemaps"], lists))


def moved(coverage: CoverageRecord, url: str, moment: datetime) -> CoverageRecord:
    """The coverage that goes on at the address to which a seed has moved."""
    scope = urls.Scope.parse(url if urls.Scope(coverage["_id"]).kind == "folder" else urls.origin(url))
    settings = {name: value for name, value in coverage.items() if name in _SETTINGS}
    return new(scope, moment) | cast(CoverageRecord, settings) | CoverageRecord(seeds=[url])


def may_be_move(visit: Visit, target: Task) -> bool:
    """Whether a redirect looks like the move of a whole site: it is permanent, and keeps the path or leaves a seed."""
    old, new = urls.site(target.origin), urls.site(target.url)
    if new == old or urls.site(visit.url) == new:
        return new != old  # At its new home a site may redirect as it likes.
    return target.permanent and (target.seed or _path(target.url) == _path(target.origin))


def is_detour(target: Task) -> bool:
    """Whether a redirect means to come back, as one to `/login?next=/zoo` does."""
    query = unquote(target.url.partition("?")[2])
    return not target.permanent and urls.site(target.url) == urls.site(target.origin) and _path(target.origin) in query


def _path(url: str) -> str:
    return unquote(url.removeprefix(urls.origin(url)))


def refusal(coverage: CoverageRecord, url: str, config: Config) -> str | None:
    """Why a coverage leaves out a URL in its scope. Its patterns join the settings' as a drill's do."""
    patterns = rules.Patterns(
        tuple(coverage.get("tlds") or config.tlds),
        tuple(coverage["include"] or config.include),
        (*coverage["exclude"], *config.exclude),
    )
    reason = "dated" if coverage.get("skip_dated") and rules.is_dated(url) else patterns.refusal(url)
    return reason if reason and urls.key(url) not in map(urls.key, coverage["seeds"]) else None


def every(coverage: CoverageRecord) -> timedelta:
    return timedelta(seconds=coverage["every_seconds"])


def is_due(coverage: CoverageRecord, moment: datetime) -> bool:
    return coverage["next_round"] is not None and coverage["next_round"] - every(coverage) * EARLY <= moment


def next_round(coverage: CoverageRecord, started_at: datetime, *, has_pages: bool) -> datetime:
    """A coverage that has never had a page is tried again at once, and then less and less often."""
    if has_pages:
        return started_at + every(coverage)
    age = started_at - coverage["added_at"]
    return started_at + (min(age / 2, every(coverage)) if age > FIRST_TRIES else timedelta(0))


def enough(threshold: int, waiting: int) -> int:
    """A round number to suggest for a threshold. It leaves room, since the pages that wait lead to others."""
    return int(10 ** len(str(threshold + waiting)))


def parse_every(text: str) -> int:
    """The seconds in an interval such as `6h` or `2 days`."""
    found = _INTERVAL.fullmatch(text.strip().lower())
    seconds = round(float(found[1]) * _UNITS[found[2][0]]) if found else 0
    if not 1 <= seconds <= LONGEST_EVERY.total_seconds():
        raise EditorError("“%(typed)s” is no interval of up to a year. Write it like 30m, 6h or 7d.", typed=text[:50])
    return seconds


def every_in_short(seconds: int) -> str:
    """The interval as `parse_every` reads it."""
    return next(f"{seconds // length}{unit}" for unit, length in _UNITS.items() if seconds % length == 0)

"""Reads the timetable: lines such as `30 3 * * * feeds all=1`."""

import shlex
from dataclasses import dataclass
from datetime import datetime

from cronsim import CronSim, CronSimError

from kuhcrawl import spider_names
from kuhcrawl.clock import now
from kuhcrawl.config import Config, number
from kuhcrawl.errors import BadInput

DEFAULT = ("30 3 * * * feeds all=1", "10 * * * * recrawl", "40 * * * * partners", "*/30 * * * * trending")
DUE_FEEDS = "*/5 * * * * feeds"
DISCOVERY = "20 * * * * discovery limit=10000"
MAX_WORKERS = 64
TRENDING = "trending"  # The one job that is no spider. It runs where `up` does.


@dataclass(frozen=True)
class Job:
    when: str  # A cron expression, in UTC.
    spider: str
    arguments: dict[str, str]
    workers: int = 1

    @property
    def name(self) -> str:
        """The same for all lines that start the same run."""
        return " ".join([self.spider, *(f"{name}={value}" for name, value in sorted(self.arguments.items()))])

    @property
    def command(self) -> list[str]:
        if self.spider == TRENDING:
            return [TRENDING, "--all-periods"]
        options = (word for name, value in self.arguments.items() for word in ("-a", f"{name}={value}"))
        return ["crawl", self.spider, *options]

    def next_after(self, moment: datetime) -> datetime:
        return next(CronSim(self.when, moment))


def jobs(config: Config) -> list[Job]:
    """The operator's timetable, or else the default one."""
    if config.timetable == ("off",):
        return []
    lines = list(config.timetable or DEFAULT)
    if not config.timetable and (config.scrapyd_nodes or not config.workers):
        lines.append(DUE_FEEDS)  # Otherwise the resident workers poll each feed as it falls due.
    found = [parse(line) for line in lines]
    if config.discovery and all(job.spider != "discovery" for job in found):
        found.append(parse(DISCOVERY))
    return found


def parse(line: str) -> Job:
    try:
        return _parse(line)
    except (ValueError, CronSimError, BadInput) as error:
        raise BadInput(
            f"Cannot use the timetable line {line!r}: {str(error).rstrip('.')}. Write it like {DEFAULT[0]!r}."
        ) from None


def _parse(line: str) -> Job:
    words = [word for word in shlex.split(line) if word != "-a"]
    end = next((place for place, word in enumerate(words) if "=" in word), len(words))
    if end < 6:
        raise ValueError("it needs five fields for the time, then a spider")
    *fields, spider = words[:end]
    if spider not in (known := [*spider_names.in_project(), TRENDING]):
        raise ValueError(f"there is no spider {spider!r}, only {', '.join(known)}")
    if stray := [word for word in words[end:] if "=" not in word]:
        raise ValueError(f"{stray[0]!r} is not NAME=VALUE")
    arguments = dict(word.split("=", 1) for word in words[end:])
    if spider == TRENDING and arguments:
        raise ValueError(f"{TRENDING} takes no arguments")
    workers = number("workers", arguments.pop("workers", 1), least=1)
    if workers > MAX_WORKERS:
        raise ValueError(f"a job has at most {MAX_WORKERS} workers")
    if next(CronSim(" ".join(fields), now()), None) is None:
        raise ValueError("that time never comes")
    return Job(" ".join(fields), spider, arguments, workers)

"""What an operator sees of a run: live progress, a line per URL on request, and the summary."""

import asyncio
import logging
import sys
import time
from collections import Counter, deque
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text
from scrapy import Spider, signals
from scrapy.crawler import Crawler

from kuhcrawl import logs
from kuhcrawl.crawl.middlewares import Component
from kuhcrawl.crawl.run.frontier_worker import FrontierWorker
from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.model.runs import RunRecord
from kuhcrawl.policy.reasons import describe
from kuhcrawl.store import runs
from kuhcrawl.terminal import plain, say, show, to_json

logger = logging.getLogger(__name__)

PLAIN_LINE_SECONDS = 5
_GROUPS = {
    "refused": "Not fetched",
    "skipped": "Records left out",
    "walls": "Shown in place of a page",
    "errors": "Errors",
}


class Progress(Component):
    """The extension that also ends the worker's part in the run."""

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        super().__init__(crawler, spider)
        self._config = self.worker.store.config
        self._logs = bool(self._config.log_json or crawler.settings["LOG_FILE"])  # Progress goes to the log.
        self._samples: deque[tuple[float, int]] = deque(maxlen=20)
        self._live: Live | None = None
        self._ticking: asyncio.Future[None] | None = None
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._spider_failed, signals.spider_error)

    def _opened(self) -> None:
        level = self.crawler.settings["LOG_LEVEL"]
        for name in ("", "scrapy"):  # Scrapy leaves these open, and every unwanted record is then built first.
            logging.getLogger(name).setLevel(level)
        logger.setLevel(logging.INFO)
        if self._logs and level == "WARNING":
            for handler in logging.root.handlers:
                handler.setLevel(logging.INFO)
        logs.configure(self._config)
        if self.worker.number:  # The first worker speaks for all.
            return
        if self.worker.run.get("planned") and isinstance(self.worker, FrontierWorker):
            self.say(f"Joining the unfinished run {self.worker.run['_id']}.")
        if sys.stderr.isatty() and not self._config.log_json:
            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
            self._live.start()
        self._ticking = self.worker.run_task("progress display", self._tick())

    def _spider_failed(self) -> None:
        self.worker.count(Counter(["counts.errors/spider_error"]))

    async def _closed(self, reason: str) -> None:
        if self._ticking:
            self._ticking.cancel()
        for refusal, stat in (("offsite", "offsite/filtered"), ("epochs", "depth/request_ignored_count")):
            self.worker.count(Counter({f"counts.refused/{refusal}": self.crawler.stats.get_value(stat, 0)}))
        if self._live:
            self._live.update(Text("Making the pages searchable ..."), refresh=True)
        try:
            await self.worker.stop(reason)
        finally:
            if self._live:
                self._live.stop()
        for name, count in self.worker.run["counts"].items():
            self.crawler.stats.set_value(f"kuhcrawl/{name}", count)
        if self.crawler.settings.getbool("PARSE_ONLY"):
            runs.remove(self.worker.store, self.worker.run["_id"])
        elif not (self.worker.failure or self.worker.number):
            self._report(self.worker.run)

    def _report(self, run: RunRecord) -> None:
        if run["state"] == "finished" and "seed_error" in run and not run["counts"].get("seeds"):
            self.worker.failure = KuhcrawlError(f"No seed could be fetched. {run['seed_error']}.")
            return
        if self.worker.day_is_over:
            self.say("KUHCRAWL_MAX_PAGES_PER_DAY is reached. The count starts again at midnight UTC.")
        text = to_json(run) if self._config.log_json else summary(run)
        if self.crawler.settings["LOG_FILE"]:
            logger.info("%s", text)
        exports_to_stdout = any(str(uri).startswith("stdout:") for uri in self.crawler.settings.getdict("FEEDS"))
        (say if exports_to_stdout else show)(text)

    def say(self, line: str) -> None:
        (logger.info if self._logs else say)(plain(line))

    async def _tick(self) -> None:
        last_line, last_said = "", time.monotonic()
        while True:
            line = self._line()
            if self._live:
                self._live.update(Text(line, no_wrap=True, overflow="ellipsis"), refresh=True)
            elif line != last_line and time.monotonic() > last_said + PLAIN_LINE_SECONDS:
                last_line, last_said = line, time.monotonic()
                self.say(line)
            await asyncio.sleep(0.5)

    def _line(self) -> str:
        run = self.worker.run
        counts = run["counts"]
        self._samples.append((time.monotonic(), counts.get("requests") or counts.get("pages", 0)))
        (then, before), (now, requests) = self._samples[0], self._samples[-1]
        line = (
            f"{run['spider']}: epoch {max(map(int, run['epochs']), default=0)} | {counts.get('pages', 0):,} pages"
            f" | {(requests - before) / max(now - then, 1):.1f} pages/s | queue {run['open']:,}"
            f" | {counts.get('feeds', 0):,} feeds | {sum(_group(counts, 'errors').values()):,} errors"
        )
        if (workers := self.worker.helpers.workers) > 1:
            line += f" | {workers} workers"
        if self.worker.paused:
            return f"{line} | paused: `kuhcrawl resume` goes on"
        return f"{line} | waiting for a server" if self.worker.outage else line


def summary(run: RunRecord) -> str:
    counts = run["counts"]
    seconds = ((run["finished_at"] or run["updated_at"]) - run["started_at"]).total_seconds()
    states = ", ".join(f"{n:,} {state}" for state, n in _group(counts, "pages").items() if state != "live")
    finished = run["state"] == "finished" and "stopped_by" not in run
    lines = [
        f"Run {run['_id']} ({run['spider']}) {'finished' if finished else 'stopped'}"
        f" after {seconds:,.0f} s: {counts.get('requests', 0):,} requests, {counts.get('pages', 0):,} pages"
        f"{f' ({states})' if states else ''},"
        f" {counts.get('links', 0):,} new links, {counts.get('feeds', 0):,} new feeds."
    ]
    if run["epochs"]:
        lines += ["", f"{'epoch':>7}{'pages':>10}{'new links':>12}"]
        for number, epoch in sorted(run["epochs"].items(), key=lambda item: int(item[0])):
            lines.append(f"{number:>7}{epoch.get('pages', 0):>10,}{epoch.get('links', 0):>12,}")
    for group, title in _GROUPS.items():
        if found := _group(counts, group):
            lines += ["", f"{title}:", *(f"{n:>7,}  {name}: {describe(name)}" for name, n in found.items())]
    shown = (*_GROUPS, "requests", "pages", "links", "kept", "cut", "bytes", "seeds", "other_items")
    others = [f"{name} {n:,}" for name, n in sorted(counts.items()) if not name.startswith(shown) and name != "feeds"]
    lines += ["", f"Also: {', '.join(others)}"] if others else []
    if kept := counts.get("kept"):
        lines += ["", f"{kept:,} stored pages are kept although something else came. `kuhcrawl explain URL` says why."]
    if cut := counts.get("cut"):
        lines += ["", f"{cut:,} pages are too long to be read whole, and their ends cannot be searched."]
    if other_items := counts.get("other_items"):
        lines += ["", f"{other_items:,} items were not stored: only a Visit is. Write the others to a file with -O."]
    lines += [""] if run["state"] == "finished" else ["", "The same command goes on with this run."]
    in_checkout = Path("run").is_file() and Path(sys.prefix) == Path(".venv").absolute()
    return "\n".join([*lines, f'Search with: {"./run " if in_checkout else ""}kuhcrawl search "some words"'])


def _group(counts: dict[str, int], prefix: str) -> dict[str, int]:
    """The counters under `prefix/`, largest first."""
    found = {name.partition("/")[2]: n for name, n in counts.items() if name.startswith(prefix + "/")}
    return dict(sorted(found.items(), key=lambda item: -item[1]))

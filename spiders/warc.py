"""Takes in web archives through the pipelines of a crawl, without a request to anybody."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from xxhash import xxh3_64_hexdigest

from kuhcrawl.crawl.addon import Addon
from kuhcrawl.crawl.run.batches import BATCH_BYTES, BATCH_VISITS
from kuhcrawl.errors import BadInput
from kuhcrawl.ingest import archives
from kuhcrawl.ingest.archives import Share
from kuhcrawl.store import jobs, reaching_mongo, runs
from kuhcrawl.terminal import say
from kuhcrawl.urls import rules
from kuhcrawl.visit import Visit

MAX_BATCH_RECORDS = 5000  # However few of them are pages.
BYTES_EACH = 20_000_000  # Smaller archives are read before a further worker has started.
MAX_WORKERS = 8  # Each unpacks the whole archive, to find its share.


class WarcSpider(Spider):
    """It reads a batch, waits until that is stored, and notes how far it has come. A killed run goes on from there."""

    name = "warc"
    files: list[Path]

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        if unknown := [name for name in given if name != "file" and not name.startswith("_")]:  # scrapyd adds `_job`.
            raise BadInput(f"The warc spider has no argument {unknown[0]!r}. It takes: file.")
        if not given.get("file"):
            raise BadInput("The warc spider needs an archive. Add -a file=pages.warc.gz, or a folder of them.")
        spider = super().from_crawler(crawler)
        spider.files = archives.find_files(Path(given["file"]).expanduser().absolute())
        return spider

    async def start(self) -> AsyncIterator[Visit]:
        addon = Addon.of(self.crawler)
        self._worker = addon.worker
        self._has_passed = asyncio.Semaphore(0)  # Counts the visits that have left the pipelines.
        for signal in (signals.item_scraped, signals.item_dropped, signals.item_error):
            self.crawler.signals.connect(self._passed, signal)
        with self._worker.failing_with("reader of archives"), reaching_mongo():
            number = self._worker.number
            shares = self._worker.run["workers"] if number else self._start_helpers()
            batches = self._batches(Share(number, shares)) if number else self._lead(shares)
            while (batch := await asyncio.to_thread(next, batches, None)) is not None:
                for visit in batch:
                    yield visit
                for _ in batch:
                    await self._has_passed.acquire()
                await addon.batches.written()
                while self._worker.paused or self._worker.outage:
                    await asyncio.sleep(0.5)
                if self._worker.stopping.is_set() or self._worker.failure:
                    return

    def _passed(self) -> None:
        self._has_passed.release()

    def _start_helpers(self) -> int:
        """Returns the number of workers. A run that goes on keeps its shares, since each has a place of its own."""
        worker = self._worker
        size = sum(file.stat().st_size for file in self.files)
        begun = [shares for shares in range(1, MAX_WORKERS + 1) if self._place(Share(0, shares))]
        shares = begun[0] if begun else min(1 + worker.helpers.room(), 1 + size // BYTES_EACH, MAX_WORKERS)
        if shares > 1:
            runs.update(worker.store, worker.run["_id"], {"workers": shares})
        for _ in range(min(shares - 1, worker.helpers.room())):
            worker.helpers.start(worker.run["_id"])
        return shares

    def _lead(self, shares: int) -> Iterator[list[Visit]]:
        """The first worker does its own share, and then whatever the helpers have left undone."""
        yield from self._batches(Share(0, shares))
        while self._worker.helpers.are_running():
            time.sleep(0.1)
            yield []
        for number in range(1, shares):
            yield from self._batches(Share(number, shares))
        for number in reversed(range(shares)):
            jobs.clear_position(self._worker.store, self._job(Share(number, shares)))

    def _batches(self, share: Share) -> Iterator[list[Visit]]:
        """A batch is stored before the next is asked for."""
        store, job = self._worker.store, self._job(share)
        first, done = self._place(share) or (0, 0)
        if done and not share.number:
            say(f"Resuming after {done:,} records of {self.files[first]}.")
        for number in range(first, len(self.files)):
            records = self._records(self.files[number], done, share)
            while outcomes := _take_batch(records):
                counts = Counter(f"counts.skipped/{outcome}" for outcome in outcomes if isinstance(outcome, str))
                yield self._wanted([outcome for outcome in outcomes if isinstance(outcome, Visit)], counts)
                done += len(outcomes)
                self._worker.count(counts)
                jobs.set_position(store, job, str(number), {"records": done})
            done = 0
        jobs.set_position(store, job, str(len(self.files)), {"records": 0})

    def _job(self, share: Share) -> str:
        return f"warc {self._version} {share.number}/{share.of}"

    @cached_property
    def _version(self) -> str:
        versions = [(str(file), file.stat().st_size, file.stat().st_mtime) for file in self.files]
        return xxh3_64_hexdigest(ascii(versions).encode())

    def _place(self, share: Share) -> tuple[int, int] | None:
        """The number of the file that the share has come to, and of that file's records that are done."""
        position = jobs.get_position(self._worker.store, self._job(share))
        return (int(position[0]), position[1]["records"]) if position else None

    def _records(self, file: Path, skip: int, share: Share) -> Iterator[Visit | str | None]:
        try:
            yield from archives.read_file(file, self._worker.store.config.max_body_bytes, skip, share)
        except BadInput as error:
            if share.number:
                return  # The first worker meets it too.
            if len(self.files) == 1:
                raise
            self.logger.warning("%s", error)  # One bad file must not keep the others from being read.

    def _wanted(self, visits: list[Visit], counts: Counter[str]) -> list[Visit]:
        """Those that a crawl would be allowed to fetch, and of which nothing newer is known."""
        store, rulebook = self._worker.store, self._worker.rulebook
        patterns = rules.Patterns(store.config.tlds, store.config.include, store.config.exclude)
        rulebook.load(visit.url for visit in visits)
        allowed = []
        for visit in visits:
            if reason := rules.refusal(visit.url) or patterns.refusal(visit.url) or rulebook.refusal(visit.url):
                counts[f"counts.refused/{reason}"] += 1
            else:
                allowed.append(visit)
        newest = archives.newest(store, allowed)
        counts["counts.skipped/older"] += len(allowed) - len(newest)
        return newest


def _take_batch(records: Iterator[Visit | str | None]) -> list[Visit | str | None]:
    batch = []
    visits = size = 0
    for outcome in records:
        batch.append(outcome)
        if isinstance(outcome, Visit):
            visits += 1
            size += len(outcome.body)
        if visits >= BATCH_VISITS or size >= BATCH_BYTES or len(batch) >= MAX_BATCH_RECORDS:
            break
    return batch

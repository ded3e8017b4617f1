"""Writes a batch of visits to MongoDB and only then acknowledges them. Every step is safe to repeat."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.catalogue import tags
from kuhcrawl.crawl.run.frontier_worker import FrontierWorker
from kuhcrawl.crawl.run.worker import Worker
from kuhcrawl.errors import Unreachable
from kuhcrawl.feeds import discovery
from kuhcrawl.ingest import age_files, pictures
from kuhcrawl.ingest.batch import PageStorage
from kuhcrawl.model.extracted import FeedLink, Page
from kuhcrawl.policy.reasons import describe
from kuhcrawl.store import links, reaching_mongo, runs
from kuhcrawl.store.tasks import Tasks
from kuhcrawl.visit import WITHHELD, Task, Visit

logger = logging.getLogger(__name__)
RETRY_PENALTY = 100_000  # A retry goes behind its server's other tasks.


class Saving(Protocol):
    """What the writer asks of a spider. `FrontierSpider` describes each part."""

    worker: FrontierWorker
    tasks: Tasks
    stays: bool
    forgets: bool

    def follows(self, visit: Visit, target: Task) -> bool: ...
    def save(self, visits: list[Visit]) -> Iterable[Task]: ...
    def is_too_deep(self, task: Task) -> bool: ...


class PageWriter:
    """Stores pages with their links and feeds, and counts them. This is all that a plain spider needs."""

    def __init__(self, worker: Worker) -> None:
        self._worker, self._store = worker, worker.store
        self._pages = PageStorage(worker.store, worker.rulebook)

    def write(self, visits: Sequence[Visit]) -> None:
        """Raises only `Unreachable`. A visit that cannot be stored is closed as an error, and the others are kept."""
        for visit in visits:
            visit.private |= self._is_behind_login(visit.task)
        try:
            counts: Counter[str] = Counter()
            with reaching_mongo(), self._worker.counting_into(counts):
                self._write(visits, counts)
        except Unreachable:
            raise
        except Exception as error:
            if len(visits) > 1:
                for visit in visits:
                    self.write([visit])
                return
            logger.error("Could not store %s: %r", visits[0].url, error, exc_info=logger.isEnabledFor(logging.INFO))
            failed = replace(visits[0], error="not_stored", page=None, redirect=None, retry=False)
            with reaching_mongo():
                self._give_up(failed)

    def flush(self) -> None:
        """Store what may gather over several batches."""
        self._pages.flush()

    def _is_behind_login(self, task: Task) -> bool:
        """A temporary redirect may lead from behind a login to a signed address on another host."""
        logins = self._worker.logins
        return logins.were_sent_to(task.url) or (not task.permanent and logins.were_sent_to(task.origin))

    def _write(self, visits: Sequence[Visit], counts: Counter[str]) -> None:
        self._store_pages(visits, counts)
        pictures.plan(self._store, [visit.key for visit in visits])  # The feeds spider fetches them.
        for name in [name for name in counts if name.startswith("counts.refused/")]:
            del counts[name]  # These are stored links. A plain spider chooses by itself which links to ask for.
        self._count(visits, counts)
        self._pages.commit()

    def _give_up(self, visit: Visit) -> None:
        self._count([visit], Counter())

    def _count(self, visits: Sequence[Visit], counts: Counter[str]) -> bool:
        """The batch is named by its visits, so that it counts once when it is written twice. Returns whether it did."""
        for visit in visits:
            counts.update(_counters(visit))
            counts["counts.bytes"] += len(visit.body) if visit.lease else 0
        members = " ".join(f"{visit.lease} {visit.key} {visit.fetched_at}" for visit in visits)
        batch = xxh3_64_hexdigest(members.encode())
        return runs.add_counts(self._store, self._worker.run["_id"], batch, counts)

    def _store_pages(self, visits: Sequence[Visit], counts: Counter[str]) -> None:
        if not visits:
            return
        read = self._pages.write(visits, self._worker.run, counts)
        counts["counts.feeds"] += discovery.announce(self._store, read + self._feeds_behind_links(visits))
        tags.collect(self._store, read)

    def _feeds_behind_links(self, visits: Sequence[Visit]) -> list[Visit]:
        """A plain link that turned out to be a feed is announced by the page that it was found on."""
        announcing = []
        for visit in visits:
            is_feed = visit.ok and visit.final and not visit.page and not visit.unchanged
            link = is_feed and links.get(self._store, urls.key(visit.task.origin or visit.url))
            if link and (page := link.get("found_on")):
                task, said = Task(page, key=urls.key(page)), Page(feeds=[FeedLink(visit.url)])
                announcing.append(Visit(task, 200, page=said, state="live", private=self._is_behind_login(task)))
        return announcing


class FrontierWriter(PageWriter):
    """Also moves a frontier spider's tasks on: it retries, follows redirects, and adds the tasks that follow."""

    def __init__(self, spider: Saving) -> None:
        super().__init__(spider.worker)
        self._spider, self._tasks = spider, spider.tasks
        self._round = 0

    def _write(self, visits: Sequence[Visit], counts: Counter[str]) -> None:
        self._notice_round(visits)
        again, outcomes, final, paid_on = [], [], [], set[str]()
        for visit in visits:
            task = visit.task
            if visit.retry:
                again.append(replace(task, tries=task.tries + 1, priority=task.priority - RETRY_PENALTY))
            elif not visit.redirect:
                outcomes.append(visit)
                final.append(visit)
            elif (target := task.redirected(visit.redirect, visit.status if visit.asked else 301)).key == task.key:
                again.append(target)
            else:
                outcomes.append(visit)
                final += self._hop(visit, target, paid_on, counts)
        self._store_pages([visit for visit in outcomes if visit.task.kind == "page"], counts)
        spiders_own = [visit for visit in final if not visit.task.is_extra]
        following = [task for task in self._spider.save(spiders_own) if not self._spider.is_too_deep(task)]
        extras = pictures.follow_up(self._store, final, following) + age_files.follow_up(self._store, final)
        self._tasks.add(following + extras)
        again += [visit.task for visit in final if visit.retry]  # The spider has left these unfinished.
        counts["counts.seeds"] += sum(visit.task.seed and not _problem(visit) for visit in final)
        self._close(visits, again, paid_on, counts)
        self._pages.commit()

    def _give_up(self, visit: Visit) -> None:
        self._close([visit], [], set(), Counter())

    def _notice_round(self, visits: Sequence[Visit]) -> None:
        """A run that stays can go over a site once more. The links that it met before must then count as new."""
        newest = max((visit.task.data.get("round", 0) for visit in visits), default=0)
        if newest > self._round:
            self.flush()
            self._round, self._pages = newest, PageStorage(self._store, self._worker.rulebook)

    def _hop(self, visit: Visit, target: Task, paid_on: set[str], counts: Counter[str]) -> list[Visit]:
        """Follow a redirect to another key. Returns a final visit if it ends here."""
        if target.data.get("cookie") and self._tasks.turn_back(target):  # It comes back with a cookie that it lacked.
            return []
        if reason := self._hop_refusal(visit, target):
            counts[f"counts.refused/{reason}"] += 1
            return [replace(visit, error=reason, redirect=None, links=[])]
        moves = not visit.asked or urls.site(target.url) != urls.site(visit.url)  # Then the target pays instead.
        if not self._tasks.add_hop(visit.task, target, paid=moves and not target.is_extra):
            return [replace(visit, task=target, error="redirect_known", redirect=None)]
        if moves:
            paid_on.add(visit.lease)
        return []

    def _hop_refusal(self, visit: Visit, target: Task) -> str | None:
        is_operators_alias = target.seed and not visit.asked
        if not is_operators_alias and self._worker.logins.is_foreign(target.url, target.origin):
            return "foreign_login"
        return None if target.is_extra or self._spider.follows(visit, target) else "redirect_elsewhere"

    def _close(self, visits: Sequence[Visit], again: list[Task], paid_on: set[str], counts: Counter[str]) -> None:
        """Counting comes after closing, since a task that is still open when its worker dies is fetched again."""
        failure = next((visit for visit in visits if visit.task.seed and visit.final and _problem(visit)), None)
        if failure and self._worker.run["arguments"]["seed"]:  # The seeds of a round are its coverage's concern.
            seed_error = f"{failure.url}: {describe(str(_problem(failure)))}"
            runs.update(self._store, self._worker.run["_id"], {"seed_error": seed_error})
        leased = [visit for visit in visits if visit.lease]
        reopened = {self._tasks.id(task) for task in again}
        done = []
        for visit in leased:
            if self._tasks.id(visit.task) not in reopened:
                was_fetched = visit.asked or bool(visit.task.tries)
                done.append((visit.task, was_fetched and visit.lease not in paid_on))
        self._tasks.close(done, again, forget=self._spider.stays and self._spider.forgets)
        if self._count(visits, counts) and self._store.config.max_pages_per_day:
            runs.count_today(self._store, sum(visit.asked for visit in leased))
        if leased:
            self._spider.worker.acknowledge([visit.lease for visit in leased])


def _problem(visit: Visit) -> str | None:
    """Why the URL could not be fetched or read."""
    if visit.error:
        return None if visit.error in WITHHELD else visit.error
    return f"http_{visit.status}" if visit.status >= 400 else None


def _counters(visit: Visit) -> list[str]:
    """The request and the status of a visit without a lease were counted by the middlewares."""
    names = ["counts.requests"] if visit.asked and visit.lease else []
    if visit.retry or visit.redirect:
        return [*names, "counts.retries" if visit.retry else "counts.redirects"] if visit.asked else []
    if visit.task.kind == "age_file":
        return names
    if visit.task.kind == "picture":
        return [*names, f"counts.pictures/{visit.error}" if visit.error else "counts.pictures"]
    if visit.error in WITHHELD:  # An error was counted when it was logged.
        return [*names, "counts.dropped"] if visit.error == "dropped" else names
    if (problem := _problem(visit)) and (visit.lease or visit.error):
        return [*names, f"counts.{'errors' if visit.asked else 'refused'}/{problem}"]
    if visit.page or visit.same_body:
        names += ["counts.same_body"] if visit.same_body else []
        return [*names, "counts.pages", f"counts.pages/{visit.state}", f"epochs.{visit.task.epoch}.pages"]
    return [*names, "counts.unchanged"] if visit.status == 304 else names

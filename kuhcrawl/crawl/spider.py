"""The base of kuhcrawl's own spiders. A subclass says which tasks a run has and what follows from each visit."""

import json
import logging
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from typing import Any, ClassVar, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from kuhcrawl import config, urls
from kuhcrawl.crawl import arguments, outcomes, scrapy_settings
from kuhcrawl.crawl.fetches import lease_of
from kuhcrawl.crawl.run import helpers
from kuhcrawl.crawl.run.frontier_worker import FrontierWorker
from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.frontier.queue import Lease
from kuhcrawl.model.runs import Arguments
from kuhcrawl.services import extras
from kuhcrawl.store import hosts, open_store, reaching_mongo, runs
from kuhcrawl.store.tasks import Tasks
from kuhcrawl.urls.rules import Patterns
from kuhcrawl.visit import Task, Visit, has_login

logger = logging.getLogger(__name__)

SCOPE_ARGUMENTS: dict[str, object] = {"tld": (), "include": (), "exclude": ()}


class FrontierSpider(Spider):
    """All hooks but `headers` run in threads, and may be repeated after a crash."""

    accepts: ClassVar[Mapping[str, object]] = {}  # Argument -> default.
    needs_seed = False
    has_depth = True  # Its tasks' epochs say how far they are from the seeds, so that DEPTH_LIMIT can apply.
    can_stay = False  # Takes `stay=1`: the run never ends.
    forgets = True  # A run that stays forgets each task that is done, so that its key can be planned again.

    def begin_planning(self) -> None:
        """This worker begins to plan, at the start or after a break. Drop what `plan` has kept in memory."""

    def start_tasks(self) -> Iterable[Task]:
        """The run's first tasks."""
        return (Task(url, seed=True) for url in self.seeds)

    def plan(self, idle: bool) -> Iterable[Task]:
        """More tasks; one worker of the run asks several times a second. It ends when an `idle` call adds none."""
        return ()

    def headers(self, task: Task) -> dict[str, str]:
        """Extra request headers, asked again on each redirect hop. Runs on the event loop."""
        return {}

    def follows(self, visit: Visit, target: Task) -> bool:
        """Whether to follow a redirect to another key."""
        return True

    def save(self, visits: list[Visit]) -> Iterable[Task]:
        """Store what is the spider's own from a batch of final visits, and return the tasks that follow."""
        return ()

    def wants_fresh_robots(self) -> bool:
        """Whether a robots.txt from before this run is fetched again even if it is less than a day old."""
        return False

    def count(self, name: str, n: int = 1) -> None:
        """Add to a counter of the run."""
        if n:
            self.worker.count(Counter({f"counts.{name}": n}))

    def is_too_deep(self, task: Task) -> bool:
        """Whether the task is further from the seeds than Scrapy's DEPTH_LIMIT allows."""
        return 0 < self._depth_limit < task.epoch

    # The rest is the same for all spiders.

    @classmethod
    def parse_arguments(cls, given: Mapping[str, object]) -> tuple[list[str], Arguments]:
        accepts = {**cls.accepts, **({"stay": False} if cls.can_stay else {}), "trust": True, "render": False}
        seeds, parsed = arguments.parse(cls.name, accepts, given)
        if "render" not in given:  # Then each site's rule decides.
            del parsed["render"]
        if not parsed["trust"] and arguments.with_login(given):
            raise BadInput("With trust=0 a seed may not hold a login. Use `kuhcrawl site set --user` instead.")
        if cls.needs_seed and not seeds and not parsed.get("stay"):
            raise BadInput(f"The {cls.name} spider needs a seed. Add -a seed=https://example.org/ or -a seeds=FILE.")
        return seeds, parsed

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        spider = super().from_crawler(crawler)
        if uses_frontier(spider):
            spider._join(crawler, given)
        return spider

    def _join(self, crawler: Crawler, given: Mapping[str, object]) -> None:
        self.seeds, self.arguments = self.parse_arguments(given)
        self.trusted_seeds = self.seeds if self.arguments["trust"] else []  # These may be on private addresses.
        self.stays = bool(self.arguments.get("stay"))
        self._depth_limit: int = config.number("DEPTH_LIMIT", crawler.settings["DEPTH_LIMIT"])
        if self._depth_limit and not self.has_depth:
            raise BadInput(f"DEPTH_LIMIT cannot apply: the {self.name} spider goes by score. Use -a threshold.")
        settings = scrapy_settings.load_config(crawler.settings)
        self.render: bool | None = self.arguments.get("render")
        if self.render:
            extras.browser_program(settings)
        scrapy_settings.choose_components(crawler.settings, settings, frontier=True)
        if type(self).parse is not FrontierSpider.parse or crawler.settings["SPIDER_MIDDLEWARES"]:
            crawler.settings["SPIDER_MIDDLEWARES_BASE"]["kuhcrawl.crawl.items.CloseTasks"] = 0
        self.store = open_store(settings)
        self.scope = Patterns(
            tuple(self.arguments.get("tld") or settings.tlds),
            tuple(self.arguments.get("include") or settings.include),
            (*self.arguments.get("exclude", ()), *settings.exclude),
        )
        with reaching_mongo():
            self.worker = FrontierWorker(self.store, crawler.settings, self.name, self.trusted_seeds)
            hosts.trust(self.store, map(urls.keys.authority, self.trusted_seeds))
            self.worker.logins.take_from(arguments.with_login(given))
            helped = helpers.helped_run(self.store, crawler.settings)
            run = helped or runs.join(self.store, self.name, self.arguments, self.seeds)
            self.run_id: str = run["_id"]
            self.tasks = Tasks(self.store, self.run_id)
            self.worker.join(run, fresh_robots=self.wants_fresh_robots())
            self.worker.plan_for(self)

    async def start(self) -> AsyncIterator[Any]:
        """Requests come from the frontier alone."""
        return
        yield

    def request(self, lease: Lease) -> Request:
        meta = {"lease": lease, "verbatim_url": True, "download_slot": lease.server}
        if "meta" in lease.task.data:  # It came with a seed from Redis.
            meta = json.loads(lease.task.data["meta"]) | meta
        return Request(lease.task.url, self.parse, errback=self.failed, meta=meta, dont_filter=True)

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Visit]:
        if lease := lease_of(response):
            visit = outcomes.answered(lease, outcomes.answer_in(response), self.store.config)
            visit.private = has_login(response)
            yield visit
        else:
            yield Visit.from_response(response)

    def failed(self, failure: Failure) -> Iterator[Visit]:
        with self.worker.failing_with("scheduler"):  # Were this to fail unseen, the task would stay leased.
            if visit := self._outcome(failure.request, failure.value):  # type: ignore[attr-defined]
                yield visit

    def _outcome(self, request: Request, error: BaseException | None) -> Visit | None:
        """The visit for a request without a response, or None if its task has gone back to the queue."""
        lease: Lease = request.meta["lease"]
        if isinstance(error, outcomes.Later | Unreachable) or self.worker.aborted:
            self.worker.give_back(lease, error.seconds if isinstance(error, outcomes.Later) else 1)
            return None
        self.worker.release(lease)
        if isinstance(error, outcomes.NoAnswer):
            return outcomes.answered(lease, request.meta["answer"], self.store.config)
        if isinstance(error, outcomes.Unfetched):
            return Visit(lease.task, error=error.reason, redirect=error.instead, lease=lease.id)
        if not isinstance(error, IgnoreRequest):
            logger.error("Could not fetch %s: %r", lease.task.url, error)
        return Visit(lease.task, error="ignored", lease=lease.id)


def uses_frontier(spider: FrontierSpider) -> bool:
    """Under `scrapy parse` it joins no run, and works like a plain spider."""
    return not spider.settings.getbool("PARSE_ONLY")

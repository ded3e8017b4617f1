"""Goes wide over the best unvisited links, to find sites and feeds."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import ClassVar

from kuhcrawl import urls
from kuhcrawl.cache import Seen
from kuhcrawl.crawl.spider import SCOPE_ARGUMENTS, FrontierSpider
from kuhcrawl.ingest.links import add_seeds
from kuhcrawl.model.links import LinkRecord
from kuhcrawl.model.sites import SiteRecord
from kuhcrawl.policy import score
from kuhcrawl.store import links
from kuhcrawl.urls import rules
from kuhcrawl.visit import Link, Task, Visit

MAX_IN_FLIGHT = 2000
MAX_OPEN = 20_000  # With those that wait behind a busy platform.
SITES_WEIGHED = 5  # Per task, however many sites are known.
LINKS_WEIGHED = 20  # Per site.
PASSED = -1000.0  # The priority of a site that has nothing for this run.
SPENT = 10**9


class DiscoverySpider(FrontierSpider):
    """A site has one task at a time, so the count of its fetched links is exact whenever it is weighed."""

    name = "discovery"
    accepts: ClassVar[Mapping[str, object]] = {"threshold": 3, **SCOPE_ARGUMENTS}
    has_depth = False

    def start_tasks(self) -> Iterable[Task]:
        add_seeds(self.store, [Link(url, urls.key(url), urls.site(url)) for url in self.seeds])
        return ()

    def plan(self, idle: bool) -> Iterable[Task]:
        """Few tasks are open at first, so that what the first pages teach decides on the next."""
        requests = self.worker.run["counts"].get("requests", 0)
        window = min(MAX_IN_FLIGHT, 8 + requests // 4 + int(2 * (time.monotonic() - self._started)))
        wanted = window - self.tasks.count("new", "queued", at_most=window)
        if wanted < window / 3 or len(busy := self.tasks.open_sites()) > MAX_OPEN:
            return ()
        best: list[Task] = []
        weighed = 0
        while found := links.best_sites(self.store, self.arguments["threshold"], self.run_id, busy, wanted + 16):
            # Weighing mostly lowers a priority, so once the best beat what is stored, no site further down can.
            enough = weighed > SITES_WEIGHED * wanted
            if len(best) >= wanted and (enough or best[wanted - 1].priority >= found[0]["promise"]):
                break
            weighed += len(found)
            tasks = self._weigh(found)
            busy |= {urls.site(task.url) for task in tasks}
            best = sorted(best + tasks, key=lambda task: -task.priority)
        return best[:wanted]

    def follows(self, visit: Visit, target: Task) -> bool:
        if (links.get(self.store, target.key) or {}).get("state") == "fetched":
            return False
        same_site = urls.site(target.url) == urls.site(visit.url)
        return target.seed or (same_site and not (rules.refusal(target.url) or self.scope.refusal(target.url)))

    def save(self, visits: list[Visit]) -> Iterable[Task]:
        yields: defaultdict[str, Counter[str]] = defaultdict(Counter)
        uncounted = links.take_uncounted(self.store, [visit.key for visit in visits if visit.asked])
        for visit in visits:
            feeds = [feed.url for feed in visit.page.feeds if feed.url not in self._feeds] if visit.page else []
            self._feeds.update(feeds)
            url = visit.task.origin or visit.url
            for shape in score.shapes(url, urls.site(url)) if visit.key in uncounted else ():
                yields[shape].update(fetched=1, fresh=int(visit.state == "live"), feeds=int(bool(feeds)))
        links.add_yields(self.store, yields)
        return ()

    def _weigh(self, sites: list[SiteRecord]) -> list[Task]:
        """Each site's best link by all that is known now. What that comes to is written back as its priority."""
        offers = {site["_id"]: self._offer(site["_id"]) for site in sites}
        shapes = {link["_id"]: score.shapes(link["url"], name) for name, (_, found) in offers.items() for link in found}
        yields = links.get_yields(self.store, {shape for found in shapes.values() for shape in found})
        tasks, revised = [], []
        for site in sites:
            fields, found = offers[site["_id"]]
            options = []
            for link in found:
                key, points = link["_id"], link["score"] + score.site_bonus(site, fields["fetched"])
                points += score.learned_bonus(yields[shape] for shape in shapes[key] if shape in yields)
                data = {"chain": link["chain"]} if "chain" in link else {}
                options.append(Task(link["url"], priority=points, seed=key in self._seed_keys, data=data, key=key))
            had = self.tasks.holds(options) if options else set()  # Put off earlier in this run.
            if task := max((task for task in options if task.key not in had), key=lambda t: t.priority, default=None):
                tasks.append(task)
                fields["promise"] = task.priority
            elif next(links.unvisited(self.store, site["_id"]), None):
                fields |= {"promise": site["promise"] if fields["spent"] else PASSED, "passed_by": self.run_id}
            revised.append((site, fields))
        links.revise_priorities(self.store, revised)
        return tasks

    def _offer(self, site: str) -> tuple[SiteRecord, list[LinkRecord]]:
        """What a site has had, and its best links that this run may fetch."""
        own = self.worker.rulebook.site(site)
        threshold: int = own["threshold"] if "threshold" in own else self.arguments["threshold"]
        fetched = links.count_fetched(self.store, site, threshold)
        # `spent` is compared with any run's threshold, so a site with its own is always below it, or always above.
        spent = fetched if "threshold" not in own else 0 if fetched < threshold else SPENT
        if fetched >= threshold or own.get("blocked"):
            return {"fetched": fetched, "spent": spent}, []
        allowed = (
            link
            for link in links.unvisited(self.store, site)
            if link["_id"] in self._seed_keys
            or not (self.scope.refusal(link["url"]) or self.worker.rulebook.refusal(link["url"]))
        )
        return {"fetched": fetched, "spent": spent}, list(islice(allowed, LINKS_WEIGHED))

    @cached_property
    def _started(self) -> float:
        return time.monotonic()

    @cached_property
    def _feeds(self) -> Seen:
        return Seen()

    @cached_property
    def _seed_keys(self) -> set[str]:
        return set(map(urls.key, self.seeds))

"""Goes deep into its seeds' sites, epoch by epoch, whatever earlier runs fetched."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from kuhcrawl import urls
from kuhcrawl.cache import Recent
from kuhcrawl.crawl.spider import SCOPE_ARGUMENTS, FrontierSpider
from kuhcrawl.crawl.start_urls import RedisSeeds
from kuhcrawl.ingest.coverage import run_seeds
from kuhcrawl.policy import budget
from kuhcrawl.store import runs
from kuhcrawl.store.tasks import Bundles
from kuhcrawl.urls import rules
from kuhcrawl.visit import Task, Visit

MAX_CANDIDATES = 100_000  # An epoch of a site is chosen from at most so many of its links.
MAX_KEYS = 500_000  # The planner remembers so many fetched keys, and reads those of other sites again.


class DrillSpider(FrontierSpider):
    """Links go into bundles. Once a site has nothing in flight, its next epoch is chosen from them."""

    name = "drill"
    accepts: ClassVar[Mapping[str, object]] = {
        "threshold": 1000, "offsite": 0, "epochs": None, "skip_dated": False, "cover": True, **SCOPE_ARGUMENTS
    }  # fmt: skip
    needs_seed = True
    can_stay = True  # It then takes further seeds from Redis.
    forgets = False

    def begin_planning(self) -> None:
        self._fetched: Recent[str, set[str]] = Recent(MAX_KEYS, weigh=lambda keys: min(len(keys) + 1, MAX_KEYS))

    def wants_fresh_robots(self) -> bool:
        return True

    def start_tasks(self) -> Iterable[Task]:
        self._cover(self.seeds)
        self.tasks.add(super().start_tasks(), "candidate")
        return ()

    def plan(self, idle: bool) -> Iterable[Task]:
        if self.stays:
            self._take_seeds()
        if ready := self.tasks.sites("candidate", "bundle") - self.tasks.open_sites():
            seed_sites = self._seed_sites(ready)
            for site in ready:
                self._next_epoch(site, self.arguments["threshold" if site in seed_sites else "offsite"])
        return ()

    def follows(self, visit: Visit, target: Task) -> bool:
        site = urls.site(target.url)
        if target.seed and site != urls.site(visit.url):
            runs.add_seed_site(self.store, self.run_id, site)
            self._cover([target.url])
        same_site = site == urls.site(visit.url)
        return target.seed or (same_site and not (rules.refusal(target.url) or self._unwanted(target.url)))

    def save(self, visits: list[Visit]) -> Iterable[Task]:
        sites = {urls.site(visit.url) for visit in visits} | {link.site for visit in visits for link in visit.links}
        seed_sites = self._seed_sites(sites)
        candidates, refused = [], Counter[str]()
        for visit in visits:
            site, epoch = urls.site(visit.url), visit.task.epoch + bool(visit.page)
            inherited = {"round": visit.task.data["round"]} if "round" in visit.task.data else {}
            for link in visit.links:
                data = inherited | {"chain": link.chain} if link.chain else inherited
                task = Task(link.url, epoch=epoch, data=data, key=link.key)
                if reason := self._refusal(task, link.site, site, seed_sites):
                    refused[reason] += 1
                else:
                    candidates.append(task)
        self._bundles.add(candidates)
        run_seeds.note_failures(self.store, visits)
        for reason, n in refused.items():
            self.count(f"refused/{reason}", n)
        return ()

    def _refusal(self, task: Task, site: str, from_site: str, seed_sites: set[str]) -> str | None:
        """Other sites are those that a seed site links to: following theirs too would never end."""
        may_leave = self.arguments["offsite"] and (from_site in seed_sites or from_site == site)
        if site not in seed_sites and not may_leave:
            return "offsite"
        last_epoch = self.arguments["epochs"]
        if (last_epoch is not None and task.epoch > last_epoch) or self.is_too_deep(task):
            return "epochs"
        return self._unwanted(task.url)

    def _unwanted(self, url: str) -> str | None:
        return "dated" if self.arguments["skip_dated"] and rules.is_dated(url) else self.scope.refusal(url)

    def _next_epoch(self, site: str, threshold: int) -> None:
        """Should the planner die in here, it finds the same bundles again, and drops the links that it has chosen."""
        fetched = self._fetched_keys(site)
        left = max(0, self.worker.rulebook.site(site).get("threshold", threshold) - len(fetched))
        bundle_ids, links = self._unknown_links(site, fetched)
        candidates = {task["key"]: task for task in self.tasks.candidates(site, MAX_CANDIDATES)}
        epochs = {key: task.get("epoch", 0) for key, task in candidates.items()}
        epochs |= {key: link.epoch for key, link in links.items()}
        seeds = [key for key, epoch in epochs.items() if epoch == 0]
        narrower = self.worker.rulebook.narrower_thresholds(site)
        allowed = budget.within(narrower, sorted(epochs, key=epochs.__getitem__), fetched) if left else []
        if not (chosen := seeds[:left] or (allowed and budget.choose(allowed, fetched, left))):
            self._bundles.remove(bundle_ids)
            self.count("refused/threshold", len(links) + self.tasks.pass_over(site))
            return
        priorities = {key: -epochs[key] * 1e6 - place for place, key in enumerate(chosen)}
        self.tasks.promote([(candidates[key]["_id"], priorities[key]) for key in chosen if key in candidates])
        self.tasks.add([replace(links[key], priority=priorities[key]) for key in chosen if key in links])
        self._bundles.add(link for key, link in links.items() if key not in priorities)
        self._bundles.remove(bundle_ids)

    def _unknown_links(self, site: str, fetched: set[str]) -> tuple[list[str], dict[str, Task]]:
        """Bundles of the site, and by key those of their links for which the run has no task."""
        while True:
            bundle_ids, links = self._bundles.read(site, MAX_CANDIDATES)
            unfetched = [link for link in links if link.key not in fetched]
            known = self.tasks.holds(unfetched)
            unknown = {link.key: link for link in unfetched if link.key not in known}
            if unknown or len(links) < MAX_CANDIDATES:
                return bundle_ids, unknown
            self._bundles.remove(bundle_ids)

    def _fetched_keys(self, site: str) -> set[str]:
        """The keys that count against the site's threshold. Only those of its last epoch are read."""
        keys = self._fetched.get(site)
        if keys is None:
            keys = self.tasks.counted_keys(site)
        keys.update(self.tasks.count_done(site))
        self._fetched[site] = keys
        return keys

    def _take_seeds(self) -> None:
        with self._redis_seeds.take() as seeds:
            if not seeds:
                return
            busy = self.tasks.open_sites() | self.tasks.sites("candidate", "bundle")
            known = self.tasks.holds(seeds)
            for seed in seeds:
                site = urls.site(seed.url)
                if site not in busy and (seed.key in known or self._is_spent(site)):
                    self.tasks.forget_site(site)  # The site is drilled anew.
                    self._fetched.forget(site)
                    seed.data["round"] = time.time_ns() // 1_000_000
            folded = [self.worker.rulebook.fold(seed.url) for seed in seeds]
            self.tasks.add_seed_sites({urls.site(url) for url in folded} | {urls.site(seed.url) for seed in seeds})
            self._cover([seed.url for seed in seeds])
            self.tasks.add(seeds, "candidate")

    def _cover(self, seeds: list[str]) -> None:
        run_seeds.cover(self.store, self.worker.run, map(self.worker.rulebook.fold, seeds))

    def _is_spent(self, site: str) -> bool:
        threshold: int = self.worker.rulebook.site(site).get("threshold", self.arguments["threshold"])
        return len(self._fetched_keys(site)) >= threshold

    @cached_property
    def _bundles(self) -> Bundles:
        return Bundles(self.store, self.run_id)

    @cached_property
    def _redis_seeds(self) -> RedisSeeds:
        return RedisSeeds(self)

    @cached_property
    def _given_sites(self) -> set[str]:
        return {urls.site(self.worker.rulebook.fold(url)) for url in self.seeds} | set(map(urls.site, self.seeds))

    def _seed_sites(self, sites: set[str]) -> set[str]:
        """Those of `sites` that a seed is on, or has redirected to."""
        run = runs.get(self.store, self.run_id)
        found = (sites & self._given_sites) | sites.intersection(run.get("moved_to", ()) if run else ())
        return found | self.tasks.seed_sites(sites) if self.stays else found

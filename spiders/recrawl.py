"""Does the rounds that are due, revisits the other stored pages that are, and checks the partners' listed URLs."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import ClassVar

from kuhcrawl import urls
from kuhcrawl.catalogue import link_check
from kuhcrawl.clock import now
from kuhcrawl.crawl.spider import FrontierSpider
from kuhcrawl.extract.feed import is_feed
from kuhcrawl.feeds import discovery, polls
from kuhcrawl.feeds.triage import entry_pages
from kuhcrawl.ingest import pages as ingest_pages
from kuhcrawl.ingest.coverage import rounds, sitemaps
from kuhcrawl.ingest.coverage.holdings import Holdings
from kuhcrawl.ingest.coverage.second_looks import SecondLooks
from kuhcrawl.ingest.revisits import revisit_task
from kuhcrawl.model.coverages import CoverageRecord
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.model.pages import SHOWN, PageRecord
from kuhcrawl.policy import coverage as policy
from kuhcrawl.policy import revisit
from kuhcrawl.store import coverages, covered, feeds, listings, revisits, sites
from kuhcrawl.visit import Task, Visit

BATCH = 1000
SITES_AT_ONCE = 200  # What has been planned for these is handed out before further rounds go on.
PLANNING_THREADS = 8  # A step of a round mostly waits for MongoDB.


class RecrawlSpider(FrontierSpider):
    """With seeds it revisits just those. With `batch` it does just the rounds that `site add` has asked for."""

    name = "recrawl"
    accepts: ClassVar[Mapping[str, object]] = {"all": False, "batch": ""}

    def wants_fresh_robots(self) -> bool:
        return bool(self.arguments["all"] or self.arguments["batch"] or self.seeds)

    def begin_planning(self) -> None:
        self._second_looks = SecondLooks(self.store, self.tasks, self.worker.run["started_at"])

    def start_tasks(self) -> Iterable[Task]:
        if self.seeds:
            yield from super().start_tasks()
            return
        is_wanted_now = bool(self.arguments["all"] or self.arguments["batch"])
        rounds.begin(self.store, self._due_coverages(), self.run_id, take_over=is_wanted_now)
        if self.arguments["batch"]:
            return
        due = revisits.due(self.store, None if self.arguments["all"] else self.worker.run["started_at"])
        while batch := list(islice(due, BATCH)):
            yield from self._between_rounds(batch)
        listed = listings.due_for_check(self.store, self.arguments["all"])
        yield from (Task(url) for url in listed if not self.worker.rulebook.refusal(url))

    def plan(self, idle: bool) -> Iterable[Task]:
        """The run must not end while a round is open, so this returns only once it has added a task or closed all."""
        goes_on = False
        while not goes_on and (ready := self._ready_coverages()):
            self.worker.rulebook.load(f"http://{coverage['_id']}/" for coverage in ready)
            with ThreadPoolExecutor(PLANNING_THREADS) as pool:
                goes_on = any(list(pool.map(self._advance, ready)))
        if idle and not goes_on:
            self._second_looks.plan()
        return ()

    def follows(self, visit: Visit, target: Task) -> bool:
        """A redirect does not lead out of a coverage, unless the site has moved. Nor does it pass a threshold."""
        if target.kind != "page" or not visit.asked:
            return True
        source = urls.key(target.origin)
        found = coverages.around(self.store, [source, target.key])
        owner = found.owner(target.key)
        if not owner and (not found.owner(source) or policy.is_detour(target)):
            return True
        states = {key: page["state"] for key, page in revisits.get(self.store, [source, target.key]).items()}
        if not owner:
            return policy.may_be_move(visit, target) and (states[source] in SHOWN if source in states else target.seed)
        takes_its_place = target.permanent and states.get(source) in SHOWN
        needs_no_room = takes_its_place or states.get(target.key, "gone") != "gone"
        has_room = needs_no_room or Holdings(self.store, self.worker.rulebook, owner).room_up_to(1) > 0
        return has_room and found.reaching(target.url) is not None

    def save(self, visits: list[Visit]) -> Iterable[Task]:
        read = [visit for visit in visits if visit.task.kind == "page"]
        link_check.checked(self.store, [visit for visit in read if visit.state != "kept"])
        self.count("changed", sum(visit.changed for visit in read))
        self._fetch_new_links([visit for visit in read if visit.page and "site" not in visit.task.data])
        self._take_back([visit for visit in read if visit.page and "site" in visit.task.data and not visit.task.hops])
        tasks = list(self._relinked(read))
        for visit in visits:
            if visit.task.kind == "sitemap":
                tasks += sitemaps.FetchedList(self.store, self.worker.rulebook, visit).tasks()
        for visit in visits:
            if visit.task.seed and "site" in visit.task.data and visit.ok and not visit.page and is_feed(visit.body):
                tasks += self._follow_feed(visit)
        return [task for task in tasks if not self.worker.rulebook.refusal(task.url, patterns=task.kind == "page")]

    def _follow_feed(self, visit: Visit) -> list[Task]:
        """An added address has turned out to be a feed. This answer is its first poll, and names pages to fetch."""
        key = polls.asked_key(visit)
        owner, known = coverages.around(self.store, [key]).owner(key), feeds.find(self.store, [key]).get(key, {})
        is_left_off = known.get("state") == "removed" and not self.arguments["batch"]
        if not owner or owner.get("from_run") or is_left_off or covered.listed_in(self.store, key):
            return []  # A feed that lists pages of the coverage serves as its sitemap.
        folders = ((owner["collection"],),) if owner["collection"] else ()
        is_new = discovery.join(self.store, FeedLink(visit.task.origin or visit.url, folders=folders))
        if not is_new and known.get("polled_at"):
            return []
        visit.task.data["poll"] = self.run_id
        named = {url: visit.url for url, _ in polls.record(self.store, [visit]).pages}
        return [Task(url) for url in entry_pages(self.store, self.worker.logins, named)]

    def _due_coverages(self) -> list[CoverageRecord]:
        if self.arguments["batch"]:
            return coverages.of_batch(self.store, self.arguments["batch"])
        if self.arguments["all"]:
            return coverages.due(self.store, None)
        moment = self.worker.run["started_at"]
        soon = coverages.due(self.store, moment + policy.EVERY * policy.EARLY)
        return [coverage for coverage in soon if policy.is_due(coverage, moment)]

    def _ready_coverages(self) -> list[CoverageRecord]:
        """Some of those whose round is open, on sites that have no task left."""
        in_round = coverages.sites_in_round(self.store, self.run_id)
        ready = in_round and in_round - self.tasks.open_sites()
        return coverages.in_round(self.store, self.run_id, islice(ready, SITES_AT_ONCE))

    def _advance(self, coverage: CoverageRecord) -> bool:
        going_on = rounds.Round(self.store, self.worker.rulebook, coverage, asks_all=self.arguments["all"])
        return going_on.advance(self._second_looks)

    def _between_rounds(self, pages: list[PageRecord]) -> Iterator[Task]:
        """The tasks for those of these due pages that no round takes care of."""
        found = coverages.around(self.store, [page["_id"] for page in pages])
        self.worker.rulebook.load(page["url"] for page in pages)
        realtime = set() if self.arguments["all"] else self._realtime({page["site"] for page in pages})
        put_off: dict[str, PageRecord] = {}
        for page in pages:
            owner = found.owner(page["_id"])
            if owner and (page["state"] == "gone" or owner.get("round", {}).get("run") == self.run_id):
                continue
            if page.get("reason") == "removed":
                continue
            check = (page.get("checked_at") or page["fetched_at"]) + revisit.EXISTENCE_CHECK
            is_quiet_hub = revisit.is_hub(page["url"]) and not (page.get("misses") or page.get("retry_seconds"))
            if reason := self.worker.rulebook.refusal(page["url"]) or (owner and not owner["next_round"] and "stopped"):
                put_off[page["_id"]] = PageRecord(next_visit=now() + revisit.AFTER_MISS)
                self.count(f"refused/{reason}")
            elif not owner and page["site"] in realtime and is_quiet_hub and check > now():
                put_off[page["_id"]] = PageRecord(next_visit=check)
                self.count("left_to_feeds")
            else:
                yield revisit_task(page)
        revisits.update(self.store, put_off)

    def _realtime(self, names: set[str]) -> set[str]:
        return {name for name, site in sites.get(self.store, names).items() if site.get("track") == "realtime"}

    def _fetch_new_links(self, visits: list[Visit]) -> None:
        """What a covered page shows between two rounds does not wait for the next."""
        keys = [visit.key for visit in visits if visit.task.seed or any(link.is_new for link in visit.links)]
        found = coverages.around(self.store, keys)
        owners = {owner["_id"]: owner for key in keys if (owner := found.owner(key)) and owner["next_round"]}
        rounds.begin(self.store, owners.values(), self.run_id, is_whole=False)

    def _take_back(self, visits: list[Visit]) -> None:
        """What was in the queues when its coverage was removed must not stay."""
        fresh = [visit.key for visit in visits if "revisit" not in visit.task.data or visit.task.seed]
        found = coverages.around(self.store, fresh)
        ingest_pages.remove(self.store, [key for key in fresh if not found.owner(key)], "removed")

    def _relinked(self, visits: list[Visit]) -> Iterator[Task]:
        """A page that has lost a link may be gone. One that has gained a link may be back, or have news."""
        in_round = [visit for visit in visits if "site" in visit.task.data]
        lost = {urls.key(url) for visit in in_round for url in visit.lost_links}
        gained = {urls.key(url) for visit in in_round for url in visit.gained_links}
        on_seeds = {urls.key(url) for visit in in_round if visit.task.seed for url in visit.gained_links}
        stored = revisits.get(self.store, lost | gained)
        reached = coverages.reaching(self.store, [page["url"] for page in stored.values()])
        for key, page in stored.items():
            if reached.get(page["url"], {}).get("round", {}).get("run") != self.run_id:
                continue
            if page["state"] in SHOWN and (key in lost or key in on_seeds):
                yield revisit_task(page, site=page["site"], unlinked=key in lost)
            elif page["state"] == "gone" and key in gained:
                revisits.update(self.store, {key: PageRecord(next_visit=now())})

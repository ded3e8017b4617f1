"""A round brings one coverage up to date. It goes step by step, and plans each when the last one's tasks are done.

1. The seeds, and the pages on which new pages tend to appear.
2. The sitemaps and feeds. They bring links, and name the pages that have changed.
3. The pages that are due, and the links that have failed before.
4. The links that wait, again and again, until none is left or the threshold is reached.

All that a step goes by is in MongoDB, so another worker or a later run can go on with it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest.coverage import sitemaps
from kuhcrawl.ingest.coverage.holdings import Holdings
from kuhcrawl.ingest.coverage.second_looks import SecondLooks
from kuhcrawl.ingest.revisits import revisit_task
from kuhcrawl.model.coverages import CoverageRecord, OpenRound, RoundResult
from kuhcrawl.model.links import LinkRecord
from kuhcrawl.model.pages import SHOWN
from kuhcrawl.policy import budget, revisit
from kuhcrawl.policy import coverage as policy
from kuhcrawl.policy.feeds import category
from kuhcrawl.store import Store, coverages, covered, feeds, pages, revisits
from kuhcrawl.store.locks import Lock
from kuhcrawl.store.tasks import Tasks
from kuhcrawl.visit import Task

BATCH = 1000
HUB_SHARE = 10  # Each round asks for up to one in so many pages because they have led to others.
LEAST_HUBS = 5
MAX_FEEDS = 5
_GROWING = 3  # The number of steps before the links that wait.


def begin(
    store: Store, found: Iterable[CoverageRecord], run: str, *, is_whole: bool = True, take_over: bool = False
) -> None:
    """Open a round of each, unless this run or another one that is alive has done so."""

    @cache
    def is_free(other: str) -> bool:
        return other != run and (take_over or not Lock(store.db, f"run {other}").is_taken())

    free = [coverage for coverage in found if "round" not in coverage or is_free(coverage["round"]["run"])]
    step = 0 if is_whole else _GROWING
    coverages.open_rounds(store, free, OpenRound(run=run, started_at=now(), step=step, is_whole=is_whole))


class Round:
    """The open round of a coverage, as it stands between two steps."""

    def __init__(self, store: Store, rulebook: Rulebook, coverage: CoverageRecord, *, asks_all: bool) -> None:
        self._store, self._rulebook, self._coverage, self._asks_all = store, rulebook, coverage, asks_all
        self._name, self._site, self._round = coverage["_id"], coverage["site"], coverage["round"]
        self._tasks = Tasks(store, self._round["run"])
        self._holdings = Holdings(store, rulebook, coverage)

    def advance(self, second_looks: SecondLooks) -> bool:
        """Plan the next step, or close the round if nothing is left. Returns whether that has added tasks."""
        if "pages_before" not in self._round:
            self._round["pages_before"] = self._holdings.shown
        step = self._round["step"]
        if step == 0:
            added = self._add(self._entrances())
        elif step == 1:  # Even if it adds none it must wait, since another coverage may have asked for its sitemaps.
            added = self._add(self._lists())
        else:
            added = self._add(self._due()) if step == 2 else 0
            added = added or second_looks.plan(self._site) or self._add(self._waiting()) or self._add_late_lists()
            if not added:
                self._close()
                return False
        self._round["step"] += 1
        coverages.save_round(self._store, self._name, self._round)
        return added > 0

    def _add(self, tasks: Iterable[Task]) -> int:
        """What is blocked does not even become a task, since each would wait for its server's turn."""
        rest, added = (task for task in tasks if not self._rulebook.refusal(task.url, patterns=False)), 0
        while batch := list(islice(rest, BATCH)):
            added += self._tasks.add(batch)
        return added

    def _add_late_lists(self) -> int:
        """The pages that the round has fetched may have named further feeds."""
        has_grown = self._round["step"] >= _GROWING
        return self._add(self._lists()) if has_grown and self._round["is_whole"] else 0

    def _entrances(self) -> Iterator[Task]:
        stored = revisits.get(self._store, self._holdings.states.keys() & map(urls.key, self._coverage["seeds"]))
        for url in self._coverage["seeds"]:
            page = stored.get(urls.key(url))
            task = revisit_task(page, site=self._site) if page else Task(url, data={"site": self._site})
            task.seed = True
            yield task
        for key, page in revisits.get(self._store, self._hubs()).items():
            is_well = self._holdings.states.get(key) in SHOWN and not page.get("retry_seconds")
            if is_well and not self._rulebook.refusal(page["url"]):
                yield revisit_task(page, site=self._site)

    def _hubs(self) -> list[str]:
        """The pages on which most others were first found. Where a feed was quicker, those of the fullest folders."""
        states = self._holdings.states
        most = max(LEAST_HUBS, self._holdings.shown // HUB_SHARE)
        found_on = map(urls.key, covered.hubs(self._store, self._coverage, most) if states else ())
        folders = Counter(key.rpartition("/")[0] for key in states)
        fullest = (urls.key(f"http://{folder}/") for folder, count in folders.most_common(most) if count > 1)
        return [key for key in dict.fromkeys([*found_on, *fullest]) if key in states][:most]

    def _lists(self) -> Iterator[Task]:
        data = {"site": self._site, "threshold": self._holdings.threshold, "asks_all": self._asks_all}
        tasks = [Task(url, "sitemap", seed=True, data=data) for url in self._coverage["sitemaps"]]
        if self._coverage.get("epochs") is None:
            ends = self._holdings.ends.values()
            answering = [end["url"] for end in ends if "status" in end and urls.Scope(self._name).holds(end["_id"])]
            front_pages = pages.find(self._store, map(urls.key, answering), ["url", "feeds"]).values()
            origins = dict.fromkeys(map(urls.origin, [*(page["url"] for page in front_pages), *answering]))
            for origin in origins:
                named = sitemaps.named_in_robots(self._store, f"{origin}/")
                guess = f"{origin}/{self._name.partition('/')[2]}sitemap.xml"
                tasks += [Task(url, "sitemap", data=data) for url in named]
                tasks += [] if named else [Task(guess, "sitemap", data=data | {"is_guess": True})]
            announced = [url for page in front_pages for url in page.get("feeds", ())]
            tasks += [Task(url, "sitemap", data=data) for url in self._feeds(announced)] if origins else []
        return sitemaps.worth_asking(self._store, self._rulebook, tasks)

    def _feeds(self, on_front_pages: list[str]) -> list[str]:
        """Those of the front pages, and then the site's feeds that its other pages announce, the shortest first."""
        known = feeds.of_site(self._store, self._site, limit=200)
        own = [feed["url"] for feed in known if any(urls.key(url) in self._holdings.states for url in feed["found_on"])]
        of_posts = [url for url in on_front_pages if category(url, "") != "comments"]
        return list(dict.fromkeys([*of_posts, *sorted(own, key=len)]))[:MAX_FEEDS]

    def _due(self) -> Iterator[Task]:
        """A page that would fall due in the first half of the time until the next round is taken along."""
        every = policy.every(self._coverage)
        before = None if self._asks_all else self._round["started_at"] + every / 2
        again = []
        for page in covered.due_pages(self._store, self._coverage, before, revisits.FIELDS):
            if not self._holdings.owns(page["_id"]) or self._rulebook.refusal(page["url"]):
                continue
            if page["state"] != "gone":
                yield revisit_task(page, site=self._site)
            elif self._holdings.wants(page["url"]):
                again.append(revisit_task(page, site=self._site))
        if room := self._holdings.room:
            failed = self._holdings.missing(covered.visited_links(self._store, self._coverage))
            due = [link for link in failed if before is None or revisit.link_is_due(link, every, before)]
            due.sort(key=lambda link: link["visited_at"])
            yield from [*map(self._task, due), *again][:room]

    def _waiting(self) -> Iterator[Task]:
        if not (room := self._holdings.room):
            return
        tasks = {link["_id"]: self._task(link) for link in self._holdings.waiting}
        tried = self._tasks.holds(tasks.values())
        if untried := [key for key in tasks if key not in tried]:
            stored = (key for key, state in self._holdings.states.items() if state != "gone")
            for place, key in enumerate(budget.choose(untried, stored, room)):
                tasks[key].priority = -place
                yield tasks[key]

    def _task(self, link: LinkRecord) -> Task:
        notes = {"site": self._site, "chain": link.get("chain"), "lastmod": link.get("lastmod")}
        return Task(link["url"], epoch=1, data={name: note for name, note in notes.items() if note}, key=link["_id"])

    def _close(self) -> None:
        self._follow_move()
        survey = self._holdings.survey()
        fields = CoverageRecord(survey=survey)
        if self._round["is_whole"]:
            started_at = self._round["started_at"]
            is_blocked = self._rulebook.site(self._name).get("blocked")
            is_new = not (self._holdings.states or self._holdings.feeds or is_blocked)
            fields["last_round"] = started_at
            fields["last_result"] = self._result()
            fields["next_round"] = policy.next_round(self._coverage, started_at, has_pages=not is_new)
        coverages.close_round(self._store, self._name, self._round["run"], fields)

    def _result(self) -> RoundResult:
        """A page that has come back counts as added."""
        since, shown = self._round["started_at"], self._holdings.shown
        news = [page for page in covered.news(self._store, self._coverage, since) if self._holdings.owns(page["_id"])]
        new = sum(page["first_seen"] >= since for page in news)
        growth = shown - self._round.get("pages_before", shown)
        return RoundResult(added=max(new, growth), changed=len(news) - new, removed=max(0, new - growth))

    def _follow_move(self) -> None:
        """A seed that has moved to another site gets a coverage there, which approves nothing."""
        for end in self._holdings.ends.values():
            if urls.site(end["url"]) == self._site or coverages.around(self._store, [end["_id"]]).owner(end["_id"]):
                continue
            if pages.find(self._store, [end["_id"]], ["state"]).get(end["_id"], {}).get("state") in SHOWN:
                moved = policy.moved(self._coverage, end["url"], now())
                coverages.save(self._store, {moved["_id"]: CoverageRecord(seeds=moved["seeds"])}, {moved["_id"]: moved})
                begin(self._store, [moved], self._round["run"])

"""What a coverage has stored, what waits for it, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from itertools import islice

from kuhcrawl import urls
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.model.coverages import CoverageProblem, CoverageRecord, Survey
from kuhcrawl.model.feeds import FeedRecord
from kuhcrawl.model.links import LinkRecord
from kuhcrawl.model.pages import SHOWN, PageState
from kuhcrawl.policy import coverage as policy
from kuhcrawl.policy import traps
from kuhcrawl.store import Store, coverages, covered, deletion, entries, feeds, links, pages, sites
from kuhcrawl.urls import rules, scopes

MAX_WAITING = 100_000  # A step of a round chooses from so many links, and no more are counted.
FREE_WALLS = 1000  # Walls, such as "not found" pages with the status 200, count against the threshold from here on.
MAX_HOPS = 10


class Holdings:
    """Each part is read once, so make a new one after pages have been fetched."""

    def __init__(self, store: Store, rulebook: Rulebook, coverage: CoverageRecord) -> None:
        self._store, self._rulebook, self._coverage = store, rulebook, coverage
        self._name = coverage["_id"]

    def owns(self, key: str) -> bool:
        """For a key in its scope: whether no narrower coverage holds it."""
        return not self._narrower or scopes.narrowest(self._narrower, key) is None

    @cached_property
    def _narrower(self) -> set[str]:
        return coverages.inside(self._store, self._coverage)

    @cached_property
    def states(self) -> dict[str, PageState]:
        """Of all its pages, by key."""
        found = covered.pages(self._store, self._coverage, ["state"])
        return {page["_id"]: page["state"] for page in found if self.owns(page["_id"])}

    @cached_property
    def feeds(self) -> list[FeedRecord]:
        """The followed feeds that were added as its address. Their entries are its results, wherever they lie."""
        given = {*(end["_id"] for end in self.ends.values()), *map(urls.key, self._coverage["sitemaps"])}
        found = feeds.find(self._store, given - self.states.keys()).values()
        return list({feed["_id"]: feed for feed in found if feed.get("subscribed")}.values())

    def feeds_only_of(self, keys: Set[str]) -> list[FeedRecord]:
        """The feeds that are known only because these of its pages announce them."""
        announced = deletion.announced_feeds(self._store, self._coverage["site"], keys)
        return [feed for feed in announced if all(urls.key(url) in keys for url in feed["found_on"])]

    @cached_property
    def entries(self) -> set[str]:
        """The keys of the entries of those feeds."""
        return {key for feed in self.feeds for key in entries.keys_of_feed(self._store, feed)}

    @property
    def shown(self) -> int:
        return sum(state in SHOWN for state in self.states.values()) + len(self.entries - self.states.keys())

    @property
    def threshold(self) -> int | None:
        return self._rulebook.site(self._name).get("threshold", self._coverage["threshold"])

    @property
    def room(self) -> int:
        """How many more pages it may store."""
        if self.threshold is None:
            return MAX_WAITING
        counts = Counter(self.states.values())
        return max(0, self.threshold - (len(self.states) - counts["gone"] - min(counts["wall"], FREE_WALLS)))

    def room_up_to(self, wanted: int) -> int:
        """It spares reading the pages as long as the whole site has few enough."""
        of_site = sites.get(self._store, [self._coverage["site"]], ["pages"]).get(self._coverage["site"], {})
        has_plenty = self.threshold is None or of_site.get("pages", 0) + wanted <= self.threshold
        return wanted if has_plenty else min(wanted, self.room)

    def wants(self, url: str) -> bool:
        """Whether a URL in its scope may become one of its pages."""
        is_refused = rules.refusal(url) or policy.refusal(self._coverage, url, self._store.config)
        return not (is_refused or self._rulebook.refusal(url))

    def missing(self, found: Iterable[LinkRecord]) -> Iterator[LinkRecord]:
        """Those of these links in its scope whose pages it lacks and wants."""
        repeating = traps.repeating_shapes(self.states)
        for link in found:
            key = link["_id"]
            is_new = key not in self.states and self.owns(key) and traps.query_shape(key) not in repeating
            if is_new and self._is_in_reach(link) and self.wants(link["url"]):
                yield link

    @cached_property
    def waiting(self) -> list[LinkRecord]:
        """The best first."""
        return list(islice(self.missing(covered.unvisited_links(self._store, self._coverage)), MAX_WAITING))

    def _is_in_reach(self, link: LinkRecord) -> bool:
        if self._coverage["sitemaps"] and "listed_in" in link:
            return True
        if not self._coverage["seeds"]:
            return False
        return self._coverage.get("epochs") is None or link["_id"] in self._near_seeds

    @cached_property
    def _near_seeds(self) -> set[str]:
        """The keys that are at most `epochs` links away from the seeds."""
        near = last = {end["_id"] for end in self.ends.values()}
        for _ in range(self._coverage["epochs"] or 0):
            found = pages.find(self._store, last, ["links"]).values()
            last = {urls.key(url) for page in found for url in page.get("links", ())} - near
            near = near | last
        return near

    @cached_property
    def ends(self) -> dict[str, LinkRecord]:
        """For each seed, the link at which its redirects were last seen to end."""
        return {seed: self._end_of(seed) for seed in self._coverage["seeds"]}

    def _end_of(self, url: str) -> LinkRecord:
        for _ in range(MAX_HOPS):
            link = links.get(self._store, urls.key(url)) or LinkRecord(_id=urls.key(url), url=url)
            if "redirect" not in link:
                break
            url = link["redirect"]
        return link

    def survey(self) -> Survey:
        return Survey(pages=self.shown, waiting=len(self.waiting), problem=self._problem())

    def _problem(self) -> CoverageProblem | None:
        if self._rulebook.site(self._name).get("blocked"):
            return CoverageProblem(code="blocked")
        for answer in covered.kept_answers(self._store, self._coverage):
            if self.owns(answer["_id"]):
                return CoverageProblem(code="out_of_order", url=answer["url"], reason=answer["reason"])
        if problem := self._problem_of_feed(self.feeds[0]) if self.feeds else self._problem_of_seeds():
            return problem
        if self.waiting and not self.room:
            return CoverageProblem(code="threshold")
        if self.states and not self.shown:
            return CoverageProblem(code="no_pages", url=[*self._coverage["seeds"], *self._coverage["sitemaps"]][0])
        return self._problem_of_single_page()

    def _problem_of_single_page(self) -> CoverageProblem | None:
        """An address such as /wiki/Lion is read as a folder, and may turn out to be a page among others."""
        shown = [key for key, state in self.states.items() if state in SHOWN]
        paths = [key.partition("/")[2] + "/" for key in shown]
        if paths != [self._name.partition("/")[2]] or self.waiting:
            return None
        page = pages.find(self._store, shown, ["url", "links"])[shown[0]]
        folder = page["url"].partition("?")[0].rpartition("/")[0] + "/"
        around, own = urls.Scope.parse(folder), urls.Scope(self._name)
        beside = [url for url in page.get("links", ()) if around.holds(urls.key(url)) and not own.holds(urls.key(url))]
        if not beside or coverages.reaching(self._store, beside):
            return None
        return CoverageProblem(code="one_page", url=folder)

    def _problem_of_feed(self, feed: FeedRecord) -> CoverageProblem | None:
        """The approval of a feed's address does not reach the posts, which lie elsewhere on its site."""
        if reason := feed.get("error"):
            return CoverageProblem(code="seed", url=feed["url"], reason=reason)
        is_admitted = self._store.config.admission != "approved" or any(
            self._rulebook.at(f"http://{key}").get("approved") for key in self.entries
        )
        return None if is_admitted else CoverageProblem(code="feed", url=f"{urls.origin(feed['url'])}/")

    def _problem_of_seeds(self) -> CoverageProblem | None:
        """None if any seed is in order."""
        first = None
        for problem in self._seed_problems():
            if problem is None:
                return None
            first = first or problem
        return first

    def _seed_problems(self) -> Iterator[CoverageProblem | None]:
        for url, end in self.ends.items():
            reason = end.get("reason") or (f"http_{end['status']}" if end.get("status", 0) >= 400 else None)
            if not urls.Scope(self._name).holds(end["_id"]):
                is_covered = coverages.reaching(self._store, [end["url"]])
                yield CoverageProblem(code="moved" if is_covered else "redirect", url=end["url"])
            else:
                yield CoverageProblem(code="seed", url=url, reason=reason) if reason else None
        for url in self._coverage["sitemaps"]:
            record = coverages.get_sitemaps(self._store, [urls.key(url)]).get(urls.key(url))
            if record and record["error"]:
                yield CoverageProblem(code="seed", url=url, reason=record["error"])
            elif self.states:  # One that has brought no page does not make up for a seed that fails.
                yield None

"""What a fetched sitemap lists, and what that means for the coverages of its site."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import Refused
from kuhcrawl.extract.feed import is_feed
from kuhcrawl.extract.page import read_page
from kuhcrawl.extract.sitemap import SitemapItem, is_sitemap, read_sitemap
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest import links
from kuhcrawl.ingest.revisits import revisit_task
from kuhcrawl.model.coverages import CoverageRecord, SitemapRecord
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.policy import coverage as policy
from kuhcrawl.policy import revisit
from kuhcrawl.policy.robots import Robots
from kuhcrawl.store import Store, coverages, covered, hosts, revisits
from kuhcrawl.urls import rules
from kuhcrawl.visit import Link, Task, Visit

MAX_NESTING = 5  # So many sitemap indexes may lie within each other.
LEAST_SITEMAPS = 100  # A round reads so many sitemaps of an index, or one for each hundred pages of its threshold.
TRUSTED_FOR = timedelta(days=7)  # After that a sitemap is read in full, and a missing one is looked for again.
_DAY = timedelta(days=1)


def items(store: Store, visit: Visit) -> Iterator[SitemapItem]:
    """A seed may also be a site's root or a page of links. Raises `Refused` if the answer lists nothing."""
    if visit.ok and (is_sitemap(visit.body) or is_feed(visit.body)):
        return read_sitemap(visit.body, visit.url)
    is_root = urls.key(visit.task.origin or visit.url).partition("/")[2] in ("", "robots.txt")
    if visit.task.seed and is_root and (named := named_in_robots(store, visit.url)):
        visit.status, visit.error = 200, None  # The root's own answer does not matter.
        visit.task.data["from_robots"] = True
        return (SitemapItem(url, None, is_sitemap=True) for url in named)
    if not visit.ok:
        return iter(())
    page = read_page(visit.body, visit.url, visit.headers.get("content-type", "")) if visit.task.seed else None
    if page is None or not page.links:
        raise Refused("not_a_sitemap")
    return (SitemapItem(url, None, is_sitemap=False) for url in (() if page.nofollow else page.links))


def named_in_robots(store: Store, url: str) -> list[str]:
    origin = hosts.get_origin(store, urls.origin(url))
    robots = Robots(origin["robots"] if origin else b"")
    return [named for line in robots.sitemaps if (named := urls.resolve(line, url))]


def names_sitemap(item: SitemapItem) -> bool:
    """The URL rules would refuse a packed sitemap as a page."""
    return item.is_sitemap or item.url.endswith(".xml.gz")


def is_current(page: PageRecord, lastmod: datetime) -> bool:
    """The sitemap's own earlier word is the best measure, since its clock may differ from ours."""
    known = datetime.fromisoformat(page["lastmod"]) if "lastmod" in page else page["fetched_at"]
    # A date without a time stays the same when the page is edited later on that day.
    is_a_day = lastmod.timetz() == time(tzinfo=UTC)
    may_hide_edit = is_a_day and _last_check(page) < lastmod + _DAY <= now()
    return page["state"] != "gone" and lastmod <= known and not may_hide_edit


def worth_asking(store: Store, rulebook: Rulebook, tasks: list[Task]) -> Iterator[Task]:
    """The tasks with their validators, less the guesses that were wrong lately and those behind a foreign login."""
    known = coverages.get_sitemaps(store, [urls.key(task.url) for task in tasks])
    for task in tasks:
        if not task.seed and rulebook.logins.is_foreign(task.url, f"http://{task.data['site']}/"):
            continue
        record = known.get(urls.key(task.url))
        if record and record["asked_at"] > now() - TRUSTED_FOR and not task.data["asks_all"]:
            if record["error"] and task.data.get("is_guess"):
                continue
            task.etag, task.modified = record["etag"], record["modified"]
        yield task


class FetchedList:
    """One sitemap or feed that a round has fetched. It serves all coverages of the site, since they may share it."""

    def __init__(self, store: Store, rulebook: Rulebook, visit: Visit) -> None:
        self._store, self._rulebook, self._visit = store, rulebook, visit
        self._site: str = visit.task.data["site"]
        self._key = urls.key(visit.task.origin or visit.url)

    def tasks(self) -> list[Task]:
        """Store its links. Returns the tasks for its sitemaps, and for the stored pages that it calls changed."""
        visit = self._visit
        if visit.status == 304:
            return []
        try:
            listed = list(items(self._store, visit))
        except Refused as refusal:
            visit.error, listed = refusal.reason, []
        inner = [item for item in listed if names_sitemap(item)]
        tasks = self._sitemaps(inner)
        if visit.ok:
            tasks += self._pages([item for item in listed if not names_sitemap(item)])
        self._remember(is_index=bool(inner))
        if visit.task.data.get("is_guess"):  # That a site has no sitemap is no error.
            visit.status, visit.error = 200, None
        return tasks

    def _remember(self, *, is_index: bool) -> None:
        """An index is always read in full, since it may stay the same while its sitemaps change."""
        visit = self._visit
        headers = visit.headers if visit.ok and not is_index else {}
        record = SitemapRecord(
            _id=self._key,
            site=self._site,
            asked_at=visit.fetched_at,
            error=None if visit.ok else visit.error or f"http_{visit.status}",
            etag=headers.get("etag"),
            modified=headers.get("last-modified"),
        )
        coverages.save_sitemaps(self._store, [record])

    def _sitemaps(self, listed: list[SitemapItem]) -> list[Task]:
        """Of a large index, those in a coverage's scope come first, and then the newest."""
        task = self._visit.task
        near = (self._site, urls.site(self._visit.url))
        wanted = [item for item in listed if "from_robots" in task.data or urls.site(item.url) in near]
        if not wanted or task.epoch >= MAX_NESTING:
            return []
        found = coverages.around(self._store, [urls.key(item.url) for item in wanted])
        wanted.sort(key=lambda item: item.lastmod.timestamp() if item.lastmod else 0, reverse=True)
        wanted.sort(key=lambda item: found.owner(urls.key(item.url)) is None)
        most = max(LEAST_SITEMAPS, task.data["threshold"] // 100) if task.data["threshold"] else None
        data = {name: task.data[name] for name in ("site", "threshold", "asks_all")}
        tasks = [Task(item.url, "sitemap", task.epoch + 1, data=data) for item in wanted[:most]]
        return list(worth_asking(self._store, self._rulebook, tasks))

    def _pages(self, listed: list[SitemapItem]) -> list[Task]:
        folded = (item._replace(url=self._rulebook.fold(item.url)) for item in listed)
        on_site = {urls.key(item.url): item for item in folded if urls.site(item.url) == self._site}
        found = coverages.around(self._store, on_site)
        reached = {key: item for key, item in on_site.items() if found.owner(key) and not rules.refusal(item.url)}
        before = covered.listed_in(self._store, self._key)
        new = {key: item for key, item in reached.items() if key not in before}
        links.add(self._store, [Link(item.url, key, self._site, self._visit.url) for key, item in new.items()])
        if is_feed(self._visit.body):
            return self._of_feed(reached, new)

        lastmods = {key: item.lastmod.isoformat() if item.lastmod else None for key, item in reached.items()}
        news = {key: lastmod for key, lastmod in lastmods.items() if key in new or before[key] != lastmod}
        dropped = before.keys() - reached.keys()
        tasks = []
        updates: dict[str, PageRecord] = {}
        for key, page in revisits.get(self._store, [*reached, *dropped]).items():
            said, lastmod = reached[key].lastmod if key in reached else None, lastmods.get(key)
            if page["state"] == "gone":
                updates |= {key: PageRecord(next_visit=now())} if key in news else {}
            elif key in dropped or (said and not is_current(page, said)):
                updates[key] = PageRecord(next_visit=now())
                tasks.append(revisit_task(page, site=self._site, lastmod=lastmod, unlinked=key in dropped))
            elif lastmod and "lastmod" not in page and (owner := found.owner(key)):
                updates[key] = _trusting(page, lastmod, owner)
        revisits.update(self._store, updates)
        covered.set_listed(self._store, self._key, news, dropped)
        going_on = coverages.reaching(self._store, [task.url for task in tasks])
        return [task for task in tasks if task.url in going_on]

    def _of_feed(self, reached: dict[str, SitemapItem], new: dict[str, SitemapItem]) -> list[Task]:
        """Few feeds tell of every edit, so their dates only ever hasten a visit. What drops out of one is not gone."""
        if self._visit.task.seed:
            covered.set_listed(self._store, self._key, dict.fromkeys(new), ())
        return [
            revisit_task(page, site=self._site)
            for key, page in revisits.get(self._store, reached).items()
            if page["state"] != "gone" and (said := reached[key].lastmod) and _last_check(page) < said <= now()
        ]


def _last_check(page: PageRecord) -> datetime:
    return page.get("checked_at") or page["fetched_at"]


def _trusting(page: PageRecord, lastmod: str, coverage: CoverageRecord) -> PageRecord:
    """The schedule of a page for which a sitemap speaks from now on."""
    if page.get("retry_seconds"):
        return PageRecord(lastmod=lastmod)
    interval = revisit.LISTED_ROUNDS * policy.every(coverage)
    next_visit = _last_check(page) + interval
    return PageRecord(lastmod=lastmod, interval_seconds=round(interval.total_seconds()), next_visit=next_visit)

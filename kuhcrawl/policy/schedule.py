"""The fields by which a visit schedules the next one. `policy.revisit` has the intervals."""

from dataclasses import dataclass
from datetime import timedelta

from kuhcrawl.model.coverages import CoverageRecord
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.policy import coverage, revisit
from kuhcrawl.visit import Visit


@dataclass(frozen=True)
class Schedule:
    visit: Visit
    before: PageRecord  # It is empty for a new page.
    owner: CoverageRecord | None

    @property
    def every(self) -> timedelta | None:
        return coverage.every(self.owner) if self.owner else None

    def after_answer(self, *, noindex: bool) -> PageRecord:
        """For a page that came, or that is known to be unchanged."""
        visit, interval = self.visit, self._interval()
        fields = PageRecord(
            visited_at=visit.fetched_at,
            checked_at=visit.fetched_at,
            next_visit=visit.fetched_at + (revisit.in_whole_rounds(interval, self.every) if self.every else interval),
            interval_seconds=round(interval.total_seconds()),
            retry_seconds=None,
        )
        if noindex:
            fields |= self.after_failure(goes_on=self.before.get("state") == "noindex")
        if visit.status != 304:
            fields |= PageRecord(etag=visit.headers.get("etag"), modified=visit.headers.get("last-modified"))
            fields["fetched_at"] = visit.fetched_at
        if "lastmod" in visit.task.data:
            fields["lastmod"] = visit.task.data["lastmod"]
        return fields

    def after_failure(self, *, goes_on: bool) -> PageRecord:
        """For a page that is out of the results or out of reach. The wait doubles as long as that `goes_on`."""
        last = timedelta(seconds=self.before.get("retry_seconds") or 0) if goes_on else None
        wait = last if last and self.visit.replayed else revisit.next_retry(last, self.every)
        moment = self.visit.fetched_at
        return PageRecord(visited_at=moment, next_visit=moment + wait, retry_seconds=round(wait.total_seconds()))

    def _interval(self) -> timedelta:
        visit, before = self.visit, self.before
        last = timedelta(seconds=before["interval_seconds"]) if "interval_seconds" in before else None
        if last and visit.replayed and not visit.changed:
            return last
        if not self.every:
            return revisit.next_interval(visit.url, last, changed=visit.changed)
        lastmod: revisit.Lastmod = "told" if "lastmod" in visit.task.data else "silent" if "lastmod" in before else None
        survey = self.owner.get("survey") if self.owner else None
        is_news = not before and survey is not None and survey["pages"] > 0 and not survey["waiting"]
        return revisit.covered_interval(self.every, last, changed=visit.changed or is_news, lastmod=lastmod)

"""Keeps a site's stored pages while the site is out of order.

A single page that goes, moves or changes is believed at once. But one answer does not show whether it is single: the
pages of a site arrive one by one. So each such answer is recorded in `bad_answers`, with a copy of the page. When much
of the site turns out to give the same answer, the copies are put back, and further pages are kept as they are until
the answer has lasted KUHCRAWL_GRACE_DAYS. A wall, such as a bot check, keeps even a single page.

A much poorer text and a redirect to another site are doubtful. They are believed only once other pages of the site
have answered well, which `ingest.coverage.second_looks` sees to.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.ingest import pages, spam
from kuhcrawl.model.outages import BadAnswer
from kuhcrawl.model.pages import SHOWN, PageRecord
from kuhcrawl.policy import outage, revisit
from kuhcrawl.policy.reasons import WALLS
from kuhcrawl.store import Store, bodies, revisits
from kuhcrawl.store import pages as stored_pages
from kuhcrawl.visit import Visit

LATELY = timedelta(hours=36)  # Answers that are further apart than this did not change at once.
_REDIRECTS = ("moved", "redirected")


@dataclass
class Fates:
    kept: set[str] = field(default_factory=set)  # The visits to these keys must leave the stored page as it is.
    removed: dict[str, str] = field(default_factory=dict)  # The pages to remove, with the reason for each.
    unwanted: set[str] = field(default_factory=set)  # Doubtful redirects end on these keys, which are not stored.


class Review:
    """Looks at the answers of one batch before they are applied."""

    def __init__(self, store: Store, stored: Mapping[str, PageRecord], run_started: datetime) -> None:
        self._store = store
        self._stored = stored
        self._run_started = run_started
        self._lately = now() - LATELY
        self._grace = timedelta(days=store.config.grace_days)
        self._healthy: Counter[str] = Counter()  # The pages of this batch that answered as they should, by site.
        self._widespread: dict[tuple[str, str], bool] = {}
        self._believed: list[BadAnswer] = []
        self._fates = Fates()

    def rule(self, visits: Sequence[Visit]) -> Fates:
        revisited = [visit for visit in visits if visit.key in self._stored]
        landed = {urls.key(visit.task.origin): visit for visit in visits if visit.task.origin and visit.page}
        if not (revisited or landed):
            return self._fates
        earlier = revisits.find_bad_answers(self._store, [*self._stored, *landed])
        answers = self._record_answers(revisited, earlier)
        redirects = self._record_landings(landed, earlier)

        for answer in answers:
            if self._keeps(answer):
                self._keep(answer)
                self._fates.kept.add(answer["_id"])
            else:
                self._believed.append(answer)
        self._believe(self._believed)
        self._fates.kept.update(visit.key for visit in revisited if self._is_false_return(visit))
        for answer in redirects:
            if self._keeps(answer):
                self._keep(answer)
            elif answer["kept"] and not self._has_lasted(answer):
                self._release([answer])
            if answer.get("doubtful") and (answer["kept"] or self._has_lasted(answer)):
                self._fates.unwanted.add(landed[answer["_id"]].key)
        self._undo_widespread()
        self._release_exceptions()
        return self._fates

    def check_again(self) -> None:
        """Call it once the answers are applied. Another worker may have found the same answer on further pages."""
        self._widespread.clear()
        for answer in self._believed:
            if self._keeps(answer):
                self._keep(answer)
        self._undo_widespread()

    def _record_answers(self, visits: list[Visit], earlier: dict[str, BadAnswer]) -> list[BadAnswer]:
        """Store the bad answers among these visits, and forget those of the pages that answer well again."""
        walled = [self._stored[visit.key] for visit in visits if visit.page and visit.page.wall]
        cleared = {key for key, is_spam in spam.verdicts(self._store, walled).items() if not is_spam} if walled else ()
        answers, over = [], []
        for visit in visits:
            before, last = self._stored[visit.key], earlier.get(visit.key)
            found = _bad_answer(visit, before, trusted=visit.key in cleared) if before["state"] in SHOWN else None
            if found:
                answers.append(self._record(visit, *found, last))
                continue
            if last and _ends(visit, last):
                over.append(visit.key)
            if visit.page or visit.unchanged:
                self._healthy[before["site"]] += 1
        self._note_doubts(answers, {visit.key: visit for visit in visits})
        revisits.delete_bad_answers(self._store, over)
        revisits.save_bad_answers(self._store, answers)
        return answers

    def _record(self, visit: Visit, reason: str, signature: str, last: BadAnswer | None) -> BadAnswer:
        answer = BadAnswer(
            _id=visit.key,
            url=visit.url,
            site=urls.site(visit.url),
            reason=reason,
            signatures=[signature],
            since=visit.fetched_at,
            seen_at=visit.fetched_at,
            run_started=self._run_started,
            kept=False,
            copy=None,
        )
        goes_on = last is not None and last["signatures"][0] == signature
        if last and (goes_on or last["kept"]):
            answer["since"] = last["since"]
            answer["run_started"] = last["run_started"]
            answer["kept"] = last["kept"]
        if last and goes_on:
            answer["signatures"] = last["signatures"]
        return answer

    def _note_doubts(self, answers: list[BadAnswer], visits: Mapping[str, Visit]) -> None:
        """A run follows only the first redirect to an address. For the others, the stored page tells what is there."""
        targets = {key: urls.key(visit.redirect) for key, visit in visits.items() if visit.redirect}
        landings = stored_pages.find(self._store, targets.values(), ["state", "reason", "title", "content_hash"])
        replaced = [answer["_id"] for answer in answers if answer["reason"] == "same_text"]
        former = stored_pages.find(self._store, replaced, ["text", "links"])
        for answer in answers:
            key = answer["_id"]
            page, target, landing = visits[key].page, visits[key].redirect, landings.get(targets.get(key, ""))
            if landing and landing["state"] == "wall":
                answer["signatures"] = [answer["signatures"][0], str(landing["reason"])]
            if target and not (landing and outage.is_same_page(self._stored[key], landing)):
                answer["doubtful"] = urls.site(target) != answer["site"]
            elif page and key in former:
                answer["doubtful"] = outage.is_poorer(former[key], page)

    def _record_landings(self, landed: dict[str, Visit], earlier: dict[str, BadAnswer]) -> list[BadAnswer]:
        """Redirects to different addresses are still one answer if they all end on the same text or wall."""
        redirects = []
        sources = revisits.get(self._store, landed.keys() & earlier.keys())
        for key, before in sources.items():
            answer, visit = earlier[key], landed[key]
            if answer["reason"] in _REDIRECTS and (page := visit.page) and key not in self._stored:
                landing = page.wall or outage.text_signature(visit.url, page.title, page.text)
                if outage.is_same_page(before, PageRecord(title=page.title, content_hash=page.content_hash)):
                    answer["doubtful"] = False
                    landing = page.wall or f"{outage.ITSELF} {key}"
                answer["signatures"] = [answer["signatures"][0], landing]
                redirects.append(answer)
        revisits.save_bad_answers(self._store, redirects)
        return redirects

    def _keeps(self, answer: BadAnswer) -> bool:
        if self._has_lasted(answer):
            return False
        if any(each in WALLS or self._is_widespread(answer["site"], each) for each in answer["signatures"]):
            return True
        return answer.get("doubtful", False) and not self._has_witnesses(answer)

    def _is_false_return(self, visit: Visit) -> bool:
        """A site that shows one error text everywhere also shows it where a page was deleted."""
        before, page = self._stored[visit.key], visit.page
        if before["state"] != "gone" or page is None:
            return False
        signature = outage.text_signature(visit.url, page.title, page.text)
        return revisits.count_alike(self._store, before["site"], signature, self._lately)[0] > 0

    def _has_witnesses(self, answer: BadAnswer) -> bool:
        """The only page of a site has none, and is believed when it has kept to its answer for a while."""
        site = answer["site"]
        if answer["reason"] == "moved" and revisits.has_moved_page(self._store, site, answer["run_started"]):
            return True
        others = revisits.count_live(self._store, site, at_most=outage.WITNESSES + 1)
        if (needed := min(outage.WITNESSES, others - 1)) <= 0:
            return answer["seen_at"] - answer["since"] >= LATELY
        return revisits.count_checked(self._store, site, answer["run_started"], needed) + self._healthy[site] >= needed

    def _has_lasted(self, answer: BadAnswer) -> bool:
        return answer["seen_at"] - answer["since"] >= self._grace

    def _is_widespread(self, site: str, signature: str) -> bool:
        if (site, signature) not in self._widespread:
            self._widespread[site, signature] = self._count(site, signature)
        return self._widespread[site, signature]

    def _count(self, site: str, signature: str) -> bool:
        alike, first_run = revisits.count_alike(self._store, site, signature, self._lately)
        if alike < 2 or first_run is None:
            return False
        healthy = revisits.count_checked(self._store, site, first_run, at_most=2 * alike + 1) + self._healthy[site]
        site_pages = stored_pages.count_of_site(self._store, site, at_most=outage.LEAST_PAGES)
        return outage.is_widespread(signature, alike, healthy, site_pages)

    def _keep(self, answer: BadAnswer) -> None:
        """Mark the page as kept, and put it back if the answer had been believed."""
        if answer["kept"]:
            return
        if copy := answer["copy"]:
            if answer["reason"] == "same_text":
                bodies.put_back(self._store, answer["_id"])
            copy["next_visit"] = answer["seen_at"] + revisit.AFTER_MISS
            copy["retry_seconds"] = round(revisit.AFTER_MISS.total_seconds())
            pages.put_back(self._store, copy)
        answer["kept"] = True
        answer["copy"] = None
        revisits.save_bad_answers(self._store, [answer])

    def _believe(self, answers: list[BadAnswer]) -> None:
        """These answers will be applied. Copy their pages first, unless an answer has lasted and so is final."""
        if not answers:
            return
        copies = stored_pages.find(self._store, [answer["_id"] for answer in answers if not self._has_lasted(answer)])
        for answer in answers:
            takes_page_away = answer["reason"] in WALLS or (answer["kept"] and answer["reason"] != "same_text")
            if takes_page_away and self._has_lasted(answer):
                self._fates.removed[answer["_id"]] = answer["reason"]
            answer["kept"] = False
            answer["copy"] = copies.get(answer["_id"])
        bodies.copy(self._store, [each["_id"] for each in answers if each["copy"] and each["reason"] == "same_text"])
        revisits.save_bad_answers(self._store, answers)

    def _undo_widespread(self) -> None:
        """Put back the pages that gave a widespread answer before it was known to be one."""
        for (site, signature), widespread in self._widespread.items():
            if widespread:
                for answer in revisits.alike_not_kept(self._store, site, signature, self._lately):
                    if not self._has_lasted(answer):
                        self._keep(answer)

    def _release_exceptions(self) -> None:
        """A run may meet the few pages that are really gone first. Once most others have answered well, they go."""
        if not self._healthy:
            return
        kept = revisits.kept_first_in_run(self._store, self._healthy, self._run_started)
        self._release([answer for answer in kept if not self._keeps(answer)])

    def _release(self, answers: list[BadAnswer]) -> None:
        self._believe(answers)
        for answer in answers:
            if answer["reason"] in ("http_410", "moved"):
                self._fates.removed[answer["_id"]] = answer["reason"]
        # A 404 has to be seen twice, and a new text has to be fetched again.
        again = [answer["_id"] for answer in answers if answer["reason"] == "same_text"]
        revisits.update(self._store, {key: PageRecord(next_visit=self._run_started) for key in again})


def _bad_answer(visit: Visit, before: PageRecord, *, trusted: bool) -> tuple[str, str] | None:
    """The reason and the signature of an answer that would take the stored page away."""
    if visit.status in (404, 410):
        return f"http_{visit.status}", outage.MISSING
    if visit.redirect and visit.asked:
        return "moved" if visit.has_moved else "redirected", outage.redirect_signature(visit.url, visit.redirect)
    page = visit.page
    if page is None:
        return None
    is_same = page.content_hash == before.get("content_hash") and page.title == before.get("title")
    if page.wall and not (trusted or is_same):  # A wall's own noindex says nothing about the page behind it.
        return page.wall, page.wall
    if not page.noindex and outage.is_replaced(before, page):
        return "same_text", outage.text_signature(visit.url, page.title, page.text)
    return None


def _ends(visit: Visit, last: BadAnswer) -> bool:
    """Whether this visit makes the record of the last bad answer void."""
    if visit.error == "robots" or (visit.page and visit.page.noindex):
        return True
    is_believed_text = last["reason"] == "same_text" and not last["kept"]  # Then that text is what is stored.
    return bool(visit.page or visit.unchanged) and not is_believed_text

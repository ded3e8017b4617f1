"""Partner files that are fetched: which are due, who may see a login, and what becomes of an answer."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from xxhash import xxh3_128_hexdigest

from kuhcrawl import urls
from kuhcrawl.catalogue import intake, link_lists
from kuhcrawl.clock import now
from kuhcrawl.errors import EditorError
from kuhcrawl.extract.catalogue import read_catalogue
from kuhcrawl.extract.catalogue.icon import check_icon
from kuhcrawl.extract.catalogue.problems import Spot, Unusable, worded
from kuhcrawl.extract.catalogue.rows import Catalogue
from kuhcrawl.extract.listing import read_date
from kuhcrawl.model.catalogue import CONTENT, Problem, SourceRecord
from kuhcrawl.policy.reasons import describe
from kuhcrawl.store import Store, sources
from kuhcrawl.visit import Task, Visit

RETRY, DAY, YEAR = timedelta(hours=1), timedelta(days=1), timedelta(days=365)
_UNITS = {"stund|hour|h$": RETRY, "w[oö]ch|week": 7 * DAY, "mon": 30 * DAY, "t[aä]g|da[iy]|d?$": DAY}


@dataclass(frozen=True)
class Login:
    origin: str
    header: str = field(repr=False)

    def covers(self, url: str) -> bool:
        """A login is sent to its own scheme, host and port, and to that host over https."""
        return urls.origin(url) in (self.origin, self.origin.replace("http://", "https://"))


def logins(store: Store) -> dict[str, Login]:
    found = {}
    for source in sources.every(store):
        if source["url"] and (secrets := sources.secrets(store, source["_id"])).get("user"):
            pair = f"{secrets['user']}:{secrets.get('password', '')}".encode()
            found[source["_id"]] = Login(urls.origin(source["url"]), f"Basic {b64encode(pair).decode()}")
    return found


def due(store: Store, everything: bool, only: list[str]) -> Iterator[Task]:
    """`only` are URLs: the files on their hosts are fetched, due or not."""
    hosts = {urls.host(url) for url in only}
    for source in sources.every(store):
        if not source["url"]:
            continue
        is_due = everything or source["next_visit"] <= now()
        if urls.host(source["url"]) in hosts if only else is_due:
            yield Task(source["url"], "partner", seed=bool(only), data={"source": source["_id"]})


def record(store: Store, visit: Visit) -> tuple[str, list[Task]]:
    """The outcome in a word, and the tasks that follow: an icon that is needed, or the pages of a link list."""
    if visit.task.data.get("listed"):
        return "listed_page", link_lists.record(store, visit)
    name = visit.task.data["source"]
    with sources.locked(store, name):
        if not (source := sources.get(store, name)):
            return "removed", []
        if visit.task.data.get("icon"):
            return _record_icon(store, source, visit), []
        if not visit.ok:
            code = "login_refused" if visit.status in (401, 403) else "not_fetched"
            return _failed(store, source, _fetch_problem(code, visit), RETRY), []
        if not link_lists.is_link_list(visit):
            return _record_file(store, source, visit)
        try:
            return "link_list", link_lists.begin(store, visit)
        except Unusable as error:
            return _failed(store, source, error.problem, DAY), []


def deliver_link_lists(store: Store, run: str) -> Iterator[tuple[str, str]]:
    """Make the deliveries of a run that has fetched all listed pages. Yields each source with its outcome."""
    for name in sources.with_listed_pages(store, run):
        with sources.locked(store, name):
            outcome = "removed"
            if (source := sources.get(store, name)) and source["url"]:
                catalogue = link_lists.catalogue(store, source, run)
                content = [[listing.get(field) for field in CONTENT] for listing in catalogue.listings]
                outcome = _deliver(store, source, catalogue, json.dumps(content, default=datetime.timestamp).encode())
            sources.clear_listed_pages(store, name)
        yield name, outcome


def next_visit(text: str, moment: datetime) -> datetime:
    """`nextvisit` is a date, or a span such as "7" (days), "12 hours" or "wöchentlich". The default is a day."""
    if (span := re.fullmatch(r"(\d{0,3}) ?([^\W\d]*)", text.lower())) and text:
        unit = next((unit for word, unit in _UNITS.items() if re.match(word, span[2])), DAY)
        return moment + min(max(unit * int(span[1] or 1), RETRY), YEAR)
    date = read_date(text)
    return min(date, moment + YEAR) if date and date > moment else moment + DAY


def _record_file(store: Store, source: SourceRecord, visit: Visit) -> tuple[str, list[Task]]:
    agreement, content_type = intake.agreement(store, source), visit.headers.get("content-type", "")
    catalogue = read_catalogue(visit.body, visit.url, visit.url, agreement=agreement, content_type=content_type)
    outcome = _deliver(store, source, catalogue, visit.body)
    needs_icon = outcome != "failed" and catalogue.header.get("icon") and not source["icon"]
    icon = needs_icon and urls.resolve(catalogue.header["icon"], visit.url)
    return outcome, [Task(icon, "partner", data={"source": source["_id"], "icon": True})] if icon else []


def _deliver(store: Store, source: SourceRecord, catalogue: Catalogue, content: bytes) -> str:
    """Content that has not changed does not come back after an editor has rejected it, or restored its predecessor."""
    if not catalogue.listings:
        return _failed(store, source, catalogue.problems[0], DAY)
    digest, outcome = xxh3_128_hexdigest(content), "unchanged"
    if digest != source.get("digest"):
        delivery, _ = intake.deliver(store, source, catalogue, source["url"] or "")
        outcome = delivery["state"]
    damage = next((problem for problem in catalogue.problems if problem["severity"] == "damage"), None)
    wish = "" if damage else catalogue.header.get("nextvisit", "")
    fields: SourceRecord = {"digest": digest, "fetched_at": now(), "next_visit": next_visit(wish, now())}
    sources.update(store, source["_id"], fields | _error_fields(damage))
    return outcome


def _record_icon(store: Store, source: SourceRecord, visit: Visit) -> str:
    problem = None if visit.ok else _fetch_problem("icon_not_fetched", visit)
    try:
        check_icon(visit.body)
    except EditorError:
        problem = problem or Spot().problem("bad_icon")
    if not problem:
        sources.update(
            store, source["_id"], {"icon": visit.body} if source["auto_publish"] else {"offered_icon": visit.body}
        )
    elif not source.get("last_error"):
        sources.update(store, source["_id"], _error_fields(problem))
    return "bad_icon" if problem else "icon"


def _fetch_problem(code: str, visit: Visit) -> Problem:
    return Spot().problem(code, reason=visit.error or f"http_{visit.status}")


def _failed(store: Store, source: SourceRecord, problem: Problem, wait: timedelta) -> str:
    sources.update(store, source["_id"], _error_fields(problem) | {"next_visit": now() + wait})
    return "failed"


def _error_fields(problem: Problem | None) -> SourceRecord:
    if not problem:
        return {"last_error": None, "last_problem": None}
    message = worded(problem)["message"]
    if reason := problem["values"].get("reason"):
        message += f" ({describe(reason)})"
    return {"last_error": message, "last_problem": problem}

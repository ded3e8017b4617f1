"""A crawl without a network: answers go through the reading steps and into the store, in this process."""

from collections import Counter
from datetime import timedelta

import pytest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest import steps
from kuhcrawl.ingest.batch import PageStorage
from kuhcrawl.net.addresses import HostsFile
from kuhcrawl.visit import Task, Visit


class Run:
    def __init__(self, store, started):
        self.store, self.counts = store, Counter()
        self.record = {"started_at": started, "arguments": {}}

    def visit(self, url, answer, origin="", **headers):
        """`answer` is markup, a status, a pair of a status and a redirect's target, or "robots" for a ban."""
        task = Task(url, key=urls.key(url), origin=origin)
        visit = Visit(task, asked=True, fetched_at=self.record["started_at"] + timedelta(seconds=1))
        if answer == "robots":
            visit.asked, visit.error = False, answer
        elif isinstance(answer, str):
            visit.status, visit.body = 200, answer.encode()
            visit.headers = {name.replace("_", "-"): value for name, value in headers.items()}
            visit.page = steps.read_with_all(visit, self.store.config)
        else:
            visit.status, visit.redirect = answer if isinstance(answer, tuple) else (answer, None)
        return visit

    def write(self, *visits):
        """As a worker that has just started would."""
        storage = PageStorage(self.store, Rulebook(self.store, HostsFile("")))
        storage.write(visits, self.record, self.counts)
        storage.flush()
        return visits

    def fetch(self, answers, together=False):
        visits = [self.visit(url, answer) for url, answer in answers.items()]
        for batch in [visits] if together else [[visit] for visit in visits]:
            self.write(*batch)
        return self


@pytest.fixture
def run_on(store):
    """`run_on(day)` starts a run so many days from now."""
    start = now()
    return lambda day: Run(store, start + timedelta(days=day))

"""Asks a few neighbours of a page whose answer is in doubt, so that `ingest.outages` has something to go by."""

from datetime import datetime

from kuhcrawl.ingest.revisits import revisit_task
from kuhcrawl.policy import outage
from kuhcrawl.store import Store, revisits
from kuhcrawl.store.tasks import Tasks

NEIGHBOURS = 3


class SecondLooks:
    """Those of one run."""

    def __init__(self, store: Store, tasks: Tasks, run_started: datetime) -> None:
        self._store, self._tasks, self._run_started = store, tasks, run_started
        self._asked_around: set[str] = set()
        self._fetched_again: set[str] = set()

    def plan(self, site: str | None = None) -> int:
        """Add the tasks for one site or for all, and return how many. Call it while none of theirs is open."""
        added = 0
        for answer in revisits.met_since(self._store, self._run_started, site):
            key, name = answer["_id"], answer["site"]
            if answer["reason"] == "same_text" and not answer["kept"]:
                added += self._fetch_again(key)
            is_front_page = key.endswith("/")
            if (is_front_page or (answer["kept"] and answer.get("doubtful"))) and name not in self._asked_around:
                self._asked_around.add(name)
                added += self._ask_around(key, name)
        return added

    def _ask_around(self, key: str, site: str) -> int:
        if revisits.count_checked(self._store, site, self._run_started, outage.WITNESSES) >= outage.WITNESSES:
            return 0
        found = revisits.neighbours(self._store, site, key, self._run_started, NEIGHBOURS)
        return self._tasks.add(revisit_task(page, site=site) for page in found)

    def _fetch_again(self, key: str) -> int:
        """A new text that was held back has to be fetched once more, now that it is believed."""
        page = revisits.get(self._store, [key]).get(key)
        if not page or page["next_visit"] > self._run_started or key in self._fetched_again:
            return 0
        self._fetched_again.add(key)
        task = revisit_task(page, site=page["site"])
        self._tasks.forget(task)
        return self._tasks.add([task])

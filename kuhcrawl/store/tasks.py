"""The `tasks` collection: what each unfinished run has to fetch, and has fetched.

    candidate -> new -> queued -> done        candidate: its spider has not yet chosen it
                  |       ^                   new:       needs its server, and a place in Redis
                  v       |                   waiting:   its server's queue in Redis is full
                  waiting-+                   suspect:   was in flight when workers died; goes alone

A drill moves a site's tasks from `done` to `counted` once it has read their keys. A document in the state `seed_site`
is no task: it notes a site whose seed came from Redis. Nor is one in the state `bundle`, for which see `bundles.py`.
Any worker adds tasks and finishes those it holds. Only the run's planner moves them from `new` to `queued`.
A task is `paid` while it counts against the run's limit and its site's threshold; a redirect's target is `free`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, fields
from operator import attrgetter
from typing import Any, cast

from bson import ObjectId
from pymongo import DeleteMany, UpdateMany, UpdateOne

from kuhcrawl import urls
from kuhcrawl.model import Document
from kuhcrawl.model.runs import BundleRecord, TaskRecord, TaskState
from kuhcrawl.store.connection import Store
from kuhcrawl.store.writing import distinct, distinct_in, find_in, insert_missing, slices, update_in, write_all
from kuhcrawl.visit import Task

OPEN: list[TaskState] = ["new", "waiting", "queued", "suspect"]
CLOSED: list[TaskState] = ["done", "counted"]
_DEFAULTS: Document = {field.name: {} if field.default is MISSING else field.default for field in fields(Task)}
_values = attrgetter(*_DEFAULTS)
MAX_BUNDLED_LINKS = 1000  # So many of the longest URLs fit into one document.


def pack(task: Task) -> Document:
    """The fields that differ from their defaults."""
    pairs = zip(_DEFAULTS.items(), _values(task), strict=True)
    return {name: value for (name, default), value in pairs if value != default}


def unpack(document: Mapping[str, Any]) -> Task:
    return Task(**{name: value for name, value in document.items() if name in _DEFAULTS})


class Tasks:
    """The tasks of one run."""

    def __init__(self, store: Store, run: str) -> None:
        self._tasks, self._run = store.db.tasks, run

    def id(self, task: Task) -> str:
        task.key = task.key or urls.key(task.url)
        kind = task.data.get("first_kind", task.kind)  # A task that turns out to be of another kind keeps its id.
        return f"{self._run}{kind[:3]}{task.key}"

    def add(self, tasks: Iterable[Task], state: TaskState = "new") -> int:
        """Add those that the run does not hold, and return how many. An urgent one hurries a task that is held back."""
        batch = {self.id(task): task for task in reversed(list(tasks))}
        if not batch:
            return 0
        for known in distinct_in(self._tasks, "_id", batch):
            task = batch.pop(known)
            if task.urgent:
                hurry = {"$set": {"state": "new", "urgent": True, "priority": task.priority}}
                self._tasks.update_one({"_id": known, "state": {"$in": ["new", "waiting"]}}, hurry)
        documents = [self._document(task, state) for task in reversed(batch.values())]
        return len(insert_missing(self._tasks, documents))

    def add_hop(self, source: Task, target: Task, *, paid: bool) -> bool:
        """Add the target of a redirect. False if the run already has it by another way."""
        document = self._document(target, "new") | {"free": True, "paid": paid, "via": self.id(source)}
        if insert_missing(self._tasks, [document]):
            return True
        mine = {"$or": [{"state": "candidate"}, {"via": document["via"], "hops": target.hops}]}
        if self._tasks.replace_one({"_id": document["_id"], "state": "candidate"}, document).matched_count:
            return True
        return self._tasks.find_one({"_id": document["_id"], **mine}) is not None

    def turn_back(self, target: Task) -> bool:
        """Open a task again that its own chain of redirects has come back to. False if `target` is no such task."""
        same_chain = {} if target.key == urls.key(target.origin) else {"origin": target.origin}
        match = {"_id": self.id(target), **same_chain}
        earlier = {"hops": {"$not": {"$gte": target.hops}}}
        self._tasks.update_one(match | earlier, {"$set": {**pack(target), "state": "new"}})
        return self._tasks.find_one(match | {"hops": target.hops}, {"_id": 1}) is not None

    def close(self, done: Sequence[tuple[Task, bool]], again: Sequence[Task], *, forget: bool) -> None:
        """Close `done` (each with whether it stays paid) and reopen `again`. With `forget`, keys can come back."""
        operations: list[UpdateOne | UpdateMany | DeleteMany] = [
            UpdateOne({"_id": self.id(task), "state": {"$nin": CLOSED}}, {"$set": {**pack(task), "state": "new"}})
            for task in again
        ]
        alike = defaultdict(list)  # One operation for many tasks costs MongoDB a fraction of one for each.
        for task, paid in done:
            alike[task.hops, paid].append(self.id(task))
        for (hops, paid), ids in alike.items():
            match = {"_id": {"$in": ids}, "hops": {"$not": {"$gt": hops}}}  # Unless a redirect has come back.
            change = {"state": "done"} if paid else {"state": "done", "paid": False}
            operations.append(DeleteMany(match) if forget else UpdateMany(match, {"$set": change}))
        write_all(self._tasks, operations)

    def clear(self) -> None:
        self._tasks.delete_many({"run": self._run})

    # For the planner

    def new(self, limit: int, *, admitted_only: bool = False) -> list[TaskRecord]:
        admitted = {"$or": [{"paid": True}, {"free": True}]} if admitted_only else {}
        return self._best(self._in("new") | admitted, limit)

    def waiting(self, server: str, limit: int) -> list[TaskRecord]:
        return self._best(self._in("waiting") | {"server": server}, limit)

    def waiting_servers(self) -> list[str]:
        return list(distinct(self._tasks, "server", self._in("waiting")))

    def queued(self) -> Iterator[tuple[str, str]]:
        """The ticket and the id of each task that Redis should have."""
        return ((task["ticket"], task["_id"]) for task in self._tasks.find(self._in("queued"), {"ticket": 1}))

    def move(self, ids: Sequence[str], state: TaskState, **changes: object) -> None:
        update_in(self._tasks, "_id", ids, {"$set": {"state": state, **changes}}, {"state": {"$nin": CLOSED}})

    def pay(self, ids: Sequence[str]) -> None:
        update_in(self._tasks, "_id", ids, {"$set": {"paid": True}})

    def reopen(self, lost: Iterable[tuple[str, str]], suspect_from: int | None = None) -> None:
        """Take back (ticket, id) pairs that Redis no longer has. With `suspect_from`, their worker has died."""
        change: Document = {"state": "new"}
        if suspect_from is not None:
            crashes = {"$add": [{"$ifNull": ["$crashes", 0]}, 1]}
            change = {"crashes": crashes, "state": {"$cond": [{"$gte": [crashes, suspect_from]}, "suspect", "new"]}}
        write_all(
            self._tasks,
            [UpdateOne({"_id": id_, "state": "queued", "ticket": ticket}, [{"$set": change}]) for ticket, id_ in lost],
        )

    def release_suspect(self, suspect_from: int) -> None:
        """Let one suspect go, unless one is out."""
        suspect = self._tasks.find_one(self._in("suspect"), {"_id": 1})
        out = self._in("new", "waiting", "queued") | {"crashes": {"$gte": suspect_from}}
        if suspect and not self._tasks.find_one(out, {"_id": 1}):
            self.move([suspect["_id"]], "new")

    def count(self, *states: TaskState, at_most: int = 0) -> int:
        options: Document = {"limit": at_most} if at_most else {}
        return self._tasks.count_documents(self._in(*states), **options)

    def count_paid(self) -> int:
        return self._tasks.count_documents(self._in(*OPEN, *CLOSED) | {"paid": True})

    # For spiders that spend a budget per site

    def sites(self, *states: TaskState) -> set[str]:
        return {site for state in states for site in distinct(self._tasks, "site", self._in(state))}

    def open_sites(self) -> set[str]:
        """`new` is read twice, since a retry or a redirect moves work back there while we read."""
        return self.sites("new", "waiting", "queued", "suspect", "new")

    def count_done(self, site: str) -> list[str]:
        """The paid keys of the tasks that were closed since the last call."""
        done = self._in("done") | {"site": site}
        found = list(self._tasks.find(done, {"key": 1, "paid": 1}))
        ids = [task["_id"] for task in found]
        update_in(self._tasks, "_id", ids, {"$set": {"state": "counted"}}, {"state": "done"})
        return [task["key"] for task in found if task.get("paid")]

    def counted_keys(self, site: str) -> set[str]:
        """All that `count_done` has returned."""
        found = self._tasks.find(self._in("counted") | {"site": site, "paid": True}, {"key": 1})
        return {task["key"] for task in found}

    def forget(self, task: Task) -> None:
        """If it is closed, it can be added again."""
        self._tasks.delete_one({"_id": self.id(task), "state": {"$in": CLOSED}})

    def drop_unqueued(self, site: str, is_dropped: Callable[[str], bool]) -> None:
        """Delete those of the site's tasks with these keys that have not reached Redis."""
        unqueued = self._in("new", "waiting") | {"site": site}
        ids = [task["_id"] for task in self._tasks.find(unqueued, ["key"]) if is_dropped(task["key"])]
        for some in slices(ids):
            self._tasks.delete_many(unqueued | {"_id": {"$in": some}})

    def forget_site(self, site: str) -> None:
        self._tasks.delete_many(self._in(*CLOSED) | {"site": site})

    def add_seed_sites(self, sites: Iterable[str]) -> None:
        notes = [{"_id": f"{self._run} {site}", "site": site} | self._in("seed_site") for site in sites]
        insert_missing(self._tasks, notes)

    def seed_sites(self, among: Iterable[str]) -> set[str]:
        return distinct_in(self._tasks, "site", among, self._in("seed_site"))

    def candidates(self, site: str, limit: int) -> list[TaskRecord]:
        """Only their id, key and epoch."""
        found = self._tasks.find(self._in("candidate") | {"site": site}, {"key": 1, "epoch": 1})
        return cast(list[TaskRecord], list(found.limit(limit)))

    def promote(self, chosen: Sequence[tuple[str, float]]) -> None:
        """Make (id, priority) candidates new."""
        write_all(
            self._tasks,
            [
                UpdateOne({"_id": id_, "state": "candidate"}, {"$set": {"state": "new", "priority": priority}})
                for id_, priority in chosen
            ],
        )

    def pass_over(self, site: str) -> int:
        """Close a site's candidates unfetched, and return how many."""
        return self._tasks.delete_many(self._in("candidate") | {"site": site}).deleted_count

    def holds(self, tasks: Iterable[Task]) -> set[str]:
        """The keys of those that the run has had."""
        return {task["key"] for task in find_in(self._tasks, "_id", map(self.id, tasks), ["key"])}

    def _best(self, match: Document, limit: int) -> list[TaskRecord]:
        found = self._tasks.find(match).sort("priority", -1).limit(limit)
        return cast(list[TaskRecord], list(found))

    def _in(self, *states: TaskState) -> Document:
        return {"run": self._run, "state": states[0] if len(states) == 1 else {"$in": states}}

    def _document(self, task: Task, state: TaskState) -> Document:
        site = task.data.get("site") or urls.site(task.url)  # A round waits for all its tasks, wherever they lead.
        head = {"_id": self.id(task), "run": self._run, "state": state, "site": site}
        free = {"free": True} if task.is_extra else {}
        return {**head, **free, "priority": task.priority, **pack(task)}


class Bundles:
    """The bundles of one run."""

    def __init__(self, store: Store, run: str) -> None:
        self._tasks, self._run = store.db.tasks, run
        self._mine: Document = {"run": run, "state": "bundle"}

    def add(self, links: Iterable[Task]) -> None:
        by_site = defaultdict(list)
        for link in links:
            by_site[urls.site(link.url)].append((link.url, link.key, link.epoch, link.data))
        bundles = [
            BundleRecord(
                _id=f"{self._run} {ObjectId()}",
                run=self._run,
                state="bundle",
                site=site,
                links=rows[start : start + MAX_BUNDLED_LINKS],
            )
            for site, rows in by_site.items()
            for start in range(0, len(rows), MAX_BUNDLED_LINKS)
        ]
        if bundles:
            self._tasks.insert_many(map(dict, bundles), ordered=False)

    def read(self, site: str, enough: int) -> tuple[list[str], list[Task]]:
        """The ids of a site's bundles, and their links with each key once. It stops when it has `enough` links."""
        ids = []
        links: dict[str, Task] = {}
        with self._tasks.find(self._mine | {"site": site}, ["links"]) as found:
            for bundle in found:
                ids.append(bundle["_id"])
                for url, key, epoch, data in bundle["links"]:
                    if key not in links or epoch < links[key].epoch:
                        links[key] = Task(url, epoch=epoch, data=data, key=key)
                if len(links) >= enough:
                    break
        return ids, list(links.values())

    def remove(self, ids: Sequence[str]) -> None:
        for some in slices(ids):
            self._tasks.delete_many({"_id": {"$in": some}})

    def count_links(self) -> int:
        total = {"$group": {"_id": None, "links": {"$sum": {"$size": "$links"}}}}
        return sum(row["links"] for row in self._tasks.aggregate([{"$match": self._mine}, total]))

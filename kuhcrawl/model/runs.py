"""The records of a crawl: its run, and the tasks of that run."""

from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

Arguments = dict[str, Any]  # A spider's `-a` arguments. Each spider has its own.
TaskState = Literal["candidate", "new", "waiting", "queued", "suspect", "done", "counted", "seed_site", "bundle"]


class RunRecord(TypedDict):
    """A document of `runs`."""

    _id: str
    identity: str  # A hash of the spider, its arguments and its seeds. Only one running run has it.
    spider: str
    arguments: Arguments
    state: Literal["running", "finished"]
    started_at: datetime
    updated_at: datetime
    finished_at: datetime | None
    open: int  # The number of tasks that are left.
    counts: dict[str, int]  # Names with a slash form groups, such as `errors/timeout`.
    epochs: dict[str, dict[str, int]]  # The pages and new links of each epoch.
    planned: NotRequired[bool]  # A worker has begun to hand out its tasks.
    seeded: NotRequired[bool]  # All of its first tasks are stored.
    workers: NotRequired[int]  # So many processes has the command that works on it, if it ever had several.
    seed_error: NotRequired[str]
    stopped_by: NotRequired[str]  # Why a plain spider ended before its work was done.
    batches: NotRequired[list[str]]  # The names of the last batches that were added to the counters.
    moved_to: NotRequired[list[str]]  # The sites that its seeds have redirected to.


class TaskRecord(TypedDict):
    """A document of `tasks`. Beside these it has each field of its `Task` that differs from the default."""

    _id: str
    run: str
    state: TaskState
    site: str
    url: str
    key: str
    priority: float
    epoch: NotRequired[int]
    urgent: NotRequired[bool]
    paid: NotRequired[bool]  # It counts against the run's limit and its site's threshold.
    free: NotRequired[bool]  # It is the target of a redirect, which the limit lets through.
    via: NotRequired[str]  # The id of the task that redirected to it.
    server: NotRequired[str]
    ticket: NotRequired[str]  # Names the push that last brought it to Redis.


class BundleRecord(TypedDict):
    """A document of `tasks` that holds links which a drill may yet choose."""

    _id: str
    run: str
    state: Literal["bundle"]
    site: str
    links: list[tuple[str, str, int, dict[str, Any]]]  # The `url`, `key`, `epoch` and `data` of each one's task.


class LoginRecord(TypedDict):
    """A document of the private collection `logins`."""

    _id: str  # The origin.
    site: str
    headers: dict[str, str]

"""Turns whatever became of a request into a visit."""

from scrapy.exceptions import DownloadFailedError, DownloadTimeoutError, IgnoreRequest
from scrapy.http import Response

from kuhcrawl.config import Config
from kuhcrawl.frontier.queue import Lease
from kuhcrawl.net.client import HttpAnswer
from kuhcrawl.policy import pace
from kuhcrawl.visit import Visit, headers_of


class Unfetched(IgnoreRequest):
    """A middleware refuses the request, or has it made under another address."""

    def __init__(self, reason: str | None = None, *, instead: str | None = None) -> None:
        super().__init__(reason or instead)
        self.reason, self.instead = reason, instead


class Later(IgnoreRequest):
    """The task goes back to its queue."""

    def __init__(self, seconds: float = 0) -> None:
        super().__init__()
        self.seconds = seconds


class NoAnswer(IgnoreRequest):
    """The download failed; `request.meta["answer"]` says how."""


class TimedOut(NoAnswer, DownloadTimeoutError):
    """Scrapy's middlewares and a spider's errbacks know it by its second base class."""


class NotConnected(NoAnswer, DownloadFailedError):
    """Scrapy's middlewares and a spider's errbacks know it by its second base class."""


def no_answer(error: str) -> NoAnswer:
    return {"timeout": TimedOut, "connection": NotConnected}.get(error, NoAnswer)(error)


def answer_in(response: Response) -> HttpAnswer:
    """What the handler got, unless the response comes from the HTTP cache or a middleware has changed it."""
    answer: HttpAnswer | None = response.meta.get("answer")
    if answer and answer.body is response.body and answer.status == response.status and not answer.error:
        return answer
    return HttpAnswer(response.status, headers_of(response), response.body)


def answered(lease: Lease, answer: HttpAnswer, config: Config) -> Visit:
    task = lease.task
    visit = Visit(task, answer.status, answer.headers, answer.body, answer.error, asked=True, lease=lease.id)
    if answer.error:
        visit.body = b""
    if pace.is_transient(answer.status, answer.error):
        visit.retry = task.tries < (min(1, config.max_retries) if answer.error == "timeout" else config.max_retries)
    elif 300 <= answer.status < 400 and answer.status != 304:
        target = answer.redirect(task.url)
        if target and task.hops < config.max_redirects:
            visit.redirect, visit.error = target, None
        else:
            visit.error = "too_many_redirects" if target else "bad_redirect"
    return visit

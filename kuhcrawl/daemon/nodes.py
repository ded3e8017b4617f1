"""Hands jobs to scrapyd nodes."""

import hashlib
import logging
from urllib.parse import urlsplit

import requests

from kuhcrawl.clock import now
from kuhcrawl.config import Config
from kuhcrawl.daemon.timetable import Job
from kuhcrawl.errors import BadInput, Unreachable
from kuhcrawl.model import Document

log = logging.getLogger(__name__)

PROJECT = "kuhcrawl"
ASK_SECONDS = 3
SCHEDULE_SECONDS = 60  # For the first job after a deployment, scrapyd runs `scrapy list`.


class Node:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise BadInput("Each of KUHCRAWL_SCRAPYD_NODES must look like http://user:password@host:6800.")
        self._url, self.name = url.rstrip("/"), parts.netloc.rpartition("@")[2]

    def open_jobs(self) -> list[str]:
        """The ids of our jobs that wait or run there."""
        answer = self._call("listjobs", None)
        return [job["id"] for state in ("pending", "running") for job in answer.get(state, ())]

    def schedule(self, job: Job, job_id: str) -> None:
        self._call("schedule", {**job.arguments, "project": PROJECT, "spider": job.spider, "jobid": job_id})

    def _call(self, service: str, form: dict[str, str] | None) -> Document:
        url = f"{self._url}/{service}.json"
        try:
            with requests.Session() as session:
                session.trust_env = False  # A proxy is for crawling.
                if form:
                    response = session.post(url, form, timeout=(ASK_SECONDS, SCHEDULE_SECONDS))
                else:
                    response = session.get(url, params={"project": PROJECT}, timeout=ASK_SECONDS)
            response.raise_for_status()
            answer: Document = response.json()
        except requests.RequestException as error:
            cause = f"HTTP {error.response.status_code}" if error.response is not None else type(error).__name__
            raise Unreachable(
                f"scrapyd at {self.name} does not answer ({cause}). Check its address and login."
            ) from None
        if not isinstance(answer, dict) or answer.get("status") != "ok":
            cause = str(answer.get("message") if isinstance(answer, dict) else answer).strip().rpartition("\n")[2]
            raise Unreachable(f"scrapyd at {self.name} says: {cause[:200]}. Run `scrapyd-deploy` for it.")
        return answer


def configured(config: Config) -> list[Node]:
    return [Node(url) for url in config.scrapyd_nodes]


def send(nodes: list[Node], job: Job, namespace: str) -> bool:
    """Start the job's workers on the least busy nodes, unless it still runs on one. False if no node would take it."""
    prefix = f"{job.spider}-{hashlib.sha256(f'{namespace} {job.name}'.encode()).hexdigest()[:8]}-"
    load: dict[Node, int] = {}
    for node in nodes:
        try:
            open_jobs = node.open_jobs()
        except Unreachable as error:
            log.warning("Passed over: %s", error)
            continue
        if any(job_id.startswith(prefix) for job_id in open_jobs):
            log.info("Skipped %s: it still runs on %s.", job.name, node.name)
            return True
        load[node] = len(open_jobs)
    sent = 0
    while load and sent < job.workers:
        node = min(load, key=load.__getitem__)
        try:
            node.schedule(job, f"{prefix}{now():%Y%m%d-%H%M%S}-{sent + 1}")
        except Unreachable as error:
            log.warning("Passed over: %s", error)
            del load[node]
            continue
        log.info("Sent %s to %s.", job.name, node.name)
        load[node] += 1
        sent += 1
    return sent > 0

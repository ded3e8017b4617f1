"""Records the seeds of a drill or a sitemap run as coverage, so that rounds keep fresh what the run has brought."""

from collections import defaultdict
from collections.abc import Iterable

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.model.coverages import CoverageRecord
from kuhcrawl.model.runs import RunRecord
from kuhcrawl.policy import coverage as policy
from kuhcrawl.store import Store, coverages
from kuhcrawl.visit import Visit


def cover(store: Store, run: RunRecord, seeds: Iterable[str]) -> None:
    """These runs reach whole sites, and so do their coverages. One that a person has added keeps its settings."""
    if not run["arguments"]["cover"]:
        return
    by_site = defaultdict(list)
    for url in seeds:
        by_site[urls.site(url)].append(url)
    new = {site: _new(site) for site in by_site}
    changes = {}
    for site, before in (new | coverages.get(store, by_site)).items():
        if run["spider"] == "drill":
            fields = CoverageRecord(seeds=policy.joined(before["seeds"], by_site[site]))
        else:
            fields = CoverageRecord(sitemaps=policy.joined(before["sitemaps"], by_site[site]))
        if before.get("from_run") and ("seeds" in fields or not before["seeds"]):
            fields |= _settings(run)
        changes[site] = fields
    coverages.save(store, changes, new)
    coverages.forget_surveys(store, by_site)


def note_failures(store: Store, visits: Iterable[Visit]) -> None:
    """The next recrawl tries a seed again that did not answer."""
    failed = {urls.site(visit.url) for visit in visits if visit.task.seed and not visit.ok}
    going_on = [name for name, coverage in coverages.get(store, failed).items() if coverage["next_round"]]
    coverages.save(store, dict.fromkeys(going_on, CoverageRecord(next_round=now())))


def _new(site: str) -> CoverageRecord:
    """The run stands for its first round."""
    moment = now()
    first_round = CoverageRecord(from_run=True, last_round=moment, next_round=moment + policy.EVERY)
    return policy.new(urls.Scope(site), moment) | first_round


def _settings(run: RunRecord) -> CoverageRecord:
    arguments = run["arguments"]
    return CoverageRecord(
        threshold=arguments.get("threshold", arguments["limit"]),
        include=arguments["include"],
        exclude=arguments["exclude"],
        tlds=arguments["tld"],
        epochs=arguments.get("epochs"),
        skip_dated=arguments.get("skip_dated", False),
    )

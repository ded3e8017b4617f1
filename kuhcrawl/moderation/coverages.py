"""An editor's control over what the engine is about: adding, changing, refreshing, stopping and listing coverages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict, cast

from xxhash import xxh3_64_hexdigest

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import EditorError
from kuhcrawl.feeds import discovery
from kuhcrawl.frontier.logins import Logins
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest import pages
from kuhcrawl.ingest.coverage.holdings import Holdings
from kuhcrawl.model.coverages import MAX_COLLECTION_CHARS, CoverageProblem, CoverageRecord, RoundResult
from kuhcrawl.model.feeds import UNFOLLOWED
from kuhcrawl.model.moderation import Change
from kuhcrawl.moderation import sites
from kuhcrawl.net.addresses import HostsFile
from kuhcrawl.policy import coverage as policy
from kuhcrawl.policy.reasons import describe
from kuhcrawl.store import Store, changes, coverages, covered, feeds, hosts
from kuhcrawl.store import sites as stored_sites
from kuhcrawl.store.tasks import Tasks


@dataclass
class Added:
    change: Change
    scopes: list[str]
    batch: str  # `recrawl -a batch=` does their rounds.
    skipped: list[EditorError]


class CoverageRow(TypedDict):
    """A coverage as `site list` and the console show it."""

    scope: str
    seeds: list[str]
    collection: str | None
    pages: int
    waiting: int
    threshold: int | None
    every: str
    include: list[str]
    exclude: list[str]
    last_round: datetime | None
    last_result: RoundResult | None
    next_round: datetime | None  # None while it is stopped.
    run: str | None  # The run that has a round of it open.
    problem: str | None
    problem_details: CoverageProblem | None


def add(
    store: Store, addresses: Sequence[str], settings: CoverageRecord, *, trust: bool = True, render: bool = False
) -> Added:
    """Cover and approve the scope of each address. Settings that are not given stay as they are.

    With `trust` the addresses are an operator's, and so may be private ones and hold a login.
    """
    settings = _checked(settings)
    seeds, skipped = _seeds_by_scope(store, addresses)
    if trust:
        hosts.trust(store, (urls.keys.authority(url) for found in seeds.values() for url in found))
        Logins(store).take_from(addresses)
    new = {name: policy.new(urls.Scope(name), now()) for name in seeds}
    stored, own_rules = coverages.get(store, seeds), stored_sites.get_rules(store, seeds)
    updates = {}
    for name, before in (new | stored).items():
        updates[name] = settings | policy.with_addresses(before, seeds[name]) | CoverageRecord(from_run=False)
        if not own_rules.get(name, {}).get("approved"):
            updates[name]["approves"] = True
        if render and not own_rules.get(name, {}).get("render"):
            updates[name]["renders"] = True
        if before.get("from_run"):  # The limits of a run are not those of a site.
            updates[name] = CoverageRecord(threshold=policy.THRESHOLD, epochs=None, skip_dated=False) | updates[name]
    _save(store, updates, stored, new)
    batch = ask_for_rounds(store, list(seeds))
    sites.switch(store, list(seeds), "approved", True)
    rules = {"render": True} if render else {}
    if rules:
        stored_sites.set_rules(store, seeds, rules)
    return Added(sites.change_of("site_added", list(seeds), _logged(settings) | rules), list(seeds), batch, skipped)


def not_yet_added(store: Store, addresses: Sequence[str]) -> list[str]:
    """Those that are not the seed of a coverage which a person has added."""
    found = coverages.get(store, sites.scope_names(addresses)).values()
    seeds = {urls.key(url) for each in found if not each.get("from_run") for url in each["seeds"] + each["sitemaps"]}
    return [address for address in addresses if urls.key(urls.parse_typed(address)) not in seeds]


def ask_for_due_rounds(store: Store, addresses: Sequence[str]) -> str | None:
    """The batch of those of their coverages that are due, if any is."""
    found = coverages.get(store, sites.scope_names(map(_rulebook(store).fold, map(urls.parse_typed, addresses))))
    due = [name for name, coverage in found.items() if policy.is_due(coverage, now())]
    return ask_for_rounds(store, due) if due else None


def change(store: Store, name: str, settings: CoverageRecord) -> Change:
    before, settings = get(store, name), _checked(settings)
    shown = CoverageRecord(threshold=Holdings(store, _rulebook(store), before).threshold)
    fields = cast(CoverageRecord, {field: new for field, new in settings.items() if (before | shown).get(field) != new})
    if not fields:
        return Change("unchanged", name)
    _save(store, {name: fields | CoverageRecord(from_run=False)}, {name: before})
    return Change("coverage_changed", name, fields=_logged(fields))


def refresh(store: Store, name: str) -> tuple[Change, str]:
    """Also goes on with one that is stopped. Returns the batch too."""
    get(store, name)
    return Change("coverage_refreshed", name), ask_for_rounds(store, [name])


def stop(store: Store, name: str) -> Change:
    """No more rounds, and no more polls of the feeds that only it has brought. What is stored stays in the results."""
    coverage = get(store, name)
    if not coverage["next_round"]:
        return Change("unchanged", name)
    holdings, scope = Holdings(store, _rulebook(store), coverage), urls.Scope(name)
    own = [feed["_id"] for feed in (*holdings.feeds, *holdings.feeds_only_of(holdings.states.keys()))]
    followed = [
        feed["_id"] for feed in feeds.find(store, own, {"state": 1}).values() if feed["state"] not in UNFOLLOWED
    ]
    coverages.save(store, {name: CoverageRecord(next_round=None, stopped_feeds=followed)})
    discovery.leave_off(store, followed)
    if "round" in coverage:
        coverages.abandon_round(store, name)
        tasks = Tasks(store, coverage["round"]["run"])
        tasks.drop_unqueued(coverage["site"], lambda key: scope.holds(key) and holdings.owns(key))
    return Change("coverage_stopped", name)


def resume_feeds(store: Store, names: list[str]) -> None:
    """Poll those again that stopping these coverages has left off."""
    for name, coverage in coverages.get(store, names).items():
        if keys := coverage.get("stopped_feeds"):
            discovery.take_up(store, keys)
            coverages.save(store, {name: CoverageRecord(stopped_feeds=[])})


def named_by(store: Store, address: str) -> str:
    """The name of an address's scope, or else that of the coverage whose seed it is, as after a drill."""
    name, key = urls.Scope.parse(address).name, urls.key(urls.parse_typed(address))
    found = coverages.around(store, [name, key])
    seeded = (each["_id"] for each in found.around(key) if key in map(urls.key, each["seeds"] + each["sitemaps"]))
    return name if name in found.by_scope else next(seeded, name)


def get(store: Store, name: str) -> CoverageRecord:
    found = coverages.get(store, [name]).get(name)
    if found:
        return found
    name = urls.Scope.parse(name).name
    if wider := coverages.around(store, [name]).owner(name):
        raise EditorError(
            "%(scope)s has not been added by itself. It is a part of %(wider)s.",
            f"`kuhcrawl site block {name}` keeps it out.",
            scope=name,
            wider=wider["_id"],
        )
    raise EditorError("%(scope)s is not one of your sites.", "`kuhcrawl site list` shows them.", scope=name)


def listed(store: Store, found: Iterable[CoverageRecord]) -> list[CoverageRow]:
    rulebook = _rulebook(store)
    return [_listed(Holdings(store, rulebook, coverage), coverage) for coverage in found]


def _listed(holdings: Holdings, coverage: CoverageRecord) -> CoverageRow:
    survey = coverage["survey"] if "survey" in coverage and "round" not in coverage else holdings.survey()
    problem, sentence = survey["problem"], None
    if problem:
        sentence = policy.PROBLEMS[problem["code"]].format(
            scope=coverage["_id"],
            seed=next(iter(coverage["seeds"]), coverage["_id"]),
            url=problem.get("url"),
            why=describe(problem.get("reason", "")),
            threshold=holdings.threshold or 0,
            waiting=survey["waiting"],
            enough=policy.enough(holdings.threshold or 0, survey["waiting"]),
        )
    return CoverageRow(
        scope=coverage["_id"],
        seeds=coverage["seeds"] + coverage["sitemaps"],
        collection=coverage["collection"],
        pages=survey["pages"],
        waiting=survey["waiting"],
        threshold=holdings.threshold,
        every=policy.every_in_short(coverage["every_seconds"]),
        include=coverage["include"],
        exclude=coverage["exclude"],
        last_round=coverage.get("last_round"),
        last_result=coverage.get("last_result"),
        next_round=coverage["next_round"],
        run=coverage["round"]["run"] if "round" in coverage else None,
        problem=sentence,
        problem_details=problem,
    )


def _seeds_by_scope(store: Store, addresses: Sequence[str]) -> tuple[dict[str, list[str]], list[EditorError]]:
    """Raises the first refusal if no address is left."""
    rulebook, seeds, skipped = _rulebook(store), defaultdict(list), []
    typed = [urls.parse_typed(address) for address in addresses]
    rulebook.load(typed)
    for url in map(rulebook.fold, typed):
        scope, refusal = urls.Scope.parse(url), rulebook.refusal(url, patterns=False)
        if refusal == "blocked":
            name = stored_sites.rules(store, [urls.key(url)]).scope_of("blocked", urls.key(url))
            skipped.append(EditorError("%(site)s is blocked, so it cannot be crawled. Unblock it first.", site=name))
        elif refusal:
            skipped.append(EditorError("That is this search engine's own address. Give another site's."))
        else:
            seeds[scope.name].append(url)
    if not seeds:
        raise skipped[0]
    return seeds, skipped


def _checked(settings: CoverageRecord) -> CoverageRecord:
    if "collection" not in settings:
        return settings
    return settings | CoverageRecord(collection=collection_name(settings["collection"] or "") or None)


def collection_name(typed: str) -> str:
    name = " ".join(typed.split())
    if len(name) > MAX_COLLECTION_CHARS or not name.isprintable():
        raise EditorError("The name of a collection is text of up to %(most)s characters.", most=MAX_COLLECTION_CHARS)
    return name


def _save(
    store: Store,
    updates: dict[str, CoverageRecord],
    stored: dict[str, CoverageRecord],
    new: dict[str, CoverageRecord] | None = None,
) -> None:
    """Store the settings, and apply them to the pages that are there already."""
    coverages.save(store, updates, new)
    saved = coverages.get(store, updates)
    names = {coverage["site"] for coverage in saved.values()}
    coverages.forget_surveys(store, names)
    coverages.forget_sitemaps(store, names)
    rules = stored_sites.rules(store, updates)
    for name, fields in updates.items():
        if "threshold" in fields and "threshold" in rules.at(name):  # That rule would overrule the new one.
            stored_sites.set_rules(store, name, {"threshold": fields["threshold"]})
    with_content, recollected = stored_sites.with_content(store, list(names)), set()
    for name, coverage in saved.items():
        before = stored.get(name, {})
        if (former := before.get("collection")) and former != coverage["collection"]:
            _refile_feeds(store, coverage, former)
        if coverage["site"] not in with_content:
            continue
        if coverage["collection"] != before.get("collection"):
            recollected.add(coverage["site"])
        if any(coverage[field] != before.get(field) for field in ("every_seconds", "include", "exclude")):
            _remove_excluded(store, coverage)
            covered.reschedule(store, coverage, now())
    changes.touch_sites(store, recollected)


def _refile_feeds(store: Store, coverage: CoverageRecord, former: str) -> None:
    """An added address that is a feed has the collection as one of its folders. The others stay."""
    keys = [urls.key(url) for url in coverage["seeds"] + coverage["sitemaps"]]
    own = [[coverage["collection"]]] if coverage["collection"] else []
    for feed in feeds.find(store, keys, {"aliases": 1, "folders": 1}).values():
        if [former] in feed.get("folders", ()):
            others = [path for path in feed["folders"] if path not in [[former], *own]]
            discovery.set_folders(store, feed["_id"], others + own)


def _remove_excluded(store: Store, coverage: CoverageRecord) -> None:
    holdings = Holdings(store, _rulebook(store), coverage)
    found = covered.pages(store, coverage, ["url"])
    excluded = [page["_id"] for page in found if policy.refusal(coverage, page["url"], store.config) == "excluded"]
    pages.remove(store, filter(holdings.owns, excluded), "excluded")


def ask_for_rounds(store: Store, names: list[str]) -> str:
    """The same scopes make the same batch, so repeating a command goes on with its run."""
    batch = xxh3_64_hexdigest(" ".join(sorted(names)).encode())
    coverages.save(store, dict.fromkeys(names, CoverageRecord(batch=batch, next_round=now())))
    resume_feeds(store, names)
    return batch


def _logged(settings: CoverageRecord) -> dict[str, object]:
    fields = dict(settings)
    if fields.pop("every_seconds", None):
        fields["every"] = policy.every_in_short(settings["every_seconds"])
    return fields


def _rulebook(store: Store) -> Rulebook:
    return Rulebook(store, HostsFile(""))

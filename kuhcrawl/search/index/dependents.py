"""Carries a change on to the results that depend on it: comments, moved pages, linked pages and copies.

Two things are noted on the page, so that a merge need not read other pages' texts: the `limits` that its link texts
share, and its place among the `copies` of its text.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from kuhcrawl.model.pages import Copies, PageRecord
from kuhcrawl.model.search import Description
from kuhcrawl.policy import originals
from kuhcrawl.search import children
from kuhcrawl.search.audience import EVER, UNFILTERED, better_copy, first_with, only_behind
from kuhcrawl.search.children import WordFilter
from kuhcrawl.search.conditions import labels, values_of
from kuhcrawl.search.filters import FILTERS, MAX_AGE, own_filters, site_labels
from kuhcrawl.search.index.merge import describe
from kuhcrawl.search.standing import standing
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.store import Store, changes, dependents, topics
from kuhcrawl.store import facts as stored_facts
from kuhcrawl.store.changes import PendingChange
from kuhcrawl.store.facts import Facts

READ_KEYS = 500
MAX_COPIES = 500  # So many copies of one text are compared. Further ones are not found.

_APART = ("hosts", "collection", "age", "date", "lat", "lon")  # These filters ask for more than one equal value.

_Search = tuple[str | int, str]  # A site filter and a collection.


@dataclass(frozen=True)
class _Copy:
    facts: Facts
    original: str
    limits: frozenset[str]
    sites: set[str | int]  # All that a site filter may name to mean it.
    searches: set[_Search]  # Those that take it in.
    passes: set[tuple[str, object]]  # The other filters that admit it, each with its value.
    date: int | None


def follow(store: Store, keys: set[str]) -> tuple[set[str], list[PendingChange]]:
    """These changed keys with all that depend on them, and the changes that were made on the way."""
    found = keys | dependents.moved_to(store, keys) | _let_duplicate_entries_take_over(store, keys)
    marked = settle(store, found)
    found |= {change.id for change in marked}
    return found | dependents.parts_of(store, found) | dependents.named_elsewhere(store, keys), marked


def settle(store: Store, keys: Iterable[str]) -> list[PendingChange]:
    """Bring the notes of these pages and of their copies up to date. Each page that is written gets a change token."""
    marked: list[PendingChange] = []
    waiting = set(keys)
    while waiting:
        written = _settle_once(store, waiting)
        marked += written
        waiting = {change.id for change in written}  # The new token may have replaced that of an unseen change.
    return marked


def _settle_once(store: Store, keys: set[str]) -> list[PendingChange]:
    listed = children.word_filter(store)
    notes: dict[str, PageRecord] = {}
    groups: set[str] = set()
    for facts in _read(store, dependents.stored_pages(store, keys)):
        page = facts.page or PageRecord()
        limits = standing(facts, listed).noted_limits()
        if limits != page.get("limits", []):
            notes[facts.key] = PageRecord(limits=limits)
        if copies := page.get("copies"):
            groups.add(copies["original"])
            if page["state"] not in ("live", "duplicate"):
                notes.setdefault(facts.key, PageRecord())["copies"] = None
        groups.add(page.get("original") or facts.key)
    named = dependents.named_on_own_site(store, [key for key in notes if "limits" in notes[key]])
    for members in dependents.groups(store, groups, MAX_COPIES):
        known = list(_read(store, members))
        places = dict(_places(list(_ranked(store, known, listed)) if len(known) > 1 else []))
        for facts in known:
            if facts.page and places.get(facts.key) != facts.page.get("copies"):
                notes.setdefault(facts.key, PageRecord())["copies"] = places.get(facts.key)
    # The linked pages go first. After a crash between the two writes, nothing would lead to them any more.
    return changes.mark_pages(store, {key: PageRecord() for key in named}) + changes.mark_pages(store, notes)


def _places(ranked: Sequence[_Copy]) -> Iterator[tuple[str, Copies]]:
    """For each member of a group that some search would show, the searches in which it yields to a better one."""
    collections = {(copy.limits, name) for copy in ranked for name in copy.facts.collections}
    taken: dict[_Search, set[frozenset[str]]] = defaultdict(set)  # The limits of the better copies in each search.
    sites_of_all_better = ranked[0].sites if ranked else set()
    passed = ranked[0].passes if ranked else set()  # The filters that a better copy passes.
    dates = {ranked[0].date} if ranked else set()  # Those of the better copies.
    for copy in ranked:
        period = _period(copy.date, dates)
        is_listed = bool(copy.facts.listings)  # A partner has chosen it, so it yields to none.
        is_outdone = all(any(limits <= copy.limits for limits in taken[each]) for each in copy.searches)
        if is_outdone and not is_listed and copy.passes <= passed and not period:
            continue  # It differs from a better one only in its parameters, say.
        # A search may name several sites, so a copy also yields in those of the best one.
        searches = set() if is_listed else copy.searches | ranked[0].searches
        yields = {better_copy(limits | copy.limits, *each) for each in searches for limits in taken[each]}
        yields.update(map(only_behind, sites_of_all_better - copy.sites))
        yields.update(first_with(*each) for each in copy.passes - passed)
        found_in = sorted({name for limits, name in collections if limits <= copy.limits})
        place = Copies(original=copy.original, yields=sorted(yields), collections=found_in)
        if period:
            place["period"] = period
        yield copy.facts.key, place
        dates.add(copy.date)
        sites_of_all_better = sites_of_all_better & copy.sites
        passed = passed | copy.passes
        for each in copy.searches:
            taken[each].add(copy.limits)


def _period(date: int | None, better: set[int | None]) -> list[int]:
    """The first and the last second of the time around a copy's date in which no better one has its date."""
    if date is None or date in better:
        return []
    others = [other for other in better if other is not None]
    since = max((other + 1 for other in others if other < date), default=-EVER)
    return [since, min((other - 1 for other in others if other > date), default=EVER)]


def _ranked(store: Store, members: Sequence[Facts], listed: WordFilter) -> Iterator[_Copy]:
    """The members that anybody may see, the best first."""
    vocabulary, own_fields = Vocabulary(topics.expansions(store)), store.config.fields
    by_key = {facts.key: facts for facts in members}
    for page in originals.best_first([facts.page for facts in members if facts.page]):
        facts = by_key[page["_id"]]
        found = standing(facts, listed)
        expires = page["state"] == "duplicate" and "unavailable_after" in page.get("restrictions", {})
        if not found.out and page in found.crawled and not expires:  # Only an original is removed when it expires.
            sites = set(site_labels(facts.url))
            searches = set(product([UNFILTERED, *sites], [UNFILTERED, *labels(facts.collections)]))
            described = describe(facts, found, vocabulary, own_fields)
            original, passes = page.get("original") or facts.key, _passes(described, own_fields)
            yield _Copy(facts, original, found.limits, sites, searches, passes, described.get("date"))


def _passes(described: Description, own_fields: tuple[str, ...]) -> set[tuple[str, object]]:
    fields = ["placed", *(row.field for row in (*FILTERS, *own_filters(own_fields)) if row.field not in _APART)]
    ages = {("age", age) for age in range(described["age"], MAX_AGE + 1)}
    return ages | {(field, str(value).lower()) for field in fields for value in values_of(described, field)}


def _let_duplicate_entries_take_over(store: Store, keys: set[str]) -> set[str]:
    """Of two entries with one text, the duplicate becomes the live one if more searchers may see it.

    Returns the keys of those that have changed places.
    """
    listed = children.word_filter(store)
    swapped = set()
    pairs = dependents.duplicate_entries(store, keys)
    known = {facts.key: facts for facts in _read(store, {entry["key"] for pair in pairs for entry in pair})}
    for live, duplicate in pairs:
        before, after = (standing(replace(known[each["key"]], entries=[each]), listed) for each in (live, duplicate))
        if live["key"] not in swapped and not after.out and (before.out or after.limits < before.limits):
            dependents.swap_entries(store, live, duplicate)
            swapped |= {live["key"], duplicate["key"]}
    return swapped


def _read(store: Store, keys: Iterable[str]) -> Iterator[Facts]:
    waiting = iter(keys)
    while some := list(islice(waiting, READ_KEYS)):
        yield from stored_facts.for_standing(store, some)

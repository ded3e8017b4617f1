"""Carries a change on to the results that depend on it: comments, moved pages, linked pages and copies.

Two things are noted on the page, so that a merge need not read other pages' texts: the `limits` that its link texts
share, and its place among the `copies` of its text.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from kuhcrawl.model.pages import Copies, PageRecord
from kuhcrawl.policy import originals
from kuhcrawl.search import children
from kuhcrawl.search.audience import UNFILTERED, better_copy
from kuhcrawl.search.children import WordFilter
from kuhcrawl.search.filters import site_labels
from kuhcrawl.search.standing import Standing, standing
from kuhcrawl.store import Store, changes, dependents
from kuhcrawl.store import facts as stored_facts
from kuhcrawl.store.changes import PendingChange
from kuhcrawl.store.facts import Facts

READ_KEYS = 500
MAX_COPIES = 500  # So many copies of one text are compared. Further ones are not found.


def follow(store: Store, keys: set[str]) -> tuple[set[str], list[PendingChange]]:
    """These changed keys with all that depend on them, and the changes that were made on the way."""
    found = keys | dependents.moved_to(store, keys)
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
        places = dict(_places(known, listed))
        for facts in known:
            if facts.page and places.get(facts.key) != facts.page.get("copies"):
                notes.setdefault(facts.key, PageRecord())["copies"] = places.get(facts.key)
    # The linked pages go first. After a crash between the two writes, nothing would lead to them any more.
    return changes.mark_pages(store, {key: PageRecord() for key in named}) + changes.mark_pages(store, notes)


def _places(members: Sequence[Facts], listed: WordFilter) -> Iterator[tuple[str, Copies]]:
    """For each member of a group that some search would show, the searches in which it yields to a better one."""
    by_key = {facts.key: facts for facts in members}
    ranked = originals.best_first([facts.page for facts in members if facts.page])
    judged = [(by_key[page["_id"]], standing(by_key[page["_id"]], listed)) for page in ranked]
    shown = [(facts, found) for facts, found in judged if not found.out and facts.page in found.crawled]
    taken: dict[tuple[str | int, str], set[frozenset[str]]] = {}  # The limits of the better ones, by site and name.
    for facts, found in shown if len(members) > 1 else ():
        own = _searches(facts)
        if not facts.listings and all(any(better <= found.limits for better in taken.get(each, ())) for each in own):
            continue  # It differs from a better one only in its parameters, say.
        # A search may name several sites, so a copy also yields in those of the best one.
        shared = [] if facts.listings else {*own, *_searches(shown[0][0])}
        yields = {better_copy(better | found.limits, *each) for each in shared for better in taken.get(each, ())}
        original = (facts.page or {}).get("original") or facts.key
        yield facts.key, Copies(original=original, yields=sorted(yields), collections=_collections(shown, found))
        for each in own:
            taken.setdefault(each, set()).add(found.limits)


def _searches(facts: Facts) -> list[tuple[str | int, str]]:
    """Each pair of a site filter and a collection under which a page is found."""
    return list(product([UNFILTERED, *site_labels(facts.url)], [UNFILTERED, *facts.collections]))


def _collections(shown: Sequence[tuple[Facts, Standing]], seen: Standing) -> list[str]:
    """The collections in which whoever sees this member finds the text."""
    return sorted({name for facts, found in shown if found.limits <= seen.limits for name in facts.collections})


def _read(store: Store, keys: Iterable[str]) -> Iterator[Facts]:
    waiting = iter(keys)
    while some := list(islice(waiting, READ_KEYS)):
        yield from stored_facts.for_standing(store, some)

"""What follows each change by an editor or a command: its line in the log, its caveats, and the wait for the index.

The functions that make a change only store it. So when the index is out of reach, or the wait is interrupted,
the change is in the log and can be undone.
"""

from typing import NamedTuple

from kuhcrawl.errors import Unreachable
from kuhcrawl.model.moderation import Change
from kuhcrawl.moderation import caveats
from kuhcrawl.search.index import indexer
from kuhcrawl.store import Store, audit

# Nothing in the index follows from these, so they do not wait for a crawl's changes.
_OUTSIDE_THE_INDEX = (
    "user_", "token_", "paused", "resumed", "unchanged", "site_dismissed",
    "coverage_refreshed", "coverage_stopped",
    "delivery_waiting", "delivery_unchanged", "delivery_rejected", "delivery_recalled", "synonyms_", "word_barred",
    "word_unbarred", "miss_forgotten", "helpline_", "distress_",
)  # fmt: skip


class Receipt(NamedTuple):
    entry_id: str
    caveats: list[caveats.Caveat]
    obstacle: Unreachable | None  # Why the change is not searchable yet. It will be, once indexing goes on.


def enter(store: Store, user: str, change: Change, *, wait: bool = True) -> Receipt:
    """A command has no `user`."""
    entry_id = audit.record(store, user, change)
    remaining = caveats.of(store, change)
    try:
        if wait and _reaches_index(change):
            indexer.catch_up(store)
    except Unreachable as obstacle:
        return Receipt(entry_id, remaining, obstacle)
    return Receipt(entry_id, remaining, None)


def _reaches_index(change: Change) -> bool:
    if change.action == "site_changed":
        return not change.fields.keys().isdisjoint(("exclude", "public"))
    return not change.action.startswith(_OUTSIDE_THE_INDEX)

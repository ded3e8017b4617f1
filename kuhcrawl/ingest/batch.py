"""Stores what a batch of visits has brought: pages, links and profiles. Every step is safe to repeat."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from kuhcrawl.clock import now
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest import links, profiles, revisits
from kuhcrawl.ingest.following import LinkFilter
from kuhcrawl.model.runs import RunRecord
from kuhcrawl.store import Store
from kuhcrawl.visit import WITHHELD, Visit

_ROUND = timedelta(hours=12)


class PageStorage:
    """One worker's way into the collections `pages` and `links`."""

    def __init__(self, store: Store, rulebook: Rulebook) -> None:
        self._store = store
        self._link_filter = LinkFilter(store, rulebook)

    def write(self, visits: Sequence[Visit], run: RunRecord, counts: Counter[str]) -> list[Visit]:
        """Set each visit's `state` and `links`, and add to the run's `counts`. Returns those whose page was stored."""
        # A run that stays comes back to its pages, so only its last hours count as "this run".
        started = max(run["started_at"], now() - _ROUND) if run["arguments"].get("stay") else run["started_at"]
        wanted = [visit for visit in visits if visit.error not in WITHHELD]
        stored = revisits.record(self._store, wanted, started)
        self._link_filter.take(visits, started, counts, run.get("workers", 1))
        profiles.record(self._store, stored, self._link_filter.seen)
        links.record_outcomes(self._store, visits)
        for visit in wanted:
            if visit.page and visit.page.wall and visit.state in ("wall", "kept", "gone"):
                counts[f"counts.walls/{visit.page.wall}"] += 1
            if visit.page and visit.page.cut:
                counts["counts.cut"] += 1
            if visit.state == "kept":
                counts["counts.kept"] += 1
        return stored

    def commit(self) -> None:
        """Call it once the batch's tasks are closed: from then on its links are skipped when they come again."""
        self._link_filter.commit()

    def flush(self) -> None:
        """Store the further texts and the counts of links, which `write` only gathers."""
        self._link_filter.texts.flush()

"""Takes back a change that is in the log, whole or not at all."""

from collections.abc import Callable

from kuhcrawl.catalogue import log_entries, review, sources, synonyms, topics
from kuhcrawl.errors import EditorError
from kuhcrawl.model.moderation import Change, LogEntry, Undo
from kuhcrawl.moderation import children, crawls, helpline, results, sites, spam
from kuhcrawl.store import Store, audit
from kuhcrawl.store import results as stored_results

# Each is called with the store and the `arguments` of an Undo.
STEPS: dict[str, Callable[..., object]] = {
    "pause": crawls.restore_pause,
    "site_blocked": sites.switch,
    "site_approved": sites.switch,
    "site_rules": sites.set_rules,
    "suggestion": sites.recall_suggestion,
    "source_terms": sources.agree,
    "source_demoted": sources.demote,
    "delivery_published": log_entries.take_back,
    "delivery_discarded": review.recall,
    "topics": topics.revert,
    "synonyms": synonyms.restore,
    "result_rule": results.apply,
    "pins": stored_results.replace_pins,
    "word_list": children.set_list,
    "helpline": helpline.put,
    "phrases": helpline.put,
    "barred_words": children.bar,
    "spam_verdict": spam.set_verdict,
}


# Each is called like its step, and raises if that could not bring the former state back whole.
_CHECKS: dict[str, Callable[..., object]] = {
    "suggestion": sites.check_dismissed,
    "delivery_published": log_entries.check_take_back,
    "topics": topics.reverted,
    "synonyms": synonyms.check_restore,
}
_DISCARDING = ("delivery_rejected", "delivery_recalled", "delivery_waiting_displacing", "delivery_unchanged_displacing")
# After one of these actions on its subject, what a step needs is gone for good.
_ENDED_BY = {
    "source_terms": ("source_removed",),
    "source_demoted": ("source_removed",),
    "delivery_published": ("source_removed",),
    "delivery_discarded": ("source_removed", *_DISCARDING),
}


def undo(store: Store, entry_id: str) -> Change:
    entry = audit.get(store, entry_id)
    if not entry:
        raise EditorError("The log has no such change.", "`kuhcrawl log` shows the id of each.")
    way_back = _way_back(store, entry)
    STEPS[way_back["step"]](store, **way_back["arguments"])
    audit.mark_undone(store, entry_id)
    return Change("undone", entry["subject"], fields={"action": entry["action"]})


def obstacle(store: Store, entry: LogEntry) -> EditorError | None:
    """Why `undo` would refuse it now. The log offers Undo only where there is no such reason."""
    try:
        _way_back(store, entry)
    except EditorError as refusal:
        return refusal
    return None


def _way_back(store: Store, entry: LogEntry) -> Undo:
    if entry.get("undone"):
        raise EditorError("This change has been undone already.")
    if not (way_back := entry.get("undo")):
        raise EditorError("This change cannot be undone.")
    step, later = way_back["step"], audit.after(store, entry)
    if any(other["action"] in _ENDED_BY.get(step, ()) or _is_final_agreement(entry, other) for other in later):
        raise EditorError("After what has happened since, this can no longer be undone.")
    in_force = [other.get("undo") for other in later if not other.get("undone")]
    if any(other and other["step"] == step for other in in_force):
        if not entry["subject"]:
            raise EditorError("This was changed again later. Undo that change first.")
        raise EditorError("%(subject)s was changed again later. Undo that change first.", subject=entry["subject"])
    if step in _CHECKS:
        _CHECKS[step](store, **way_back["arguments"])
    return way_back


def _is_final_agreement(entry: LogEntry, later: LogEntry) -> bool:
    """Whether a term of a partner's agreement was set again, by a change that cannot be undone."""
    is_final = entry["action"] == later["action"] == "source_changed" and not later.get("undo")
    return is_final and not entry.get("fields", {}).keys().isdisjoint(later.get("fields", ()))

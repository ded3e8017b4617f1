"""Takes back a change that is in the log."""

from collections.abc import Callable

from kuhcrawl.catalogue import log_entries, review, sources, synonyms, topics
from kuhcrawl.errors import EditorError
from kuhcrawl.model.moderation import Change
from kuhcrawl.moderation import children, crawls, results, sites, spam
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
    "barred_words": children.bar,
    "spam_verdict": spam.set_verdict,
}


def undo(store: Store, entry_id: str) -> Change:
    entry = audit.get(store, entry_id)
    if not entry:
        raise EditorError("The log has no such change.", "`kuhcrawl log` shows the id of each.")
    if entry.get("undone"):
        raise EditorError("This change has been undone already.")
    if not (way_back := entry.get("undo")):
        raise EditorError("This change cannot be undone.")
    if audit.last_in_force(store, entry["subject"], way_back["step"]) != entry:
        raise EditorError("%(subject)s was changed again later. Undo that change first.", subject=entry["subject"])
    STEPS[way_back["step"]](store, **way_back["arguments"])
    audit.mark_undone(store, entry_id)
    return Change("undone", entry["subject"], fields={"action": entry["action"]})

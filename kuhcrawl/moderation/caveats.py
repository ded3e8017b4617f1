"""What a confirmation must add, because the change has done less than its name says.

Nothing here predicts. After a change, this reads from the store what has become of all that the change concerns.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kuhcrawl import urls
from kuhcrawl.frontier import control
from kuhcrawl.model.moderation import Change, Pin, ResultRule, Ruling
from kuhcrawl.moderation import sites
from kuhcrawl.moderation.results import target
from kuhcrawl.moderation.wording import CAVEATS
from kuhcrawl.search import children
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.standing import Standing, standing
from kuhcrawl.store import Store, facts, pages, results, spam
from kuhcrawl.store import sites as stored_sites

_BATCH = 500
_NAMED = 5
# The spider that each of these actions gives work to.
_SPIDERS = {
    "site_added": "recrawl",
    "coverage_changed": "recrawl",
    "coverage_refreshed": "recrawl",
    "feed_added": "feeds",
    "feeds_imported": "feeds",
    "result_edited_picture": "feeds",
}
# Whoever does one of these to a page expects to find it.
_SHOWING = ("result_unhidden", "result_edited", "result_raised", "child_allowed", "spam_cleared")
_REMOVING = ("result_hidden", "child_held")
_TAKING_BACK = ("result_unhidden", "result_still_hidden", "result_normal", "child_forgotten", "spam_forgotten")


class Caveat(NamedTuple):
    code: str  # A key of `wording.CAVEATS`.
    names: Sequence[str] = ()  # The keys or scopes that it is true of.

    def sentence(self, translate: Callable[[str], str] = str) -> str:
        named = ", ".join(self.names[:_NAMED]) + (", …" if len(self.names) > _NAMED else "")
        return translate(CAVEATS[self.code]) % {"count": len(self.names), "names": named}


def of(store: Store, change: Change) -> list[Caveat]:
    found = []
    if change.action in _SPIDERS and _SPIDERS[change.action] in control.get_pause(store):
        found.append(Caveat("paused"))
    if change.action == "feed_added" and stored_sites.blocked(store, [urls.key(change.subject)]):
        found.append(Caveat("blocked", [urls.site(change.subject)]))
    if change.undo and (read := _READERS.get(change.undo["step"])):
        found += read(store, change, **change.undo["arguments"])
    return found


def _of_rule(store: Store, change: Change, rule: ResultRule, **_: object) -> Iterator[Caveat]:
    keys = results.covered_keys(store, rule)
    if not keys:
        if change.action not in _TAKING_BACK and not results.pins_of_key(store, rule["_id"]):
            yield Caveat("nothing_stored")
    elif store.config.child_safe and (change.fields.get("age") or 0) >= children.ADULT_FROM:
        yield Caveat("adult_age")
    elif rule["reach"] == "page" and change.action in _SHOWING:
        yield from _still_out(store, keys[0])
    elif rule["reach"] == "page" and change.action in _REMOVING and _has_shown_copy(store, keys[0]):
        yield Caveat("twin")
    elif change.action in _UNREACHED:
        yield from _unreached(store, change, keys)


def _of_spam_verdict(store: Store, change: Change, verdict_id: str, **_: object) -> Iterator[Caveat]:
    if not verdict_id.startswith(spam.SITE):
        if change.action in _SHOWING:
            yield from _still_out(store, verdict_id)
    elif change.action not in _TAKING_BACK and not _has_content(store, change.subject):
        yield Caveat("nothing_stored")
    elif change.action == "spam_marked":
        whole_site = target(store, f"http://{change.subject}", "site")
        yield from _unreached(store, change, results.covered_keys(store, whole_site))


def _of_pins(store: Store, change: Change, key: str, pins: list[Pin]) -> Iterator[Caveat]:
    if change.action == "result_pinned" and not pins and not any(facts.about(store, key).values()):
        yield Caveat("unchecked_link")


def _of_switch(store: Store, change: Change, names: list[str], rule: sites.Switch, **_: object) -> Iterator[Caveat]:
    if exceptions := sites.exceptions(store, names, rule):
        yield Caveat("exceptions", exceptions)
    if change.action == "site_approved" and (blocked := stored_sites.blocked(store, names)):
        yield Caveat("blocked", sorted(blocked))
    if change.action == "site_unblocked" and store.config.admission == "approved":
        holding = stored_sites.rules(store, names)
        if unapproved := [name for name in names if not holding.at(name).get("approved")]:
            yield Caveat("unapproved", unapproved)
    if change.action == "site_blocked" and len(names) == 1 and not _has_content(store, urls.Scope(names[0]).site):
        yield Caveat("nothing_stored")


def _has_shown_copy(store: Store, key: str) -> bool:
    copies = [page["_id"] for page in pages.group(store, key, ["_id"]) if page["_id"] != key]
    audience = Audience.of(store.config, signed_in=True)
    return any(found.is_shown_to(audience) for _, _, found in _standings(store, copies))


def _has_content(store: Store, site: str) -> bool:
    return bool(stored_sites.with_content(store, stored_sites.members(store, site)))


def _still_out(store: Store, key: str) -> Iterator[Caveat]:
    for _, _, found in _standings(store, [key]):
        if not found.is_shown_to(Audience.of(store.config, signed_in=True)):
            yield Caveat("still_out")


def _unreached(store: Store, change: Change, keys: Sequence[str]) -> Iterator[Caveat]:
    """The results that are not as the change wants them, by the reason."""
    by_code: dict[str, list[str]] = {}
    for key, ruling, found in _standings(store, keys):
        if _UNREACHED[change.action](change, ruling, found):
            by_code.setdefault(_reason(change, found), []).append(key)
    return (Caveat(code, names) for code, names in by_code.items())


def _reason(change: Change, found: Standing) -> str:
    if change.action == "child_allowed":
        return "labelled" if found.held == "label" else "held"
    return "not_spam" if change.action == "spam_marked" else "other_rule"


def _standings(store: Store, keys: Sequence[str]) -> Iterator[tuple[str, Ruling, Standing]]:
    listed = children.word_filter(store)
    for start in range(0, len(keys), _BATCH):
        for known in facts.for_standing(store, keys[start : start + _BATCH]):
            yield known.key, known.ruling, standing(known, listed)


def _has_other_factor(change: Change, ruling: Ruling, found: Standing) -> bool:
    return ruling.get("boost") != change.fields.get("boost")


# For an action, whether a result that it covers is still not as the action wants it.
_UNREACHED: dict[str, Callable[[Change, Ruling, Standing], object]] = {
    "result_unhidden": lambda change, ruling, found: ruling.get("hidden"),
    "result_raised": _has_other_factor,
    "result_lowered": _has_other_factor,
    "result_normal": _has_other_factor,
    "child_allowed": lambda change, ruling, found: found.held,
    "child_held": lambda change, ruling, found: not found.held,
    "spam_marked": lambda change, ruling, found: not found.out,
}
# By the step that would undo a change, whose arguments say what the change concerns.
_READERS: dict[str, Callable[..., Iterator[Caveat]]] = {
    "result_rule": _of_rule,
    "spam_verdict": _of_spam_verdict,
    "pins": _of_pins,
    "site_blocked": _of_switch,
    "site_approved": _of_switch,
}

"""An editor's control over any scope, named by a domain or a URL: blocks, approvals and rules."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from kuhcrawl import urls
from kuhcrawl.errors import EditorError
from kuhcrawl.model import Document
from kuhcrawl.model.moderation import Change, SubmissionState, Undo
from kuhcrawl.store import Store, changes, coverages, links, pings, sites
from kuhcrawl.urls import scopes

Switch = Literal["blocked", "approved"]

BATCH = 5000
MAX_UNDONE = 100_000  # The log cannot hold the names of a longer list.
_NAMES_SHOWN = 5
_DECIDED: dict[Switch, SubmissionState] = {"blocked": "blocked", "approved": "accepted"}
_SEEN_BY_SEARCHERS = ("exclude", "public")


def why_nothing_is_shown(store: Store) -> str | None:
    """For commands, if no search can find anything."""
    if store.config.admission != "approved" or sites.is_any_approved(store):
        return None
    return (
        "Only approved sites are shown, and nothing is approved yet. `kuhcrawl site add ADDRESS` approves and crawls "
        "a site, and `kuhcrawl site approve ADDRESS` admits one that is crawled already."
    )


def scope_names(addresses: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(urls.Scope.parse(address).name for address in addresses))


def names_page(address: str) -> bool:
    """Whether an address names a file, and so less than its scope."""
    path = urls.key(urls.parse_typed(address)).partition("/")[2]
    return path.rstrip("/") != urls.Scope.parse(address).name.partition("/")[2].rstrip("/")


def change_of(action: str, names: Sequence[str], fields: Document, undo: Undo | None = None) -> Change:
    """It says what a single scope takes in."""
    subject = ", ".join(names[:_NAMES_SHOWN]) + (", …" if len(names) > _NAMES_SHOWN else "")
    about = {"takes_in": urls.Scope(names[0]).kind} if len(names) == 1 else {"added": len(names)}
    return Change(action, subject, fields=about | fields, undo=undo)


def block(store: Store, address: str) -> Change:
    """Stop fetching it, and take it out of results and suggestions. What is stored stays."""
    return block_all(store, scope_names([address]))


def block_all(store: Store, names: Sequence[str]) -> Change:
    return _switched(store, "site_blocked", names, "blocked", True)


def unblock(store: Store, address: str) -> Change:
    return _switched(store, "site_unblocked", scope_names([address]), "blocked", False)


def approve(store: Store, address: str, approved: bool = True) -> Change:
    """Admit it to the results where KUHCRAWL_ADMISSION is `approved`, and trust it to be suitable for children."""
    return approve_all(store, scope_names([address]), approved)


def approve_all(store: Store, names: Sequence[str], approved: bool = True) -> Change:
    """The narrowest scope that speaks decides, so an approval inside a wider block is an exception from that."""
    if not approved:
        return _switched(store, "site_unapproved", names, "approved", False)
    rules = sites.rules(store, names)
    inside = [name for name in names if rules.at(name).get("blocked") and rules.scope_of("blocked", name) != name]
    lifted = switch(store, inside, "blocked", False)
    change = _switched(store, "site_approved", names, "approved", True)
    if not lifted:
        return change
    arguments = change.undo["arguments"] if change.undo else {"names": [], "rule": "approved", "on": False}
    undo = Undo(step="site_approved", arguments=arguments | {"block_again": lifted})
    return change_of("site_approved", names, {"unblocked": True}, undo)


def exceptions(store: Store, names: Sequence[str], rule: Switch) -> list[str]:
    """The narrower scopes inside these for which the rule is decided the other way."""
    rules, outer = sites.rules(store, names), set(names)
    return sorted(
        name
        for name, own in rules.by_scope.items()
        if rule in own and name not in outer and (wider := scopes.narrowest(outer, name))
        if own[rule] != rules.at(wider).get(rule, False)
    )


def _switched(store: Store, action: str, names: Sequence[str], rule: Switch, on: bool) -> Change:
    changed = switch(store, names, rule, on)
    if not changed:
        return Change("unchanged", change_of(action, names, {}).subject)
    undo = Undo(step=f"site_{rule}", arguments={"names": changed, "rule": rule, "on": not on})
    counted = {"added": len(changed)} if len(names) > 1 else {}
    return change_of(action, names, counted, undo if len(changed) <= MAX_UNDONE else None)


def dismiss(store: Store, site: str) -> Change:
    """Take a suggested site off the editors' list. Visitors may suggest it again."""
    name = urls.parse_site(site)
    if not pings.move_submissions(store, [name], "waiting", "dismissed"):
        raise EditorError("No suggestion of %(site)s is waiting.", "`kuhcrawl site suggested` lists them.", site=name)
    return Change("site_dismissed", name, undo=Undo(step="suggestion", arguments={"name": name}))


def check_dismissed(store: Store, name: str) -> None:
    if not pings.is_dismissed(store, name):
        raise EditorError("After what has happened since, this can no longer be undone.")


def recall_suggestion(store: Store, name: str) -> None:
    pings.move_submissions(store, [name], "dismissed", "waiting")


def change(
    store: Store, address: str, rules: Document, aliases: Iterable[str] = (), no_aliases: Iterable[str] = ()
) -> Change:
    """Set rules such as `threshold`, `delay` and `exclude` (None removes one), and add or drop aliases."""
    scope, target = urls.Scope.parse(address), _authority(address)
    added, dropped = [_authority(alias) for alias in aliases], [_authority(alias) for alias in no_aliases]
    if any(isinstance(value, float) and math.isnan(value) for value in rules.values()):
        raise EditorError("A delay or a preference must be a number, such as 2.5.")
    if rules.get("preference") is not None and scope.name != scope.site:
        raise EditorError("Discovery prefers whole sites. Give the preference to %(site)s.", site=scope.site)
    if target in added:
        raise EditorError(
            "%(host)s cannot be an alias of itself. Name another host that serves the same pages.", host=target
        )
    targets: dict[str, str | None] = dict.fromkeys(dropped + ([target] if added else []))
    targets |= dict.fromkeys(added, target)

    before = describe(store, address)
    former_targets = sites.alias_targets(store, set(targets))
    set_rules(store, scope.name, rules, list(targets.items()))
    after = describe(store, address)

    changed = {rule: after[rule] for rule in (*rules, "aliases") if after[rule] != before[rule]}
    if not changed:
        return Change("unchanged", scope.name)
    former = {
        "name": scope.name,
        "rules": {rule: before[rule] for rule in rules},
        "aliases": [(alias, former_targets.get(alias)) for alias in targets],
    }
    return change_of("site_changed", [scope.name], changed, Undo(step="site_rules", arguments=former))


def set_rules(store: Store, name: str, rules: Document, aliases: Sequence[tuple[str, str | None]]) -> None:
    """`aliases` pairs a host with the one that is crawled in its place, or with None."""
    before, site = sites.get_rules(store, [name]).get(name, {}), urls.Scope(name).site
    for alias, target in aliases:
        sites.remove_alias(store, alias)
        if target:
            sites.add_alias(store, alias, target)
    sites.set_rules(store, name, rules)
    links.reconsider(store, site)
    coverages.forget_surveys(store, [site])
    if any(rule in rules and rules[rule] != before.get(rule) for rule in _SEEN_BY_SEARCHERS):
        _index_again(store, [site])


def switch(store: Store, names: Sequence[str], rule: Switch, on: bool, block_again: Sequence[str] = ()) -> list[str]:
    """Turn a rule on or off for these scopes. Returns those for which that is a change."""
    changed = []
    for start in range(0, len(names), BATCH):
        changed += _switch(store, names[start : start + BATCH], rule, on)
    if rule == "blocked" and on:
        sites.release_mirrors(store, changed)
    if rule == "blocked" and not on:
        for name in changed:
            links.reconsider(store, urls.Scope(name).site)
    if block_again:
        switch(store, block_again, "blocked", True)
    return changed


def _switch(store: Store, names: Sequence[str], rule: Switch, on: bool) -> list[str]:
    """Under a wider scope that has the rule, `False` is stored as an exception, and turning it on takes that away."""
    former = sites.rules(store, names)
    by_value: dict[bool | None, list[str]] = defaultdict(list)
    for name in names:
        wider = scopes.around(name)[1:]
        is_inherited = bool(wider and former.at(wider[0]).get(rule)) and (on or wider[0] not in names)
        is_exception = former.by_scope.get(name, {}).get(rule) is False
        value = (None if is_inherited and is_exception else True) if on else (False if is_inherited else None)
        by_value[value].append(name)
    for value, some in by_value.items():
        sites.set_rules(store, some, {rule: value})

    of_sites = list({urls.Scope(name).site for name in names})
    _index_again(store, of_sites)
    coverages.forget_surveys(store, of_sites)
    suggested = of_sites if rule == "approved" else names  # To block a part of a site is no verdict on all of it.
    states: tuple[SubmissionState, SubmissionState] = ("waiting", _DECIDED[rule])
    pings.move_submissions(store, suggested, *(states if on else states[::-1]))
    return [name for name in names if bool(former.at(name).get(rule)) != on]


def describe(store: Store, address: str) -> Document:
    """A scope's own rules, whether it is blocked and approved, and what is known of its site."""
    scope = urls.Scope.parse(address)
    saved = sites.get(store, [scope.name, scope.site])
    own, site = saved.get(scope.name, {}), saved.get(scope.site, {})
    holding = sites.rules(store, [scope.name]).at(scope.name)
    aliases = [alias for alias in site.get("aliases", ()) if scope.holds(f"{alias['of']}/") or scope.kind == "folder"]
    return {
        "scope": scope.name,
        "kind": scope.kind,
        "site": scope.site,
        "known": bool(saved),
        "track": site.get("track"),
        **{rule: own.get(rule) for rule in sites.RULES},
        "blocked": holding.get("blocked", False),
        "approved": holding.get("approved", False),
        "aliases": [alias["host"] for alias in aliases],
        "profiles": site.get("profiles", []),
        "linked_by": site.get("linked_by", 0),
        "counts": sites.count_content(store, scope.site),
    }


def _index_again(store: Store, names: Sequence[str]) -> None:
    members = [member for name in names for member in sites.members(store, name)]
    changes.touch_sites(store, sites.with_content(store, members))


def _authority(text: str) -> str:
    return urls.keys.authority(urls.parse_typed(text))

"""An editor's control over any site, named by a domain or a URL. A change returns once searchers see it."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from kuhcrawl import urls
from kuhcrawl.config import read_text
from kuhcrawl.errors import BadInput, EditorError
from kuhcrawl.model import Document
from kuhcrawl.model.moderation import Change, SubmissionState, Undo
from kuhcrawl.search.index import indexer
from kuhcrawl.store import Store, changes, links, pings, sites

Switch = Literal["blocked", "approved"]

BATCH = 5000
MAX_UNDONE = 100_000  # The log cannot hold the names of a longer block list.
_NAMES_SHOWN = 5
_DECIDED: dict[Switch, SubmissionState] = {"blocked": "blocked", "approved": "accepted"}
_LIST_LINE = re.compile(r'(?:(?:0\.0\.0\.0|127\.0\.0\.1|::1?)\s+)?"?(?:\|\||\*?\.)?([^\s,;^"]+)')
_NOT_DOMAINS = re.compile(r"(?i)localhost(\.localdomain)?|local|broadcasthost|ip6-\w+|0\.0\.0\.0|domains?|urls?|sites?")


def block(store: Store, site: str) -> Change:
    """Stop fetching it, and take it out of results and suggestions. What is stored stays."""
    return block_all(store, [urls.parse_site(site)])


def block_all(store: Store, names: Sequence[str]) -> Change:
    added = switch(store, names, "blocked", True)
    subject = ", ".join(names[:_NAMES_SHOWN]) + (", …" if len(names) > _NAMES_SHOWN else "")
    if not added:
        return Change("unchanged", subject)
    undo = _undo_switch(added, "blocked", False) if len(added) <= MAX_UNDONE else None
    return Change("site_blocked", subject, fields={"added": len(added)} if len(names) > 1 else {}, undo=undo)


def unblock(store: Store, site: str) -> Change:
    name = urls.parse_site(site)
    platform = urls.sites.platform(name)
    if platform and platform != name and sites.blocked(store, [platform]):
        raise EditorError("All of %(platform)s is blocked. Unblock that instead.", platform=platform)
    if not switch(store, [name], "blocked", False):
        return Change("unchanged", name)
    return Change("site_unblocked", name, undo=_undo_switch([name], "blocked", True))


def approve(store: Store, site: str, approved: bool = True) -> Change:
    """Admit it to the results where KUHCRAWL_ADMISSION is `approved`, and trust it to be suitable for children."""
    name = urls.parse_site(site)
    if not switch(store, [name], "approved", approved):
        return Change("unchanged", name)
    undo = _undo_switch([name], "approved", not approved)
    return Change("site_approved" if approved else "site_unapproved", name, undo=undo)


def dismiss(store: Store, site: str) -> Change:
    """Take a suggested site off the editors' list. Visitors may suggest it again."""
    name = urls.parse_site(site)
    if not pings.move_submissions(store, [name], "waiting", "dismissed"):
        raise EditorError("No suggestion of %(site)s is waiting.", "`kuhcrawl site suggested` lists them.", site=name)
    return Change("site_dismissed", name, undo=Undo(step="suggestion", arguments={"name": name}))


def recall_suggestion(store: Store, name: str) -> None:
    pings.move_submissions(store, [name], "dismissed", "waiting")


def change(
    store: Store, site: str, rules: Document, aliases: Iterable[str] = (), no_aliases: Iterable[str] = ()
) -> Change:
    """Set rules such as `threshold`, `delay` and `exclude` (None removes one), and add or drop aliases."""
    name, target = urls.parse_site(site), _authority(site)
    added, dropped = [_authority(alias) for alias in aliases], [_authority(alias) for alias in no_aliases]
    if any(isinstance(value, float) and math.isnan(value) for value in rules.values()):
        raise EditorError("A delay or a preference must be a number, such as 2.5.")
    if target in added:
        raise EditorError(
            "%(host)s cannot be an alias of itself. Name another host that serves the same pages.", host=target
        )
    targets: dict[str, str | None] = dict.fromkeys(dropped + ([target] if added else []))
    targets |= dict.fromkeys(added, target)

    before = describe(store, site)
    former_targets = sites.alias_targets(store, set(targets))
    set_rules(store, name, rules, list(targets.items()))
    after = describe(store, site)

    changed = {rule: after[rule] for rule in (*rules, "aliases") if after[rule] != before[rule]}
    if not changed:
        return Change("unchanged", name)
    former = {
        "name": name,
        "rules": {rule: before[rule] for rule in rules},
        "aliases": [(alias, former_targets.get(alias)) for alias in targets],
    }
    return Change("site_changed", name, fields=changed, undo=Undo(step="site_rules", arguments=former))


def set_rules(store: Store, name: str, rules: Document, aliases: Sequence[tuple[str, str | None]]) -> None:
    """`aliases` pairs a host with the one that is crawled in its place, or with None."""
    excluded = sites.get_rules(store, [name]).get(name, {}).get("exclude")
    for alias, target in aliases:
        sites.remove_alias(store, alias)
        if target:
            sites.add_alias(store, alias, target)
    sites.set_rules(store, name, rules)
    links.reconsider(store, name)
    if rules.get("exclude", excluded) != excluded:
        changes.touch_sites(store, sites.members(store, name))
        indexer.catch_up(store)


def switch(store: Store, names: Sequence[str], rule: Switch, on: bool) -> list[str]:
    """Turn a rule on or off for these sites. Returns those for which that is a change."""
    changed = []
    for start in range(0, len(names), BATCH):
        batch = names[start : start + BATCH]
        former = sites.get_rules(store, batch)
        changed += [name for name in batch if bool(former.get(name, {}).get(rule)) != on]
        sites.set_rules(store, batch, {rule: on or None})
        _index_again(store, batch)
        if on:
            pings.move_submissions(store, batch, "waiting", _DECIDED[rule])
        else:
            pings.move_submissions(store, batch, _DECIDED[rule], "waiting")
    if rule == "blocked" and not on:
        for name in changed:
            links.reconsider(store, name)
    indexer.catch_up(store)
    return changed


def describe(store: Store, site: str) -> Document:
    name = urls.parse_site(site)
    saved = sites.get(store, [name]).get(name, {})
    return {
        "site": name,
        "known": bool(saved),
        **{field: saved.get(field) for field in ("track", *sites.RULES)},
        "blocked": name in sites.blocked(store, [name]),
        "approved": bool(saved.get("approved")),
        "aliases": [alias["host"] for alias in saved.get("aliases", ())],
        "profiles": saved.get("profiles", []),
        "linked_by": saved.get("linked_by", 0),
        "counts": sites.count_content(store, name),
    }


def read_block_list(path: Path) -> tuple[list[str], list[str]]:
    """The sites in a list of domains, URLs, hosts-file lines or `||domain^` rules, and the lines that name none."""
    names, problems = dict[str, None](), []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        found = _LIST_LINE.match(line.strip())
        if found and not line.lstrip().startswith(("#", "!", "[")) and not _NOT_DOMAINS.fullmatch(found[1]):
            try:
                names[urls.parse_site(found[1])] = None
            except BadInput as error:
                problems.append(f"{path}, line {number}: {error}")
    if not names:
        raise BadInput(problems[0] if problems else f"{path} names no site. Write one domain a line.")
    return list(names), problems


def _index_again(store: Store, names: Sequence[str]) -> None:
    members = [member for name in names for member in sites.members(store, name)]
    affected = sites.with_content(store, members)
    changes.touch_sites(store, affected)


def _undo_switch(names: list[str], rule: Switch, on: bool) -> Undo:
    return Undo(step=f"site_{rule}", arguments={"names": names, "rule": rule, "on": on})


def _authority(text: str) -> str:
    return urls.keys.authority(urls.parse_typed(text))

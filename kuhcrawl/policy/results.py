"""Which of the editors' rules apply to a result, and what they come to; and which of its host's age labels."""

from collections.abc import Iterable, Sequence

from kuhcrawl import urls
from kuhcrawl.model.moderation import AgeScope, ResultRule, Ruling
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.urls import rules as url_rules
from kuhcrawl.urls import scopes

_NARROWNESS = {"site": 0, "path": 1, "page": 2}


def covering(rules: Iterable[ResultRule], keys: Sequence[str]) -> list[ResultRule]:
    """The rules that cover a result, the widest first. `keys` are its own and those that it had before."""
    found = [rule for rule in rules if any(_covers(rule, key) for key in keys)]
    return sorted(found, key=lambda rule: (_NARROWNESS[rule["reach"]], rule["_id"] == keys[0], len(rule["_id"])))


def decide(rules: Iterable[ResultRule], keys: Sequence[str]) -> Ruling:
    """Any rule can hide a result. In all else the narrowest rule that says anything wins."""
    decided = Ruling()
    for rule in covering(rules, keys):
        if rule.get("hidden"):
            decided["hidden"] = True
        if "boost" in rule:
            decided["boost"] = rule["boost"]
        if rule.get("suitable") and rule["reach"] != "page":
            decided.pop("suitable", None)
            decided["trusted"] = True
        elif "suitable" in rule:
            decided["suitable"] = rule["suitable"]
        if "edits" in rule and rule["_id"] in keys:
            decided["edits"] = rule["edits"]
    return decided


def is_successor(new: PageRecord, old: PageRecord) -> bool:
    """Whether a page is the one that redirects to it, and so takes over its rules.

    One that was there beside it is not. Else a hidden copy could take its original along by redirecting to it.
    """
    return "checked_at" not in old or new["first_seen"] >= old["checked_at"]


def age_in_file(stated: Iterable[AgeScope], key: str) -> int:
    """The minimum age that the age file of a key's host states for it."""
    host, _, rest = key.partition("/")
    portless = f"{host.partition(':')[0]}/{rest}"
    for scope in stated:
        if url_rules.matches([scope["pattern"]], key) or url_rules.matches([scope["pattern"]], portless):
            return scope["age"]
    return 0


def _covers(rule: ResultRule, key: str) -> bool:
    """A page's rule also covers the entries that are parts of that page, such as its comments."""
    if rule["reach"] == "site":
        return rule["_id"] in scopes.owners(key)
    if rule["reach"] == "path":
        start = rule["_id"].removesuffix("*")
        return key.startswith(start) or key == start.removesuffix("/")
    return rule["_id"] in (key, urls.without_anchor(key))

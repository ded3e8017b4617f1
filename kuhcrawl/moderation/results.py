"""An editor's control over single results: hide, correct, raise and lower."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import EditorError
from kuhcrawl.frontier.rulebook import Rulebook
from kuhcrawl.ingest import pictures
from kuhcrawl.model.moderation import Change, Decisions, Edits, Reach, ResultRule, Undo
from kuhcrawl.net.addresses import HostsFile
from kuhcrawl.policy.results import covering
from kuhcrawl.search.children import ADULT_FROM
from kuhcrawl.search.conditions import MAX_LABEL
from kuhcrawl.search.index import merge
from kuhcrawl.store import Store, facts, pages, results, sites, topics
from kuhcrawl.urls.rules import MAX_URL_LENGTH

RAISED, LOWERED = 2.0, 0.5
LEAST_BOOST, MOST_BOOST = 0.01, 100
MAX_AGE = 99
_MAX_LENGTHS = {"title": merge.MAX_TITLE, "description": merge.MAX_DESCRIPTION, "picture": MAX_URL_LENGTH}


def target(store: Store, typed: str, reach: Reach | None = None) -> ResultRule:
    """The rule for what a person has typed, as it is stored or else blank.

    Unless `reach` says otherwise, a URL means its page, a URL with a star at its end all that starts like it, and a
    bare domain its whole site.
    """
    typed = typed.strip()
    has_star = typed.endswith("/*" if reach == "page" else "*")  # In the address of a page, a star is just a sign.
    if has_star and reach == "page":
        raise EditorError("This works for one page at a time. Give its address without a star.")
    if reach != "page" and "*" in typed.rstrip("*").partition("?")[0]:
        raise EditorError("A star may stand only at the end of an address, as in example.org/forum/*.")
    url = Rulebook(store, HostsFile("")).fold(urls.parse_typed(typed.rstrip("*") if has_star else typed))
    site, key = urls.site(url), urls.key(url)
    if not reach and not has_star and "/" not in typed:
        reach = "site" if key == f"{site}/" else "path"  # A subdomain is only a part of its site.
    if reach == "site":
        rule_id = site
    elif has_star:
        reach, rule_id = "path", f"{key}*"
    elif reach == "path":
        rule_id = key.partition("?")[0].rstrip("/") + "/*"
    else:
        reach, url = "page", meant_page(store, url, typed)
        keys = facts.keys_of(store, urls.key(url, keep_fragment=True))
        rule_id = next((key for key in keys if results.get(store, key)), keys[0])  # A rule follows its page.
    return results.get(store, rule_id) or ResultRule(_id=rule_id, reach=reach, url=url, site=site, changed_at=now())


def wider_rules(store: Store, rule: ResultRule) -> list[ResultRule]:
    """The other rules that cover what this one does, the widest first."""
    keys = facts.keys_of(store, rule["_id"].removesuffix("*"))
    found = covering(results.concerning(store, keys), keys)
    return [other for other in found if other["_id"] != rule["_id"]]


def hide(store: Store, rule: ResultRule) -> Change:
    """Keep it out of the results. It is still crawled, and the spam classifier learns nothing from it."""
    return _decide(store, rule, "result_hidden", Decisions(hidden=True))


def unhide(store: Store, rule: ResultRule) -> Change:
    hiding = [other["_id"] for other in wider_rules(store, rule) if other.get("hidden")]
    if not rule.get("hidden") and hiding:
        raise EditorError("It is hidden with all of %(path)s. Show that again instead.", path=hiding[0])
    if not rule.get("hidden"):
        raise EditorError("%(subject)s is not hidden.", "`kuhcrawl result list` shows what is.", subject=rule["_id"])
    return _decide(store, rule, "result_still_hidden" if hiding else "result_unhidden", dropped="hidden")


def raise_or_lower(store: Store, rule: ResultRule, step: float) -> Change:
    """By `RAISED` or `LOWERED`. Under a wider rule that goes the same way, it goes that much further."""
    wider = [other["boost"] for other in wider_rules(store, rule) if "boost" in other]
    further = step * (wider[-1] if wider else 1)
    boost = min(max(step, further), MOST_BOOST) if step > 1 else max(min(step, further), LEAST_BOOST)
    return rank(store, rule, boost)


def rank(store: Store, rule: ResultRule, boost: float) -> Change:
    """Multiply the scores by `boost`, in the place of any former factor. With 1 they rank normally again."""
    if not LEAST_BOOST <= boost <= MOST_BOOST:
        raise EditorError("The factor must be a number from %(least)s to %(most)s.", least=LEAST_BOOST, most=MOST_BOOST)
    if boost == 1:
        return _decide(store, rule, "result_normal", dropped="boost")
    action = "result_raised" if boost > 1 else "result_lowered"
    return _decide(store, rule, action, Decisions(boost=boost), fields={"boost": boost})


def judge(store: Store, rule: ResultRule, suitable: bool | None) -> Change:
    """Say whether it is for children, or withdraw that verdict (None)."""
    if suitable:
        return _allow(store, rule)
    if suitable is not None:
        return _decide(store, rule, "child_held", Decisions(suitable=False))
    if "suitable" not in rule:
        raise EditorError("There is no verdict on %(subject)s to withdraw.", subject=rule["_id"])
    return _decide(store, rule, "child_forgotten", dropped="suitable")


def _allow(store: Store, rule: ResultRule) -> Change:
    """It also accepts what the pages that the rule covers have become, if they have changed their subject."""
    if rule.get("edits", {}).get("age", 0) >= ADULT_FROM:
        raise EditorError(
            "An editor has given it a minimum age of %(age)s. Lower that first.", age=rule["edits"]["age"]
        )
    changed = list(pages.with_changed_subject(store))
    moved = facts.moved_here(store, changed)
    accepted = [page["_id"] for page in changed if covering([rule], [page["_id"], *moved.get(page["_id"], ())])]
    front = facts.for_standing(store, [rule["_id"].removesuffix("*")])[0].changed_front
    if front and front not in accepted:
        raise EditorError("It is held back with %(front)s, whose subject has changed. Review that first.", front=front)
    change = _decide(store, rule, "child_allowed", Decisions(suitable=True))
    if not accepted:
        return change
    pages.accept_subjects(store, accepted)
    undo = Undo(step="result_rule", arguments={"rule": rule, "unaccepted": accepted})
    return Change("child_allowed", rule["_id"], fields=change.fields, undo=undo)


def edit(store: Store, rule: ResultRule, edits: Edits, unset: Collection[str] = ()) -> Change:
    """Correct some fields of one result, and take back the corrections of those in `unset`."""
    former: Mapping[str, Any] = rule.get("edits", {})
    merged = {name: value for name, value in former.items() if name not in unset} | _checked(store, edits)
    if edits and not _is_stored(store, rule["_id"]):
        raise EditorError(
            "There is no result with this address, so nothing can be corrected.",
            f"`kuhcrawl explain {rule['url']}` says why.",
        )
    changed = {name: merged.get(name) for name in (*former, *merged) if merged.get(name) != former.get(name)}
    decisions = Decisions(edits=cast(Edits, merged)) if merged else None
    action = "result_edited_picture" if changed.get("picture") else "result_edited"
    return _decide(store, rule, action, decisions, dropped="edits", fields=changed)


def apply(store: Store, rule: ResultRule, unaccepted: Sequence[str] = ()) -> None:
    """Store a rule, or delete one that says nothing. An undo names the pages whose new subjects are to wait again."""
    pages.accept_subjects(store, unaccepted, is_accepted=False)
    if rule.keys().isdisjoint(Decisions.__annotations__):
        results.delete(store, rule["_id"])
    else:
        results.put(store, rule)
    if rule["reach"] == "site" and rule.get("hidden"):
        sites.release_mirrors(store, [rule["_id"]])
    results.touch(store, rule)
    if rule["reach"] == "page" and store.config.pictures:
        pictures.plan(store, [rule["_id"]])


def _decide(
    store: Store,
    rule: ResultRule,
    action: str,
    decisions: Decisions | None = None,
    dropped: str = "",
    fields: Mapping[str, object] | None = None,
) -> Change:
    kept = {name: value for name, value in rule.items() if name != dropped}
    changed = cast(ResultRule, {**kept, **(decisions or {})})
    if changed == rule:
        return Change("unchanged", rule["_id"])
    changed["changed_at"] = now()
    apply(store, changed)
    said = dict(fields or {})
    if rule["reach"] != "page":
        said["covered"] = len(results.covered_keys(store, rule))
    return Change(action, rule["_id"], fields=said, undo=Undo(step="result_rule", arguments={"rule": rule}))


def _checked(store: Store, given: Edits) -> Edits:
    """The corrections, tidied. A topic that is in the tree gets its spelling from there."""
    edits = given.copy()
    for name, most in _MAX_LENGTHS.items():
        if len(str(edits.get(name, ""))) > most:
            raise EditorError("One of the texts is longer than %(most)s characters. Shorten it.", most=most)
    if "title" in edits:
        edits["title"] = " ".join(edits["title"].split())
        if not edits["title"]:
            raise EditorError("A title cannot be empty.", "`--unset title` takes a correction back.")
    if "description" in edits:
        edits["description"] = " ".join(edits["description"].split())
    if "topics" in edits:
        spellings = {topic.lower(): topic for topic in topics.expansions(store).parents}
        names = (" ".join(name.split()) for name in edits["topics"])
        edits["topics"] = list(dict.fromkeys(spellings.get(name.lower(), name) for name in names if name))
        if len(edits["topics"]) > merge.MAX_TAGS or any(len(name) > MAX_LABEL for name in edits["topics"]):
            raise EditorError(
                "Give up to %(count)s topics, each of up to %(most)s characters.", count=merge.MAX_TAGS, most=MAX_LABEL
            )
    if not 0 <= edits.get("age", 0) <= MAX_AGE:
        raise EditorError("The age must be a number from 0 to %(most)s.", most=MAX_AGE)
    if edits.get("picture"):
        if not store.config.pictures:
            raise EditorError(
                "This search shows no pictures. The operator can turn them on.", "Set KUHCRAWL_PICTURES=1."
            )
        edits["picture"] = urls.parse_typed(edits["picture"])
    return edits


def meant_page(store: Store, url: str, typed: str) -> str:
    """The address of the page that a person means, who may have added or left out a final slash.

    An anchor counts only where it names an entry of its own, such as a comment.
    """
    anchored = urls.resolve(f"#{typed.partition('#')[2]}", url, keep_fragment=True) or url
    if "#" in typed and _is_stored(store, urls.key(anchored, keep_fragment=True)):
        return anchored
    path, mark, query = url.partition("?")
    other = (path.rstrip("/") if path.endswith("/") else f"{path}/") + mark + query
    spellings = [url] if path.rstrip("/") == urls.origin(url) else [url, other]
    return max(spellings, key=lambda spelling: _evidence(store, urls.key(spelling)))


def _evidence(store: Store, key: str) -> tuple[bool, bool]:
    """Whether a key is a result or was decided about, and whether it has at least been a page."""
    is_decided = bool(results.get(store, key) or results.pins_of_key(store, key))
    return is_decided or _is_stored(store, key), bool(facts.about(store, key)["page"])


def _is_stored(store: Store, key: str) -> bool:
    known = facts.about(store, key)
    page = known["page"] or {}
    states = [fact["state"] for fact in (*known["entries"], *known["listings"])]
    return "live" in states or (page.get("state") in ("live", "duplicate") or bool(page.get("moved_to")))

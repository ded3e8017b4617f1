"""Notices when a page that editors trust changes its subject wholly. `search.standing` then holds it back."""

from collections import Counter
from collections.abc import Mapping

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.model.pages import FormerSubject, PageRecord
from kuhcrawl.search import children
from kuhcrawl.search.children import WordFilter
from kuhcrawl.search.text import dictionary, stems, words
from kuhcrawl.store import Store, facts, pages
from kuhcrawl.store.facts import Facts

MAX_TEXT = 5000  # So many letters of a text are compared, and kept of a former one.
MAX_LINKS = 200
EVERYDAY = 350  # A word with a lower rarity tells nothing of a subject.
LEAST_TERMS = 4  # A page with fewer has no subject that it could lose.
SHARED_TEXT = 0.25  # Two texts that share so much of their telling words have one subject.
SHARED_NAME = 0.5
SHARED_MENU = 10  # With so many of its former links, a page still has its site's menu.

_Version = PageRecord | FormerSubject


def watch(
    store: Store, records: list[PageRecord], stored: Mapping[str, PageRecord], kept_out: Mapping[str, PageRecord]
) -> set[str]:
    """Set the `former_subject` of the records that need one, or no longer do.

    Returns the keys of the front pages that begin or cease to hold their folders back.
    """
    new = {record["_id"]: record for record in records}
    former_keys = {key: key for key in stored if stored[key].get("content_hash") != new[key]["content_hash"]}
    former_keys |= pages.predecessors(store, new.keys() - stored.keys())
    if not former_keys:
        return set()
    known = {each.key: each for each in facts.for_standing(store, list(former_keys.values()))}
    listed, switched = children.word_filter(store), set()
    for key, former_key in former_keys.items():
        before = _trusted_version(known[former_key])
        if before is None:
            continue
        state, is_allowed = kept_out[key].get("state"), bool(known[former_key].ruling.get("suitable"))
        if state == "wall":  # It says nothing about the page behind it.
            new[key]["former_subject"] = before
        elif has_changed(before, new[key], listed, is_allowed=is_allowed):
            new[key]["former_subject"] = _holding(before, former_key)
        else:  # An error page or an empty one is no version to compare the next one with.
            is_empty = len(_telling(new[key]["text"][:MAX_TEXT], new[key])) < LEAST_TERMS
            new[key]["former_subject"] = _version(before) if state or is_empty else None
        if ("folder" in before) != ("folder" in (new[key]["former_subject"] or {})):
            switched.add(key)
    return switched


def has_changed(before: _Version, after: _Version, listed: WordFilter, *, is_allowed: bool = False) -> bool:
    """A redesign keeps a page's text, and the daily change of a news page keeps its title or its site's menu.

    The menu is no excuse for a page that an editor has allowed, since that verdict was about its text.
    """
    was, has_become = (_telling(_wording(version), version) for version in (before, after))
    if len(was) < LEAST_TERMS or _shared(was, has_become) >= SHARED_TEXT:
        return False
    objected, objections = (listed.objections(_wording(version), version["language"]) for version in (before, after))
    if not set(objections) <= set(objected):
        return True
    has_menu = len(set(before["links"]).intersection(after["links"])) >= SHARED_MENU
    return not _has_same_name(before, after) and (is_allowed or not has_menu)


def _trusted_version(known: Facts) -> FormerSubject | None:
    """What the page was when it was last shown, if editors trust it."""
    page, ruling = known.page, known.ruling
    if not page or not (
        known.site.get("approved") or known.listings or ruling.get("suitable") or ruling.get("trusted")
    ):
        return None
    return page.get("former_subject") or (None if page["state"] in ("spam", "wall") else _version(page))


def _version(page: _Version) -> FormerSubject:
    return FormerSubject(
        url=page["url"],
        title=page.get("title") or "",
        description=page.get("description") or "",
        text=(page.get("text") or "")[:MAX_TEXT],
        language=page.get("language"),
        links=page.get("links", [])[:MAX_LINKS],
    )


def _holding(before: FormerSubject, key: str) -> FormerSubject:
    """A front page speaks for its site or its folder, whose other pages lead to it and may have changed too."""
    held = before.copy()
    held.setdefault("changed_at", now())
    if key.endswith("/") and "?" not in key:
        held["folder"] = key
    return held


def _has_same_name(before: _Version, after: _Version) -> bool:
    if before["title"] == after["title"] or (before["description"] and before["description"] == after["description"]):
        return True
    return _shared(_telling(before["title"], before), _telling(after["title"], after)) >= SHARED_NAME


def _wording(version: _Version) -> str:
    return f"{version['title']} {version['text'][:MAX_TEXT]}"


def _telling(text: str, version: _Version) -> Counter[str]:
    """The terms of a text that tell its subject. The words of its host do not, since a new owner keeps those."""
    language = words.analyser(version["language"], text[:500])
    idle = words.stop_words(language).union(words.split(urls.host(version["url"])))
    found = (word for word in words.split(text) if word not in idle and word.isalpha())
    return Counter(stems.term(word, language) for word in found if dictionary.rarity(word, language) >= EVERYDAY)


def _shared(one: Counter[str], other: Counter[str]) -> float:
    """How much of the shorter text consists of terms that the longer one has too."""
    shorter, longer = sorted((one, other), key=Counter.total)
    return sum(count for term, count in shorter.items() if term in longer) / (shorter.total() or 1)

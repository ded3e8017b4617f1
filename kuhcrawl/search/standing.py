"""May this be shown, and if not, why. `standing` alone decides that.

The merge stores the outcome in the search document, an `Audience` filters by it, and `explain` prints it. It does not
depend on the settings, so they take effect at once, and a crawl that runs without them cannot let anything through.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kuhcrawl.model.catalogue import ListingRecord
from kuhcrawl.policy.reasons import BARRIERS
from kuhcrawl.search import children
from kuhcrawl.search.audience import HELD, PRIVATE, UNAPPROVED, Audience
from kuhcrawl.search.children import WordFilter
from kuhcrawl.store import Store
from kuhcrawl.store import facts as stored_facts
from kuhcrawl.store.facts import Facts
from kuhcrawl.store.namings import Naming
from kuhcrawl.urls import rules

Fact = Mapping[str, Any]  # A listing, an entry, a page or a feed. They share most field names.

OUT = "out"  # A limit that no audience allows.
UNKNOWN = "unknown"  # Nothing speaks for the address, and nothing against it.


@dataclass(frozen=True)
class Standing:
    out: str | None = None  # Why nobody sees it: blocked, excluded, hidden, gone, noindex, spam or UNKNOWN.
    approved: bool = False
    held: str | None = None  # Why it is not for children: one of `audience.HELD_FOR`.
    words: Sequence[str] = ()  # The listed words for which it is held.
    min_age: int = 0  # What its publisher states.
    private: bool = False  # It shows what was fetched with a login.
    has_private_text: bool = False  # That holds for its page or an entry, though perhaps not for its listing.
    crawled: Sequence[Fact] = ()  # The entries and the page that speak for it, in the order in which they count.

    @property
    def limits(self) -> frozenset[str]:
        """What keeps it from some audiences."""
        applies = {UNAPPROVED: not self.approved, HELD: bool(self.held), PRIVATE: self.private}
        return frozenset(limit for limit in applies if applies[limit])

    @property
    def is_removed(self) -> bool:
        return self.out not in (None, UNKNOWN)

    @property
    def is_banned(self) -> bool:
        """It is kept out by a decision about it, and not because its page asks for that or has gone."""
        return self.out in ("blocked", "excluded", "hidden", "spam")

    def is_shown_to(self, audience: Audience) -> bool:
        return not self.out and self.limits <= audience.allowed_limits

    def is_in_language_of(self, audience: Audience) -> bool:
        return not audience.languages or _language(self.crawled) in audience.languages

    def noted_limits(self) -> list[str]:
        """What is noted on its page for the sake of its link texts. Approval is not, since most pages have none."""
        return (
            [OUT] if self.out else sorted(self.limits - {UNAPPROVED} | ({PRIVATE} if self.has_private_text else set()))
        )

    def takes(self, naming: Naming) -> bool:
        """A link text counts only if whoever sees this result may see the page that the link is on."""
        limits = {*naming.limits} if naming.rules.get("approved") else {*naming.limits, UNAPPROVED}
        return limits <= self.limits


def standing(facts: Facts, listed: WordFilter) -> Standing:
    """An editor speaks first, then a partner, then the page and the feeds of its own site."""
    own = _own_standing(facts, listed)
    if not facts.parent:
        return own
    # A comment, an episode or a feed shares the fate of the page that it hangs on.
    parent = _own_standing(replace(facts.parent, listings=[]), listed)
    is_moved = facts.parent.page and facts.parent.page.get("moved_to")
    inherited = parent.out if parent.is_removed and not (is_moved and parent.out == "gone") else None
    holding = own if own.held or facts.ruling.get("suitable") else parent
    return replace(
        own,
        out=own.out or inherited,
        approved=own.approved or bool(facts.feed and parent.approved),
        held=holding.held,
        words=holding.words,
        min_age=max(own.min_age, facts.parent.ruling.get("edits", {}).get("age", parent.min_age)),
        private=own.private or parent.private,
        has_private_text=own.has_private_text or parent.private,
    )


def of_keys(store: Store, keys: Sequence[str]) -> dict[str, Standing]:
    """From MongoDB, and so ahead of the index."""
    listed = children.word_filter(store)
    return {facts.key: standing(facts, listed) for facts in stored_facts.for_standing(store, keys)}


def may_see(store: Store, audience: Audience, key: str) -> bool:
    """Whether an audience may read all that is stored under a key. A copy of a text is judged by itself."""
    found = of_keys(store, [key])[key]
    may_read = audience.signed_in or not found.has_private_text
    return found.is_shown_to(audience) and found.is_in_language_of(audience) and may_read


def _own_standing(facts: Facts, listed: WordFilter) -> Standing:
    crawled = _crawled(facts)
    fetched: list[Fact] = [*facts.entries, *filter(None, [facts.page, facts.feed])]
    has_private_text = not facts.site.get("public") and any(fact.get("private") for fact in fetched)
    is_delivered = bool(facts.listings) and all(map(_is_delivered, facts.listings))
    if has_private_text and is_delivered:  # The partner's own words are public, so they alone are shown.
        crawled = []
    approved = bool(facts.listings or facts.site.get("approved") or (facts.feed and facts.source))
    min_age = max([facts.host_age, *(fact.get("min_age") or 0 for fact in fetched)])
    held, words = _held(facts, crawled, min_age, listed)
    return Standing(
        out=_out(facts, crawled),
        approved=approved,
        held=held,
        words=words,
        min_age=min_age,
        private=has_private_text and not is_delivered,
        has_private_text=has_private_text,
        crawled=crawled,
    )


def _is_delivered(listing: ListingRecord) -> bool:
    """A partner has handed it in, whereas the others were read from the tags of the page."""
    return listing.get("origin") != "tags"


def _out(facts: Facts, crawled: list[Fact]) -> str | None:
    if facts.site.get("blocked"):
        return "blocked"
    if rules.matches(facts.site.get("exclude", ()), facts.url):
        return "excluded"
    if facts.ruling.get("hidden"):
        return "hidden"
    if facts.listings or crawled:
        return None
    if facts.is_on_spam_site:
        return "spam"
    if facts.page and not _is_behind_wall(facts):
        return facts.page["state"]
    return "gone" if _has_only_answered_gone(facts) else UNKNOWN


def _crawled(facts: Facts) -> list[Fact]:
    page = facts.page
    if facts.is_on_spam_site:
        return []
    if facts.feed:
        return [facts.feed]
    if _has_only_answered_gone(facts):
        return []
    if not page or _is_behind_wall(facts):
        return [*facts.entries]
    if page["state"] == "live":
        return [*facts.entries, page]
    if page["state"] != "duplicate":
        return []
    # All posts of a site may share one consent text. A duplicate speaks for an entry only if it shows that entry.
    others: list[Fact] = [entry for entry in facts.entries if entry.get("title", "") not in page.get("title", "")]
    return others or [*facts.entries, page]


def _is_behind_wall(facts: Facts) -> bool:
    """A wall in front of a post says nothing against its entry."""
    return facts.page is not None and facts.page.get("reason") in BARRIERS


def _has_only_answered_gone(facts: Facts) -> bool:
    return not facts.page and facts.link.get("status") == 410


def _held(facts: Facts, crawled: list[Fact], min_age: int, listed: WordFilter) -> tuple[str | None, list[str]]:
    """An editor's verdict beats a label, and that the words. But no trust outlasts a change of subject."""
    ruling = facts.ruling
    if ruling.get("suitable") is False or ruling.get("edits", {}).get("age", 0) >= children.ADULT_FROM:
        return "editor", []
    if facts.changed_front or "changed_at" in ((facts.page or {}).get("former_subject") or {}):
        return "changed", []
    if ruling.get("suitable"):
        return None, []
    if min_age >= children.ADULT_FROM:
        return "label", []
    if listed and crawled and not ruling.get("trusted"):
        for text, language in _wordings(facts, crawled):
            if words := listed.objections(text, language):
                return "words", words
    return None, []


def _wordings(facts: Facts, crawled: list[Fact]) -> Iterator[tuple[str, str | None]]:
    """The page is judged alone, since the words of an entry could dilute its own, and then with its entries."""
    alone: list[Fact] = [fact for fact in crawled if fact is facts.page]
    for judged in [alone, crawled] if 0 < len(alone) < len(crawled) else [crawled]:
        text = max((fact.get("text") or "" for fact in judged), key=len)
        parts: list[object] = []
        for fact in judged:
            summary = fact.get("summary") or fact.get("description") or ""
            parts += [fact.get("title"), fact.get("author"), summary if summary[:200] not in text else None]
            parts += [*fact.get("tags", ()), *fact.get("keywords", ())]
            parts += [*(fact.get("partner") or {}).values(), *(fact.get("fields") or {}).values()]
        yield " ".join([*dict.fromkeys(str(part) for part in parts if part), text]), _language(judged)


def _language(crawled: Sequence[Fact]) -> str | None:
    return next((fact["language"] for fact in crawled if fact.get("language")), None)

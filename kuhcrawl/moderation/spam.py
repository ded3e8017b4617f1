"""Editors' verdicts on spam, which overrule the rules and train the classifier."""

from dataclasses import dataclass
from itertools import islice

from kuhcrawl import urls
from kuhcrawl.clock import now
from kuhcrawl.errors import EditorError
from kuhcrawl.ingest import pages
from kuhcrawl.ingest.spam import judge
from kuhcrawl.model import Document
from kuhcrawl.model.moderation import Change, Undo, Verdict
from kuhcrawl.moderation import results
from kuhcrawl.policy import classifier
from kuhcrawl.services import extras
from kuhcrawl.store import Store, changes, facts, spam
from kuhcrawl.store.pages import with_duplicates

_ACTIONS = {True: "spam_marked", False: "spam_cleared", None: "spam_forgotten"}
_SAMPLES_PER_SITE = 20
_MAX_EXAMPLES = 20_000  # The classifier is trained on the newest so many.
_JUDGED = (
    "_id",
    "url",
    "site",
    "state",
    "reason",
    "title",
    "text",
    "canonical",
    "language",
    "content_hash",
    "noindex",
    "spam",
    "wall",
    "restrictions",
    "skip_dedupe",
    "digest",
    "fetched_at",
)


@dataclass(frozen=True)
class Rejudged:
    change: Change
    stored: int  # How many stored pages the verdict concerns.
    changed: int  # How many of them have another state now.


def give(store: Store, target: str, is_spam: bool | None, whole_site: bool = False) -> Rejudged:
    """Record a verdict on a URL or its site, or withdraw it (None), and apply it to what is stored."""
    url = urls.parse_typed(target)
    url = url if whole_site else results.target(store, url, "page")["url"]
    site, key = urls.site(url), urls.key(url)
    subject = site if whole_site else url
    verdict_id = spam.SITE + site if whole_site else key
    before = spam.get_verdict(store, verdict_id)
    if is_spam is None and not before:
        raise EditorError("There is no verdict on %(subject)s to withdraw.", subject=subject)
    if is_spam is not None and not whole_site:
        _check_effect(store, key, url, is_spam)
    if before and before["spam"] == is_spam:
        return Rejudged(Change("unchanged", subject), **rejudge(store, _pages_of(verdict_id)))
    fields = {"twin": True} if is_spam and not whole_site and with_duplicates(store, [key]) else {}

    verdict = None
    if is_spam is not None:
        # Training needs the text that the editor saw, which the page may no longer have.
        seen = spam.pages_with_text(store, _pages_of(verdict_id), _SAMPLES_PER_SITE)
        verdict = Verdict(spam=is_spam, site=site, at=now(), samples=[classifier.sample(page) for page in seen])
    counts = set_verdict(store, verdict_id, verdict)

    undo = Undo(step="spam_verdict", arguments={"verdict_id": verdict_id, "verdict": before})
    return Rejudged(Change(_ACTIONS[is_spam], subject, fields=fields, undo=undo), **counts)


def set_verdict(store: Store, verdict_id: str, verdict: Verdict | None) -> Document:
    if verdict:
        spam.put_verdict(store, verdict_id, verdict)
    else:
        spam.delete_verdict(store, verdict_id)
    if verdict_id.startswith(spam.SITE):
        changes.touch_entries(store, [verdict_id.removeprefix(spam.SITE)])
    return rejudge(store, _pages_of(verdict_id))


def rejudge(store: Store, match: Document | None = None) -> Document:
    """Apply today's verdicts and classifier to stored pages: all of them, unless `match` narrows it."""
    found = spam.pages_to_judge(store, match or {}, _JUDGED)
    stored = changed = 0
    while batch := list(islice(found, 200)):
        kept_out = judge(store, batch)
        wrong = [page for page in batch if kept_out[page["_id"]].get("reason") != page.get("reason")]
        states = pages.classify_and_write(store, wrong)
        stored += len(batch)
        changed += sum(states[page["_id"]] != page["state"] for page in wrong)
    return {"stored": stored, "changed": changed}


def train(store: Store) -> Document:
    """Train and keep a classifier. Returns `{spam, not_spam, precision, recall, used}`."""
    examples: dict[str, tuple[bool, str]] = {}
    for verdict in spam.newest_verdicts(store):
        for text in verdict["samples"][: _MAX_EXAMPLES - len(examples)]:
            examples.setdefault(text, (verdict["spam"], verdict["site"]))
    classifier.check(examples)
    extras.require("spam")
    model, report = classifier.train(examples)
    spam.keep_classifier(store, model, report)
    return report


def _pages_of(verdict_id: str) -> Document:
    return {"site": verdict_id.removeprefix(spam.SITE)} if verdict_id.startswith(spam.SITE) else {"_id": verdict_id}


def _check_effect(store: Store, key: str, url: str, is_spam: bool) -> None:
    """A verdict judges a page's text, so it cannot take out what a partner or a feed says of the URL."""
    known = facts.about(store, key)
    is_listed = any(listing["state"] == "live" for listing in known["listings"])
    is_only_entry = not known["page"] and any(entry["state"] == "live" for entry in known["entries"])
    if is_spam and (is_listed or is_only_entry):
        raise EditorError(
            "This result comes from a partner or a feed, so a spam verdict would not remove it. Hide it instead.",
            f"`kuhcrawl result hide {url}` does that.",
        )
    if not known["page"]:
        raise EditorError(
            "No page with this address is stored, so there is nothing to judge. Check the spelling.",
            f"`kuhcrawl explain {url}` says what is known of it.",
        )

"""Whether a page is kept out as spam or as a wall: by a verdict, else by the rules, else by the classifier."""

from collections.abc import Sequence

from kuhcrawl.model.pages import PageRecord
from kuhcrawl.policy.classifier import sample
from kuhcrawl.store import Store, spam


def judge(store: Store, pages: Sequence[PageRecord]) -> dict[str, PageRecord]:
    """By key, the `state` and `reason` of a page that is kept out, and no field for any other."""
    judged = verdicts(store, pages)
    classifier = spam.classifier(store)

    def judgement(page: PageRecord) -> PageRecord:
        if page["_id"] in judged:
            return PageRecord(state="spam", reason="editor") if judged[page["_id"]] else PageRecord()
        if page.get("wall"):
            return PageRecord(state="wall", reason=page["wall"])
        if page.get("spam"):
            return PageRecord(state="spam", reason=page["spam"])
        if classifier and classifier.is_spam(sample(page)):
            return PageRecord(state="spam", reason="classifier")
        return PageRecord()

    return {page["_id"]: judgement(page) for page in pages}


def verdicts(store: Store, pages: Sequence[PageRecord]) -> dict[str, bool]:
    """Whether editors call a page spam, for the pages that they have judged. A page's verdict beats its site's."""
    found = spam.verdicts(store, {name for page in pages for name in (page["_id"], spam.SITE + page["site"])})
    by_key = {page["_id"]: found.get(page["_id"], found.get(spam.SITE + page["site"])) for page in pages}
    return {key: verdict for key, verdict in by_key.items() if verdict is not None}

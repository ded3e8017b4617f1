"""Whether a page is kept out as spam: by an editor's verdict, else by the rules, else by the classifier."""

from collections.abc import Sequence

from kuhcrawl.model.pages import PageRecord
from kuhcrawl.policy.classifier import sample
from kuhcrawl.store import Store, spam


def reasons(store: Store, pages: Sequence[PageRecord]) -> dict[str, str | None]:
    """Why each page is spam, by key."""
    judged = verdicts(store, pages)
    classifier = spam.classifier(store)

    def reason(page: PageRecord) -> str | None:
        if page["_id"] in judged:
            return "editor" if judged[page["_id"]] else None
        if page.get("spam"):
            return page["spam"]
        return "classifier" if classifier and classifier.is_spam(sample(page)) else None

    return {page["_id"]: reason(page) for page in pages}


def verdicts(store: Store, pages: Sequence[PageRecord]) -> dict[str, bool]:
    """Whether editors call a page spam, for the pages that they have judged. A page's verdict beats its site's."""
    found = spam.verdicts(store, {name for page in pages for name in (page["_id"], spam.SITE + page["site"])})
    by_key = {page["_id"]: found.get(page["_id"], found.get(spam.SITE + page["site"])) for page in pages}
    return {key: verdict for key, verdict in by_key.items() if verdict is not None}

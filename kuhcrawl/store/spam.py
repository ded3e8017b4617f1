"""Whether a page is kept out as spam: by an editor's verdict, else by the rules, else by the classifier."""

from functools import lru_cache

from bson import ObjectId

from kuhcrawl.model import Document
from kuhcrawl.policy.classifier import Classifier, sample
from kuhcrawl.store.connection import Store

SITE = "site:"  # Before the name of a site in the `_id` of a verdict. A key always has a slash after its host.


def reasons(store: Store, pages: list[Document]) -> dict[str, str | None]:
    """Why each page is spam, by key. A verdict on a page beats one on its site."""
    asked = [page["_id"] for page in pages] + list({SITE + page["site"] for page in pages})
    verdicts = {each["_id"]: each["spam"] for each in store.db.verdicts.find({"_id": {"$in": asked}}, {"spam": 1})}
    current = store.db.classifiers.find_one({"_id": "spam", "used": True}, {"version": 1})
    classifier = _load(store, current["version"]) if current else None

    def reason(page: Document) -> str | None:
        verdict = verdicts.get(page["_id"], verdicts.get(SITE + page["site"]))
        if verdict is not None:
            return "editor" if verdict else None
        return page.get("spam") or ("classifier" if classifier and classifier.is_spam(sample(page)) else None)

    return {page["_id"]: reason(page) for page in pages}


def keep_classifier(store: Store, classifier: Classifier, report: Document) -> None:
    model = {"version": ObjectId(), "weights": list(classifier.weights.items()), "bias": classifier.bias}
    store.db.classifiers.replace_one({"_id": "spam"}, report | model, upsert=True)


@lru_cache(maxsize=1)
def _load(store: Store, version: ObjectId) -> Classifier | None:
    model = store.db.classifiers.find_one({"_id": "spam", "version": version})
    return Classifier(dict(model["weights"]), model["bias"]) if model else None

"""What is known about spam: the editors' verdicts, the pages that they judge, and the classifier trained on them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import cast

from bson import ObjectId

from kuhcrawl.model import Document
from kuhcrawl.model.moderation import Verdict
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.policy.classifier import Classifier
from kuhcrawl.store.connection import Store

SITE = "site:"  # Before the name of a site in the `_id` of a verdict. A key always has a slash after its host.


def verdicts(store: Store, ids: Iterable[str]) -> dict[str, bool]:
    """For those of the ids that have a verdict, whether it is "spam"."""
    found = store.db.verdicts.find({"_id": {"$in": list(ids)}}, ["spam"])
    return {verdict["_id"]: verdict["spam"] for verdict in found}


def marked_sites(store: Store, sites: set[str]) -> set[str]:
    """Those of the sites that editors have called spam as a whole."""
    found = verdicts(store, (SITE + site for site in sites)) if sites else {}
    return {site for site in sites if found.get(SITE + site)}


def classifier(store: Store) -> Classifier | None:
    """The trained classifier, if it was good enough to be used."""
    current = store.db.classifiers.find_one({"_id": "spam", "used": True}, ["version"])
    return _load(store, current["version"]) if current else None


def keep_classifier(store: Store, classifier: Classifier, report: Document) -> None:
    model = {"version": ObjectId(), "weights": list(classifier.weights.items()), "bias": classifier.bias}
    store.db.classifiers.replace_one({"_id": "spam"}, report | model, upsert=True)


@lru_cache(maxsize=1)
def _load(store: Store, version: ObjectId) -> Classifier | None:
    model = store.db.classifiers.find_one({"_id": "spam", "version": version})
    return Classifier(dict(model["weights"]), model["bias"]) if model else None


def get_verdict(store: Store, verdict_id: str) -> Verdict | None:
    return cast(Verdict | None, store.db.verdicts.find_one({"_id": verdict_id}, {"_id": 0}))


def put_verdict(store: Store, verdict_id: str, verdict: Verdict) -> None:
    store.db.verdicts.replace_one({"_id": verdict_id}, verdict, upsert=True)


def delete_verdict(store: Store, verdict_id: str) -> None:
    store.db.verdicts.delete_one({"_id": verdict_id})


def newest_verdicts(store: Store) -> Iterator[Verdict]:
    return cast(Iterator[Verdict], store.db.verdicts.find().sort("at", -1))


def pages_with_text(store: Store, match: Document, limit: int) -> list[PageRecord]:
    found = store.db.pages.find(match | {"text": {"$gt": ""}}, ["title", "text"], limit=limit)
    return cast(list[PageRecord], list(found))


def pages_to_judge(store: Store, match: Document, fields: tuple[str, ...]) -> Iterator[PageRecord]:
    found = store.db.pages.find(match | {"state": {"$in": ["live", "duplicate", "spam", "wall"]}}, fields)
    return cast(Iterator[PageRecord], found)


def flagged(store: Store, site: str | None, limit: int) -> list[PageRecord]:
    """The pages that are kept out as spam, the last fetched first."""
    match = {"state": "spam"} | ({"site": site} if site else {})
    found = store.db.pages.find(match, {"_id": 0, "url": 1, "title": 1, "reason": 1})
    return cast(list[PageRecord], list(found.sort("fetched_at", -1).limit(limit)))

"""Editors' lists of words: those that hold pages back from children, the barred ones, and the phrases of distress."""

from typing import cast

from kuhcrawl.model.moderation import Distress, WordList
from kuhcrawl.store import changes, starter_list
from kuhcrawl.store.connection import Store

_BARRED = {"_id": "words"}


def barred(store: Store) -> list[str]:
    return sorted((store.db.barred.find_one(_BARRED) or {}).get("words", ()))


def bar(store: Store, some: list[str]) -> None:
    store.db.barred.update_one(_BARRED, {"$addToSet": {"words": {"$each": some}}}, upsert=True)


def unbar(store: Store, some: list[str]) -> None:
    store.db.barred.update_one(_BARRED, {"$pullAll": {"words": some}})


def distress(store: Store) -> dict[str, Distress]:
    """By language."""
    return {record.pop("_id"): cast(Distress, record) for record in store.db.distress.find()}


def set_distress(store: Store, language: str, name: str, text: str | None) -> None:
    update = {"$unset": {name: ""}} if text is None else {"$set": {name: text}}
    store.db.distress.update_one({"_id": language}, update, upsert=True)


def every(store: Store) -> list[WordList]:
    return cast(list[WordList], list(store.db.word_lists.find(sort=[("_id", 1)])))


def get(store: Store, name: str) -> WordList | None:
    return cast(WordList | None, store.db.word_lists.find_one({"_id": name}))


def put(store: Store, word_list: WordList) -> None:
    store.db.word_lists.replace_one({"_id": word_list["_id"]}, word_list, upsert=True)
    starter_list.judge_anew(store.db)


def delete(store: Store, name: str) -> None:
    store.db.word_lists.delete_one({"_id": name})
    starter_list.judge_anew(store.db)


def revision(store: Store) -> str | None:
    return changes.revision(store, "word_lists")
